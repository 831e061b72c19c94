"""FEED.SHARDS, FEED.TAIL and FEED.READ. peers/test_feed_replay.py replays every write command."""

import re
import select
import socket
import time
from pathlib import Path

import pytest

from faults.server import SHARDS, key_on
from harness.feed import Cursor
from harness.resp import Error
from harness.server import wait_until


@pytest.fixture
def server(start_server):
    return start_server(shards=1, config="[feed]\nenabled = true\n")


@pytest.fixture
def sharded(start_server):
    return start_server("--feed-enabled", "--routers", 2, shards=SHARDS)


def is_error(reply, start="ERR"):
    return isinstance(reply, Error) and reply.startswith(start)


def test_without_the_feed_only_the_shards_are_counted(start_server):
    client = start_server(shards=3).client()
    assert client.lines("FEED.SHARDS", "FEED.TAIL 1", "FEED.READ 1 1 0") == [
        3,
        *[Error("ERR feed disabled")] * 2,
    ]
    client = start_server("--feed-enabled", "--aof", "false").client()
    assert re.match("ERR feed disabled.*aof", client("FEED.TAIL", 0))


@pytest.mark.parametrize("protocol", [2, 3])
def test_a_reader_sees_its_own_writes_at_once(server, protocol):
    client = server.client(protocol)
    generation, tail = client("FEED.TAIL", 0)
    assert 0 < generation < 2**53 and tail == 0
    for i in range(50):
        replies = client.pipeline([("SET", b"k\0\r\n", i), ("FEED.READ", 0, generation, i)])
        assert replies[1] == [generation, i + 1, [[i, [b"SET", b"k\0\r\n", b"%d" % i]]]]
    assert client("FEED.TAIL", 0) == [generation, 50]


def test_bad_arguments_are_refused_before_the_generation_is_compared(client):
    client("SET", "k", "v")
    generation = client("FEED.TAIL", 0)[0]
    for wrong in ("1 0 0", "-1 0 0", "x 0 0", "0 x 0", "0 0 x", "0 0 -1", f"0 {generation} 2"):
        assert is_error(client("FEED.READ", *wrong.split())), wrong
    for wrong in ("BOGUS 1", "COUNT", "COUNT x", "BLOCK -1", "BLOCK 0.5", "PREFIX"):
        assert is_error(client("FEED.READ", 0, 0, 0, *wrong.split())), wrong
    assert is_error(client("FEED.TAIL", 1))
    assert client("FEED.READ", 0, 0, 9, "BLOCK", 0) == Error(f"FEEDRESYNC {generation} 1")
    assert is_error(client.lines("MULTI", "FEED.TAIL 0", "DISCARD")[1])


@pytest.mark.parametrize(
    "writes, frames",
    [
        ("SADD s a|SPOP s|SPOP s|SREM s a|DEL s", "SADD s a|SREM s a"),
        ("INCR n|INCRBYFLOAT n 0.5|SETNX n 1|APPEND n 1", "SET n 1|SET n 1.5|SETRANGE n 3 1"),
        ("HINCRBY h f 2|HSETNX h f 1|ZINCRBY z 2 m|ZADD z 2 m", "HSET h f 2|ZADD z 2 m"),
        ("SET k v EXAT 9999999999|PERSIST k", "SET k v PXAT 9999999999000|PERSIST k"),
        ("XADD x 5-* f v|MSET a 1 b 2", "XADD x 5-0 f v|SET a 1|SET b 2"),
        ("RPUSH l a|LINSERT l AFTER a b", "RPUSH l a|LINSERT l AFTER a b"),
        ("IDX.CREATE i ON PREFIX r: FIELD n TYPE i64 KIND range|FLUSHALL", "FLUSHALL"),
    ],
)
def test_frames_are_the_effects_of_writes(client, writes, frames):
    assert not any(map(is_error, client.lines(*writes.split("|"))))
    assert Cursor(client).commands(client) == frames.encode().split(b"|")


def test_an_expiry_is_a_delete_that_wakes_a_reader(client):
    cursor = Cursor(client)
    client("SET", "k", "v", "PX", 50)
    cursor.offset = 1
    assert client(*cursor.request("BLOCK", 0))[1:] == [2, [[1, [b"DEL", b"k"]]]]


def test_count_bounds_the_frames_examined(client):
    cursor = Cursor(client)
    client.pipeline(("SET", f"k{i}", i) for i in range(5000))
    for options, examined in [("", 256), ("COUNT 0", 1), ("count 7", 7), ("COUNT 9999", 4096)]:
        page = client(*cursor.request(*options.split()))
        assert page[1] == len(page[2]) == examined
    assert client(*cursor.request("PREFIX", "none"))[1:] == [256, []]
    for offset in (4999, 3, 2500, 2499):
        cursor.offset = offset
        assert client(*cursor.request())[2][0] == [
            offset,
            [b"SET", b"k%d" % offset, b"%d" % offset],
        ]


def test_prefixes_and_the_database_choose_the_frames(client):
    client.lines("MSET a:1 1 b:1 2 c:1 3 a 4", "XGROUP CREATE a:x g 0 MKSTREAM", "SELECT 2")
    client.lines("SET a:2 5", "FLUSHDB", "SWAPDB 3 4", "FLUSHALL")
    assert Cursor(client).commands(client) == [b"SET a:2 5", b"FLUSHDB", b"SWAPDB 3 4", b"FLUSHALL"]
    client.lines("SELECT 0", "FLUSHDB")
    assert Cursor(client).commands(client, "PREFIX", "a:", "PREFIX", "c", "PREFIX", "*") == [
        b"SET a:1 1",
        b"SET c:1 3",
        b"XGROUP CREATE a:x g 0-0 ENTRIESREAD -1 MKSTREAM",
        b"SWAPDB 3 4",
        b"FLUSHALL",
        b"FLUSHDB",
    ]


def test_a_page_is_bounded_in_bytes_but_always_has_a_frame(client):
    client.pipeline([("SET", "big", "x" * 3_000_000), *[("SET", "k", "x" * 100_000)] * 30])
    cursor = Cursor(client)
    assert client(*cursor.request())[1] == 1
    cursor.offset = 1
    assert client(*cursor.request())[1] == 12


def test_both_ends_of_a_rename_and_every_flush_have_one_position(sharded):
    client = sharded.client()
    source, target = key_on(0), key_on(2)
    client.pipeline([("SET", source, "v"), ("RENAME", source, target)])
    client("FLUSHDB")
    pages = [client(*Cursor(client, shard).request("WITHPOSITIONS")) for shard in range(SHARDS)]
    (_, renamed, flushed) = (frame[2] for frame in pages[0][2])
    assert [[frame[1:] for frame in page[2][-2:]] for page in pages] == [
        [[[b"DEL", source], renamed], [[b"FLUSHDB"], flushed]],
        [[[b"FLUSHDB"], flushed]],
        [[[b"SET", target, b"v"], renamed], [[b"FLUSHDB"], flushed]],
    ]
    assert all(page[3] >= flushed > renamed for page in pages)
    assert client(*Cursor(client).request("WITHPOSITIONS", "COUNT", 1))[3] == renamed - 1


def test_a_blocked_read_ends_with_a_write_or_an_empty_page(sharded):
    writer, readers = sharded.client(), [sharded.client() for _ in range(5)]
    cursor = Cursor(writer, 1)
    started = time.monotonic()
    assert writer(*cursor.request("BLOCK", 60)) == [cursor.generation, 0, []]
    assert time.monotonic() - started >= 0.06
    for reader in readers:
        reader.send(*cursor.request("BLOCK", 0, "WITHPOSITIONS"))
    wait_until(lambda: sharded.info()["blocked_clients"] == "5")
    readers.pop().close()
    writer("SET", key_on(0), "elsewhere")
    wait_until(lambda: sharded.info()["blocked_clients"] == "4")
    writer("SET", key_on(1), "here")
    for reader in readers:
        _, _, [[_, words, position]], complete_position = reader.read()
        assert words == [b"SET", key_on(1), b"here"] and complete_position >= position


def test_a_blocked_read_does_not_poll(server, client):
    (pid,) = server.pids("kevy-shardd")

    def wakes():
        texts = (path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/status"))
        return sum(int(re.search(r"\nvoluntary_ctxt_switches:\s*(\d+)", text)[1]) for text in texts)

    client.send(*Cursor(client).request("BLOCK", 60_000))
    wait_until(lambda: server.info()["blocked_clients"] == "1")
    time.sleep(0.1)
    before = wakes()
    assert select.select([client.input], [], [], 0.5)[0] == []
    assert wakes() - before < 15


def test_trimming_keeps_the_offsets_and_the_buffer(start_server):
    server = start_server("--feed-enabled", "--feed-buffer-size", "250kb", shards=1)
    client = server.client()
    cursor = Cursor(client)
    for i in range(10):
        client.pipeline([("SET", i, "x" * 100_000), ("SAVE",)])
    wait_until(lambda: len(list(server.data_dir.glob("shard-0/log-*"))) == 3)
    for _ in range(2):
        cursor.offset = 6
        assert client(*cursor.request()) == Error(f"FEEDRESYNC {cursor.generation} 10")
        cursor.offset = 7
        assert [frame[1][1] for frame in cursor.frames(client)] == [b"7", b"8", b"9"]
        server.kill()
        server.start()
        client = server.client()


def test_a_reader_at_the_tail_needs_no_buffer(start_server):
    server = start_server("--feed-enabled", "--feed-buffer-size", 0, shards=1)
    client = server.client()
    cursor = Cursor(client)
    for i in range(3):
        client("SET", "k", i)
        assert cursor.commands(client) == [b"SET k %d" % i]
        client("SAVE")
        wait_until(lambda: not list(server.data_dir.glob("shard-0/log-*")))
        server.restart()
        client = server.client()


def test_a_half_closed_reader_gets_what_is_there_and_waits_for_no_more(server, client):
    client("SET", "k", "v")
    generation = client("FEED.TAIL", 0)[0]
    page = [generation, 1, [[0, [b"SET", b"k", b"v"]]]]
    for request, expected in [
        (("FEED.TAIL", 0), [generation, 1]),
        (("FEED.READ", 0, generation, 0), page),
        (("FEED.READ", 0, generation, 0, "BLOCK", 0), page),
        (("FEED.READ", 0, generation, 1, "BLOCK", 0), [generation, 1, []]),
    ]:
        with server.client() as reader:
            reader.send_all([request, request, ("PING",)])
            reader.socket.shutdown(socket.SHUT_WR)
            assert [reader.read() for _ in range(3)] == [expected, expected, "PONG"]
            assert reader.is_closed()
    assert client.info("clients")["blocked_clients"] == "0"


def test_a_prefix_that_matches_nothing_still_moves_the_cursor(client):
    client.lines("SET a 1", "SET b 2")
    cursor = Cursor(client)
    assert client(*cursor.request("PREFIX", "none")) == [cursor.generation, 2, []]
