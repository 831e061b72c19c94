"""Every kind of index and view answers as a search of all rows does, after every kind of write.

For a longer search: INDEX_SEEDS=50 make check-e2e PYTEST_FLAGS='-k index_model'
"""

import os
import random
from collections import Counter

import pytest

from faults.plan import Blow
from harness.children import kill_child
from harness.cold import NO_ROOM, let_cool
from harness.indexes import once_built
from harness.resp import Error
from harness.server import wait_until
from index_model.aggregates import Aggregate
from index_model.ordered import RangeIndex
from index_model.tables import OrderPath, Table, TableIndex
from index_model.text import TextIndex
from index_model.views import subjects_over
from index_model.vectors import AnnIndex
from index_model.writes import Writes, let_deadlines_pass, read_rows

SEEDS = range(int(os.environ.get("INDEX_SEEDS", 2)))
PROBES_PER_ROUND = 6
WORDS = [b"red", b"green", b"blue", b"ab", b"reed"]

SUBJECTS = [
    RangeIndex("by_n", "n", "KIND", "range"),
    RangeIndex("by_x", "x", "KIND", "range"),
    RangeIndex("by_s", "s", "KIND", "unique"),
    RangeIndex("inner", "n", "KIND", "range", prefix=b"r:in:"),
    *Table(
        "t",
        TableIndex("x", "range"),
        TableIndex("s", "unique", "GLOBAL"),
        OrderPath("g_n", "g", "n DESC"),
        OrderPath("s_x_n", "s DESC", "x", "n"),
        OrderPath("x_g", "x DESC", "g DESC", options=["GLOBAL"]),
    ).paths,
    Aggregate("n_by_s", "n", "s"),
    Aggregate("x_by_g", "x", "g"),
    Aggregate("x_by_s", "x", "s"),
    TextIndex("words", {"g": 1}, WORDS),
    TextIndex("phrases", {"s": 2, "g": 0.5}, WORDS, has_positions=True),
    *(AnnIndex(f"near_{kind}", kind) for kind in ("cosine", "l2", "ip")),
    RangeIndex("global_n", "n", "KIND", "range", "PARTITION", "global"),
    RangeIndex("global_s", "s", "KIND", "unique", "PARTITION", "global"),
]
SUBJECTS += subjects_over({subject.name: subject for subject in SUBJECTS})


class Trial:
    def __init__(self, server, seed, is_cold):
        self.is_cold = is_cold
        self.server, self.rng = server, random.Random(seed)
        self.writes = Writes(self.rng)
        self.client = server.client()
        self.rows_met = Counter()

    def ask(self, *command):
        reply = once_built(self.client, *command)
        assert not isinstance(reply, Error), (command, reply)
        return reply

    def declare(self):
        for subject in SUBJECTS:
            for declaration in subject.declarations():
                self.ask(*declaration)

    def compare(self):
        """The indexes are asked first, since reading a row removes what has expired of it."""
        let_deadlines_pass()
        self.cool()
        judges = [
            (subject.name, subject.probe(self.rng, self.ask))
            for subject in SUBJECTS * PROBES_PER_ROUND
        ]
        rows = read_rows(self.client)
        for name, judge in judges:
            self.rows_met[name] += judge(rows)

    def cool(self):
        if self.is_cold:
            self.rows_met["cold"] += let_cool(self.client)["cold_keys"]

    def write(self):
        self.cool()
        self.client.pipeline(self.writes.some(200))

    def transact(self):
        self.client.pipeline([("MULTI",), *self.writes.some(60), ("DBSIZE",), ("EXEC",)])

    def undo_a_hold(self):
        trap = self.server.plan.trap("hold.deciding", Blow.KILL_PROCESS)
        self.transact()
        assert trap.is_spent

    def evict(self):
        self.client.pipeline(("EXPIRE", self.writes.key(), 10_000) for _ in range(20))
        before = self.client("DBSIZE")
        self.ask("CONFIG", "SET", "maxmemory-policy", "volatile-random", "maxmemory", 1)
        wait_until(lambda: "expires=0," in self.client.info("keyspace").get("db0", "expires=0,"))
        self.ask("CONFIG", "SET", "maxmemory", 0)
        self.rows_met["evicted"] += before - self.client("DBSIZE")

    def kill_a_shard(self):
        kill_child(self.server, "shard0")

    def crash(self):
        self.server.kill()
        self.server.start()
        self.client = self.server.client()

    def save(self):
        self.ask("SAVE")


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize("seed, is_cold", [(seed, False) for seed in SEEDS] + [(0, True)])
def test_indexes_answer_as_brute_force_does(start_server, start_faulty, seed, is_cold, shards):
    flags = NO_ROOM if is_cold else ()
    server = start_faulty(*flags) if shards == 3 else start_server(*flags, shards=1)
    trial = Trial(server, f"{seed}/{shards}", is_cold)
    if seed % 2 == 0:
        trial.write()
    trial.declare()
    events = [trial.transact, trial.evict, trial.kill_a_shard, trial.crash, trial.save, trial.crash]
    for event in events + [trial.undo_a_hold] * (3 if shards == 3 else 0):
        print(event.__name__)
        trial.write()
        trial.compare()
        event()
        trial.compare()
    assert bool(trial.rows_met.pop("cold", 0)) == is_cold
    assert set(+trial.rows_met) == {"evicted", *(subject.name for subject in SUBJECTS)}
