"""DUMP and RESTORE. peers/test_rdb.py compares them with Valkey and Redis."""

import random
import struct

import pytest

from faults.plan import Blow
from faults.server import key_on
from harness import rdb, sample
from harness.children import pid_of, resident_bytes
from harness.cold import NO_ROOM, let_cool, tier
from harness.feed import Mirror
from harness.resp import Error
from harness.rdb import FAR_MS, contents, length, listpack, seal, string, value_of

BAD_DATA = Error("ERR Bad data format")
BAD_SEAL = Error("ERR DUMP payload version or checksum are wrong")
TEXT = seal(b"\0\4text")
HUGE = length(2**40)
PAYLOADS = {
    name: seal(value, version)
    for version, values in rdb.VALUES.items()
    for name, value in values.items()
}


def row(**fields):
    words = (str(word).encode() for field in fields.items() for word in field)
    return seal(b"\x10" + listpack(*words))


def stream_of(*items, history=length(1, 5, 7), groups=b"\0"):
    return b"\x0f\1" + rdb.node(*items) + history + groups


ONE_ENTRY = [1, 0, 1, b"f", 0, 2, 0, 0, b"v", 4]
GROUP = string(b"g") + length(0, 0)
PENDING = rdb.raw_id(5, 7) + rdb.time(1) + b"\1"
CONSUMER = string(b"c") + rdb.time(1)
HOSTILE = {
    "nothing": b"",
    "unknown type": b"\x70\1v",
    "short string": b"\0\5v",
    "more after it": b"\0\1vv",
    "huge string": b"\0" + length(500 << 20),
    "huge list": b"\1" + HUGE + b"\1v",
    "huge when decompressed": b"\0\xc3" + length(2, 500 << 20) + b"\0v",
    "reference before the start": b"\0\xc3\2\3\x20\0",
    "empty list": b"\1\0",
    "empty listpack": b"\x10" + listpack(),
    "member twice": b"\2\2\1a\1a",
    "member twice far apart": b"\2" + length(5001) + string(*range(5000), 0),
    "field twice": b"\4\2\1a\1b\1a\1c",
    "scored twice": b"\x11" + listpack(b"a", 1, b"a", 2),
    "not a number": b"\5\1\1a" + struct.pack("<d", float("nan")),
    "score of letters": b"\x11" + listpack(b"a", b"b"),
    "field without a value": b"\x10" + listpack(b"a"),
    "huge intset": b"\x0b" + string(struct.pack("<II", 8, 2**32 - 1)),
    "intset of no width": b"\x0b" + string(struct.pack("<II", 0, 1)),
    "huge node": stream_of(1, 0, 2**60),
    "huge entry": stream_of(1, 0, 1, b"f", 0, 0, 0, 0, 2**60),
    "entry without fields": stream_of(1, 0, 0, 0, 2, 0, 0, 3),
    "id twice": stream_of(*ONE_ENTRY, 2, 0, 0, b"v", 4),
    "entry after the last": stream_of(*ONE_ENTRY, history=length(1, 5, 6)),
    "huge pending list": stream_of(*ONE_ENTRY, groups=b"\1" + GROUP + HUGE),
    "group twice": stream_of(*ONE_ENTRY, groups=b"\2" + (GROUP + b"\0\0") * 2),
    "consumer twice": stream_of(
        *ONE_ENTRY, groups=b"\1" + GROUP + b"\0\2" + (CONSUMER + b"\0") * 2
    ),
    "held by nobody": stream_of(*ONE_ENTRY, groups=b"\1" + GROUP + b"\1" + PENDING + b"\0"),
    "held but not pending": stream_of(
        *ONE_ENTRY, groups=b"\1" + GROUP + b"\0\1" + CONSUMER + b"\1" + rdb.raw_id(5, 7)
    ),
}
ONE_NAME_MANY_TIMES = stream_of(
    *(5000, 0, 1, b"n" * 50_000, 0),
    *(item for ms in range(5000) for item in (2, ms, 0, b"", 4)),
    history=length(5000, 9000, 0),
)


def test_each_form_gives_its_value(server):
    client = server.client(3)
    replies = client.pipeline(["RESTORE", name, 0, payload] for name, payload in PAYLOADS.items())
    assert set(replies) == {"OK"}
    words = [word if isinstance(word, bytes) else b"%d" % word for word in rdb.WORDS]
    timed = {b"soon": (b"a", FAR_MS), b"late": (b"2", FAR_MS + 5), b"never": (b"c", -1)}
    expected = {
        b"int32": b"-2147483648",
        b"lzf": b"z" * 26_401,
        b"list ziplist": words,
        b"nodes": [*words, b"plain"],
        b"intset2": {b"-3", b"4"},
        b"zipmap": {b"a": (b"1", -1), b"n" * 253: (b"v" * 254, -1)},
        b"zset of text": [[b"c", float("-inf")], [b"a", 1.5], [b"b", float("inf")]],
        b"timed": {b"a": (b"x", FAR_MS + 5), b"b": (b"y", -1), b"c": (b"z", FAR_MS)},
        b"timed listpack": timed,
        b"valkey timed": {b"a": (b"x", FAR_MS), b"b": (b"y", -1)},
    }
    assert {name: value_of(client, name) for name in expected} == expected
    (entries, *history), [group] = value_of(client, b"stream with releases")
    assert [id for id, _ in entries] == [b"5-7", b"8-0", b"9-0"] and history == [b"10-0", b"6-7", 9]
    assert group[3] == [
        [b"5-7", b"ann", 1000, 1],
        [b"6-7", b"bob", 2000, 2],
        [b"8-0", b"ann", 3000, 3],
    ]


@pytest.mark.parametrize("flags", [(), NO_ROOM], ids=["warm", "cold"])
def test_every_value_comes_back_as_it_was_also_after_a_crash(start_server, flags):
    source, target = start_server(*flags), start_server(*flags, shards=3)
    sample.fill(source)
    ours, theirs = source.client(3), target.client(3)
    ours.pipeline(["RESTORE", name, 0, payload] for name, payload in PAYLOADS.items())
    keys = ours("KEYS", "*")
    theirs.pipeline(["HSET", key, "old", "value"] for key in keys)
    if flags:
        assert all(let_cool(client)["cold_keys"] > 0 for client in (ours, theirs))
    dumps = ours.pipeline(["DUMP", key] for key in keys)
    assert not flags or tier(ours)["cold_piece_reads"] > 0
    for key, payload in zip(keys, dumps):
        deadline = max(ours("PEXPIRETIME", key), 0)
        assert theirs("RESTORE", key, deadline, payload, "REPLACE", "ABSTTL") == "OK"
    assert contents(theirs, [0]) == contents(ours, [0])
    target.kill()
    target.start()
    assert contents(target.client(3), [0]) == contents(ours, [0])


@pytest.mark.parametrize("count", [100, 3000], ids=["small", "large"])
def test_each_field_keeps_its_own_deadline(client, count):
    deadlines = [FAR_MS + field if field % 3 else -1 for field in range(count)]
    for field, deadline in enumerate(deadlines):
        client.send("HSETEX", "a", *["PXAT", deadline] * (deadline > 0), "FIELDS", 1, field, "x")
    assert all(client.read() == 1 for _ in deadlines)

    assert client("RESTORE", "b", 0, client("DUMP", "a")) == "OK"

    assert client("HPEXPIRETIME", "b", "FIELDS", count, *range(count)) == deadlines


def test_a_payload_is_of_the_oldest_version_that_loses_nothing(client):
    versions = {b"hash": 10, b"stream with counts": 10, b"stream with activity": 11, b"timed": 12}
    for name, version in versions.items():
        client("RESTORE", name, 0, PAYLOADS[name])
        assert client("DUMP", name) == seal(client("DUMP", name)[:-10], version)
    client("SET", "text", "text")
    assert client.pipeline([["DUMP", "text"], ["DUMP", "none"]]) == [seal(b"\0\4text", 10), None]


def test_deadlines(client):
    assert client("RESTORE", "key", 50_000, TEXT) == "OK"
    assert client("TTL", "key") in range(1, 51)
    assert client("RESTORE", "key", 0, TEXT, "replace", "absttl") == "OK"
    assert client("TTL", "key") == -1
    assert client("RESTORE", "key", 1, TEXT, "REPLACE", "ABSTTL") == "OK"
    assert client("EXISTS", "key") == 0
    gone, lasting = b"\1a\1x" + rdb.time(5), b"\1b\1y" + rdb.time(rdb.NEVER)
    client("RESTORE", "key", 0, seal(b"\x16\2" + gone + lasting, 80))
    assert client("HGETALL", "key") == [b"b", b"y"]
    assert client("RESTORE", "key", 0, seal(b"\x16\1" + gone, 80), "REPLACE") == "OK"
    assert client("EXISTS", "key") == 0


def test_the_use_of_a_key_is_taken_over_where_it_is_tracked(client):
    assert client("RESTORE", "key", 0, TEXT, "IDLETIME", 1000) == "OK"
    client("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
    for options, least in [
        (["IDLETIME", 1000], 1000),
        (["IDLETIME", 2**63 - 1], 8_640_000),
        ([], 0),
    ]:
        client("RESTORE", "key", 0, TEXT, "REPLACE", *options)
        assert client("OBJECT", "IDLETIME", "key") in range(least, least + 60)
    client("CONFIG", "SET", "maxmemory-policy", "allkeys-lfu", "lfu-decay-time", 0)
    for options, frequency in [(["FREQ", 200], 200), (["FREQ", 0], 0), (["IDLETIME", 9], 5)]:
        client("RESTORE", "key", 0, TEXT, "REPLACE", *options)
        assert client("OBJECT", "FREQ", "key") == frequency


def test_a_refusal_changes_nothing_and_takes_no_memory(start_server):
    server = start_server(shards=1)
    client, shard = server.client(), pid_of(server, "shard0")
    module = b"\7" + length(0xBDE72DA2BB1EB400)
    refusals = [
        ([0, TEXT], "BUSYKEY Target key name already exists."),
        ([-1, TEXT, "REPLACE"], "ERR Invalid TTL value, must be >= 0"),
        ([2**63 - 1, TEXT, "REPLACE"], "ERR invalid expire time in 'restore' command"),
        ([0, TEXT, "FREQ", 1, "IDLETIME", 1], "ERR syntax error"),
        ([0, TEXT, "IDLETIME"], "ERR syntax error"),
        *(([0, bad, "REPLACE"], BAD_SEAL) for bad in (b"", TEXT[:-1] + b"?", seal(b"\0\0", 15))),
        ([0, seal(module), "REPLACE"], f"{BAD_DATA}: offset 1: the module type 'vectorset' is not"),
        ([0, seal(b"\x1c", 14), "REPLACE"], f"{BAD_DATA}: offset 1: the type 'array' is not"),
    ]
    assert client("RESTORE", "key", 0, seal(stream_of(*ONE_ENTRY))) == "OK"
    before, memory = client("DUMP", "key"), resident_bytes(shard)
    for words, error in refusals:
        assert client("RESTORE", "key", *words).startswith(error)
    for name, value in HOSTILE.items():
        assert client("RESTORE", "key", 0, seal(value), "REPLACE") == BAD_DATA, name
    assert client("RESTORE", "key", 0, seal(ONE_NAME_MANY_TIMES), "REPLACE") == BAD_DATA
    assert resident_bytes(shard) < memory + (32 << 20)
    assert client("DUMP", "key") == before


def test_whatever_a_changed_payload_gives_is_a_sound_value(start_server):
    server, chance = start_server("--feed-enabled", shards=1), random.Random(1)
    client, mirror = server.client(3), Mirror(server, start_server(shards=1))
    small = [payload for payload in PAYLOADS.values() if len(payload) < 400]
    for number in range(3000):
        payload = bytearray(chance.choice(small))
        payload[chance.randrange(len(payload) - 10)] = chance.choice([0, 1, 255, number % 256])
        client.send("RESTORE", number, 0, bytes(payload[:-8]) + rdb.checksum(payload[:-8]))
    refused = sum(client.read() != "OK" for _ in range(3000))
    keys = client("KEYS", "*")
    dumps = client.pipeline(["DUMP", key] for key in keys)
    again = client.pipeline(["RESTORE", key, 0, dump, "REPLACE"] for key, dump in zip(keys, dumps))
    assert refused > 500 and len(keys) > 500 and set(again) == {"OK"}
    mirror.catch_up()
    assert mirror.targets[0].client(3)("PREFIX.DIGEST", "") == client("PREFIX.DIGEST", "")


def test_indexes_watches_and_waiters_hear_of_it(server, client):
    watcher, waiter = server.client(), server.client()
    client("IDX.CREATE", "age", *"ON PREFIX user: FIELD age TYPE i64 KIND range".split())
    client.pipeline(["RESTORE", f"user:{n}", 0, row(age=n)] for n in range(3))
    watcher("WATCH", "user:0")
    client("RESTORE", "user:0", 0, row(age=50), "REPLACE")
    client("RESTORE", "user:1", 0, TEXT, "REPLACE")
    assert client("IDX.QUERY", "age", "RANGE", 0, 99)[1] == [b"user:2", b"2", b"user:0", b"50"]
    assert watcher.pipeline([["MULTI"], ["PING"], ["EXEC"]])[-1] is None
    waiter.send("BLPOP", "list", 0)
    client("RESTORE", "list", 0, PAYLOADS[b"list"])
    assert waiter.read() == [b"list", b"a"]


def test_it_is_announced_once(server, client):
    listener = server.client()
    client("CONFIG", "SET", "notify-keyspace-events", "KAn")
    listener("SUBSCRIBE", "__keyspace@0__:key")
    client("RESTORE", "key", 50_000, PAYLOADS[b"stream with activity"])
    client("RESTORE", "key", 0, PAYLOADS[b"timed"], "REPLACE")
    client("RESTORE", "key", 1, TEXT, "REPLACE", "ABSTTL")
    assert [listener.read()[2] for _ in range(5)] == b"new restore new restore del".split()


def test_it_is_undone_with_its_transaction(start_faulty):
    server = start_faulty()
    client, keys = server.client(), [key_on(shard, "key") for shard in range(3)]
    client.pipeline(["RPUSH", key, *range(2000)] for key in keys)
    trap = server.plan.trap("hold.deciding", Blow.KILL_PROCESS, 1)
    steps = [
        step
        for key in keys
        for step in (
            ["LLEN", key],
            ["RESTORE", key, 0, PAYLOADS[b"nodes"], "REPLACE"],
            ["RESTORE", key + b"new", 0, TEXT],
        )
    ]
    replies = client.pipeline([["MULTI"], *steps, ["RENAME", *keys[:2]], ["EXEC"]])
    assert trap.is_spent and replies[-1] == [2000, "OK", "OK"] * 3 + ["OK"]


def test_a_changed_document_or_series_is_refused_or_sound(start_server):
    server, chance = start_server("--feed-enabled", shards=1), random.Random(1)
    client, copy = server.client(3), start_server(shards=1)
    client("JSON.SET", "document", "$", '{"a":[1.50,"\\u00e9",null],"b":{"c":true}}')
    client(*"TS.CREATE series RETENTION 99 DUPLICATE_POLICY KEEP LABELS a 1 b 2".split())
    client(*"TS.MADD series 5 1.5 series 5 2 series 9 -3".split())
    payloads, outcomes = [client("DUMP", key) for key in ("document", "series")], set()
    for number in range(1500):
        value = bytearray(chance.choice(payloads)[:-10])
        at = chance.randrange(10, len(value))
        value[at : at + chance.choice([1, 1, 1, 9])] = [chance.choice(b'\0\1\x7f\xffa1"')]
        outcomes.add(client("RESTORE", number, 0, seal(bytes(value))))
    assert outcomes == {"OK", BAD_DATA}
    assert len(client("TS.QUERYINDEX", "a=1")) > 1
    Mirror(server, copy).catch_up()
    assert contents(copy.client(3), [0]) == contents(client, [0])
