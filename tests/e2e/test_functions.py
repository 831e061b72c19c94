"""Libraries of functions: on every shard, and kept like data."""

import pytest

from faults.plan import Blow
from faults.server import key_on
from harness.backups import back_up, restore
from harness.resp import Error
from harness.server import Server, wait_until

SHARDS = range(3)
NOT_FOUND = Error("ERR Function not found")


def library(name, answer, function=None):
    callback = f"function() return {answer} end"
    return f"#!lua name={name}\nredis.register_function('{function or name}', {callback})"


def on_each_shard(client, function):
    return client.pipeline(("FCALL", function, 1, key_on(shard)) for shard in SHARDS)


@pytest.fixture
def server(start_server):
    return start_server(shards=3)


def test_every_shard_follows_each_change(client):
    calls = [("FCALL", "first", 1, key_on(shard)) for shard in SHARDS]
    changes = [
        (("LOAD", library("first", 1)), 1),
        (("LOAD", "REPLACE", library("first", 2)), 2),
        (("LOAD", "REPLACE", library("first", "(")), 2),
        (("LOAD", library("second", 3, function="FIRST")), 2),
        (("DELETE", "first"), NOT_FOUND),
        (("LOAD", library("second", 3, function="FIRST")), 3),
        (("FLUSH",), NOT_FOUND),
    ]
    replies = client.pipeline(
        step for words, _ in changes for step in [("FUNCTION", *words), *calls]
    )
    del replies[::4]
    assert replies == [answer for _, answer in changes for _ in SHARDS]


def test_info_counts_libraries_and_functions(client):
    def counts():
        return [int(client.info("memory")[f"number_of_{kind}"]) for kind in kinds]

    kinds = ("libraries", "functions")
    assert counts() == [0, 0]
    client(
        "FUNCTION", "LOAD", library("one", 1) + " redis.register_function('two', function() end)"
    )
    assert counts() == [1, 2]
    client("FUNCTION", "FLUSH")
    assert counts() == [0, 0]


def test_libraries_outlast_flushes_restarts_backups_and_another_shard_count(server, own, tmp_path):
    client = server.client()
    client("FUNCTION", "LOAD", library("saved", 1) + "--" + "x" * 50_000)
    client("FUNCTION", "LOAD", library("deleted", 2))
    client("SAVE")
    client.pipeline([("FUNCTION", "LOAD", library("logged", 3)), ("FUNCTION", "DELETE", "deleted")])
    client("FLUSHALL")
    server.kill()
    server.start()
    copy = own(Server(shards=2))
    restore(back_up(server.data_dir, tmp_path / "backup"), copy.data_dir)
    copy.start()
    for client in (server.client(), copy.client()):
        figures = client.info("memory")
        assert figures["number_of_libraries"] == figures["number_of_functions"] == "2"
        assert client("FUNCTION", "STATS")[3] == [
            b"LUA",
            [b"libraries_count", 2, b"functions_count", 2],
        ]
        for name, answer in [("saved", 1), ("deleted", NOT_FOUND), ("logged", 3)]:
            assert client.pipeline(("FCALL", name, 1, key) for key in range(9)) == 9 * [answer]
        assert client("DBSIZE") == 0


@pytest.mark.parametrize("step", ["hold.errands", "hold.deciding", "hold.committed"])
def test_a_library_is_loaded_once_though_a_shard_dies(start_faulty, step):
    server = start_faulty()
    client = server.client()
    trap = server.plan.trap(step, Blow.KILL_PROCESS, 1)
    assert client("FUNCTION", "LOAD", library("only", 1)) == b"only"
    assert trap.is_spent and on_each_shard(client, "only") == [1, 1, 1]


def test_a_restore_is_whole_or_absent(client):
    client.pipeline(("FUNCTION", "LOAD", library(name, 1)) for name in ("one", "two"))
    payload = client("FUNCTION", "DUMP")
    client.pipeline([("FUNCTION", "FLUSH"), ("FUNCTION", "LOAD", library("two", 2))])
    client("FUNCTION", "LOAD", library("three", 3))

    def answers():
        return [set(on_each_shard(client, name)).pop() for name in ("one", "two", "three")]

    assert "already exists" in client("FUNCTION", "RESTORE", payload)
    assert "checksum" in client("FUNCTION", "RESTORE", b"x" + payload, "FLUSH")
    assert answers() == [NOT_FOUND, 2, 3]
    assert client("FUNCTION", "RESTORE", payload, "REPLACE") == "OK"
    assert answers() == [1, 1, 3]
    assert client("FUNCTION", "RESTORE", payload, "FLUSH") == "OK"
    assert answers() == [1, 1, NOT_FOUND]


def test_a_runaway_function_is_shown_and_killed(server, client):
    runner = server.client()
    client("FUNCTION", "LOAD", library("spin", "(function() while true do end end)()"))
    client("CONFIG", "SET", "lua-time-limit", 10)
    runner.send("FCALL", "spin", 1, key_on(2), "word")
    wait_until(lambda: "FUNCTION KILL" in client("PING"))
    running = client("FUNCTION", "STATS")[1]
    assert running[:4] == [
        b"name",
        b"spin",
        b"command",
        [b"FCALL", b"spin", b"1", key_on(2), b"word"],
    ]
    assert client("SCRIPT", "KILL").startswith("BUSY")
    assert client("FUNCTION", "KILL") == "OK"
    assert runner.read().startswith("ERR Script killed by user with FUNCTION KILL.")
    assert client("FUNCTION", "STATS")[1] is None
