"""Time series, case by case. test_series_model.py has the general run of things."""

import os
import random
import signal
import threading

import pytest

from harness.access import is_denied, log_in
from harness.children import key_on, pid_of
from harness.cli import tool
from harness.feed import Cursor
from harness.resp import Error
from harness.server import wait_until


def points(reply):
    return [(ms, float(value)) for ms, value in reply]


def fill(client, name, pairs):
    for start in range(0, len(pairs), 2000):
        words = [word for pair in pairs[start : start + 2000] for word in (name, *pair)]
        assert not any(isinstance(reply, Error) for reply in client("TS.MADD", *words))


def info(client, name):
    reply = client("TS.INFO", name)
    return dict(zip(reply[::2], reply[1::2]))


@pytest.fixture
def apart(server):
    """The names of a series on each shard."""
    return key_on(server, 0), key_on(server, 1)


def test_replies_have_the_documented_forms(server):
    old, new = server.client(2), server.client(3)
    old.lines("TS.CREATE a LABELS k v", "TS.CREATE b", "TS.CREATERULE a b AGGREGATION std.p 5 1")
    assert old.lines("TS.GET a", "TS.ADD a 1 1.5", "TYPE a") == [[], 1, "TSDB-TYPE"]
    assert old.raw("TS.GET", "a") == b"*2\r\n:1\r\n+1.5\r\n"
    assert new.raw("TS.GET", "a") == b"*2\r\n:1\r\n,1.5\r\n"

    asked = ["TS.MGET SELECTED_LABELS no k FILTER k=v", "TS.QUERYINDEX k=v"]
    asked += ["TS.MRANGE - + AGGREGATION min,count 9 FILTER k=v"]
    asked += ["TS.MRANGE - + WITHLABELS FILTER k=v GROUPBY k REDUCE max"]
    told = [[b"k", b"v"], [b"__reducer__", b"max"], [b"__source__", b"a"]]
    assert old.lines(*asked) == [
        [[b"a", [[b"no", None], [b"k", b"v"]], [1, "1.5"]]],
        [b"a"],
        [[b"a", [], [[0, "1.5", "1"]]]],
        [[b"k=v", told, [[1, "1.5"]]]],
    ]
    assert new.lines(*asked) == [
        {b"a": [{b"no": None, b"k": b"v"}, [1, 1.5]]},
        {b"a"},
        {b"a": [{}, {b"aggregators": [b"min", b"count"]}, [[0, 1.5, 1]]]},
        {b"k=v": [{b"k": b"v"}, {b"reducers": [b"max"]}, {b"sources": [b"a"]}, [[1, 1.5]]]},
    ]
    assert info(old, "a")["rules"] == [[b"b", 5, "STD.P", 1]]
    assert new("TS.INFO", "a")["rules"] == {b"b": [5, "STD.P", 1]}
    assert new("TS.INFO", "a", "DEBUG")["Chunks"][0]["samples"] == 1


REFUSALS = {
    "TS.CREATE a": "already exists",
    "TS.CREATE text": "already exists",
    "TS.CREATE new RETENTION -1": "RETENTION takes",
    "TS.CREATE new CHUNK_SIZE 1": "CHUNK_SIZE takes",
    "TS.CREATE new DUPLICATE_POLICY most": "Unknown DUPLICATE_POLICY",
    "TS.CREATE new LABELS k": "each with a value",
    "TS.CREATE new LABELS k 1 k 2": "given twice",
    "TS.CREATE new ENCODING": "unexpected",
    "TS.CREATE new IGNORE 1 -1": "negative",
    "TS.ALTER new RETENTION 1": "does not exist",
    "TS.ALTER a RETENTION 1 COLOUR red": "unexpected 'COLOUR'",
    "TS.ADD new -1 1": "invalid timestamp",
    "TS.ADD new 1 nan": "invalid value",
    "TS.ADD new 1 1e999": "invalid value",
    "TS.ADD text 1 1": "WRONGTYPE",
    "TS.ADD a 1000 2": "BLOCK mode",
    "TS.ADD a 899 2": "older than retention",
    "TS.ADD a 1000 1e308 ON_DUPLICATE SUM": "not a finite",
    "TS.INCRBY a 1e308": "not a finite",
    "TS.DECRBY a 1 TIMESTAMP 999": "equal to or higher",
    "TS.MADD a 1 1 a": "wrong number",
    "TS.DEL new - +": "does not exist",
    "TS.DEL a - + ALL": "unexpected",
    "TS.DEL a 1000 1000": "before the retention",
    "TS.GET new": "does not exist",
    "TS.GET text LATEST": "WRONGTYPE",
    "TS.INFO new": "does not exist",
    "TS.RANGE a + -": "invalid timestamp",
    "TS.RANGE a - + COUNT -1": "COUNT takes",
    "TS.RANGE a - + AGGREGATION median 1": "Unknown aggregation",
    "TS.RANGE a - + AGGREGATION avg 0": "greater than zero",
    "TS.RANGE a - + EMPTY": "need an AGGREGATION",
    "TS.RANGE a - + ALIGN start AGGREGATION avg 1": "open",
    "TS.RANGE a - + WITHLABELS": "unexpected",
    "TS.RANGE wide - + AGGREGATION sum 1 EMPTY": "add a COUNT",
    "TS.MRANGE - + COUNT 1": "missing FILTER",
    "TS.MRANGE - + FILTER k=v GROUPBY k REDUCE twa": "Invalid reducer",
    "TS.MGET WITHLABELS SELECTED_LABELS k FILTER k=v": "together",
    "TS.MGET LATEST FILTER k!=v": "at least one matcher",
    "TS.QUERYINDEX k=": "at least one matcher",
    "TS.QUERYINDEX k=v junk": "failed parsing",
    "TS.CREATERULE a a AGGREGATION avg 1": "different",
    "TS.CREATERULE a new AGGREGATION avg 1": "does not exist",
    "TS.CREATERULE wide b AGGREGATION avg 1": "already has a src",
    "TS.CREATERULE wide a AGGREGATION avg 1": "already has a dst",
    "TS.CREATERULE b wide AGGREGATION avg 1": "already has a source",
    "TS.DELETERULE a wide": "does not exist",
    "TS.LINK a RULE wide avg": "must follow",
}


def test_bad_input_is_refused_by_name_and_changes_nothing(client):
    client.lines("SET text 1", "TS.ADD a 1000 1e308 RETENTION 100", "TS.CREATE b")
    client.lines("TS.ADD wide 0 0", f"TS.ADD wide {2**63 - 1} 0")
    assert client("TS.CREATERULE", "a", "b", "AGGREGATION", "max", 400) == "OK"
    before = client.lines("PREFIX.DIGEST a", "DBSIZE", "TS.INFO a", "TS.INFO wide")
    for (line, words), reply in zip(REFUSALS.items(), client.lines(*REFUSALS)):
        assert isinstance(reply, Error) and words in reply, (line, reply)
    assert client.lines("PREFIX.DIGEST a", "DBSIZE", "TS.INFO a", "TS.INFO wide") == before

    replies = client("TS.MADD", "new", 1, 1, "a", 1001, 1, "text", 1, 1, "a", "x", 1)
    assert [isinstance(reply, Error) for reply in replies] == [True, False, True, True]
    last_bucket = client(
        "TS.REVRANGE", "wide", "-", "+", *"COUNT 1 AGGREGATION sum 2 EMPTY".split()
    )
    assert last_bucket == [[2**63 - 2, "0"]]


def test_a_point_too_like_the_last_is_ignored(client):
    client("TS.CREATE", "a", "DUPLICATE_POLICY", "last", "IGNORE", 5, 0.5)
    added = ["TS.ADD a 10 1", "TS.ADD a 15 1.5", "TS.ADD a 16 1", "TS.ADD a 17 2", "TS.ADD a 9 2"]
    assert client.lines(*added) == [10, 10, 16, 17, 9]


def test_filters_may_quote_their_values(client):
    client("TS.CREATE", "a", "LABELS", "k", "x, y", "count", "(1)")
    for text in ('k="x, y"', "k=x, y", "k=(z,'x, y')", 'count=("(1)")'):
        assert client("TS.QUERYINDEX", text) == [b"a"], text
    assert client("TS.QUERYINDEX", "k=(x, y)") == []


def test_the_points_of_one_millisecond_keep_their_order_through_pages_and_exports(
    server, client, start_server, tmp_path
):
    kept = [(1, 0)] + [(2, float(n)) for n in range(2500)] + [(3, 0)]
    client("TS.CREATE", "a", "DUPLICATE_POLICY", "KEEP")
    fill(client, "a", [kept[-1], *kept[1:300], kept[0]])
    client("TS.DEL", "a", 3, 3)
    fill(client, "a", kept[300:])
    seen = []
    while True:
        start = seen[-1][0] if seen else 0
        passed = sum(ms == start for ms, _ in seen)
        if not (page := client("TS.RANGE", "a", start, "+", "COUNT", 700, "OFFSET", passed)):
            break
        seen += points(page)
    assert seen == kept

    copy = start_server()
    tool(server, "export", tmp_path / "file")
    tool(copy, "import", tmp_path / "file")
    assert points(copy.client()("TS.RANGE", "a", "-", "+")) == kept
    assert copy.client()("PREFIX.DIGEST", "") == client("PREFIX.DIGEST", "")


def test_a_regular_series_is_small_and_retention_frees_it(client):
    chance, count = random.Random(1), 30_000
    readings = [
        (1_700_000_000_000 + n * 1000, chance.randrange(10_000) / 100) for n in range(count)
    ]
    client.lines("TS.CREATE all", "TS.CREATE recent RETENTION 1000000")
    for name in ("all", "recent"):
        fill(client, name, readings)
    assert client("MEMORY", "USAGE", "all", "SAMPLES", 0) < 4 * count
    assert client("MEMORY", "USAGE", "recent", "SAMPLES", 0) < count // 2
    client("TS.ALTER", "recent", "RETENTION", 0)
    assert points(client("TS.RANGE", "recent", "-", "+")) == readings[-1001:]
    assert info(client, "recent")["totalSamples"] == 1001


def test_the_index_of_labels_follows_whatever_happens_to_a_key(server, client):
    def found(*lines):
        client.lines(*lines)
        return b" ".join(client("TS.QUERYINDEX", "k=v")).decode()

    assert found(*(f"TS.CREATE {name} LABELS k v" for name in "abcdef")) == "a b c d e f"
    assert found("RENAME a z", "COPY b y", "DEL b", "SET c text", "MOVE d 1") == "e f y z"
    assert found("TS.ALTER e LABELS", "TS.CREATE x", "RENAME x f") == "y z"
    client("PEXPIRE", "y", 1)
    wait_until(lambda: found() == "z")
    assert found("SWAPDB 0 1") == "d"
    assert found("FLUSHDB") == ""
    client("SAVE")
    server.restart()
    client = server.client()
    assert found("SELECT 1") == "z"


def test_a_rule_counts_new_points_and_outlasts_the_retention(client, apart):
    source, target = apart
    client.lines(f"TS.ADD {source} 1 1000 RETENTION 5", f"TS.CREATE {target}")
    client("TS.CREATERULE", source, target, "AGGREGATION", "sum", 1000)
    fill(client, source, [(ms, 1) for ms in range(2, 1003)])
    assert points(client("TS.RANGE", target, "-", "+", "LATEST")) == [(0, 998), (1000, 3)]
    assert client.lines(f"TS.GET {target}", f"TS.GET {target} LATEST") == [[0, "998"], [1000, "3"]]


@pytest.mark.parametrize(
    "ending",
    ["TS.DELETERULE {0} {1}", "DEL {0}", "DEL {1}", "RENAME {0} other", "RENAME {1} other"],
)
def test_a_rule_ends_with_either_of_its_series(client, apart, ending):
    source, target = apart
    creation = [f"TS.CREATE {name}" for name in apart]
    rule = f"TS.CREATERULE {source} {target} AGGREGATION count 10"
    client.lines(*creation, rule, f"TS.ADD {source} 1 1")
    assert info(client, target)["sourceKey"] == source.encode()

    added = client.lines(ending.format(*apart), *creation, f"TS.ADD {source} 11 1")[-1]
    assert (added, client("TS.GET", target, "LATEST")) == (11, [])
    assert (info(client, source)["rules"], info(client, target)["sourceKey"]) == ([], None)
    client.lines(rule, f"TS.MADD {source} 12 1 {source} 20 1")
    assert client("TS.RANGE", target, "-", "+") == [[10, "1"]]


def test_a_source_and_its_destination_change_at_once_though_shards_die(server, client, apart):
    source, target = apart
    client.lines(f"TS.CREATE {source}", f"TS.CREATE {target}")
    client("TS.CREATERULE", source, target, "AGGREGATION", "last", 1)
    writer = server.client()
    adding = [("TS.ADD", source, ms, ms) for ms in range(1, 3001)]
    batches = [adding[start : start + 20] for start in range(0, len(adding), 20)]
    thread = threading.Thread(target=lambda: list(map(writer.pipeline, batches)))
    thread.start()
    for victim in ("shard1", "shard0"):
        os.kill(pid_of(server, victim), signal.SIGKILL)
        for _ in range(10):
            counts = client.lines("MULTI", f"TS.INFO {source}", f"TS.INFO {target}", "EXEC")[-1]
            assert max(counts[0][1] - 1, 0) == counts[1][1]
    thread.join()
    assert points(client("TS.RANGE", target, "-", "+")) == [(ms, ms) for ms in range(1, 3000)]


def test_a_transaction_queued_before_a_rule_is_told_to_try_again(server, client, apart):
    source, target = apart
    client.lines(f"TS.ADD {source} 10 1", f"TS.CREATE {target}")
    wait_until(lambda: server.info()["loading"] == "0")
    client.lines("MULTI", f"TS.ADD {source} 11 1", f"TS.ADD {source} 20 1")
    assert server.client()("TS.CREATERULE", source, target, "AGGREGATION", "sum", 10) == "OK"
    within, closing = client("EXEC")
    assert within == 11 and closing.startswith("TRYAGAIN")
    assert client.lines(f"TS.ADD {source} 20 1", f"TS.GET {target}") == [20, [10, "1"]]


def test_a_script_follows_a_rule_to_another_shard(client, apart):
    source, target = apart
    client.lines(f"TS.CREATE {source} LABELS k v", f"TS.CREATE {target}")
    client("TS.CREATERULE", source, target, "AGGREGATION", "sum", 10)
    adding = "for ms = 1, 12 do redis.call('TS.ADD', KEYS[1], ms, 1) end"
    assert client("EVAL", adding, 1, source) is None
    assert client("TS.GET", target) == [0, "9"]
    assert client("EVAL", "return redis.call('TS.QUERYINDEX', 'k=v')", 0) == [source.encode()]


def test_the_feed_has_one_key_in_each_command_and_nothing_for_no_change(start_server):
    client = start_server("--feed-enabled", shards=1).client()
    client.lines("TS.CREATE a", "TS.CREATE b")
    cursor = Cursor(client)
    cursor.commands(client)
    client.lines("TS.ALTER a RETENTION 0", "TS.DEL a - +", "TS.CREATERULE a b AGGREGATION sum 5")
    client.lines("TS.INCRBY a 2 TIMESTAMP 1", "TS.ADD a 1 9 ON_DUPLICATE MIN", "TS.ADD a 5 3")
    client.lines("MOVE b 1", "SELECT 1")
    assert cursor.commands(client)[-1] == b"TS.LINK b SOURCE a"
    client("SELECT", 0)
    assert Cursor(client).commands(client)[2:] == [
        b"TS.LINK a RULE b sum 5 0",
        b"TS.LINK b SOURCE a",
        b"TS.ADD a 1 2 ON_DUPLICATE last NORULES",
        b"TS.ADD a 5 3 ON_DUPLICATE last NORULES",
        b"TS.ADD b 0 2 ON_DUPLICATE last",
        b"DEL b",
    ]


def test_commands_that_reach_keys_without_naming_them_need_all_keys(server, client):
    reading = ["TS.QUERYINDEX k=v", "TS.MGET FILTER k=v", "TS.MRANGE - + FILTER k=v"]
    reading += ["TS.MREVRANGE - + FILTER k=v", "EDGE.WALK a:1 LABELS l"]
    user = log_in(client, server.client(), "+@timeseries +@graph ~a:*")
    assert user.lines("TS.ADD a:s 1 1", "EDGE.ADD a:1 l a:2") == [1, 1]
    assert all(map(is_denied, user.lines(*reading, "EDGE.ADD a:1 l b", "TS.ADD b 1 1")))
    user = log_in(client, server.client(), "+@timeseries +@graph ~a:* %R~*")
    assert not any(map(is_denied, user.lines(*reading)))
    assert is_denied(user("EDGE.DELVERTEX", "a:1"))
