"""Values that are on disk only: what reads them, what brings them back, and what they cost."""

import ctypes
import mmap
import os
import random
import signal
import threading
import time

import pytest

from bench.measure import peak_bytes, respload
from faults.plan import Blow
from faults.server import key_on
from harness.children import is_sanitized, pid_of
from harness.cold import NO_ROOM, let_cool, tier
from harness.feed import Mirror
from harness.files import total_size
from harness.resp import Error
from harness.server import wait_until

MIB = 2**20
TEXT = b"v" * 300


@pytest.fixture(params=[1, 3])
def server(request, start_server):
    return start_server(*NO_ROOM, shards=request.param)


def one_of_each(count):
    words = [f"member-{n:020}" for n in range(count)]
    yield ("SET", "string", "".join(words))
    yield ("RPUSH", "list", *words)
    yield ("SADD", "set", *words)
    yield ("HSET", "hash", *(each for word in words for each in (word, word)))
    yield ("ZADD", "zset", *(each for n, word in enumerate(words) for each in (n, word)))
    yield from (("XADD", "stream", f"{n + 1}-1", "f", word) for n, word in enumerate(words))


READS = [
    ("GET", "string"),
    ("LRANGE", "list", 0, -1),
    ("SORT_RO", "set", "ALPHA"),
    ("HGETALL", "hash"),
    ("ZRANGE", "zset", 0, -1, "WITHSCORES"),
    ("XRANGE", "stream", "-", "+"),
]


@pytest.mark.parametrize("count, cold_keys", [(10, 5), (5000, 0)])
def test_every_type_goes_cold_and_comes_back(client, count, cold_keys):
    client.pipeline(one_of_each(count))
    expected = client.pipeline(READS)
    cooled = let_cool(client)
    assert cooled["cold_keys"] == cold_keys and cooled["cold_piece_bytes"] > count * 27
    assert client.pipeline(READS) == expected
    assert tier(client)["cold_piece_reads"] > cooled["cold_piece_reads"]


def test_metadata_deletion_and_overwriting_read_nothing(client):
    client.pipeline(("SET", n, TEXT, "EX", 1000) for n in range(4))
    client("HSET", "row", "f", TEXT)
    before = let_cool(client)
    asked = [("TYPE", 0), ("TYPE", "row"), ("EXISTS", 0, 1, 9), ("DEL", 1), ("SET", 2, "new")]
    assert client.pipeline(asked) == ["string", "hash", 2, 1, "OK"]
    assert 990 < client("TTL", 3) <= 1000
    assert client("SCAN", 0, "TYPE", "hash", "COUNT", 100) == [b"0", [b"row"]]
    after = tier(client)
    assert (before["cold_keys"], after["cold_keys"]) == (5, 3)
    assert after["cold_reads"] == before["cold_reads"]


def test_cold_keys_and_fields_expire_on_time(client):
    client("SET", "key", TEXT, "PX", 700)
    client.pipeline(("HSET", name, "a", TEXT, "b", TEXT) for name in ("part", "whole"))
    client("HPEXPIRE", "part", 700, "FIELDS", 1, "a")
    client("HPEXPIRE", "whole", 700, "FIELDS", 2, "a", "b")
    let_cool(client)
    wait_until(lambda: client("DBSIZE") == 1)
    assert client("HGETALL", "part") == [b"b", TEXT]


def test_odd_keys_stay_apart(server, client):
    values = {b"": b"e" * 99, b"k" * 1999 + b"a": b"a" * 999, b"k" * 1999 + b"b": b"b" * 999}
    client.pipeline(("SET", *pair) for pair in values.items())
    assert let_cool(client)["cold_keys"] == 3
    assert client("MGET", *values) == list(values.values())
    server.restart()
    assert server.client()("MGET", *values) == list(values.values())


def test_an_old_cold_copy_never_returns(server, client):
    rng, model = random.Random(3), {}
    for round_number in range(12):
        for key in rng.sample(range(400), 400 if round_number == 0 else 30):
            if rng.random() < 0.3:
                client("DEL", key)
                model.pop(key, None)
            else:
                model[key] = b"%d" % round_number * 200
                client("SET", key, model[key])
        if round_number % 4 == 3:
            server.kill()
            server.start()
            client = server.client()
        else:
            let_cool(client)
        assert client("MGET", *range(400)) == [model.get(key) for key in range(400)]


def test_cold_values_follow_their_database(client):
    client("SET", "k", b"0" * 200)
    client.pipeline([("SELECT", 1), ("SET", "k", b"1" * 200)])
    let_cool(client)
    client("SWAPDB", 0, 1)
    assert client("GET", "k") == b"0" * 200
    client("FLUSHDB")
    let_cool(client)
    assert client.pipeline([("GET", "k"), ("SELECT", 0), ("GET", "k")]) == [None, "OK", b"1" * 200]


def test_a_borrowed_value_is_not_taken_for_its_namesake_after_a_swap(client):
    client.pipeline([("SET", "k", b"0" * 200), ("SELECT", 1), ("SET", "k", b"1" * 200)])
    let_cool(client)
    client("CLIENT", "NO-TOUCH", "ON")
    asked = [("GET", "k"), ("SWAPDB", 0, 1), ("GET", "k")]
    assert client.pipeline(asked) == [b"1" * 200, "OK", b"0" * 200]
    assert client.pipeline([("MULTI",), *asked, ("EXEC",)])[-1] == [b"0" * 200, "OK", b"1" * 200]


def test_reading_in_bulk_promotes_nothing(client):
    client.pipeline(("HSET", f"r:{n}", "n", n, "text", TEXT) for n in range(500))
    client("RPUSH", "list", *[TEXT] * 500)
    before = let_cool(client)
    client("CONFIG", "SET", "tiering-budget", "1gb")
    client(*"IDX.CREATE by_n ON PREFIX r: FIELD n TYPE i64 KIND range".split())
    _, rows = client(*"IDX.QUERY by_n RANGE 0 999 LIMIT 999 FIELDS text".split())
    assert [row[3] for row in rows] == [TEXT] * 500
    assert client("IDX.VERIFY", "by_n")[-6:] == [
        b"drift",
        b"0",
        b"checked",
        b"500",
        b"missing",
        b"0",
    ]
    client("CLIENT", "NO-TOUCH", "ON")
    assert client.pipeline(("HGET", f"r:{n}", "text") for n in range(500)) == [TEXT] * 500
    assert client("LRANGE", "list", 0, -1) == [TEXT] * 500
    after = let_cool(client)
    for name in ("cold_keys", "cold_piece_bytes", "promotions"):
        assert after[name] == before[name], name
    assert client("IDX.COUNT", "by_n", "RANGE", 0, 999) == 500
    client(*"IDX.QUERY by_n RANGE 0 999".split())
    assert tier(client)["cold_reads"] == after["cold_reads"]
    client.pipeline([("CLIENT", "NO-TOUCH", "OFF"), ("HGET", "r:1", "n")])
    assert let_cool(client)["cold_keys"] == 499


def test_views_and_tables_promote_nothing(client):
    def run(line):
        reply = client(*line.split())
        assert not isinstance(reply, Error), (line, reply)
        return reply

    client.pipeline(("HSET", f"r:{n}", "n", n, "text", TEXT) for n in range(100))
    before = let_cool(client)
    run("CONFIG SET tiering-budget 1gb")
    run("TABLE.DECLARE t PREFIX r: PK n COLUMN n i64 COLUMN text str INDEX n range")
    run("VIEW.CREATE virtual QUERY t.n RANGE 0 99 ORDER BY t.n VIA {key}")
    run("VIEW.CREATE top QUERY t.n RANGE 0 99 ORDER BY t.n MODE materialized TOPK 5 VIA {key}")
    for view in ("virtual", "top"):
        assert [row[3] for row in run(f"VIEW.QUERY {view} FIELDS text")[1]] == [TEXT] * 100
        run(f"VIEW.VERIFY {view}")
    run("TABLE.VERIFY t")
    rows_read = int(client.info("indexes")["index_rows_read"])
    assert run("IDX.QUERY COMPOSE OR t.n EQ 1 t.n EQ -1 FIELDS n")[1] == [[b"r:1", b"n", b"1"]]
    assert int(client.info("indexes")["index_rows_read"]) == rows_read + 2
    after = let_cool(client)
    assert (after["cold_keys"], after["promotions"]) == (100, before["promotions"])


@pytest.mark.parametrize("text, shown", [("4gb", "4294967296"), ("25%", "25%"), ("AUTO", "70%")])
def test_a_budget_is_a_size_or_a_part_of_the_memory(start_server, text, shown):
    client = start_server(env={"KEVY_TIERING_BUDGET": text}).client()
    assert client("CONFIG", "GET", "tiering-budget")[1] == shown.encode()
    machine_bytes = os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE
    if shown.endswith("%"):
        assert 0 < tier(client)["tiering_budget"] <= machine_bytes * int(shown[:-1]) / 100
    for wrong in ("0%", "101%", "-1", "lots"):
        assert isinstance(client("CONFIG", "SET", "tiering-budget", wrong), Error)


def test_there_is_no_cold_tier_without_files(start_server):
    client = start_server("--aof", "false").client()
    assert "needs aof = true" in client("CONFIG", "SET", "tiering-budget", "1gb")


def file_bytes(server):
    return total_size(server.data_dir, "snapshot.mdb*")


def rewrite(client, meanwhile=lambda: None):
    client("BGREWRITEAOF")
    wait_until(lambda: meanwhile() or client.info("persistence")["aof_rewrite_in_progress"] == "0")
    return client.info("persistence")["aof_last_bgrewrite_status"]


def test_freed_space_is_used_again_and_given_back(server, client):
    rng, model, sizes = random.Random(2), {}, []

    def write(keys):
        model.update((key, rng.randbytes(2000 + key % 7 // 6 * 20_000)) for key in keys)
        client.pipeline(("SET", key, model[key]) for key in keys)

    def churn():
        write(rng.sample(range(300), 5))
        client("BGSAVE", "SCHEDULE")
        key = rng.randrange(300)
        assert client("GET", key) == model[key]

    for _ in range(12):
        write(range(2000))
        let_cool(client)
        sizes.append(file_bytes(server))
    assert sizes[-1] < 6 * sum(map(len, model.values()))
    client("DEL", *range(300, 2000))
    assert rewrite(client, churn) == "ok"
    assert file_bytes(server) < sizes[-1] / 3
    server.kill()
    server.start()
    assert server.client()("MGET", *range(301)) == [model[key] for key in range(300)] + [None]


def test_a_rewrite_without_room_leaves_all_as_it_was(start_faulty):
    server = start_faulty(*NO_ROOM)
    client = server.client()
    client.pipeline(("SET", n, TEXT) for n in range(100))
    server.plan.fill_disk("*/snapshot.mdb.new")
    assert rewrite(client) == "err"
    assert not list(server.data_dir.rglob("*.new*"))
    assert client("MGET", *range(100)) == [TEXT] * 100
    server.plan.mend_disk()
    assert rewrite(client) == "ok"


def forget_cached_pages(server):
    """The kernel keeps the pages that a process has mapped."""
    for path in server.data_dir.rglob("snapshot.mdb"):
        with open(path, "rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            with mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE) as mapped:
                flags = ctypes.create_string_buffer(len(mapped) // mmap.PAGESIZE)
                start = ctypes.c_char.from_buffer(mapped)
                ctypes.CDLL(None).mincore(ctypes.byref(start), ctypes.c_size_t(len(mapped)), flags)
                del start
        if sum(flags.raw) > len(flags) / 2:
            pytest.skip("this file system keeps files in memory")


def stat_of(pid):
    with open(f"/proc/{pid}/task/{pid}/stat") as file:
        return file.read().rsplit(")", 1)[1].split()


def major_faults(pid):
    return int(stat_of(pid)[9])


def test_a_shard_does_not_wait_for_the_disk(start_server):
    server = start_server(shards=1)
    client, rng = server.client(), random.Random(1)
    values = [rng.randbytes(8000) for _ in range(3000)]
    client.pipeline(("SET", n, value) for n, value in enumerate(values[:2000]))
    client.pipeline(("RPUSH", "list", value) for value in values[2000:])
    client("SAVE")
    client("CONFIG", "SET", "tiering-budget", "1kb")
    let_cool(client)
    forget_cached_pages(server)
    faults_before = major_faults(pid_of(server, "shard0"))
    for n in rng.sample(range(1000), 60):
        assert client("GET", n) == values[n]
        asked = [("LINDEX", "list", n), ("APPEND", n + 1000, "x"), ("GET", n + 1000)]
        assert client.pipeline(asked) == [values[n + 2000], 8001, values[n + 1000] + b"x"]
    waits = tier(client)["disk_waits"]
    assert waits > 20 and major_faults(pid_of(server, "shard0")) - faults_before < waits / 4


def test_a_shards_death_during_cold_reads_loses_no_request(server, client):
    client.pipeline(("SET", n, TEXT) for n in range(200))
    let_cool(client)
    killer = threading.Timer(0.05, os.kill, (pid_of(server, "shard0"), signal.SIGKILL))
    killer.start()
    while killer.is_alive() or "state=serving" not in client.info()["shard0"]:
        assert client.pipeline(("GET", n) for n in range(200)) == [TEXT] * 200


def test_memory_stays_near_the_budget_at_ten_times_the_data(start_server):
    budget = 48 * MIB
    server = start_server("--tiering-budget", budget, shards=1)
    if is_sanitized(server):
        pytest.skip("a sanitizer's own memory would swamp it")
    count = 10 * budget // 4096

    def load():
        respload(server, f"-c 2 -P 16 -n {count} SET k:{{seq:{count}}} {{x:4096}}")

    def read():
        respload(server, f"-c 2 -P 16 -n 30000 GET k:{{{count}}}")
        let_cool(server.client())

    assert peak_bytes(server, load) < 1.2 * budget
    server.restart()
    assert peak_bytes(server, read) < 1.2 * budget
    assert server.client()("DBSIZE") == count
    assert tier(server.client())["cold_keys"] > 0.9 * count


def test_a_budget_that_cannot_be_met_leaves_the_server_idle(server, client):
    def ticks():
        return sum(int(each) for pid in server.pids() for each in stat_of(pid)[11:13])

    client.pipeline([*one_of_each(5000), *(("SET", n, n) for n in range(20_000))])
    let_cool(client)

    def is_idle():
        before = ticks()
        time.sleep(0.3)
        return ticks() == before

    wait_until(is_idle)


def test_an_undone_hold_gives_cold_values_back(start_faulty):
    server = start_faulty(*NO_ROOM)
    client = server.client()
    keys = [key_on(shard, name) for name in ("deleted", "replaced") for shard in range(3)]
    client.pipeline(("SET", key, key * 50) for key in keys)
    let_cool(client)
    trap = server.plan.trap("hold.prepared", Blow.KILL_PROCESS, 1)
    changes = [("DEL", *keys[:3]), ("MSET", *(each for key in keys[3:] for each in (key, TEXT)))]
    replies = client.pipeline([("MULTI",), ("MGET", *keys[::2]), *changes, ("EXEC",)])
    assert trap.is_spent and replies[-1] == [[key * 50 for key in keys[::2]], 3, "OK"]
    assert let_cool(client)["cold_keys"] == 3
    server.restart()
    assert server.client()("MGET", *keys) == [None] * 3 + [TEXT] * 3


def test_a_slow_reader_gets_the_cold_value_that_it_asked_for(server, client):
    value = random.Random(4).randbytes(8 * MIB)
    client("SET", "k", value)
    reads = let_cool(client)["cold_piece_reads"]
    slow = server.client()
    slow.send("GET", "k")
    wait_until(lambda: tier(client)["cold_piece_reads"] > reads)
    client("SET", "k", b"x" * len(value))
    let_cool(client)
    assert rewrite(client) == "ok"
    assert slow.read() == value


def test_the_budget_may_come_and_go_during_checkpoints(client):
    rng, model = random.Random(1), {}
    for number in range(40):
        keys = rng.sample(range(2000), rng.choice([20, 1200]))
        model.update((key, b"%d." % number * rng.choice([30, 300])) for key in keys)
        client.pipeline([*(("SET", key, model[key]) for key in keys), ("BGSAVE", "SCHEDULE")])
        client("CONFIG", "SET", "tiering-budget", rng.choice(["0", "1kb"]))
        keys = rng.sample(range(2000), 200)
        assert client("MGET", *keys) == [model.get(key) for key in keys]
    client("CONFIG", "SET", "tiering-budget", "1kb")
    assert let_cool(client)["cold_keys"] > 0
    assert client("MGET", *model) == list(model.values())


def test_going_cold_and_coming_back_fails_no_watch(server, client):
    client.pipeline([("SET", "k", TEXT), ("WATCH", "k")])
    other = server.client()
    assert let_cool(other)["cold_keys"] == 1 and other("GET", "k") == TEXT
    assert client.pipeline([("MULTI",), ("STRLEN", "k"), ("EXEC",)])[-1] == [len(TEXT)]


@pytest.mark.parametrize("count", [10, 3000])
def test_the_feed_and_digests_have_what_cold_values_hold(start_server, count):
    source, target = start_server(*NO_ROOM, "--feed-enabled", shards=3), start_server()
    client, mirror = source.client(), Mirror(source, target)
    client.pipeline(one_of_each(count))
    for move in ("COPY {0} {0}:copy", "RENAME {0} {0}:moved"):
        let_cool(client)
        assert set(client.pipeline(move.format(key).split() for _, key, *_ in READS)) <= {1, "OK"}
    mirror.catch_up()
    before = let_cool(client)
    assert client("PREFIX.DIGEST", "") == target.client()("PREFIX.DIGEST", "")
    assert tier(client)["promotions"] == before["promotions"]
