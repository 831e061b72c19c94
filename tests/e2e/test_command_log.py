"""SLOWLOG, COMMANDLOG, LATENCY and MONITOR: what they show, and the passwords that they do not."""

import re
from subprocess import PIPE, Popen

import pytest

from harness.children import client_on
from harness.paths import CLI
from harness.server import wait_until

SLOW = ["SORT", "long", "ALPHA", "LIMIT", "29999", "1"]
WITH_PASSWORDS = [
    ["AUTH", "hunter2"],
    ["AUTH", "default", "hunter2"],
    ["HELLO", 2, "AUTH", "nobody", "hunter2"],
    ["ACL", "SETUSER", "ada", ">hunter2"],
    ["ACL", "DRYRUN", "default", "AUTH", "hunter2"],
    ["CONFIG", "SET", "maxclients", 100, "requirepass", "hunter2"],
    ["CONFIG", "SET", "requirepass", ""],
]


@pytest.fixture
def server(start_server):
    return start_server("--routers=2", shards=3)


@pytest.fixture
def client(server):
    return client_on(server, 0)


@pytest.fixture
def other(server):
    return client_on(server, 1)


def log_everything(client):
    client("CONFIG", "SET", "slowlog-log-slower-than", 0)


def logged(client, kind="slow"):
    """The commands of a log, oldest first, without those that were sent to read it."""
    lines = [b" ".join(entry[3]).decode() for entry in client("COMMANDLOG", "GET", -1, kind)]
    return [line for line in reversed(lines) if not re.match(r"\w+LOG |CONFIG SET slowlog", line)]


def prepare_slow(client):
    client("RPUSH", "long", *(i * 7919 % 30_000 for i in range(30_000)))
    client("CONFIG", "SET", "slowlog-log-slower-than", 1000, "latency-monitor-threshold", 1)


def test_entries_of_all_routers_come_newest_first(client, other):
    other("CLIENT", "SETNAME", "worker")
    log_everything(client)
    for number, sender in enumerate([client, other, client, other]):
        sender("SET", "k", number)
    newest, older = client("SLOWLOG", "GET", 2)

    assert newest[0] == older[0] + 1 and abs(newest[1] - int(client("TIME")[0])) < 60
    assert newest[3:] == [
        [b"SET", b"k", b"3"],
        b"127.0.0.1:%d" % other.socket.getsockname()[1],
        b"worker",
    ]
    assert logged(other)[:4] == [f"SET k {number}" for number in range(4)]


def test_the_limit_and_a_reset_are_for_the_whole_server(client, other):
    client("CONFIG", "SET", "slowlog-log-slower-than", 0, "slowlog-max-len", 5)
    for sender in client, other:
        sender.pipeline([["GET", "k"]] * 20)
    client("CONFIG", "SET", "slowlog-log-slower-than", -1)
    assert client("SLOWLOG", "LEN") == len(other("SLOWLOG", "GET", -1)) == 5
    assert client("SLOWLOG", "RESET") == "OK" and other("SLOWLOG", "LEN") == 0


def test_long_commands_are_cut_short(client):
    log_everything(client)
    client("SADD", "s", *range(40))
    client("SET", "k", "x" * 130)
    many, long = logged(client)
    assert many.endswith(" 28 ... (11 more arguments)")
    assert long == "SET k " + "x" * 128 + "... (2 more bytes)"


@pytest.mark.parametrize("in_transaction", [False, True])
def test_the_slow_command_is_picked_out_of_a_pipeline(client, in_transaction):
    prepare_slow(client)
    commands = [["GET", f"k{i}"] for i in range(20)]
    commands[10] = SLOW
    client.pipeline([["MULTI"], *commands, ["EXEC"]] if in_transaction else commands)
    assert logged(client).count(" ".join(SLOW)) == 1


def test_a_script_is_logged_as_it_was_sent(client):
    log_everything(client)
    client("EVAL", "return 1", 1, "k", "argument")
    assert logged(client) == ["EVAL return 1 1 k argument"]


def test_a_blocked_command_is_logged_once_and_without_its_wait(client, other):
    log_everything(client)
    other.send("BLPOP", "jobs", 0)
    wait_until(lambda: client.info()["blocked_clients"] == "1")
    assert "BLPOP jobs 0" not in logged(client)
    client("RPUSH", "jobs", 1)
    other.read()
    assert logged(client).count("BLPOP jobs 0") == 1


def test_large_requests_and_replies(client, other):
    client("CONFIG", "SET", "commandlog-request-larger-than", 1000)
    client("CONFIG", "SET", "commandlog-reply-larger-than", 1000)
    other.pipeline([["SET", "small", 1], ["SETRANGE", "k", 0, "x" * 1000], ["GET", "k"]])
    [request], [reply] = logged(client, "large-request"), logged(client, "large-reply")
    assert request.startswith("SETRANGE k 0 xxx") and reply == "GET k"


def test_spikes(client, other):
    assert b"disabled" in client("LATENCY", "DOCTOR")
    prepare_slow(client)
    client(*SLOW)
    client("CONFIG", "SET", "latency-monitor-threshold", 0)
    latest = {name: rest for name, *rest in other("LATENCY", "LATEST")}
    when, milliseconds, *_ = latest[b"command"]

    assert milliseconds >= 1 and other("LATENCY", "HISTORY", "command")[-1] == [when, milliseconds]
    assert other("LATENCY", "GRAPH", "command").startswith(b"command - high ")
    assert b"SLOWLOG GET" in other("LATENCY", "DOCTOR")
    assert other("LATENCY", "RESET") == len(latest) and client("LATENCY", "LATEST") == []


def watched(monitor, sender):
    """The database and the words of each line, up to now."""
    sender("ECHO", "the end")
    lines = iter(monitor.read, None)
    found = (re.fullmatch(r"\d+\.\d{6} \[(\d+) 127.0.0.1:\d+\] (.*)", line) for line in lines)
    return list(iter(lambda: " ".join(next(found).groups()).removesuffix('"ECHO" "the end"'), "0 "))


@pytest.mark.parametrize("router", [0, 1])
def test_a_monitor_sees_what_runs(server, client, router):
    monitor = client_on(server, router)
    assert monitor("MONITOR") == "OK"
    client.pipeline([["set", "k", b'a "b"\n\xff'], ["GET"], ["NOPE"], ["CONFIG", "GET", "port"]])
    client.pipeline([["MULTI"], ["DEL", "never"], ["DISCARD"], ["SELECT", 2]])
    client.pipeline([["MULTI"], ["MGET", "a", "b"], ["EXEC"], ["SELECT", 0]])
    assert watched(monitor, client) == [
        r'0 "set" "k" "a \"b\"\n\xff"',
        '0 "MULTI"',
        '0 "DISCARD"',
        '2 "SELECT" "2"',
        '2 "MULTI"',
        '2 "MGET" "a" "b"',
        '2 "EXEC"',
        '0 "SELECT" "0"',
    ]
    assert monitor("RESET") == "RESET"
    client("GET", "k")
    assert monitor("PING") == "PONG"


def test_a_monitor_sees_into_a_script(client, other):
    other("MONITOR")
    client("EVAL", "redis.call('set', KEYS[1], 1)", 1, "k")
    assert '"EVAL" "redis.call(' in other.read()
    assert other.read().endswith(' [0 lua] "set" "k" "1"')


def test_kevy_cli_follows_until_the_connection_ends(server, client):
    with Popen([CLI, "-p", str(server.port), "MONITOR"], stdout=PIPE, stderr=PIPE) as cli:
        assert cli.stdout.readline() == b"OK\n"
        client("GET", "k")
        assert cli.stdout.readline().endswith(b'] "GET" "k"\n')
        client("CLIENT", "KILL", "FLAGS", "O")
        assert cli.wait() == 1


def test_a_monitor_that_does_not_read_is_closed(client, other):
    client("CONFIG", "SET", "client-output-buffer-limit", "pubsub 64kb 0 0")
    other("MONITOR")

    def is_gone():
        client.pipeline([["SET", "k", "x" * 20_000]] * 50)
        return client("CLIENT", "LIST", "FLAGS", "O") == b""

    wait_until(is_gone)
    assert client.info()["client_output_buffer_limit_disconnections"] == "1"


@pytest.mark.parametrize("in_transaction", [False, True])
def test_no_password_is_shown(server, client, other, in_transaction):
    client("CONFIG", "SET", "commandlog-request-larger-than", 0, "loglevel", "debug")
    log_everything(client)
    other("MONITOR")
    client.pipeline([["MULTI"], *WITH_PASSWORDS, ["EXEC"]] if in_transaction else WITH_PASSWORDS)

    for lines in logged(client), logged(client, "large-request"), watched(other, client):
        assert "(redacted)" in str(lines) and "hunter2" not in str(lines)
    assert "hunter2" not in server.log()
