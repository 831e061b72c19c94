"""libkevy as it is installed, its listener, and a directory between it and the server."""

import os
import re
import signal
import socket
import stat
import subprocess
from pathlib import Path

import pytest

from faults.plan import Blow
from faults.server import key_on
from harness.cli import tool
from harness.embedded import APPLICATION, Application
from harness.manual import blocks_marked
from harness.paths import CLI, SOURCE_DIR
from harness.resp import Client, Error, encode
from harness.server import Server, clean_environment, wait_until

EXAMPLES = sorted((SOURCE_DIR / "docs/examples").glob("*.c"))
IS_SANITIZED = b"__asan_init" in APPLICATION.read_bytes()
HEADER = (SOURCE_DIR / "libkevy/kevy.h").read_text()
FUNCTIONS = set(re.findall(r"^(?!static|typedef)\w[\w *]*?(kevy_\w+)\(", HEADER, re.MULTILINE))


def output_of(*command, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options)
    return done.stdout


def global_names(*arguments):
    lines = output_of("nm", "--defined-only", "--extern-only", *arguments).splitlines()
    return {line.split()[2] for line in lines if len(line.split()) == 3}


def test_the_installed_library_builds_the_examples_and_exports_only_its_header(
    installation, tmp_path
):
    libdir, program = installation.libdir, tmp_path / "example"
    assert {"account", "sensors", "members"} <= {example.stem for example in EXAMPLES}
    for example in EXAMPLES:
        if example.stem != "cache":  # which needs a server, and has test_cache_example.py
            assert output_of(
                installation.compile(example, tmp_path), env={"LD_LIBRARY_PATH": libdir}
            )
    flags = installation.library_flags("--static")
    static = [word.replace("-lkevy", "-l:libkevy.a") for word in flags]
    output_of("cc", EXAMPLES[0], "-o", program, *static)
    assert output_of(program, env={})

    assert global_names("--dynamic", libdir / "libkevy.so") == FUNCTIONS
    assert global_names(libdir / "libkevy.a") == FUNCTIONS
    assert [path.name for path in installation.root.rglob("*.h")] == ["kevy.h"]
    assert next(installation.root.rglob("libkevy.3"))


def test_the_man_page_names_every_function():
    page = (SOURCE_DIR / "man/libkevy.3").read_text()
    assert FUNCTIONS - set(re.findall(r"kevy_\w+", page)) == set()


def test_the_manual_shows_only_code_of_the_examples():
    sources = "".join(example.read_text() for example in EXAMPLES)
    blocks = blocks_marked("c")
    assert len(blocks) >= 3
    assert [block for block in blocks if block not in sources] == []


def test_the_programs_locale_changes_no_result(tmp_path, monkeypatch):
    """Turkish has a comma for a point, and its capital I is not that of an i."""
    output_of("localedef", "-i", "tr_TR", "-f", "ISO-8859-9", tmp_path / "tr_TR")
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    monkeypatch.setenv("LC_ALL", "tr_TR")
    with Application() as turkish:
        assert turkish("INCRBYFLOAT", "n", "1") == b"1"
        assert str(tmp_path) in Path(f"/proc/{turkish.process.pid}/maps").read_text()
        assert turkish("INCRBYFLOAT", "n", "0.5") == b"1.5"
        assert isinstance(turkish("INCRBYFLOAT", "n", "0,5"), Error)
        assert turkish("ZRANGE", "z", 0, 1, "BYSCORE", "LIMIT", 0, 1, "withscores") == []
        assert turkish("BLPOP", "list", "0.001") is None


def test_a_decimal_point_of_two_bytes_changes_no_result(tmp_path, monkeypatch):
    def replies_with_decimals():
        with Application() as application:
            assert application(*DECLARATIONS[1].split()) == "OK"
            write_rows(application, range(10))
            refusal = application("GEOADD", "places", "200.5", "0", "nowhere")
            hits = application("IDX.QUERY", "words", "MATCH", "w7")
            assert "row:7" in str(hits)
            return hits, str(refusal), application("INCRBYFLOAT", "n", "0.5")

    expected = replies_with_decimals()
    output_of("localedef", "-i", "ps_AF", "-f", "UTF-8", tmp_path / "ps_AF")
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    monkeypatch.setenv("LC_ALL", "ps_AF")
    assert replies_with_decimals() == expected


DECLARATIONS = [
    "IDX.CREATE n ON PREFIX row: FIELD n TYPE i64 KIND range PARTITION global SPLIT 100",
    "IDX.CREATE words ON PREFIX row: FIELD words TYPE str KIND text",
]
QUESTIONS = ["PREFIX.DIGEST row:", "IDX.QUERY n RANGE 90 300", "IDX.QUERY words MATCH w7"]


def write_rows(client, numbers):
    rows = (["HSET", f"row:{n}", "n", n, "words", f"w{n % 50}"] for n in numbers)
    assert client.pipeline(rows) == [2] * len(numbers)


def answers(client):
    replies = []
    for question in QUESTIONS:
        while str(reply := client(*question.split())).startswith("INDEXBUILDING"):
            continue
        assert reply and not isinstance(reply, Error)
        replies.append(reply)
    return replies


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_directory_moves_between_the_server_and_the_library(server, ending):
    client = server.client()
    assert client.pipeline(map(str.split, DECLARATIONS)) == ["OK", "OK"]
    write_rows(client, range(150))
    assert client("SAVE") == "OK"
    write_rows(client, range(150, 200))
    expected = answers(client)
    getattr(server, ending)()

    with Application(server.data_dir) as application:
        assert answers(application) == expected
        write_rows(application, range(200, 260))
        expected = answers(application)
        assert application("SET", "last", "write") == "OK"
        getattr(application, ending)()

    server.start()
    assert answers(server.client()) == expected
    assert server.client()("GET", "last") == b"write"
    assert server.stop() == 0


def test_the_library_runs_the_writes_that_were_saved_for_a_dead_shard(start_faulty):
    server = start_faulty()
    writer, other = server.client(), server.client()
    pid = int(server.shard(2)["pid"])
    server.signal_shard(2, signal.SIGSTOP)
    writer.send("MSET", key_on(0), "new", key_on(2), "new")
    wait_until(lambda: other("GET", key_on(0)) == b"new")
    server.plan.trap("rescue.saved", Blow.KILL_ALL)
    os.kill(pid, signal.SIGKILL)
    server.wait()
    server.kill()
    assert list(server.folder(2).glob("unread-*"))

    for _ in range(2):
        with Application(server.data_dir) as application:
            assert application("MGET", key_on(0), key_on(2)) == [b"new", b"new"]
        assert not list(server.folder(2).glob("unread-*"))


def test_a_feed_cursor_moves_with_the_directory(start_server):
    server = start_server("--feed-enabled", "true", shards=1)
    cursor = server.client()("FEED.TAIL", 0)
    server.client()("SET", "a", 1)
    server.stop()
    with Application(server.data_dir, "feed_enabled=true") as application:
        application("SET", "b", 2)
    server.start()

    changes = server.client()("FEED.READ", 0, *cursor)[2]
    assert [words for _, words in changes] == [[b"SET", b"a", b"1"], [b"SET", b"b", b"2"]]


def test_neither_face_opens_a_directory_that_the_other_has(server):
    with Application(server.data_dir) as second:
        assert second.stop() == 1
        assert "another server or program is using it" in second.complaints
    server.stop()

    with Application(server.data_dir) as application:
        assert application("SET", "key", "value") == "OK"
        server.spawn()
        assert server.wait() != 0
        assert "another server or program is using it" in server.log()


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer needs terabytes of addresses")
def test_a_directory_opens_under_a_limit_on_addresses(tmp_path):
    command = ["prlimit", f"--as={8 << 30}", APPLICATION, tmp_path / "data", ""]
    assert output_of(*command, input=encode(["INCR", "count"]).decode()).strip() == ":1"


def test_a_running_application_can_be_backed_up(own, tmp_path):
    restored = own(Server())
    with Application(tmp_path / "data", "shards=2") as application:
        write_rows(application, range(100))
        digest = application("PREFIX.DIGEST", "")
        assert application("BEGIN") == "OK"
        write_rows(application, range(100, 110))
        output_of(CLI, "backup", "--data-dir", tmp_path / "data", "--to", tmp_path / "backup")
        application("ROLLBACK")
    output_of(CLI, "restore", "--from", tmp_path / "backup", "--to", restored.data_dir)

    restored.start()
    assert restored.client()("PREFIX.DIGEST", "") == digest


@pytest.fixture
def application():
    with Application(settings="shards=2") as started:
        started.port = started("LISTEN")
        yield started


def test_kevy_cli_looks_into_a_running_application(application):
    def ask(*words):
        return output_of(CLI, "-p", str(application.port), *words, env=clean_environment())

    assert application(*DECLARATIONS[1].split()) == "OK"
    write_rows(application, range(10))

    assert ask("HGET", "row:7", "words") == '"w7"\n'
    assert "row:7" in ask("-3", "IDX.QUERY", "words", "MATCH", "w7")
    assert "db0:keys=10," in ask("INFO")
    assert application("PREFIX.DIGEST", "row:")[1].decode() in tool(application, "digest", "row:")
    assert tool(application, "export", "-").count("HSET") == 10


def test_the_listener_refuses_every_command_that_writes(application):
    with Client(application.port) as visitor:
        rows = visitor("COMMAND")
        rows += [subcommand for row in rows for subcommand in row[9]]
        writes = {row[0].decode(): abs(row[1]) for row in rows if "write" in row[2]}
        assert {"set", "flushall", "idx.create", "xgroup|create"} <= writes.keys()
        for name, arity in writes.items():
            words = (name.split("|") + ["1"] * arity)[:arity]
            assert visitor(*words).startswith("READONLY"), name
        for name in ("SHUTDOWN", "CONFIG", "MULTI", "SUBSCRIBE", "EVAL"):
            assert visitor(name, 1, 1).startswith("ERR unknown command")
    assert application("DBSIZE") == 0


def test_a_visitor_chooses_a_database_and_waits_for_an_entry(application):
    with Client(application.port) as visitor:
        assert visitor("SELECT", 3) == application("SELECT", 3) == "OK"
        assert visitor("HELLO", 3)[b"proto"] == 3
        visitor.send("XREAD", "BLOCK", 0, "STREAMS", "events", 0)
        application("XADD", "events", "1-1", "door", "open")
        assert visitor.read() == {b"events": [[b"1-1", [b"door", b"open"]]]}


@pytest.mark.parametrize(
    "sent, reply",
    [
        (b"*1\r\n$x\r\n", b"-ERR Protocol error"),
        (b"POST / HTTP/1.1\r\nHost: here\r\n\r\nPING\r\n", b""),
        (b"PING\r\nQUIT\r\nPING\r\n", b"+PONG\r\n+OK\r\n"),
    ],
)
def test_the_listener_hangs_up(application, sent, reply):
    with Client(application.port) as visitor:
        visitor.write(sent)
        received = visitor.input.read()
    assert received.startswith(reply) and b"PONG" not in received[len(reply) :]


def test_the_listener_bounds_what_its_clients_take(application):
    visitors = [Client(application.port) for _ in range(65)]
    assert visitors[-1].read() == Error("ERR max number of clients reached")
    with pytest.raises(ConnectionError):
        visitors[0]("ECHO", bytes(40 << 20))
        visitors[0].read()
    with Client(application.port) as another:
        assert another("PING") == visitors[1]("PING") == "PONG"
    for visitor in visitors:
        visitor.close()


def test_a_socket_is_its_owners_alone_and_takes_only_a_stale_ones_place(tmp_path):
    path, other = tmp_path / "s", tmp_path / "file"
    other.write_text("kept")
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(path))

    with Application() as first, Application() as second:
        assert "in use" in first("LISTEN", other)
        assert first("LISTEN", path) == "OK"
        assert "in use" in second("LISTEN", path)
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        with Client(path) as visitor:
            assert visitor("PING") == "PONG"
    assert not path.exists() and other.read_text() == "kept"
