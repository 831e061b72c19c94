"""The TLS port, and kevy-cli on it."""

import os
import random
import shutil
import signal
import socket
import ssl
import subprocess

import pytest

from harness.paths import CLI
from harness.resp import Error, encode
from harness.server import clean_environment, wait_until
from harness.tls import Authority, TlsServer


@pytest.fixture
def start_tls(own, authority):
    def start(*flags, **options):
        server = own(TlsServer(authority, *flags, **options))
        server.start()
        return server

    return start


@pytest.fixture(scope="module")
def stranger(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("stranger"))


def is_served(server, context):
    try:
        return server.tls_client(context)("PING") == "PONG"
    except (ssl.SSLError, ConnectionError):
        return False


def names_shown(server):
    """In the certificates that enough new connections to reach every router get."""
    clients = [server.tls_client() for _ in range(4)]
    return {client.socket.getpeercert()["subject"][0][0][1] for client in clients}


def cli(*words, stdin=""):
    argv = [str(word) for word in (CLI, *words)]
    done = subprocess.run(
        argv, input=stdin, env=clean_environment(), capture_output=True, text=True, timeout=60
    )
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_pipelines_of_every_size_come_back_whole(start_tls, authority, version):
    server, context, dice = start_tls(), authority.trusted(), random.Random(9)
    context.maximum_version = version
    client = server.tls_client(context)
    sizes = [0, 1, 16_350, 16_384, 65_536, 3_000_000, *(dice.randrange(40_000) for _ in range(150))]
    values = [dice.randbytes(size) for size in sizes]
    wire = encode(*(["SET", number, value] for number, value in enumerate(values)))
    while wire:
        cut = dice.choice([1, 100, 5000, 16_384, 200_000])
        client.write(wire[:cut])
        wire = wire[cut:]
    assert [client.read() for _ in values] == ["OK"] * len(values)
    assert client.pipeline([["GET", number] for number in range(len(values))] * 2) == values * 2
    assert server.client()("GET", 5) == values[5]


def test_requests_that_arrive_behind_a_blocked_one_are_served(start_tls):
    server = start_tls()
    client, other = server.tls_client(), server.tls_client()
    client.send("BLPOP", "queue", 0)
    for _ in range(300):
        client.send("INCR", "count")
    assert other("RPUSH", "queue", "x") == 1
    assert [client.read() for _ in range(301)] == [[b"queue", b"x"], *range(1, 301)]


def test_a_goodbye_behind_the_last_request_ends_the_connection(start_tls):
    server = start_tls()
    client = server.tls_client()
    client.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 1)
    client.send("BLPOP", "queue", 0)
    client.socket.unwrap()
    wait_until(lambda: server.info()["blocked_clients"] == "0")
    assert server.client().pipeline([["RPUSH", "queue", "x"], ["LLEN", "queue"]]) == [1, 1]


def test_unfinished_and_failed_handshakes_hold_up_nobody(start_tls):
    server = start_tls()
    waiting = [socket.create_connection(("127.0.0.1", server.tls_port), 30) for _ in range(30)]
    for connection in waiting[:10]:
        connection.sendall(b"\x16\x03\x01\x02")
    for connection in waiting[10:20]:
        connection.sendall(encode(["SET", "plain", 1]))
    assert server.tls_client()("GET", "plain") is None
    wait_until(lambda: server.info()["rejected_connections"] == "10")
    for connection in waiting:
        connection.close()
    wait_until(lambda: server.info()["connected_clients"] == "2")


def test_a_client_past_the_limit_is_told_so(start_tls):
    server = start_tls()
    first = server.tls_client()
    assert first("CONFIG", "SET", "maxclients", 1) == "OK"
    assert server.tls_client().read() == Error("ERR max number of clients reached")


def test_client_certificates(start_tls, authority, stranger):
    server = start_tls("--tls-ca-cert-file", authority.cert)
    contexts = [authority.trusted(shown) for shown in (authority.client, None, stranger.client)]
    for mode, served in {"auto": 1, "optional": 2, "no": 3, "yes": 1}.items():
        assert server.client()("CONFIG", "SET", "tls-auth-clients", mode) == "OK"
        assert [is_served(server, context) for context in contexts] == [
            number < served for number in range(3)
        ]


def test_config_set_changes_the_certificate_on_every_router_or_not_at_all(start_tls, authority):
    server, new = start_tls("--routers", 2), authority.issue("second")
    client = server.tls_client()
    os.mkfifo(server.root / "pipe")
    for name, value, cause in [
        ("tls-cert-file", new.cert, "does not match"),
        ("tls-key-file", "absent", "No such file"),
        ("tls-ca-cert-file", "pipe", "is not a file"),
        ("tls-cert-file", "kevy.toml", "must be in PEM"),
        ("tls-auth-clients", "yes", "needs a tls-ca-cert-file"),
    ]:
        assert cause in client("CONFIG", "SET", name, value)
        assert client("CONFIG", "GET", name)[1] != str(value).encode()
    assert names_shown(server) == {"server"}
    assert client("CONFIG", "SET", "tls-cert-file", new.cert, "tls-key-file", new.key) == "OK"
    assert names_shown(server) == {"second"}
    assert client("PING") == "PONG"


def test_sighup_reads_the_files_again_and_keeps_the_old_if_they_are_bad(
    start_tls, authority, tmp_path
):
    def install(identity):
        both.write_text(identity.cert.read_text() + identity.key.read_text(), newline="\r\n")

    both = tmp_path / "both.pem"
    install(authority.server)
    server = start_tls("--routers", 2, "--tls-cert-file", both, "--tls-key-file=")
    wait_until(lambda: "ready to accept" in server.log())
    install(authority.issue("renewed"))
    assert names_shown(server) == {"server"}
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: names_shown(server) == {"renewed"})

    shutil.copy(authority.server.cert, both)
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "the old files stay in use" in server.log())
    assert names_shown(server) == {"renewed"}


def test_bad_files_stop_the_start(own, authority, tmp_path):
    locked = tmp_path / "locked.key"
    subprocess.run(
        ["openssl", "pkey", "-in", authority.server.key, "-aes128", "-passout", "pass:word"]
        + ["-out", locked],
        check=True,
    )
    for flags, cause in [
        (["--tls-cert-file=", "--tls-key-file="], "tls-port needs a tls-cert-file"),
        (["--tls-key-file", authority.client.key], "does not match"),
        (["--tls-key-file", locked], "no passphrase"),
    ]:
        server = own(TlsServer(authority, *flags))
        server.spawn()
        assert server.wait() == 1 and cause in server.log()


def test_the_cli_checks_the_server(start_tls, authority, stranger):
    elsewhere = authority.issue("elsewhere", "DNS:db.example")
    server = start_tls("--tls-cert-file", elsewhere.cert, "--tls-key-file", elsewhere.key)
    port, pong = ["--tls", "-p", server.tls_port], (0, "PONG\n", "")
    assert cli(*port, "--cacert", authority.cert, "--sni", "db.example", "PING") == pong
    assert cli(*port, "--insecure", "PING") == pong
    for options, cause in [
        (["--cacert", authority.cert], "IP address mismatch"),
        (["--cacert", authority.cert, "-h", "localhost"], "hostname mismatch"),
        (["--cacert", stranger.cert, "--sni", "db.example"], "unable to get local issuer"),
        (["--sni", "db.example"], "unable to get local issuer"),
        (["--cacert", "absent"], "No such file"),
    ]:
        code, out, err = cli(*port, *options, "PING")
        assert (code, out) == (1, "") and cause in err


def test_every_tool_takes_a_url_and_a_certificate(start_tls, start_server, authority, tmp_path):
    server = start_tls(
        "--tls-ca-cert-file", authority.cert, "--requirepass", "p@ss/w", "--feed-enabled"
    )
    url = f"rediss://default:p%40ss%2Fw@localhost:{server.tls_port}"
    own = ["--cacert", authority.cert, "--cert", authority.client.cert]
    access = ["-u", url, *own, "--key", authority.client.key]
    assert "certificate required" in cli("-u", url, "--cacert", authority.cert, "PING")[2]
    assert cli(*access, stdin=f"SET a:1 {'v' * 300_000}\nSTRLEN a:1")[1] == "OK\n(integer) 300000\n"
    (tmp_path / "rows.csv").write_text("id,name\n1,ada\n")
    (tmp_path / "schema.sql").write_text("CREATE TABLE t (id int PRIMARY KEY);")
    rows = ["--csv", "--prefix", "r:", "--key", "id", "--tls-key", authority.client.key]
    assert cli("import", "-u", url, *own, *rows, tmp_path / "rows.csv")[0] == 0
    for words, expected in [
        (["export", tmp_path / "dump"], "exported 2 keys"),
        (["import", tmp_path / "dump"], " 0 errors"),
        (["copy-prefix", "a:", "b:"], "copied 1 keys"),
        (["digest", "b:"], "1 keys"),
        (["inspect", "b:"], "string: 1"),
        (["delete-prefix", "b:"], "deleted 1 keys"),
        (["feed", "--from-start", "--once", "r:"], "ada"),
        (["sql", "compile", tmp_path / "schema.sql", "--apply"], "OK"),
        (["doctor"], "1 table(s)"),
        (["diff", url, f"redis://127.0.0.1:{start_server().port}", "none:"], "OK"),
    ]:
        code, out, err = cli(*words, *access[2 if words[0] == "diff" else 0 :])
        assert code == 0 and expected in out, err


def test_the_forms_of_a_url(start_server):
    server = start_server("--requirepass", "a:b")
    place = f"127.0.0.1:{server.port}"
    assert cli("-u", f"redis://:a:b@{place}/3", "SET", "k", "v")[1] == "OK\n"
    assert cli("-h", f"VALKEY://a%3ab@{place}/", "-n", 3, "GET", "k")[1] == '"v"\n'
    assert cli("--url", f"redis://:wrong@{place}/3", "-a", "a:b", "GET", "k")[1] == '"v"\n'
    for url in ["http://hunter2@", "redis://hunter2%zz@", "hunter2@"]:
        code, _, err = cli("-u", url + place, "PING")
        assert code == 2 and "hunter2" not in err
    for tail in ["/x", "/0?ssl=true", "0000"]:
        assert cli("-u", f"redis://{place}{tail}", "PING")[0] == 2
