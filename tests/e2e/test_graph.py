"""Edges, against a simple model and case by case."""

import os
import random
import signal
import socket
import threading

import pytest

from harness.children import key_on, pid_of
from harness.cli import tool, try_tool
from harness.cold import NO_ROOM, let_cool
from harness.feed import Mirror
from harness.resp import Error
from harness.server import wait_until

ODD_NAMES = [b"", b"\0", b"a\0b", b"a\1", b"\xff", b"x}{", b"{tag}1", b"{tag}2", b"LIMIT"]
VERTICES = [b"hub", *ODD_NAMES, *(b"v:%d" % number for number in range(25))]
LABELS = [b"a", b"ab", b"a\0", b"", b"IN", b"\xff"]
IDS = [b"", b"", b"1", b"10", b"\0"]


def all_pages(client, verb, *words, limit):
    cursor, edges = b"0", []
    while True:
        cursor, page = client(verb, *words, "LIMIT", limit, "CURSOR", cursor)
        edges += page
        if cursor == b"0":
            return edges
        assert len(page) == limit


class Play:
    """Each move changes the model, and gives a command with the reply that it is due."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.edges = {}

    def vertex(self):
        return self.random.choice(VERTICES) if self.random.random() < 0.7 else b"hub"

    def edge(self):
        if self.edges and self.random.random() < 0.2:
            return self.random.choice(list(self.edges))
        return self.vertex(), self.random.choice(LABELS), self.vertex(), self.random.choice(IDS)

    def listed(self, vertex, direction, *label):
        step = 1 if direction == "OUT" else -1
        seen = ((*edge[:3][::step], edge[3], fields) for edge, fields in self.edges.items())
        found = sorted(edge[1:] for edge in seen if edge[0] == vertex)
        return [[*edge[:3], *edge[3]] for edge in found if label in ((), edge[:1])]

    @staticmethod
    def words(edge):
        return [*edge[:3], "ID", edge[3]] if edge[3] else edge[:3]

    def add(self):
        edge = self.edge()
        fields = self.random.choice([[], [b"w", b"1"], [b"", b"\0" * 300, b"ID", b""]])
        is_new = edge not in self.edges
        self.edges[edge] = fields
        return ["EDGE.ADD", *self.words(edge), *(["FIELDS", *fields] if fields else [])], int(
            is_new
        )

    def delete(self):
        edge = self.edge()
        return ["EDGE.DEL", *self.words(edge)], int(self.edges.pop(edge, None) is not None)

    def get(self):
        edge = self.edge()
        return ["EDGE.GET", *self.words(edge)], self.edges.get(edge)

    def delete_vertex(self):
        vertex, count = self.random.choice(VERTICES), len(self.edges)
        self.edges = {edge: self.edges[edge] for edge in self.edges if vertex not in edge[:3:2]}
        return ["EDGE.DELVERTEX", vertex], count - len(self.edges)

    def read(self):
        vertex, direction = self.vertex(), self.random.choice(["OUT", "IN"])
        label = self.random.sample(LABELS, self.random.randrange(2))
        edges = self.listed(vertex, direction, *label)
        if self.random.random() < 0.5:
            return ["EDGE.COUNT", vertex, direction, *label], len(edges)
        return [f"EDGE.{direction}", vertex, *label, "LIMIT", 9999], [b"0", edges]

    def walk(self):
        start, labels = self.vertex(), self.random.sample(LABELS, 2)
        depth, direction = self.random.randint(1, 4), self.random.choice(["OUT", "IN", "BOTH"])
        pairs = [edge[:3:2] for edge in self.edges if edge[1] in labels]
        steps = pairs * (direction != "IN") + [pair[::-1] for pair in pairs] * (direction != "OUT")
        found = {start: 0}
        for level in range(depth):
            ends = {end for vertex, end in steps if found.get(vertex) == level}
            found |= {end: level + 1 for end in sorted(ends - set(found))}
        words = ["EDGE.WALK", start, "LABELS", *labels, "DEPTH", depth, "DIRECTION", direction]
        return words, [list(pair) for pair in found.items()][1:]

    def moves(self, count):
        weights = {self.add: 60, self.delete: 15, self.get: 5, self.read: 8, self.walk: 3}
        weights[self.delete_vertex] = 0.5
        return [move() for move in self.random.choices(list(weights), weights.values(), k=count)]

    def check(self, server, count, as_transaction=False):
        commands, expected = zip(*self.moves(count))
        with server.client() as client:
            if as_transaction:
                replies = client.pipeline([["MULTI"], *commands, ["EXEC"]])[-1]
            else:
                replies = client.pipeline(commands)
        for command, reply, due in zip(commands, replies, expected, strict=True):
            assert reply == due, command

    def check_everything(self, server):
        with server.client() as client:
            for vertex in VERTICES:
                for direction in ("OUT", "IN"):
                    edges = all_pages(client, f"EDGE.{direction}", vertex, limit=17)
                    assert edges == self.listed(vertex, direction)


@pytest.mark.parametrize("shards, flags", [(1, ()), (3, ()), (3, NO_ROOM)], ids=["1", "3", "cold"])
def test_edges_follow_the_model_through_restarts(start_server, shards, flags):
    server, play = start_server(*flags, shards=shards), Play(f"{shards}/{flags}")
    for round_number in range(4):
        play.check(server, 300)
        if round_number % 2 == 0:
            let_cool(server.client())
        play.check(server, 100, as_transaction=True)
        if round_number > 0:
            server.kill()
            server.start()
    play.check_everything(server)


def test_the_feed_an_export_and_another_shard_count_keep_the_edges(start_server, tmp_path):
    server, play = start_server("--feed-enabled", shards=3), Play("carried")
    fed, imported = start_server(shards=2), start_server(shards=4)
    mirror = Mirror(server, fed)
    play.check(server, 600)
    mirror.catch_up()
    tool(server, "export", tmp_path / "graph")
    tool(imported, "import", tmp_path / "graph")
    fed.stop()
    fed.argv[fed.argv.index("--shards") + 1] = 5
    fed.start()
    for copy in (fed, imported):
        play.check_everything(copy)


REFUSALS = {
    "EDGE.ADD a l text": "WRONGTYPE",
    "EDGE.ADD text l a": "WRONGTYPE",
    "EDGE.ADD a l odd": "WRONGTYPE",
    "EDGE.ADD a l c@edges": "cannot end with",
    "EDGE.ADD a l c ID": "syntax",
    "EDGE.ADD a l c FIELDS": "each with a value",
    "EDGE.ADD a l c FIELDS f 1 ID": "each with a value",
    "EDGE.ADD a l c FIELDS f 1 f 2": "given twice",
    "EDGE.DEL a l b NOW": "syntax",
    "EDGE.DELVERTEX text": "WRONGTYPE",
    "EDGE.DELVERTEX a ROW": "syntax",
    "EDGE.OUT odd": "WRONGTYPE",
    "EDGE.OUT a l LIMIT -1": "LIMIT takes",
    "EDGE.IN a CURSOR 1234": "invalid cursor",
    "EDGE.IN a l m": "unexpected",
    "EDGE.COUNT a l m": "syntax",
    "EDGE.WALK a DEPTH 2": "LABELS",
    "EDGE.WALK a LABELS l DEPTH 65": "from 1 to 64",
    "EDGE.WALK a LABELS l LIMIT 10001": "LIMIT takes",
    "EDGE.WALK a LABELS l DIRECTION UP": "DIRECTION takes",
    "EDGE.WALK a LABELS l DEPTH 2 LIMIT 1": "more than its LIMIT of 1",
}


def test_bad_input_is_refused_by_name_and_changes_nothing(client):
    client.lines("SET text 1", "SET odd@edges 1", "EDGE.ADD a l b", "EDGE.ADD b l z")
    before = client("PREFIX.DIGEST", "")
    for (line, words), reply in zip(REFUSALS.items(), client.lines(*REFUSALS)):
        assert isinstance(reply, Error) and words in reply, (line, reply)
    assert client("PREFIX.DIGEST", "") == before
    assert client("EDGE.WALK", "a", *"LABELS l DEPTH 9 LIMIT 2".split()) == [[b"b", 1], [b"z", 2]]


def test_members_that_are_no_edges_do_no_harm(client):
    client("ZADD", "a@edges", 0, "", 0, ">", 0, b">l\0b", 0, b">l\0b\0\0\xff\xff", 1, b"<\1")
    for line in ("EDGE.OUT a LIMIT 1", "EDGE.IN a", "EDGE.WALK a LABELS l", "EDGE.DELVERTEX a"):
        assert not isinstance(client(*line.split()), Error), line
    assert client("DBSIZE") == 0


def test_a_cursor_goes_on_though_its_edge_has_gone(client):
    client.lines(*(f"EDGE.ADD a l {end}" for end in "bcd"))
    cursor, _ = client("EDGE.OUT", "a", "l", "LIMIT", 1)
    client("EDGE.DEL", "a", "l", "b")
    assert client("EDGE.OUT", "a", "CURSOR", cursor)[1] == [[b"l", b"c", b""], [b"l", b"d", b""]]


def test_a_vertex_goes_with_its_row_and_all_its_edges(client):
    client("HSET", "hub", "name", "hub")
    client.pipeline(("EDGE.ADD", *("hub", "l", n)[:: 1 - n % 2 * 2]) for n in range(1000))
    client.pipeline(("EDGE.ADD", "hub", "l", "hub", "ID", n) for n in range(200))
    assert client("EDGE.DELVERTEX", "hub") == 1200
    assert client("DBSIZE") == 0


def test_a_script_changes_and_walks_a_graph_over_all_shards(client):
    script = """
        for n = 1, 300 do redis.call('EDGE.ADD', 'hub', 'l', n) end
        local reached = redis.call('EDGE.WALK', 1, 'LABELS', 'l', 'DIRECTION', 'BOTH', 'DEPTH', 2)
        return {#reached, redis.call('EDGE.DELVERTEX', 'hub')}"""
    assert client("EVAL", script, 0) == [300, 300]
    assert client("DBSIZE") == 0


def test_a_walk_over_too_many_edges_is_refused(client):
    client.pipeline(("EDGE.ADD", "a", "l", "a", "ID", n) for n in range(3200))
    walk = ["EDGE.WALK", "a", "DIRECTION", "BOTH", "LABELS"]
    assert client(*walk, *["l"] * 15) == []
    assert client(*walk, *["l"] * 16) == Error("ERR the walk would follow more than 100000 edges")


def test_both_directions_change_at_once_though_shards_die(server, client):
    one, other = key_on(server, 0), key_on(server, 1)
    writer = server.client()
    batches = [[("EDGE.ADD", one, n, other, "ID", i) for i in range(20)] for n in range(100)]
    thread = threading.Thread(target=lambda: list(map(writer.pipeline, batches)))
    counting = ["MULTI", f"EDGE.COUNT {one}", f"EDGE.COUNT {other} IN", "EXEC"]
    thread.start()
    for victim in ("shard1", "shard0"):
        os.kill(pid_of(server, victim), signal.SIGKILL)
        for _ in range(10):
            outward, inward = client.lines(*counting)[-1]
            assert outward == inward
    thread.join()
    assert client.lines(*counting)[-1] == [2000, 2000]


def test_a_vertex_is_removed_though_its_client_has_closed_its_side(server, client):
    client.pipeline(("EDGE.ADD", "hub", "l", n) for n in range(1000))
    with socket.create_connection(("127.0.0.1", server.port)) as leaving:
        leaving.sendall(b"EDGE.DELVERTEX hub\r\n")
        leaving.shutdown(socket.SHUT_WR)
        assert leaving.makefile("rb").read() == b":1000\r\n"
    assert client("DBSIZE") == 0


def test_the_prefix_tools_leave_no_edge_with_one_end(server, client):
    client.lines("HSET u:1 f 1", "SET u:odd@edges 1", "EDGE.ADD u:1 l p:1", "EDGE.ADD p:2 l u:2")
    client.lines("EDGE.ADD p:1 l p:2", "SET u:2 text")
    code, output, complaints = try_tool(server, "copy-prefix", "u:", "v:")
    assert (code, output) == (0, "copied 2 keys\n") and "edges of a graph are not" in complaints
    assert tool(server, "delete-prefix", "u:1@") == "deleted 1 keys"
    assert client("EXISTS", "u:1") == 1
    assert tool(server, "delete-prefix", "u:") == "deleted 4 keys"
    assert sorted(client("KEYS", "*")) == [b"p:1@edges", b"p:2@edges", b"v:1", b"v:2"]
    assert client.lines("EDGE.COUNT p:1 IN", "EDGE.COUNT p:2", "EDGE.COUNT p:1") == [0, 0, 1]


def test_eviction_takes_all_but_edges_and_then_writes_are_refused(start_server):
    server = start_server("--maxmemory-policy", "allkeys-lru", shards=3)
    server.client().pipeline(("EDGE.ADD", n, "l", n + 1) for n in range(500))
    server.client()("SAVE")
    server.restart()
    client = server.client()
    client.pipeline(("HSET", n, "f", 1) for n in range(500))
    client("EDGE.DELVERTEX", 0)
    assert client("CONFIG", "SET", "maxmemory", 1) == "OK"
    wait_until(lambda: str(client("EDGE.ADD", 1, "l", 2)).startswith("OOM"))
    assert set(client("KEYS", "*")) == {b"%d@edges" % n for n in range(1, 501)}
