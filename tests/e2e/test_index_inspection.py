"""IDX.LIST, IDX.VERIFY, IDX.EXPLAIN, IDX.REBUILD and INFO indexes."""

import os
import random
import signal
import threading
import time
from collections import Counter
from contextlib import contextmanager

import pytest

from faults.forgetful import ForgetfulServer
from harness.children import pid_of
from harness.indexes import figures_of
from harness.resp import Error
from harness.server import wait_until

pytestmark = pytest.mark.parametrize("shards", [1, 3])


@pytest.fixture
def server(start_server, shards):
    return start_server(shards=shards)


def declaration(name="i", *options, prefix="r:", field="n", type="i64", kind="range"):
    words = ["ON", "PREFIX", prefix, "FIELD", field, "TYPE", type, "KIND", kind]
    return ("IDX.CREATE", name, *words, *options)


def fill(client, values):
    client.pipeline(("HSET", f"r:{i}", "n", value) for i, value in enumerate(values))


def listed(client):
    return {index["name"]: index for index in map(figures_of, client("IDX.LIST"))}


def verified(client, name="i"):
    wait_until(lambda: listed(client)[name]["state"] == "ready")
    return figures_of(client("IDX.VERIFY", name))


@contextmanager
def repeating(server, make_commands):
    """Sends pipelines from another connection for as long as the block runs."""
    client, done = server.client(), threading.Event()

    def send():
        while not done.is_set():
            client.pipeline(make_commands())

    thread = threading.Thread(target=send)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_the_replies_have_their_labels_in_order(client):
    client(*declaration(kind="unique"))
    fill(client, [1, "01", 2, "x"])
    client.pipeline([("HSET", "r:bare", "other", 1), ("SET", "r:string", 1), ("HSET", "s", "n", 1)])
    client("IDX.QUERY", "i", "EQ", 1)

    [row], report = map(figures_of, client("IDX.LIST")), figures_of(client("IDX.VERIFY", "i"))

    assert row["bytes"] > 0 and abs(row["last_hit"] - time.time()) < 60
    assert list(row.items()) == [
        *[("name", "i"), ("prefix", "r:"), ("kind", "unique"), ("state", "ready"), ("entries", 3)],
        *[("bytes", row["bytes"]), ("hits", 1), ("last_hit", row["last_hit"]), ("auto", 0)],
        *[("coerce_failures", 2), ("duplicates", 1), ("partitioning", "local")],
    ]
    assert list(report.items()) == [
        *[("entries", 3), ("bytes", row["bytes"]), ("coerce_failures", 2), ("duplicates", 1)],
        *[("drift", 0), ("checked", 3), ("missing", 0)],
    ]
    assert listed(client)["i"]["hits"] == 1


@pytest.mark.parametrize("type", ["i64", "str"])
def test_duplicates_are_exact_over_many_slices(client, type):
    rng = random.Random(1)
    values = [rng.randrange(-6000, 6000) for _ in range(9000)] + [7] * 500
    if type == "str":
        values = ["p" * rng.choice([0, 100]) + f"\0{value}" for value in values] + ["", ""]
    client(*declaration(type=type))
    fill(client, values)
    expected = sum(count > 1 for count in Counter(values).values())

    report = verified(client)

    assert (report["duplicates"], report["checked"]) == (expected, len(values))
    assert listed(client)["i"]["duplicates"] == expected
    [*_, (in_one_go, [row])] = client.pipeline(
        [("MULTI",), ("IDX.VERIFY", "i"), ("IDX.LIST",), ("EXEC",)]
    )
    assert figures_of(in_one_go) == report and figures_of(row)["duplicates"] == expected


def test_the_kept_count_of_duplicates_follows_writes_flushes_and_restarts(server, client, shards):
    client(*declaration())
    fill(client, range(30))
    assert listed(client)["i"]["duplicates"] == 0

    # After the restart, each shard has made as many updates as when the count was taken.
    client.pipeline(("HSET", f"r:{i}", "n", i // 2) for i in range(30))
    for shard in range(shards)[::-1][:2]:
        os.kill(pid_of(server, f"shard{shard}"), signal.SIGKILL)
    assert verified(client)["duplicates"] == listed(client)["i"]["duplicates"] == 15
    client("DEL", "r:0")
    assert listed(client)["i"]["duplicates"] == 14
    client("FLUSHALL")
    fill(client, [5, 5])
    assert listed(client)["i"]["duplicates"] == 1


def test_rows_past_their_deadlines_are_not_counted(client):
    client(*declaration())
    fill(client, [1] * 3000 + [2])
    deadline_ms = int(time.time() * 1000) + 500
    client.pipeline(("PEXPIREAT", f"r:{i}", deadline_ms) for i in range(3000))
    time.sleep(max(0, (deadline_ms + 2) / 1000 - time.time()))

    [[row], report] = client.pipeline([("IDX.LIST",), ("IDX.VERIFY", "i")])

    for figures in figures_of(row), figures_of(report):
        assert (figures["entries"], figures["duplicates"]) == (1, 0)


def test_writes_and_expiry_raise_no_false_alarm(server, client):
    rng = random.Random(2)
    client(*declaration("i", "VALUES", "s"))
    fill(client, range(5000))

    def change():
        key = f"r:{rng.randrange(6000)}"
        return rng.choice(
            [
                ("HSET", key, "n", rng.choice([rng.randrange(5000), time.time_ns(), "x"])),
                ("HSET", key, "n", rng.randrange(5000), "s", rng.random()),
                ("PEXPIRE", key, rng.randrange(1, 20)),
                ("HPEXPIRE", key, rng.randrange(1, 20), "FIELDS", 1, rng.choice("ns")),
                ("RENAME", key, f"r:{rng.randrange(6000)}"),
            ]
        )

    def meets_a_write():
        report = verified(client)
        assert (report["drift"], report["missing"]) == (0, 0)
        return report["checked"] != report["entries"]

    with repeating(server, lambda: [change() for _ in range(20)]):
        for _ in range(3):
            wait_until(meets_a_write)


@pytest.mark.parametrize(
    "interruption, error",
    [
        ([("IDX.DROP", "i")], "ERR no such index 'i'"),
        ([("FLUSHALL",)], "INDEXBUILDING 'i' was rebuilt or replaced"),
        ([("IDX.DROP", "i"), declaration()], ("INDEXBUILDING", "ERR no such index")),
    ],
)
def test_an_index_that_changes_meanwhile_ends_the_check(server, client, interruption, error):
    checker = server.client()

    def is_interrupted():
        client(*declaration())
        fill(client, range(15000))
        checker.send("IDX.VERIFY", "i")
        time.sleep(0.002)
        client.pipeline(interruption)
        reply = checker.read()
        if isinstance(reply, Error):
            return reply.startswith(error) or pytest.fail(reply)
        assert figures_of(reply)["drift"] == figures_of(reply)["missing"] == 0

    wait_until(is_interrupted)
    assert checker("PING") == "PONG"


def test_a_client_may_leave_during_a_check(server, client):
    client(*declaration())
    fill(client, range(10000))

    with server.client() as leaver:
        leaver.send_all([("IDX.VERIFY", "i"), ("IDX.LIST",)])

    assert verified(client)["checked"] == 10000
    assert client.info("clients")["blocked_clients"] == "0"


def test_planted_faults_are_found_in_both_directions(own, shards):
    server = own(ForgetfulServer(shards=shards))
    server.start()
    client = server.client()
    client(*declaration("i", "VALUES", "s"))
    fill(client, range(2000))

    def after(*command):
        with server.forgetting():
            client(*command)
        report = verified(client)
        return report["drift"], report["missing"]

    assert after("DEL", "r:0", "r:1999") == (2, 0)
    assert after("HSET", "r:new", "n", 5) == (2, 1)
    assert after("HSET", "r:700", "s", "stored") == (3, 1)
    assert after("HSET", "r:800", "n", 801) == (4, 2)
    assert after("HSET", "r:900", "n", "x") == (5, 2)
    assert after("SET", "r:1000", "no row") == (6, 2)
    server.restart()
    report = verified(server.client())
    assert (report["drift"], report["missing"]) == (0, 0)


def test_a_full_catalog_is_listed_in_order_while_it_changes(server, client):
    names = [f"i{number}" for number in range(4095)]
    random.Random(3).shuffle(names)
    client.pipeline(declaration(name, prefix=f"{name}:") for name in names)
    client.pipeline(("HSET", f"{name}:{i}", "n", 1) for name in names[::50] for i in range(2))

    with repeating(server, lambda: [declaration("extra"), ("IDX.DROP", "extra")]):
        rows = [row for row in map(figures_of, client("IDX.LIST")) if row["name"] != "extra"]

    assert [row["name"] for row in rows] == names
    assert [row["name"] for row in rows if row["duplicates"]] == names[::50]
    assert client.pipeline([("MULTI",), ("IDX.LIST",), ("EXEC",)])[-1] == [client("IDX.LIST")]


def test_a_build_shows_its_progress_and_cannot_be_verified(client, shards):
    fill(client, range(25000 * shards))

    def look_during_a_build():
        looks = [("IDX.LIST",), ("IDX.VERIFY", "i"), ("IDX.EXPLAIN", "i", "EQ", 1)]
        client("IDX.DROP", "i")
        replies = client.pipeline([declaration(), ("MULTI",), *looks, ("EXEC",)])[-1]
        return figures_of(replies[0][0])["state"] == "building" and replies

    [row], refusal, plan = wait_until(look_during_a_build)

    assert 0 <= figures_of(row)["built_percent"] < 100
    assert refusal.startswith("INDEXBUILDING") and plan[1] == [b"state", b"building"]
    wait_until(lambda: "built_percent" not in listed(client)["i"])


def test_an_index_over_its_budget_says_so(client):
    client(*declaration("i", "MAXMEM", 1000))
    fill(client, range(2000))

    assert listed(client)["i"]["state"] == "over_budget"
    assert client("IDX.VERIFY", "i").startswith("INDEXOVERBUDGET")


def test_explain_counts_the_range_and_refuses_what_the_query_would(client):
    client(*declaration("i", "VALUES", "s"))
    fill(client, range(100))

    *facts, (_, plan) = client("IDX.EXPLAIN", "i", "RANGE", 10, "(30", "SORT", "s", "ASC")

    assert facts == [[b"kind", b"range"], [b"state", b"ready"], [b"est_rows", b"20"]]
    assert b"sort" in plan and listed(client)["i"]["hits"] == 0
    for words in ["no EQ 1", "i EQ x", "i RANGE 1", "i SIDEWAYS", "i EQ 1 FILTER t EQ 1"]:
        refusal = client("IDX.EXPLAIN", *words.split())
        assert isinstance(refusal, Error) and refusal == client("IDX.QUERY", *words.split())


EXPLAINED = {
    "TYPE str KIND text VALUES s": (
        ["MATCH 12", "MATCH 1* TYPO 1 FACET s HIGHLIGHT"],
        ["MATCH", "MATCH 12 TYPO 3", "MATCH 12 IN s", "MATCH 12 SORT t ASC", 'MATCH "12,13"'],
    ),
    "TYPE vector KIND ann DIM 2 VALUES s": (
        ["KNN csv:1,2", "KNN csv:1,2 EF 16 FILTER s EQ x FIELDS s"],
        ["KNN", "KNN csv:1", "KNN csv:1,2 EF 1", "KNN csv:1,2 LIMIT 1001 FILTER t EQ 1"],
    ),
    "TYPE i64 KIND agg GROUPBY s": (
        ["GROUP x", "GROUPS BY sum"],
        ["GROUP", "GROUP x y", "GROUPS BY size"],
    ),
}


@pytest.mark.parametrize("kind", EXPLAINED)
def test_explain_checks_the_arguments_of_every_kind(client, kind):
    assert client(*f"IDX.CREATE i ON PREFIX e: FIELD f {kind}".split()) == "OK"
    for number, value in enumerate(["12", "csv:1,2"]):
        client("HSET", f"e:{number}", "f", value, "s", "x")
    accepted, refused = EXPLAINED[kind]

    for words in accepted:
        labels = [label for label, _ in client("IDX.EXPLAIN", "i", *words.split())]
        assert labels == [b"kind", b"state", b"est_rows", b"plan"]
    assert listed(client)["i"]["hits"] == 0 and client.info("indexes")["index_rows_read"] == "0"
    for words in refused:
        refusal = client("IDX.EXPLAIN", "i", *words.split())
        assert isinstance(refusal, Error) and refusal == client("IDX.QUERY", "i", *words.split())


def test_rebuild_refuses_a_local_ordered_index(client):
    client(*declaration())
    fill(client, [1])

    assert client("IDX.REBUILD", "i").startswith("ERR IDX.REBUILD is for ann and global indexes")
    assert client("IDX.REBUILD", "no") == Error("ERR no such index 'no'")
    assert client("IDX.COUNT", "i", "EQ", 1) == 1


def test_info_counts_indexes_their_bytes_and_the_rows_that_queries_read(client):
    def becomes(**figures):
        expected = {name: str(value) for name, value in figures.items()}
        wait_until(lambda: expected.items() <= client.info("indexes").items())

    client.pipeline([declaration("i", "VALUES", "s"), declaration("j")])
    fill(client, range(500))
    client("IDX.QUERY", "i", "RANGE", 0, 99, "SORT", "s", "ASC")
    total = sum(index["bytes"] for index in listed(client).values())
    becomes(indexes=2, indexes_building=0, index_bytes=total, index_rows_read=0)

    client("IDX.QUERY", "i", "EQ", 7, "FIELDS", "other")
    client.pipeline([("IDX.DROP", "i"), ("IDX.DROP", "j")])
    becomes(indexes=0, index_bytes=0, index_rows_read=1)
