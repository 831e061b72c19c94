"""KNN on real processes: answers, refusals, churn, and the cache of the graph."""

import math
import os
import random
import signal

import pytest

from harness.children import pid_of
from harness.cold import NO_ROOM, let_cool
from harness.indexes import once_built
from harness.resp import Error
from harness.server import wait_until
from index_model.vectors import blob, nearest, parse

DIMENSIONS = 20
WALKED_ROWS = 1300  # of one shard


class Rows:
    """An index "i", and the vectors that it should hold."""

    def __init__(self, server, kind="l2", options="", dimensions=DIMENSIONS):
        self.server, self.kind, self.dimensions = server, kind, dimensions
        self.client, self.rng, self.vectors = server.client(), random.Random(5), {}
        words = f"IDX.CREATE i ON PREFIX r: FIELD v TYPE vector KIND ann DIM {dimensions} EF 48"
        words += f" DISTANCE {kind} VALUES n TYPES i64 {options}"
        assert self.client(*words.split()) == "OK"

    def draw(self, size=1):
        return parse(
            blob([self.rng.gauss(0, size) for _ in range(self.dimensions)]), self.dimensions
        )

    def put(self, numbers, vector=None):
        added = {n: vector or self.draw() for n in numbers}
        self.client.pipeline(("HSET", f"r:{n}", "v", blob(v), "n", n) for n, v in added.items())
        self.vectors |= {b"r:%d" % n: parts for n, parts in added.items()}

    def delete(self, keys):
        assert self.client("DEL", *keys) == len(keys)
        for key in keys:
            del self.vectors[key]

    def ask(self, *command):
        return once_built(self.client, *command)

    def knn(self, query, *clauses):
        return self.ask("IDX.QUERY", "i", "KNN", blob(query), *clauses)

    def exact(self, query, limit=10, wanted=lambda n: True):
        vectors = {key: parts for key, parts in self.vectors.items() if wanted(int(key[2:]))}
        return nearest(self.kind, query, vectors, limit)

    def recall(self):
        queries = [self.draw() for _ in range(10)]
        pairs = [(self.knn(query, "EF", 48), self.exact(query)) for query in queries]
        return sum(hit in exact for found, exact in pairs for hit in found) / 100

    def figures(self):
        reply = self.ask("IDX.VERIFY", "i")
        assert len(reply) == 10, reply
        return {name.decode(): int(value) for name, value in zip(reply[::2], reply[1::2])}

    def settle(self):
        wait_until(lambda: self.figures()["tombstones"] == 0)
        return self.figures()

    def caches(self):
        return sorted(self.server.data_dir.glob("*/cache-" + "?" * 16))

    def start(self):
        self.server.start()
        self.client = self.server.client()


@pytest.fixture(params=[1, 3])
def shards(request):
    return request.param


@pytest.fixture
def server(shards, start_server):
    return start_server(shards=shards)


@pytest.fixture
def walked(server, shards):
    rows = Rows(server)
    rows.put(range(WALKED_ROWS * shards))
    return rows


@pytest.mark.parametrize("kind", ["cosine", "l2", "ip"])
def test_a_small_index_is_exact(server, kind):
    rows = Rows(server, kind)
    rows.put(range(500))
    rows.put(range(500, 520), rows.draw())
    rows.put(range(520, 523), [0.0] * DIMENSIONS)
    for query in [rows.draw(), rows.vectors[b"r:500"], rows.vectors[b"r:520"]]:
        for limit in [0, 1, 10, 1000]:
            assert rows.knn(query, "LIMIT", limit, "EF", 16) == rows.exact(query, limit)


@pytest.mark.parametrize("kind", ["cosine", "l2", "ip"])
@pytest.mark.parametrize("size", [1e-42, 5e37])
def test_the_ends_of_the_floats_keep_their_order(server, kind, size):
    rows = Rows(server, kind)
    for number in range(60):
        rows.put([number], rows.draw(size))
    query = rows.draw(size)
    found, exact = rows.knn(query), rows.exact(query)
    assert [key for key, _ in found] == [key for key, _ in exact]
    assert float(found[0][1]) == pytest.approx(float(exact[0][1]))


@pytest.mark.parametrize("dimensions", [1, 17, 65536])
def test_any_number_of_dimensions(server, dimensions):
    rows = Rows(server, dimensions=dimensions)
    rows.put(range(20))
    query = rows.draw()
    assert rows.knn(query) == rows.exact(query)


BAD_VECTORS = [
    *(b"csv:" + text for text in [b"", b"1", b"1,", b",1", b"1,2,", b"1,2,3", b"1,x", b"1,,2"]),
    *(b"csv:1," + part for part in [b"nan", b"inf", b"-inf", b"1e39", b"0x1", b"2 3"]),
    *(blob(parts) for parts in [[], [1], [1, 2, 3], [1, math.nan], [math.inf, 0]]),
    b"csv:1234",  # as long as the binary form
]


@pytest.mark.parametrize("kind", ["cosine", "l2", "ip"])
def test_bad_vectors_are_counted_and_left_out(server, kind):
    rows = Rows(server, kind, dimensions=2)
    for number, text in enumerate(BAD_VECTORS):
        rows.client("HSET", f"r:{number}", "v", "csv:1,2")
        rows.client("HSET", f"r:{number}", "v", text)
        assert "ERR a vector for 'i' is 2 finite" in rows.client("IDX.QUERY", "i", "KNN", text)
    rows.client("HSET", "r:text", "v", "csv: 1, 2")
    rows.client("HSET", "r:binary", "v", b"csv:" + blob([2]))
    assert {key for key, _ in rows.knn([1, 2])} == {b"r:text", b"r:binary"}
    [listed] = rows.client("IDX.LIST")
    assert listed[listed.index(b"coerce_failures") + 1] == b"%d" % len(BAD_VECTORS)
    assert rows.figures()["vectors"] == 2


@pytest.mark.parametrize(
    "words",
    ["", "csv:1 EF 15", "csv:1 EF 4097", "csv:1 LIMIT 1001", "csv:1 LIMIT -1", "csv:1 CURSOR 0"]
    + ["csv:1 OFFSET 1", "csv:1 SORT n ASC", "csv:1 FILTER m EQ 1", "csv:1 FILTER n EQ x"],
)
def test_refusals(start_server, words):
    rows = Rows(start_server(), dimensions=1)
    reply = rows.client("IDX.QUERY", "i", "KNN", *words.split())
    assert isinstance(reply, Error) and reply.startswith("ERR ")


def test_a_filter_acts_before_the_cut(walked):
    query = walked.draw()
    for most in [-1, 3, 9, len(walked.vectors) // 100]:
        found = walked.knn(query, "EF", 16, "FILTER", "n", "RANGE", "-inf", most)
        assert found == walked.exact(query, wanted=lambda n: n <= most)
    found = walked.knn(query, "EF", 16, "FILTER", "n", "RANGE", 600, "+inf")
    assert sum(hit in walked.exact(query, 15, lambda n: n >= 600) for hit in found) == 10


def test_a_filter_that_rejects_all_near_rows_still_gives_k(walked):
    query = walked.draw()
    near = [key for key, _ in walked.exact(query, len(walked.vectors) // 3)]
    walked.client.pipeline(("HSET", key, "n", -1) for key in near)
    found = walked.knn(query, "EF", 16, "FILTER", "n", "RANGE", 0, "+inf")
    assert len(found) == 10 and not {key for key, _ in found} & set(near)


def test_deleted_vectors_do_not_use_up_k(walked):
    query = walked.draw()
    gone = [key for key, _ in walked.exact(query, 200)]
    ask = ("IDX.QUERY", "i", "KNN", blob(query), "EF", 16)
    _, found = walked.client.pipeline([("MULTI",), ("DEL", *gone), ask, ("EXEC",)])[-1]
    assert len(found) == 10 and not {key for key, _ in found} & set(gone)


def test_dead_nodes_are_reported_and_reclaimed(walked):
    before = walked.figures()
    keys = list(walked.vectors)
    gone = [("MULTI",), ("DEL", *keys[100:]), ("IDX.VERIFY", "i"), ("EXEC",)]
    _, report = walked.client.pipeline(gone)[-1]
    assert report[4:6] == [b"tombstones", b"%d" % (len(keys) - 100)] and report[-1] == b"1"
    after = walked.settle()
    assert after["rebuild_recommended"] == 0 and after["bytes"] < before["bytes"] / 2
    walked.delete(keys[:100])
    assert walked.settle()["links"] == 0
    walked.put(range(len(keys)))
    assert walked.recall() >= 0.95


def test_rewrites_leak_no_nodes(server):
    rows = Rows(server, options="M 8", dimensions=4)
    rows.put(range(200))
    first = rows.figures()
    for _ in range(100):
        rows.put(range(200))
    assert rows.settle()["bytes"] < 1.5 * first["bytes"]
    query = rows.draw()
    assert rows.knn(query, "LIMIT", 1000) == rows.exact(query, 1000)


def test_another_field_or_the_same_vector_leaves_the_graph_alone(walked):
    before = walked.figures()
    text = "csv:" + ",".join(map(repr, walked.vectors[b"r:7"]))
    writes = [("HSET", f"r:{n}", "other", n, "n", -n) for n in range(300)]
    block = [("MULTI",), *writes, ("HSET", "r:7", "v", text), ("IDX.VERIFY", "i"), ("EXEC",)]
    report = walked.client.pipeline(block)[-1][-1]
    assert report[4:8] == [b"tombstones", b"0", b"links", b"%d" % before["links"]]


@pytest.mark.parametrize("kind", ["cosine", "l2"])
def test_identical_vectors_and_zeros_hide_no_outlier(start_server, kind):
    rows = Rows(start_server(shards=1), kind)
    common = rows.draw()
    rows.put(range(3000), common)
    rows.put(range(3000, 3500), [0.0] * DIMENSIONS)
    for number in range(3500, 3520):
        rows.put([number], rows.draw(1000))
    rows.put(range(4000, 4000 + 3 * WALKED_ROWS))
    assert rows.knn(common, "EF", 32) == rows.exact(common)
    for key in (b"r:%d" % number for number in range(3500, 3520)):
        assert rows.knn(rows.vectors[key], "LIMIT", 1, "EF", 64) == [[key, b"0.0000"]]


def test_cold_rows_are_ranked_exactly(start_server):
    rows = Rows(start_server(*NO_ROOM, shards=1), dimensions=64)
    rows.put(range(300))
    assert let_cool(rows.client)["cold_keys"] > 0
    query = rows.draw()
    assert rows.knn(query) == rows.exact(query)


def test_maxmem_ends_the_index_and_not_the_writes(server):
    rows = Rows(server, options="MAXMEM 100000")
    rows.put(range(1000))
    assert rows.knn(rows.draw()).startswith("INDEXOVERBUDGET")
    assert rows.client("DBSIZE") == 1000


def test_rows_that_change_during_a_rebuild_end_up_right(walked):
    count = len(walked.vectors)
    assert walked.client("IDX.REBUILD", "i") == "OK"
    walked.put(range(count - 100, count + 100))
    walked.delete([b"r:%d" % n for n in range(100)])
    assert walked.figures()["vectors"] == count
    assert walked.recall() >= 0.95


def test_a_killed_shard_has_the_same_graph_again(walked, shards):
    assert walked.client("IDX.REBUILD", "i") == "OK"
    links = walked.figures()["links"]
    wait_until(lambda: len(walked.caches()) == shards)
    written = [path.stat().st_mtime_ns for path in walked.caches()]
    pid = pid_of(walked.server, "shard0")
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: pid_of(walked.server, "shard0") != pid)
    assert walked.figures()["links"] == pytest.approx(links, abs=20)
    assert walked.recall() >= 0.95
    assert walked.server.stop() == 0
    assert [path.stat().st_mtime_ns for path in walked.caches()] == written


def test_keys_are_served_and_progress_shows_while_a_graph_is_built_again(server, shards):
    rows = Rows(server, options="M 32")
    rows.put(range(8000 * shards))
    assert server.stop() == 0
    for path in rows.caches():
        path.unlink()
    rows.start()
    percents = []

    def is_ready():
        value, reply = rows.client.pipeline([("HGET", "r:7", "n"), ("IDX.LIST",)])
        line = dict(zip(reply[0][::2], reply[0][1::2]))
        assert value == b"7"
        if line[b"state"] == b"building":
            percents.append(int(line[b"built_percent"]))
        return line[b"state"] == b"ready"

    wait_until(is_ready)
    assert percents == sorted(percents) and percents[0] < percents[-1] <= 100
    assert rows.figures()["vectors"] == len(rows.vectors)


def flip_bits(content, count):
    rng, damaged = random.Random(count), bytearray(content)
    for _ in range(count):
        damaged[rng.randrange(200, len(content))] ^= 1 << rng.randrange(8)
    return damaged


HARMS = {
    "empty": lambda content, other: b"",
    "cut in the head": lambda content, other: content[:50],
    "cut in a record": lambda content, other: content[: len(content) * 9 // 10],
    "head": lambda content, other: b"\xff" * 24 + content[24:],
    "a few bits": lambda content, other: flip_bits(content, 30),
    "many bits": lambda content, other: flip_bits(content, 5000),
    "foreign": lambda content, other: other,
    "foreign records": lambda content, other: content[:160] + other[160:],
}


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_cache_changes_no_answer(start_server, harm):
    rows = Rows(start_server(shards=2))
    rows.put(range(2 * WALKED_ROWS))
    wait_until(lambda: len(rows.caches()) == 2)
    assert rows.server.stop() == 0
    own, other = rows.caches()
    own.write_bytes(HARMS[harm](own.read_bytes(), other.read_bytes()))
    rows.start()
    assert rows.figures()["vectors"] == len(rows.vectors)
    assert rows.recall() >= 0.95


def test_a_stale_cache_is_brought_up_to_date(start_server):
    rows = Rows(start_server(shards=1))
    rows.put(range(WALKED_ROWS))
    [path] = wait_until(rows.caches)
    stale = path.read_bytes()
    rows.put(range(WALKED_ROWS - 100, WALKED_ROWS + 200))
    rows.delete([b"r:%d" % n for n in range(100)])
    assert rows.server.stop() == 0
    path.write_bytes(stale)
    rows.start()
    rows.put(range(200, 250))
    assert rows.figures()["vectors"] == len(rows.vectors)
    assert rows.recall() >= 0.95


@pytest.mark.parametrize("command", [("IDX.DROP", "i"), ("FLUSHALL",)])
def test_the_cache_goes_with_its_index(walked, shards, command):
    wait_until(lambda: len(walked.caches()) == shards)
    walked.client(*command)
    wait_until(lambda: not list(walked.server.data_dir.glob("*/cache-*")))


def test_a_start_removes_caches_that_belong_to_nothing(start_server):
    rows = Rows(start_server(shards=1))
    rows.put(range(WALKED_ROWS))
    [path] = wait_until(rows.caches)
    assert rows.server.stop() == 0
    strays = [path.with_suffix(".new"), path.with_name("cache-" + "0" * 16)]
    for stray in strays:
        stray.write_bytes(b"left by a crash")
    rows.start()
    assert rows.recall() >= 0.95
    assert path.exists() and not strays[1].exists()
    wait_until(lambda: not strays[0].exists())
