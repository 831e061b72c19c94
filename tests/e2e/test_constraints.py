"""KIND unique with ENFORCE: no write leaves two rows with one value, on whichever shards."""

import copy
import json
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from faults.plan import Blow
from harness.children import client_on, frozen, key_on, pid_of
from harness.cli import tool, try_tool
from harness.feed import Mirror
from harness.resp import Error
from harness.server import wait_until

DECLARATION = "IDX.CREATE mails ON PREFIX u: FIELD mail TYPE str KIND unique ENFORCE".split()

RUN_ALL = """
local at = 1
while at <= #ARGV do
    redis.call(unpack(ARGV, at + 1, at + ARGV[at]))
    at = at + ARGV[at] + 1
end
"""


def as_script(requests, keys=()):
    words = [word for request in requests for word in (len(request), *request)]
    return ("EVAL", RUN_ALL, len(keys), *keys, *words)


def is_duplicate(reply):
    return isinstance(reply, Error) and "duplicate value" in reply


def duplicates(client):
    verified = client("IDX.VERIFY", "mails")
    figures = dict(zip(verified[::2], verified[1::2]))
    assert figures[b"drift"] == figures[b"missing"] == b"0"
    return int(figures[b"duplicates"])


class Model:
    """A key holds its type and its mail, which may be None."""

    def __init__(self, client, seed):
        self.rng, self.keys, self.payloads = random.Random(seed), {}, {}
        for mail in self.mails():
            client("HSET", "source", "mail", mail, "other", 1)
            self.payloads[mail] = client("DUMP", "source")
        client("DEL", "source")

    @staticmethod
    def mails():
        return [f"m{number}" for number in range(14)]

    def key(self):
        return f"{self.rng.choice('uuuv')}:{self.rng.randrange(12)}"

    def write(self, keys):
        """Draws a write that suits the keys, and applies it to them."""
        key, other, mail = self.key(), self.key(), self.rng.choice(self.mails())
        kind, chance = keys.get(key, ["none"])[0], self.rng.random()
        if chance < 0.1:
            keys.pop(key, None)
            return ("DEL", key)
        if chance < 0.2:
            keys[key] = ("hash", mail)
            return ("RESTORE", key, 0, self.payloads[mail], "REPLACE")
        if chance < 0.4 and kind != "none" and key != other:
            keys[other] = keys[key] if chance < 0.3 else keys.pop(key)
            return ("COPY", key, other, "REPLACE") if chance < 0.3 else ("RENAME", key, other)
        if chance < 0.5 and kind != "none":
            keys[key] = (kind, None)
            return ("HDEL", key, "mail") if kind == "hash" else ("JSON.DEL", key, ".mail")
        if kind == "hash" or (kind == "none" and chance < 0.7):
            keys[key] = ("hash", mail)
            return ("HSET", key, "other", 1, "mail", mail)
        keys[key] = ("document", mail)
        if kind != "none" and chance < 0.8:
            return ("JSON.SET", key, "$.mail", json.dumps(mail))
        padding = "x" * self.rng.choice([1, 20_000])
        name = self.rng.choice(["JSON.SET", "JSON.MERGE"])
        return (name, key, "$", json.dumps({"mail": mail, "padding": padding}))

    def unit(self):
        """A write, a script or a transaction, and whether it must be refused."""
        keys = copy.copy(self.keys)
        requests = [self.write(keys) for _ in range(self.rng.choice([1, 1, 1, 2, 4]))]
        held = [mail for key, (_, mail) in keys.items() if key.startswith("u:") and mail]
        is_refused = len(held) > len(set(held))
        self.keys = self.keys if is_refused else keys
        if self.rng.random() < 0.3:
            count = self.rng.choice([1, len(requests)])
            declared = [request[1] for request in requests[: self.rng.randint(0, count)]]
            requests[:count] = [as_script(requests[:count], declared)]
        return requests if len(requests) == 1 else [("MULTI",), *requests, ("EXEC",)], is_refused

    def run(self, client):
        units = [self.unit() for _ in range(150)]
        replies = iter(client.pipeline(request for requests, _ in units for request in requests))
        for requests, is_refused in units:
            last = [next(replies) for _ in requests][-1]
            assert is_duplicate(last) == isinstance(last, Error) == is_refused, (requests, last)
        assert {is_refused for _, is_refused in units} == {False, True}

    def compare(self, client):
        found = {}
        for key in client("KEYS", "*"):
            if client("TYPE", key) == "hash":
                mail = client("HGET", key, "mail")
                found[key.decode()] = ("hash", mail and mail.decode())
            else:
                found[key.decode()] = ("document", json.loads(client("JSON.GET", key)).get("mail"))
        assert found == self.keys


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize("seed", range(2))
def test_just_the_writes_that_would_duplicate_are_refused(start_server, start_faulty, seed, shards):
    flag = "--feed-enabled"
    server = start_faulty(flag) if shards == 3 else start_server(flag, shards=1)
    client = server.client()
    model = Model(client, f"{seed}/{shards}")
    assert client(*DECLARATION) == "OK"
    for round_number in range(3):
        trap = server.plan.trap("hold.deciding", Blow.KILL_PROCESS) if shards == 3 else None
        model.run(client)
        assert trap is None or trap.is_spent
        model.compare(client)
        assert duplicates(client) == 0
        if round_number == 1:
            client("SAVE")
        server.kill()
        server.start()
        client = server.client()
        model.run(client)
        model.compare(client)
    fed = start_server()
    Mirror(server, fed).catch_up()
    model.compare(fed.client())


def test_of_all_who_race_for_a_value_one_wins(start_server):
    server = start_server("--routers", 2, shards=3)
    assert server.client()(*DECLARATION) == "OK"
    clients = [client_on(server, number % 2) for number in range(6)]

    def race(number):
        """Only the holder of the mail "lock" is between taking it and giving it up."""
        client, wins, overlaps = clients[number], [], 0
        for value in range(150):
            wins.append(client("HSET", f"u:{number}:{value}", "mail", value) == 1)
            if client("HSET", f"u:{number}", "mail", "lock") == 1:
                overlaps += client("INCR", "inside") != 1
                client("DECR", "inside")
                client("DEL", f"u:{number}")
        return wins, overlaps

    with ThreadPoolExecutor(len(clients)) as pool:
        wins, overlaps = zip(*pool.map(race, range(len(clients))))
    assert set(map(sum, zip(*wins))) == {1} and not any(overlaps)
    assert clients[0]("GET", "inside") == b"0" and duplicates(clients[0]) == 0


@pytest.mark.parametrize("is_script", [False, True])
def test_a_refused_transaction_leaves_no_trace(server, client, is_script):
    client(*DECLARATION)
    client("CONFIG", "SET", "notify-keyspace-events", "AE")
    client("HSET", "u:1", "mail", "a")
    client("RPUSH", "list", *range(2000))
    before, listener = client("PREFIX.DIGEST", ""), server.client()
    listener("PSUBSCRIBE", "*")
    writes = [("LPOP", "list"), ("PUBLISH", "news", "early"), ("FLUSHALL",)]
    writes += [("HSET", f"u:{number}", "mail", "b") for number in (2, 3)]

    requests = [as_script(writes)] if is_script else [("MULTI",), *writes, ("EXEC",)]
    reply = client.pipeline(requests)[-1]

    assert reply == Error("ERR the write would break the unique index 'mails': duplicate value 'b'")
    assert client("PREFIX.DIGEST", "") == before
    client("PUBLISH", "news", "first")
    assert listener.read()[-1] == b"first"
    assert is_duplicate(client("HSET", "u:2", "mail", "a"))


def test_only_the_outcome_counts(client):
    client(*DECLARATION)
    client.pipeline([("HSET", "u:1", "mail", "a"), ("HSET", "u:2", "mail", "b")])
    swap = [("HSET", "u:1", "mail", "b"), ("HSET", "u:2", "mail", "a")]
    assert client.pipeline([("MULTI",), *swap, ("EXEC",)])[-1] == [0, 0]
    assert client("RENAME", "u:1", "u:3") == "OK"


def test_values_are_compared_as_they_coerce_whatever_makes_them(client):
    client(*"IDX.CREATE n ON PREFIX u: FIELD n TYPE i64 KIND unique ENFORCE".split())
    client(*"IDX.CREATE first ON PREFIX u: FIELD $.a[0] TYPE str KIND unique ENFORCE".split())
    client.pipeline([("HSET", "u:1", "n", 7), ("HSET", "u:2", "n", 6), ("HSET", "u:3", "n", "x")])
    client.pipeline([("JSON.SET", "u:4", "$", '{"n":5,"a":[1]}'), ("JSON.SET", "u:5", "$", "{}")])
    client.pipeline([("JSON.SET", "u:5", "a", "[]"), ("JSON.SET", "u:6", "$", '{"a":[2,1]}')])
    client.pipeline([("SELECT", 1), ("HSET", "u:9", "n", 7)])
    assert is_duplicate(client("MOVE", "u:9", 0))
    assert is_duplicate(client("COPY", "u:9", "u:9", "DB", 0))
    assert "ENFORCE" in client("SWAPDB", 1, 0) and client("SWAPDB", 1, 2) == "OK"
    client("SELECT", 0)
    for line in (
        "HSET u:9 n +007",
        "HSETNX u:9 n 7",
        "HMSET u:9 n 7",
        "HSETEX u:9 EX 100 FIELDS 1 n 7",
        "HINCRBY u:2 n 1",
        "HINCRBYFLOAT u:2 n 1",
        "JSON.NUMINCRBY u:4 n 2",
        "JSON.ARRAPPEND u:5 $.a 1",
        "JSON.DEL u:6 $.a[-2]",
    ):
        assert is_duplicate(client(*line.split())), line
    assert client("HSET", "u:9", "n", "x") == 1


def test_a_value_is_free_once_its_row_or_field_has_expired(client):
    client(*DECLARATION)
    client.pipeline([("HSET", "u:1", "mail", "a"), ("HSET", "u:2", "mail", "b", "other", 1)])
    client.pipeline([("PEXPIRE", "u:1", 10), ("HPEXPIRE", "u:2", 10, "FIELDS", 1, "mail")])
    time.sleep(0.02)
    assert client.pipeline([("HSET", "u:3", "mail", "a"), ("HSET", "u:4", "mail", "b")]) == [1, 1]


def test_a_write_that_it_does_not_cover_needs_no_other_shard(server, client):
    client(*DECLARATION)
    tag = key_on(server, 0)
    writes = [("HSET", f"u:{tag}", "visits", 1), ("HDEL", f"u:{tag}", "mail")]
    writes += [("SET", f"u:{tag}:text", "mail"), ("HSET", f"v:{tag}", "mail", "a")]
    client("JSON.SET", f"u:{tag}:json", "$", "{}")
    with frozen(pid_of(server, "shard1")):
        assert client.pipeline(writes) == [1, 0, "OK", 1]
        assert client("JSON.SET", f"u:{tag}:json", "$.visits", 1) == "OK"
        assert client.pipeline([("MULTI",), *writes, ("EXEC",)])[-1] == [0, 0, "OK", 0]


@pytest.mark.parametrize("shards, rows", [(1, 25_000), (3, 100)])
def test_it_cannot_be_declared_over_duplicates(start_server, shards, rows):
    server = start_server(shards=shards)
    client = server.client()
    client.pipeline(("HSET", f"u:{number}", "mail", number) for number in range(rows))
    client("HSET", "u:late", "mail", 99)

    assert client(*DECLARATION) == Error(
        "ERR existing rows break the unique index 'mails': duplicate value '99'"
    )
    server.restart()
    client = server.client()
    assert client("IDX.LIST") == [] and client("HSET", "u:late", "mail", "new") == 0
    declared, written = client.pipeline([DECLARATION, ("HSET", "u:late", "mail", 99)])
    assert declared == "OK" and is_duplicate(written)
    assert client("IDX.LIST")[0][-2:] == [b"enforced", b"1"]
    assert client("IDX.ENSURE", *DECLARATION[1:]) == "UNCHANGED"
    assert "different ENFORCE" in client("IDX.ENSURE", *DECLARATION[1:-1])
    dropped, written = client.pipeline([("IDX.DROP", "mails"), ("HSET", "u:late", "mail", 99)])
    assert (dropped, written) == (1, 0)


@pytest.mark.parametrize("has_duplicate", [False, True])
def test_a_declaration_outlives_the_death_of_a_shard(start_faulty, has_duplicate):
    server = start_faulty()
    client = server.client()
    client.pipeline([("HSET", "u:1", "mail", "a"), ("HSET", "u:2", "mail", "ba"[has_duplicate])])
    trap = server.plan.trap("hold.deciding", Blow.KILL_PROCESS)

    assert is_duplicate(client(*DECLARATION)) == has_duplicate and trap.is_spent
    assert client("IDX.ENSURE", "probe", *DECLARATION[2:-1]) == "OK"
    assert len(client("IDX.LIST")) == 2 - has_duplicate
    assert "0 drifted" in tool(server, "doctor")
    replies = client.pipeline(("HSET", f"u:{number}", "mail", "a") for number in range(3, 12))
    assert set(map(is_duplicate, replies)) == {not has_duplicate}


@pytest.mark.parametrize(
    "verb, repeated",
    [("IDX.ENSURE", "UNCHANGED"), ("IDX.CREATE", Error("ERR index already exists"))],
)
def test_declaring_again_finishes_a_check_that_a_crash_has_cut_short(start_server, verb, repeated):
    server = start_server(shards=1)
    client = server.client()
    client.pipeline(("HSET", f"u:{n}", "mail", min(n, 49_998)) for n in range(50_000))
    declarer = server.client()
    declarer.send_all([DECLARATION])
    wait_until(lambda: "cmdstat_idx.create" in client.info("commandstats"))
    client("SET", "logged", "after the declaration")
    server.kill()
    server.start()
    client = server.client()
    wait_until(lambda: client.info("indexes")["indexes_building"] == "0")
    examined = try_tool(server, "doctor")
    assert client("IDX.LIST") == [] or (examined.code == 1 and "ENFORCE" in examined.output)
    assert is_duplicate(client(verb, *DECLARATION[1:])) and client("IDX.LIST") == []
    assert client.pipeline([("DEL", "u:49999"), DECLARATION]) == [1, "OK"]
    server.restart()
    assert server.client().pipeline([(verb, *DECLARATION[1:])] * 2) == [repeated] * 2


def test_writes_that_race_with_the_declaration_make_no_duplicate(start_server):
    server = start_server("--routers", 2, shards=3)
    writer, declarer = client_on(server, 0), client_on(server, 1)
    for _ in range(10):
        declarer.pipeline([("IDX.DROP", "mails"), ("FLUSHALL",)])
        count = writer.send_all(("HSET", f"u:{n}", "mail", min(n, 400)) for n in range(420))
        is_declared = declarer(*DECLARATION) == "OK"
        for reply in [writer.read() for _ in range(count)]:
            assert reply == 1 or is_duplicate(reply) or reply.startswith("INDEXBUILDING")
        assert not is_declared or wait_until(lambda: [duplicates(declarer)]) == [0]


def test_what_cannot_be_enforced_is_refused(client):
    for words in ("KIND range", "KIND unique PARTITION global", "KIND unique MAXMEM 100000"):
        reply = client(*f"IDX.CREATE i ON PREFIX u: FIELD f TYPE str {words} ENFORCE".split())
        assert isinstance(reply, Error) and "ENFORCE" in reply
    replies = client.pipeline(("IDX.CREATE", number, *DECLARATION[2:]) for number in range(257))
    assert set(replies[:-1]) == {"OK"} and "at most 256" in replies[-1]


@pytest.mark.parametrize("shards", [1, 3])
def test_operators_see_each_covered_write_once(start_server, shards):
    server = start_server(shards=shards)
    client, monitor = server.client(), server.client()
    client(*DECLARATION)
    monitor("MONITOR")
    client.pipeline([("HSET", "u:1", "mail", "a"), ("HSET", "u:2", "mail", "a"), ("GET", "last")])

    assert [monitor.read().split('"')[3] for _ in range(3)] == ["u:1", "u:2", "last"]
    figures = client.info("commandstats")
    assert "calls=2," in figures["cmdstat_hset"] and "failed_calls=1" in figures["cmdstat_hset"]
    assert "calls=1," in figures["cmdstat_idx.create"] and "probation" not in str(figures)
