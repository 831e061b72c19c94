"""Documents behave as a model of them does, and every index reads them as it reads hashes.

For a longer search: DOCUMENT_SEEDS=50 make check-e2e PYTEST_FLAGS='-k document_model'
"""

import os
import random

import pytest

from document_model import Model, Requests, dumps, field_of, outcome
from faults.plan import Blow
from harness.cli import tool
from harness.cold import NO_ROOM, let_cool
from harness.feed import Mirror
from harness.indexes import once_built
from harness.relay import Relay
from harness.resp import Error

SEEDS = range(int(os.environ.get("DOCUMENT_SEEDS", 1)))

# Each document "d:n" has a twin "h:n", a hash with these as its fields.
FIELDS = {
    "$.n": ["n"],
    "s": ["s"],
    "$.p.city": ["p", "city"],
    "$.v": ["v"],
    "p.city": ["p", "city"],
    "$.tags[-1]": ["tags", -1],
    "$['p']": ["p"],
}
DECLARATIONS = [
    "IDX.CREATE @n ON PREFIX @ FIELD $.n TYPE f64 KIND range VALUES $.p.city $['p']",
    "IDX.CREATE @tag ON PREFIX @ FIELD $.tags[-1] TYPE str KIND unique",
    "IDX.CREATE @far ON PREFIX @ FIELD $.n TYPE i64 KIND range VALUES s PARTITION global",
    "IDX.CREATE @sum ON PREFIX @ FIELD $.n TYPE f64 KIND agg GROUPBY $.p.city",
    "IDX.CREATE @text ON PREFIX @ FIELDS $.p.city s TYPE str KIND text",
    "IDX.CREATE @near ON PREFIX @ FIELD $.v TYPE vector KIND ann DIM 3 DISTANCE l2",
    "TABLE.DECLARE @t PREFIX @ PK s COLUMN s str COLUMN $.n f64 COLUMN $.p.city str"
    " INDEX s range ORDERPATH both ON $.p.city THEN $.n DESC",
    "VIEW.CREATE @view QUERY ( OR @n RANGE 0 9 @tag EQ red ) ORDER BY @n MODE materialized"
    " VIA @{key.1}",
]
QUERIES = [
    "IDX.QUERY @n RANGE -inf +inf FIELDS " + " ".join(FIELDS),
    "IDX.QUERY @n RANGE -inf +inf SORT $.p.city DESC FACET $['p']",
    "IDX.QUERY @tag RANGE ! ~",
    "IDX.QUERY @far RANGE -inf +inf FIELDS s",
    "IDX.QUERY @sum GROUPS",
    "IDX.QUERY @text MATCH red,blue,東京 LIMIT 20 HIGHLIGHT",
    "IDX.QUERY @near KNN [1,2,3] LIMIT 20 FIELDS $.v",
    "IDX.QUERY @t.s RANGE ! ~",
    "IDX.QUERY @t.both WHERE RANGE $.p.city ! ~",
    "VIEW.QUERY @view FIELDS $.p.city s",
]


def renamed(reply):
    if isinstance(reply, list):
        return [renamed(each) for each in reply]
    return b"d:" + reply[2:] if isinstance(reply, bytes) and reply.startswith(b"h:") else reply


class Trial:
    def __init__(self, server, seed, is_cold=False):
        self.server, self.client, self.is_cold = server, server.client(), is_cold
        self.model = Model()
        self.requests = Requests(random.Random(seed), self.model)
        self.answered = set()

    def ask(self, line, prefix):
        reply = once_built(self.client, *line.replace("@", prefix).split())
        assert not isinstance(reply, Error), (line, reply)
        return reply

    def run(self, count=200, in_transaction=False):
        if self.is_cold:
            let_cool(self.client)
        requests, due = zip(*(self.requests.one() for _ in range(count)))
        if in_transaction:
            replies = self.client.pipeline([("MULTI",), *requests, ("EXEC",)])[-1]
        else:
            replies = self.client.pipeline(requests)
        for request, reply, expected in zip(requests, replies, due, strict=True):
            assert outcome(reply) == expected, repr(request)[:500]

    def compare_documents(self, client):
        keys = sorted(self.model.documents)
        assert sorted(client("KEYS", "d:*")) == [key.encode() for key in keys]
        for key in keys:
            assert client("JSON.GET", key).decode() == dumps(self.model.documents[key]), key

    def write_twins(self):
        self.client("DEL", "h:", *self.client("KEYS", "h:*"))
        for key, document in self.model.documents.items():
            pairs = [(name, field_of(document, steps)) for name, steps in FIELDS.items()]
            words = [word for pair in pairs if pair[1] is not None for word in pair]
            self.client("HSET", "h" + key[1:], "other", "", *words)

    def compare(self):
        self.write_twins()
        if self.is_cold:
            let_cool(self.client)
        for query in QUERIES:
            answer = self.ask(query, "d:")
            assert answer == renamed(self.ask(query, "h:")), query
            self.answered |= {query} if answer not in ([], [b"0", []]) else set()
        self.compare_documents(self.client)

    def undo_a_hold(self):
        trap = self.server.plan.trap("hold.deciding", Blow.KILL_PROCESS)
        self.run(80, in_transaction=True)
        assert trap.is_spent

    def crash(self):
        self.server.kill()
        self.server.start()
        self.client = self.server.client()

    def save(self):
        assert self.client("SAVE") == "OK"


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize("seed, is_cold", [(seed, False) for seed in SEEDS] + [(0, True)])
def test_documents_match_the_model(start_server, start_faulty, seed, is_cold, shards):
    flags = NO_ROOM if is_cold else ()
    server = start_faulty(*flags) if shards == 3 else start_server(*flags, shards=1)
    trial = Trial(server, f"{seed}/{shards}/{is_cold}", is_cold)
    trial.run()
    for line in DECLARATIONS:
        trial.ask(line, "d:")
        trial.ask(line, "h:")
    for event in [trial.crash, trial.save, trial.crash] + [trial.undo_a_hold] * (shards - 1):
        print(event.__name__)
        trial.run()
        trial.compare()
        event()
        trial.compare()
    assert trial.answered == set(QUERIES)
    assert "0 drifted" in tool(server, "doctor")


def test_the_feed_and_an_export_carry_documents(start_server, tmp_path):
    source = start_server(shards=3, config="[feed]\nenabled = true\n")
    fed, imported = start_server(shards=1), start_server()
    trial = Trial(source, "feed")
    trial.run(600)
    trial.client("EXPIRE", min(trial.model.documents), 10_000)

    mirror = Mirror(source, fed)
    mirror.catch_up()
    tool(source, "export", tmp_path / "dump")
    tool(imported, "import", tmp_path / "dump")

    assert mirror.names >= {b"JSON.SET", b"JSON.DEL", b"JSON.ARRAPPEND", b"JSON.MERGE"}
    for copy in (fed.client(), imported.client()):
        trial.compare_documents(copy)
        for name in ("PREFIX.DIGEST", "PREFIX.STATS"):
            assert copy(name, "") == trial.client(name, "")


def test_the_client_sums_documents_as_the_server_does(server):
    def hide_the_command(request):
        if request[0] == b"PREFIX.DIGEST":
            request[0] = b"UNKNOWN"

    Trial(server, "digest").run()
    with Relay(server, hide_the_command) as relay:
        assert tool(relay, "digest", "d:") == tool(server, "digest", "d:")
