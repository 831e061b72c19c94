"""Data moves between kevy, Valkey, Redis and PostgreSQL, and stays the same."""

import subprocess
from pathlib import Path

import pytest

from differential.dump import dump
from differential.stream import Stream
from harness.cli import spawn_tool, tool, try_tool
from harness.postgres import Postgres
from harness.relay import Relay
from harness.server import wait_until

DATABASES = [0, 1, 15]


def digests(server):
    return [tool(server, "digest", "-n", database, "") for database in DATABASES]


def move(source, target, file):
    for database in DATABASES:
        tool(source, "export", "-n", database, file)
        tool(target, "import", "-n", database, file)


def drop_deadlines_that_redis_refuses(server):
    """Its hash fields cannot outlive the year 4199."""
    client = server.client()
    for (database, key), entry in dump(server).items():
        if max(entry.field_deadlines_ms, default=0) >= 2**46:
            client("SELECT", database)
            client("HPERSIST", key, "FIELDS", len(entry.value), *entry.value)


def contents(server):
    """Without the clocks of consumers, which no command sets."""
    return {
        name: (entry.deadline_ms, entry.field_deadlines_ms, entry.type == "stream" or entry.value)
        for name, entry in dump(server).items()
    }


@pytest.mark.parametrize("program", ["valkey-server", "redis-server"])
@pytest.mark.parametrize("seed", range(2))
def test_random_data_goes_to_a_peer_and_back(
    start_server, start_peer, valkey, tmp_path, program, seed
):
    first, peer, last = start_server(), start_peer(program=program), start_server(shards=3)
    Stream(f"migration/{seed}").compare(first.client(), valkey.client(), 4000)
    if program == "redis-server":
        drop_deadlines_that_redis_refuses(first)
    move(first, peer, tmp_path / "there.resp")
    move(peer, last, tmp_path / "back.zst")
    assert digests(first) == digests(peer) == digests(last)
    assert contents(first) == contents(last) != {}


@pytest.mark.parametrize("to_peer", [False, True])
def test_an_import_is_killed_again_and_again(server, start_server, start_peer, tmp_path, to_peer):
    file, client = tmp_path / "data.zst", server.client()
    marker, target = Path(f"{file}.progress"), start_peer() if to_peer else start_server(shards=3)
    Stream("killed").compare(client, start_peer().client(), 2500)
    client("SELECT", 0)
    client.pipeline(["RPUSH", f"list:{n % 20_000}", n] for n in range(40_000))
    client.pipeline(["XADD", f"log:{n % 3}", "*", "n", n] for n in range(40_000))
    tool(server, "export", file)
    marker.touch()
    for _ in range(5):
        before = marker.read_text()
        with spawn_tool(target, "import", "--resume", file) as process:
            wait_until(lambda: marker.read_text() != before or process.poll() is not None)
            process.kill()
    tool(target, "import", "--resume", file)
    assert tool(target, "digest", "") == tool(server, "digest", "")


def test_resuming_closes_what_is_left_of_the_last_connection(valkey, tmp_path):
    file, requests, lingering = tmp_path / "data", [], valkey.client()
    file.write_text("SET a 1\n")
    with Relay(valkey, requests.append) as relay:
        tool(relay, "import", file)
    lingering(*next(request for request in requests if b"SETNAME" in request))
    wait_until(lambda: valkey.client()("CLIENT", "LIST").count(b"name=kevy-cli") == 1)
    tool(valkey, "import", "--resume", file)
    assert lingering.is_closed()


def test_the_peers_own_client_loads_an_export(server, client, valkey, tmp_path):
    client.pipeline([["RPUSH", "list", 1, 2], ["XGROUP", "CREATE", "stream", "g", 0, "MKSTREAM"]])
    tool(server, "export", tmp_path / "data")
    with (tmp_path / "data").open() as data:
        subprocess.run(["valkey-cli", "-p", str(valkey.port), "--pipe"], stdin=data, check=True)
    tool(server, "diff", f"127.0.0.1:{server.port}", f"127.0.0.1:{valkey.port}", "")
    assert tool(valkey, "copy-prefix", "", "old:") == "copied 2 keys"
    assert tool(valkey, "delete-prefix", "old:") == "deleted 2 keys"


def test_a_type_of_the_peers_own_is_refused_by_name(start_peer):
    redis = start_peer(program="redis-server")
    assert redis.client()("ARSET", "odd", 0, "x") == 1
    for words in ["export", "-"], ["digest", ""]:
        code, _, complaints = try_tool(redis, *words)
        assert code == 1 and '"odd": its type, array, is unknown' in complaints
    assert "  array: 1" in tool(redis, "inspect", "")


def test_a_server_without_the_newer_commands_is_exported(start_peer, server, client, tmp_path):
    old = start_peer(
        *(w for c in ("PEXPIRETIME", "HPEXPIRETIME") for w in ("--rename-command", c, ""))
    )
    old.client().pipeline([["HSET", "h", "f", "v"], ["EXPIRE", "h", 5000]])
    move(old, server, tmp_path / "data")
    assert digests(server) == digests(old) and client("TTL", "h") in range(4000, 5001)


def test_what_psql_saves_loads_as_it_was(server, client):
    notes = ["", None, 'a "b", c', "l1\nl2\r\tx", "C:\\new", "\\N", "NULL", " é ", '"q"', "\\."]
    literals = ("NULL" if note is None else f"$${note}$$" for note in notes)
    rows = ", ".join(f"({n}, {literal})" for n, literal in enumerate(literals))
    ways = {
        r"\copy t to '{}' csv header": ["--csv"],
        r"\copy t to '{}' csv header delimiter ';' force quote *": ["--csv"],
        r"\copy t to '{}'": ["--csv", "--columns", "id,note"],
        r"\copy t to '{}' (header)": ["--csv"],
        r"SELECT row_to_json(t) FROM t \g (format=unaligned tuples_only=on) {}": ["--jsonl"],
    }
    file = server.root / "saved"
    with Postgres() as postgres:
        postgres.query(f"CREATE TABLE t (id, note) AS VALUES {rows}")
        for way, options in ways.items():
            postgres.query(way.format(file))
            client("FLUSHALL")
            tool(server, "import", *options, "--prefix=", "--key=id", file)
            loaded = client.pipeline(["HGET", n, "note"] for n in range(len(notes)))
            assert loaded == [note if note is None else note.encode() for note in notes], way
