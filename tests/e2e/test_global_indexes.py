"""Global indexes: where their entries go, who is asked for them, and when they may be seen."""

import os
import random
import signal
import time
from contextlib import ExitStack

import pytest

from faults.plan import Blow
from harness.children import client_on, facts, frozen, key_on, kill_child, pid_of
from harness.indexes import is_building
from harness.resp import Error
from harness.server import wait_until

SPLITS = ("SPLIT", 100, "SPLIT", 200)
EVERYTHING = ("RANGE", "-inf", "+inf")


def declaration(*options, name="age", field="age", of="i64"):
    start = ("IDX.CREATE", name, "ON", "PREFIX", "u:", "FIELD", field, "TYPE", of)
    return (*start, "KIND", "range", "PARTITION", "global", *options)


def once_built(client, *command):
    return wait_until(lambda: None if is_building(reply := client(*command)) else [reply])[0]


def as_dict(pairs):
    return {name.decode(): value.decode() for name, value in zip(pairs[::2], pairs[1::2])}


def listed(client):
    return as_dict(client("IDX.LIST")[0])


def assert_sound(client, entries, name="age"):
    found = as_dict(once_built(client, "IDX.VERIFY", name))
    assert (found["drift"], found["missing"]) == ("0", "0")
    assert int(found["entries"]) == int(found["checked"]) == entries


def fill(client, ages):
    client.pipeline([("HSET", f"u:{number}", "age", age) for number, age in enumerate(ages)])


def keys_of(reply):
    return [key.decode() for key in reply[1][::2]]


def plan(client, *shape, name="age"):
    return client("IDX.EXPLAIN", name, *shape)[3][1].decode()


@pytest.fixture
def server(start_server):
    return start_server(shards=3)


@pytest.fixture
def split(client):
    """A client of a server with the ages from 0 to 299, a hundred in each partition."""
    fill(client, range(300))
    assert client(*declaration(*SPLITS, "VALUES", "name")) == "OK"
    assert client("IDX.COUNT", "age", *EVERYTHING) == 300
    return client


@pytest.mark.parametrize(
    "options, cause",
    [
        (("SPLIT", 1, "SPLIT", 2, "SPLIT", 3), "fewer split points than shards"),
        (("SPLIT", "1.5"), "'1.5' is not a valid i64"),
        (("SPLIT",), "SPLIT"),
    ],
)
def test_bad_split_points_declare_nothing(client, options, cause):
    reply = client(*declaration(*options))
    assert isinstance(reply, Error) and cause in reply
    assert client("IDX.LIST") == []


def test_split_points_may_come_in_any_order(client):
    fill(client, range(300))
    client(*declaration("SPLIT", 250, "SPLIT", 10))
    assert (listed(client)["partitions"], listed(client)["max_entries"]) == ("3", "240")


@pytest.mark.parametrize("shards", [1, 3])
def test_fields_come_from_values_alone(start_server, shards):
    client = start_server(shards=shards).client()
    client("HSET", "u:1", "age", 7, "name", "ann", "town", "ayr")
    client("HSET", "u:2", "age", 8)
    client(*declaration("VALUES", "name"))
    rows = client("IDX.QUERY", "age", *EVERYTHING, "FIELDS", "name")[1]
    assert rows == [[b"u:1", b"7", b"name", b"ann"], [b"u:2", b"8", b"name", None]]
    assert "does not store 'town'" in client("IDX.QUERY", "age", "EQ", 7, "FIELDS", "town")
    assert listed(client)["partitioning"] == "global"
    assert client.info("indexes")["index_rows_read"] == "0"


def test_a_read_needs_only_the_partitions_that_it_covers(server, split):
    cursor = split("IDX.QUERY", "age", *EVERYTHING, "LIMIT", 150)[0]
    pids = [pid_of(server, f"shard{shard}") for shard in range(3)]
    with frozen(pids[0]):
        assert split("IDX.COUNT", "age", "RANGE", 100, 999) == 200
        assert len(keys_of(split("IDX.QUERY", "age", *EVERYTHING, "CURSOR", cursor))) == 100
        with frozen(pids[2]):
            assert keys_of(split("IDX.QUERY", "age", "EQ", 100)) == ["u:100"]
            assert split("IDX.COUNT", "age", "RANGE", "(99", "(200") == 100


def test_the_leading_column_of_a_path_picks_its_partition(server, client):
    client.pipeline(("HSET", f"u:{age}", "town", "abc"[age % 3], "age", age) for age in range(300))
    columns = "PK age COLUMN age i64 COLUMN town str"
    client(*f"TABLE.DECLARE t PREFIX u: {columns} ORDERPATH o ON town DESC THEN age GLOBAL".split())
    assert_sound(client, 300, name="t.o")
    shape = ("WHERE", "town", "EQ", "a", "RANGE", "age", 3, 9)
    assert "partition 2 of 3" in plan(client, *shape, name="t.o")
    pids = [pid_of(server, f"shard{shard}") for shard in range(2)]
    with frozen(pids[0]), frozen(pids[1]):
        assert keys_of(client("IDX.QUERY", "t.o", *shape)) == ["u:3", "u:6", "u:9"]


def test_explain_names_the_partitions_and_each_query_is_one_hit(split):
    assert "partition 0 of 3" in plan(split, "EQ", 99)
    assert "partitions 1, 2 of 3" in plan(split, "RANGE", 100, 200)
    split.pipeline([("IDX.QUERY", "age", "EQ", age) for age in (1, 101, 201)])
    split("IDX.QUERY", "age", *EVERYTHING, "OFFSET", 2000)
    assert listed(split)["hits"] == "5"


@pytest.mark.parametrize("low, high", [(0, 2999), (3000, 5999), (1000, 8000)])
def test_a_far_offset_is_right_in_one_partition_and_in_several(server, client, low, high):
    fill(client, range(9000))
    client(*declaration("SPLIT", 3000, "SPLIT", 6000))
    query = ("IDX.QUERY", "age", "RANGE", low, high, "LIMIT", 1, "OFFSET")
    assert keys_of(once_built(client, *query, 2500)) == [f"u:{low + 2500}"]
    with ExitStack() as stack:
        if high < 6000:
            stack.enter_context(frozen(pid_of(server, "shard2")))
        assert keys_of(client(*query, 2500, "REV")) == [f"u:{high - 2500}"]
        assert keys_of(client(*query, 9000)) == []


def test_a_pipeline_reads_exactly_its_earlier_writes(server, client):
    rng = random.Random(1)
    commands, wanted, ages = [declaration(*SPLITS)], ["OK"], {}
    for _ in range(400):
        key, other, age = f"u:{rng.randrange(9)}", f"u:{rng.randrange(9)}", rng.randrange(300)
        writes = [("HSET", key, "age", age)]
        ages[key] = age
        if rng.random() < 0.5:
            writes.append(("RENAME", key, other))
            ages[other] = ages.pop(key)
        if rng.random() < 0.3:
            writes = [("MULTI",), *writes, ("DBSIZE",), ("EXEC",)]
        commands += [*writes, ("IDX.COUNT", "age", "RANGE", age, 299)]
        wanted += [None] * len(writes) + [sum(each >= age for each in ages.values())]
    for reply, want in zip(client.pipeline(commands), wanted):
        assert want is None or reply == want


def test_another_router_sees_a_write_once_it_is_answered(start_server):
    server = start_server("--routers", "2", shards=3)
    writer, reader = client_on(server, 0), client_on(server, 1)
    writer(*declaration(*SPLITS))
    for age in range(300):
        writer.pipeline([("MULTI",), ("DEL", f"u:{age - 1}"), ("HSET", f"u:{age}", "age", age)])
        writer("EXEC")
        assert keys_of(reader("IDX.QUERY", "age", "RANGE", age - 1, age)) == [f"u:{age}"]


@pytest.mark.parametrize(
    "read",
    [
        ("IDX.COUNT", "age", "EQ", 1),
        ("IDX.QUERY", "age", "EQ", 1),
        ("IDX.QUERY", "age", *EVERYTHING, "OFFSET", 5000),
        ("IDX.VERIFY", "age"),
    ],
)
def test_a_transaction_cannot_read_it(split, read):
    written, refusal = split.pipeline([("MULTI",), ("DEL", "u:1"), read, ("EXEC",)])[-1]
    assert written == 1 and "'age' cannot be read inside a transaction" in refusal


@pytest.mark.parametrize("padding", [0, 200], ids=["small", "large"])
def test_deadlines_pass_while_the_rows_shard_is_frozen(server, client, padding):
    keys = [f"u:{key_on(server, 2)}{number}" for number in range(4)]
    client(*declaration(*SPLITS, "VALUES", "name"))
    for key in keys:
        client("HSET", key, "age", 1, "name", "ann", *range(2 * padding))
    pid, deadline = pid_of(server, "shard2"), int(time.time() * 1000) + 500
    client("PEXPIREAT", keys[0], deadline)
    client("HPEXPIREAT", keys[1], deadline, "FIELDS", 1, "age")
    client("HPEXPIREAT", keys[2], deadline, "FIELDS", 1, "name")
    client.pipeline([("PEXPIREAT", keys[3], deadline), ("PERSIST", keys[3])])
    with frozen(pid):
        wait_until(lambda: time.time() * 1000 > deadline + 1)
        rows = client("IDX.QUERY", "age", "EQ", 1, "FIELDS", "name")[1]
    assert [(row[0].decode(), row[3]) for row in rows] == [(keys[2], None), (keys[3], b"ann")]
    assert_sound(client, 2)


def test_sampled_points_are_even_and_outlast_restarts(server, client):
    rng = random.Random(2)
    fill(client, [int(rng.expovariate(1e-6)) for _ in range(30000)])
    client(*declaration())
    assert_sound(client, 30000)
    assert listed(client)["mean_entries"] == "10000"
    assert int(listed(client)["max_entries"]) <= 10080
    client.pipeline([("HSET", f"u:low{number}", "age", -1) for number in range(5000)])
    skewed = listed(client)["max_entries"]
    for event in [
        lambda: kill_child(server, "shard0"),
        lambda: kill_child(server, "shard1"),
        server.restart,
    ]:
        event()
        client = server.client()
        assert_sound(client, 35000)
        assert listed(client)["max_entries"] == skewed
    assert client("IDX.REBUILD", "age") == "OK"
    assert_sound(client, 35000)
    assert int(listed(client)["max_entries"]) <= 35000 / 3 * 1.008


def test_no_rows_give_one_partition_until_a_rebuild(server, client):
    client(*declaration())
    assert_sound(client, 0)  # Until it is built, new rows may get into the sample.
    fill(client, range(90))
    server.restart()
    client = server.client()
    assert_sound(client, 90)
    assert (listed(client)["partitions"], listed(client)["max_entries"]) == ("1", "90")
    client("IDX.REBUILD", "age")
    assert (listed(client)["partitions"], listed(client)["max_entries"]) == ("3", "30")


def test_a_dropped_index_leaves_no_points_to_the_next(server, client):
    fill(client, range(300))
    client.pipeline([declaration(), ("IDX.LIST",), ("IDX.DROP", "age"), declaration("SPLIT", 10)])
    server.restart()
    client = server.client()
    assert_sound(client, 300)
    assert (listed(client)["partitions"], listed(client)["max_entries"]) == ("2", "290")


def test_flushes_and_swaps_keep_the_points(split):
    count = ("IDX.COUNT", "age", *EVERYTHING)
    write = ("HSET", "u:new", "age", 250)
    replies = split.pipeline([("SWAPDB", 0, 1), count, write, ("SWAPDB", 0, 1), count])
    assert replies[1::3] == [0, 300]
    assert split.pipeline([write, ("FLUSHALL",), count, write, count])[2::2] == [0, 1]
    assert listed(split)["partitions"] == "3"
    assert_sound(split, 1)


@pytest.mark.parametrize("flush", ["FLUSHALL", "FLUSHDB"])
@pytest.mark.parametrize("age", [50, 150, 250])
def test_a_flush_reaches_the_partitions_of_shards_without_keys(split, flush, age):
    count = ("IDX.COUNT", "age", *EVERYTHING)
    write = ("HSET", "u:new", "age", age)
    split("FLUSHALL")
    assert split.pipeline([write, count, (flush,), count, write, count])[1::2] == [1, 0, 1]
    assert_sound(split, 1)


def test_a_hold_that_is_run_again_leaves_no_trace_of_its_first_try(start_faulty):
    server = start_faulty()
    client = server.client()
    fill(client, range(300))
    client(*declaration(*SPLITS))
    trap = server.plan.trap("hold.deciding", Blow.KILL_PROCESS)
    writes = [("HINCRBY", f"u:{number}", "age", 100) for number in range(50)]
    client.pipeline([("MULTI",), *writes, ("DBSIZE",), ("FLUSHALL",), *writes, ("EXEC",)])
    assert trap.is_spent
    assert_sound(client, 50)
    assert client("IDX.COUNT", "age", "EQ", 100) == 50


def test_no_partition_answers_before_every_shard_has_sent_its_rows(server, split):
    pid = pid_of(server, "shard1")
    with frozen(pid_of(server, "shard2")):
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: facts(server, "shard1")["pid"] != str(pid))
        assert is_building(split("IDX.QUERY", "age", "EQ", 1))
    assert keys_of(once_built(split, "IDX.QUERY", "age", "EQ", 1)) == ["u:1"]
    assert_sound(split, 300)


def test_a_frozen_partition_does_not_stop_the_writers(server, split):
    keys = [f"u:{tag}{number}" for tag in [key_on(server, 0)] for number in range(2000)]
    with frozen(pid_of(server, "shard2")):
        writes = [("HSET", key, "age", 250, "name", "x" * 1000) for key in keys]
        assert split.pipeline(writes) == [2] * len(keys)
    assert once_built(split, "IDX.COUNT", "age", "EQ", 250) == 2001
    assert_sound(split, 2300)


def test_entries_larger_than_a_ring_cross_between_holds(server, split):
    others = [server.client() for _ in range(3)]
    for number, other in enumerate(others):
        rows = [
            (f"u:big{number}:{age}", "age", age, "name", "x" * 600_000) for age in (0, 150, 250)
        ]
        block = [("MULTI",), *(("HSET", *row) for row in rows), ("DBSIZE",), ("EXEC",)]
        other.send_all(block + [("DEL", row[0]) for row in rows] + block)
    for other in others:
        assert not any(isinstance(other.read(), Error) for _ in range(15))
    assert split("IDX.COUNT", "age", *EVERYTHING) == 309
    assert_sound(split, 309)


def test_rows_that_change_during_the_build_end_up_right(client):
    rng = random.Random(3)
    ages = [rng.randrange(1000) for _ in range(70000)]
    fill(client, ages)
    client(*declaration())
    while is_building(client("IDX.COUNT", "age", *EVERYTHING)):
        changes = {rng.randrange(len(ages)): rng.randrange(1000) for _ in range(100)}
        client.pipeline([("HSET", f"u:{number}", "age", age) for number, age in changes.items()])
        for number, age in changes.items():
            ages[number] = age
    assert client("IDX.COUNT", "age", "RANGE", 0, 499) == sum(age < 500 for age in ages)
    assert_sound(client, len(ages))


def test_one_partition_over_its_budget_ends_them_all(client):
    client(*declaration(*SPLITS, "MAXMEM", 30000))
    fill(client, [250] * 5000)
    wait_until(lambda: str(client("IDX.COUNT", "age", "EQ", 1)).startswith("INDEXOVERBUDGET"))
    client("FLUSHALL")
    assert client("IDX.COUNT", "age", *EVERYTHING) == 0
