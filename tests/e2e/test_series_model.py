"""Random commands on time series give what a simple model does, wherever the data has been."""

import random
from copy import deepcopy

import pytest
from series_model import AGGREGATORS, POLICIES, REDUCERS, REFUSED, Query, Series, Store

from harness.cli import tool
from harness.cold import NO_ROOM, let_cool
from harness.feed import Mirror
from harness.relay import Relay
from harness.replication import digest
from harness.resp import Error

FREE = [f"free:{number}" for number in range(5)]
SOURCES = ["source:0", "source:1"]
FILTERS = ["room=hall", "room=(hall,attic)", "kind=wet", "kind=(wet,dry,)"]
NARROWERS = ["kind!=wet", "kind=", "kind!=", "room!=(attic,)", "room=attic"]


def plain(reply):
    """Texts as str, and points as tuples."""
    if isinstance(reply, Error):
        return REFUSED
    if isinstance(reply, list) and len(reply) == 2 and list(map(type, reply)) == [int, str]:
        return reply[0], float(reply[1])
    if isinstance(reply, list):
        return list(map(plain, reply))
    return reply.decode() if isinstance(reply, bytes) else reply


def agree(reply, expected):
    if isinstance(expected, list):
        is_alike = isinstance(reply, list) and len(reply) == len(expected)
        return is_alike and all(map(agree, reply, expected))
    if isinstance(expected, tuple) and reply != expected:
        return reply == pytest.approx(expected, rel=1e-9, abs=1e-6, nan_ok=True)
    return reply == expected


def flat(labels):
    return [word for pair in labels.items() for word in pair]


class Play:
    """Each move changes the model, and gives a command with the reply that it is due."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.store = Store()
        self.clock = 0

    def labels(self):
        choices = {"room": ["hall", "attic", "cellar"], "kind": ["wet", "dry"]}
        named = [name for name in choices if self.random.random() < 0.85]
        return {name: self.random.choice(choices[name]) for name in named}

    def time(self):
        return max(self.clock - int(self.random.choice([3, 40, 1500]) * self.random.random()), 0)

    def value(self):
        decimal = round(self.random.uniform(-50, 50), self.random.randrange(3)) + 0.0
        return self.random.choice([decimal, decimal, self.random.uniform(-1, 1)])

    def create(self, name, retention=0):
        series = Series(self.random.choice(POLICIES), retention, self.labels())
        words = ["TS.CREATE", name, "RETENTION", retention, "DUPLICATE_POLICY", series.policy]
        reply = "OK" if self.store.setdefault(name, series) is series else REFUSED
        return [*words, "LABELS", *flat(series.labels)], reply

    def opening(self):
        yield from (self.create(name) for name in SOURCES + FREE)
        for number, aggregator in enumerate(AGGREGATORS):
            name, source = f"sum:{aggregator}", SOURCES[number % 2]
            grid = self.random.choice([7, 50, 400]), self.random.randrange(9)
            yield self.create(name)
            self.store.rules[name] = source, Query(aggregator=aggregator, duration=grid[0])
            self.store.rules[name][1].align = grid[1]
            yield ["TS.CREATERULE", source, name, "AGGREGATION", aggregator, *grid], "OK"

    def written(self):
        return self.random.choice([name for name in SOURCES + FREE if name in self.store])

    def add(self):
        name, point = self.written(), (self.time(), self.value())
        policy = self.random.choice([None, None, *POLICIES])
        option = ["ON_DUPLICATE", policy] if policy else []
        return ["TS.ADD", name, *point, *option], self.store[name].add(*point, policy)

    def add_many(self):
        names, steps = [self.written(), self.written()], self.random.choice([[0], [0, 1, 2], [1]])
        words, replies = ["TS.MADD"], []
        for _ in range(self.random.choice([3, 90])):
            self.clock += self.random.choice(steps)
            name, point = self.random.choice(names), (self.clock, self.value())
            words += [name, *point]
            replies.append(self.store[name].add(*point))
        return words, replies

    def increase(self):
        name, step, ms = self.written(), self.value(), self.clock - self.random.randrange(2)
        reply = self.store[name].increase(ms, step) if ms >= 0 else REFUSED
        return ["TS.INCRBY", name, step, "TIMESTAMP", ms], reply

    def delete(self):
        name, start = self.written(), self.time()
        end = start + self.random.choice([0, 5, 30, 300])
        return ["TS.DEL", name, start, end], self.store[name].delete(start, end)

    def alter(self):
        name = self.random.choice(FREE)
        retention, labels = self.random.choice([0, 0, 30, 600]), self.labels()
        if name not in self.store:
            return self.create(name, retention)
        self.store[name].retention, self.store[name].labels = retention, labels
        self.store[name].trim()
        return ["TS.ALTER", name, "RETENTION", retention, "LABELS", *flat(labels)], "OK"

    def move(self):
        verb, names = self.random.choice(["RENAME", "COPY", "UNLINK"]), self.random.sample(FREE, 2)
        if verb == "UNLINK" or names[0] not in self.store:
            return ["UNLINK", names[0]], int(self.store.pop(names[0], None) is not None)
        self.store[names[1]] = deepcopy(self.store[names[0]])
        if verb == "COPY":
            return ["COPY", *names, "REPLACE"], 1
        del self.store[names[0]]
        return ["RENAME", *names], "OK"

    def query(self):
        pick, chance = self.random.choice, self.random.random
        query = Query(is_backward=chance() < 0.5, is_latest=chance() < 0.3)
        query.start = self.time() if chance() < 0.8 else 0
        query.end = self.time() + 20 if chance() < 0.5 else query.end
        query.times = [self.time() for _ in range(30)] if chance() < 0.15 else None
        query.values = (-10.001, 20.001) if chance() < 0.15 else None
        query.count, query.offset = pick([None, None, 0, 7]), pick([0, 0, 0, 4])
        if chance() < 0.6:
            query.aggregator, query.duration = pick(AGGREGATORS), pick([9, 60, 700])
            query.align, query.stamp = pick([0, 5, 1000]), pick(["start", "mid", "end"])
            query.shows_empty = chance() < 0.3
        return query

    def rows(self, name, query):
        return query.page(query.rows(self.store.points(name, query.is_latest)))

    def read(self):
        name, query = self.random.choice(list(self.store)), self.query()
        verb = "TS.REVRANGE" if query.is_backward else "TS.RANGE"
        return [verb, name, *query.words()], self.rows(name, query)

    def filters(self):
        filters = self.random.sample(FILTERS[:3], 1) + self.random.sample(FILTERS + NARROWERS, 1)
        return filters[: self.random.choice([1, 2])]

    def read_many(self):
        query, filters = self.query(), self.filters()
        query.start, query.stamp = max(query.start, self.clock - 200, 1), "end"
        words = ["TS.MREVRANGE" if query.is_backward else "TS.MRANGE", *query.words()]
        words += ["FILTER", *filters]
        if self.random.random() < 0.5:
            return words, [
                [name, [], self.rows(name, query)] for name in self.store.picked(filters)
            ]
        reducer = self.random.choice(list(REDUCERS))
        groups = self.store.grouped(query, filters, "kind", reducer)
        return [*words, "GROUPBY", "kind", "REDUCE", reducer], [
            [a, [], b] for a, b in groups.items()
        ]

    def read_last(self):
        filters, is_latest = self.filters(), self.random.random() < 0.5
        return ["TS.MGET", *["LATEST"] * is_latest, "WITHLABELS", "FILTER", *filters], [
            [
                name,
                [list(label) for label in self.store[name].labels.items()],
                (self.store.points(name, is_latest) or [[]])[-1],
            ]
            for name in self.store.picked(filters)
        ]

    def list_names(self):
        filters = self.filters()
        return ["TS.QUERYINDEX", *filters], self.store.picked(filters)

    def moves(self, count):
        weights = {self.add: 30, self.add_many: 10, self.increase: 5, self.delete: 5}
        weights |= {self.alter: 4, self.move: 1, self.list_names: 3}
        weights |= {self.read: 10, self.read_many: 1, self.read_last: 0.5}
        return [move() for move in self.random.choices(list(weights), weights.values(), k=count)]

    def everything(self):
        for name in self.store:
            yield ["TS.RANGE", name, "-", "+", "LATEST"], self.rows(name, Query(is_latest=True))
        for text in FILTERS[:3]:
            yield ["TS.QUERYINDEX", text], self.store.picked([text])


def check(server, moves, as_transaction=False):
    commands, expected = zip(*moves)
    with server.client() as client:
        if as_transaction:
            replies = client.pipeline([["MULTI"], *commands, ["EXEC"]])[-1]
        else:
            replies = client.pipeline(commands)
    for command, reply, due in zip(commands, replies, expected, strict=True):
        assert agree(plain(reply), due), f"{command[:40]}\ngave {reply}\nnot {due}"


@pytest.mark.parametrize("shards, flags", [(1, ()), (3, ()), (3, NO_ROOM)], ids=["1", "3", "cold"])
def test_series_follow_the_model_through_restarts(start_server, shards, flags):
    server, play = start_server(*flags, shards=shards), Play(f"{shards}/{flags}")
    check(server, play.opening())
    for round_number in range(6):
        check(server, play.moves(120))
        if round_number % 2 == 1:
            let_cool(server.client())
        check(server, play.moves(30), as_transaction=True)
        if round_number % 3 != 0:
            server.kill()
            server.start()
    check(server, play.everything())
    for name in SOURCES:
        info = server.client(3)("TS.INFO", name)
        assert info["totalSamples"] == len(play.store[name].points) > 0


def test_the_feed_and_an_export_carry_series_and_their_rules(start_server, tmp_path):
    server, play = start_server("--feed-enabled", shards=3), Play("carried")
    fed, imported = start_server(shards=2), start_server(shards=4)
    mirror = Mirror(server, fed)
    check(server, [*play.opening(), *play.moves(500)])
    mirror.catch_up()
    tool(server, "export", tmp_path / "series")
    tool(imported, "import", tmp_path / "series")
    assert digest(fed) == digest(imported) == digest(server)

    later = [*play.moves(100), *play.everything()]
    for copy in (fed, imported):
        check(copy, later)
    assert digest(fed) != digest(server)


def test_the_client_finds_the_digest_that_the_server_does(server):
    def hide_the_command(request):
        if request[0] == b"PREFIX.DIGEST":
            request[0] = b"UNKNOWN"

    play = Play("digest")
    check(server, [*play.opening(), *play.moves(100)])
    with Relay(server, hide_the_command) as relay:
        assert tool(relay, "digest", "") == tool(server, "digest", "")
