"""Seeded requests on every type, small and large, over a bounded set of keys.

Three rules let a lane tell, after any fault, how far the server has come.

1. A reply depends only on the lane's earlier requests: not on the time, or on the order of hashes.
2. A request that writes at all writes on the lane's *home* shard. A shard loses only its newest
   writes, and a write is whole or absent, so what survives is the lane's first so many requests.
3. Such a request changes the digest, so what no digest covers comes with a step of a counter.
"""

from __future__ import annotations

import json
import random
from itertools import chain
from typing import Any

from faults.server import SHARDS, key_on
from faults.workload import FAR_FUTURE_MS, Command
from soak.schema import BATCH

# Of each kind, for a lane on a shard. Vector search is exact only up to 1024 rows in all.
KEY_COUNTS = {"row": 80, "doc": 20, "vertex": 3}
MEMBERS = 600


def random_row(rng: random.Random, lane: int) -> dict[str, Any]:
    return {
        "age": rng.randrange(100),
        "team": f"{lane}-{rng.randrange(8)}",
        "mail": f"{lane}-{rng.randrange(1000)}",
        "note": " ".join(f"word{rng.randrange(200)}" for _ in range(rng.randint(1, 30))),
        "place": "csv:" + ",".join(str(rng.randrange(100)) for _ in range(3)),
    }


class Repertoire:
    def __init__(self, rng: random.Random, lane: int) -> None:
        self._rng, self._lane, self._home = rng, lane, lane % SHARDS
        self._clock_ms = 0
        self.prefix = f"lane:{lane}:"

    def opening(self) -> list[Command]:
        commands: list[Command] = []
        for shard in range(SHARDS):
            series, peaks = self._key("series", shard), self._key("peaks", (shard + 1) % SHARDS)
            for key in (series, peaks):
                commands.append(("TS.CREATE", key, "RETENTION", 50_000, "LABELS", "kind", "level"))
            commands.append(("TS.CREATERULE", series, peaks, "AGGREGATION", "max", 1000))
            commands.append(("XGROUP", "CREATE", self._key("stream", shard), "all", 0, "MKSTREAM"))
        return commands

    def request(self) -> Command:
        makers = [self._at_home, self._crossing, self._transaction, self._script, self._query]
        return self._rng.choices(makers, [10, 3, 3, 2, 1])[0]()

    def _key(self, kind: str, shard: int | None = None) -> str:
        shard = self._rng.randrange(SHARDS) if shard is None else shard
        name = key_on(shard, self._rng.randrange(KEY_COUNTS.get(kind, 1))).decode()
        return f"{self.prefix}{kind}:{name}"

    def _pick(self, *commands: Command) -> Command:
        return self._rng.choice(commands)

    def _members(self) -> list[str]:
        numbers = self._rng.sample(range(MEMBERS), self._rng.choice([1, 2, 40]))
        return [f"member {number:090}" for number in numbers]

    def _string(self, key: str) -> Command:
        text = self._rng.randbytes(self._rng.choice([10, 2000, 20_000]))
        return self._pick(
            ("SETRANGE", key, self._rng.choice([0, self._rng.randrange(80_000)]), text),
            ("SETBIT", key, self._rng.randrange(800_000), 1),
            ("BITCOUNT", key),
        )

    def _hash(self, key: str) -> Command:
        pairs = [(name, self._rng.random()) for name in self._members()]
        return self._pick(
            ("HSET", key, *chain(*pairs)),
            ("HINCRBY", key, "count", 1),
            ("HDEL", key, *self._members()),
            ("HMGET", key, *self._members()),
        )

    def _list(self, key: str) -> Command:
        return self._pick(
            *[(self._rng.choice(["LPUSH", "RPUSH"]), key, *self._members())] * 3,
            ("LTRIM", key, 1, MEMBERS),
            ("LREM", key, 0, self._members()[0]),
            ("BLPOP", key, 0.001),
        )

    def _set(self, key: str) -> Command:
        return (self._rng.choice(["SADD", "SADD", "SREM", "SMISMEMBER"]), key, *self._members())

    def _zset(self, key: str) -> Command:
        pairs = [(self._rng.randrange(1000), member) for member in self._members()]
        return self._pick(
            ("ZADD", key, *chain(*pairs)),
            ("ZINCRBY", key, 0.5, pairs[0][1]),
            ("ZPOPMIN", key, 3),
            ("GEOADD", key, self._rng.uniform(-80, 80), self._rng.uniform(-80, 80), pairs[0][1]),
        )

    def _sketch(self, key: str) -> Command:
        return self._pick(("PFADD", key, *self._rng.sample(range(10**5), 30)), ("PFCOUNT", key))

    def _stream(self, key: str) -> Command:
        return ("XADD", key, "MAXLEN", 100, "1-*", "text", self._rng.randbytes(400))

    def _series(self, key: str) -> Command:
        self._clock_ms += self._rng.randint(1, 40)
        return ("TS.ADD", key, self._clock_ms, self._rng.randrange(1000) / 4)

    def _vertex(self, key: str) -> Command:
        edge = (key, "knows", self._key("vertex"), "ID", self._rng.randrange(20))
        return self._pick(
            ("EDGE.ADD", *edge, "FIELDS", "weight", self._rng.random()),
            ("EDGE.DEL", *edge),
            ("EDGE.IN", key, "LIMIT", 5),
        )

    def _row(self, key: str) -> Command:
        fields = list(random_row(self._rng, self._lane).items())
        name, value = self._rng.choice(fields)
        return self._pick(
            *[("HSET", key, *chain(*fields))] * 3, ("HSET", key, name, value), ("HDEL", key, name)
        )

    def _doc(self, key: str) -> Command:
        row = random_row(self._rng, self._lane)
        parts = [row["note"]] * self._rng.choice([0, 1, 1, 200])
        return self._pick(
            ("JSON.SET", key, "$", json.dumps(row | {"parts": parts})),
            ("JSON.NUMINCRBY", key, "$.age", 1),
            ("JSON.ARRAPPEND", key, "$.parts", json.dumps(row["note"])),
            ("JSON.MERGE", key, "$", json.dumps({"mail": row["mail"], "note": None})),
        )

    def _plain(self, shard: int | None) -> Command:
        kinds = "string hash list set zset sketch stream series vertex doc row row row".split()
        kind = self._rng.choice(kinds)
        command: Command = getattr(self, f"_{kind}")(self._key(kind, shard))
        return command

    def _at_home(self) -> Command:
        return self._plain(self._home)

    def _crossing(self) -> Command:
        def pair(kind: str) -> list[str]:
            return self._rng.sample([self._key(kind, self._home), self._key(kind)], 2)

        return self._pick(
            ("LMOVE", *pair("list"), "LEFT", "RIGHT"),
            ("BLMOVE", *pair("list"), "RIGHT", "LEFT", 0.001),
            ("SMOVE", self._key("set", self._home), self._key("set"), self._members()[0]),
            ("ZUNIONSTORE", self._key("union", self._home), 2, *pair("zset")),
            ("SINTERSTORE", self._key("common", self._home), *pair("set")),
            ("RENAME", *pair(self._rng.choice(["row", "doc", "string", "hash", "list", "zset"]))),
            ("MSET", *chain(*((key, self._rng.random()) for key in pair("small")))),
        )

    def _counted(self) -> list[Command]:
        """Commands on any shard, with the step of the counter that rules 2 and 3 call for."""
        kind = self._rng.choice(["row", "doc", "string", "hash", "list", "set", "zset", "sketch"])
        key, stream = self._key(kind), self._key("stream")
        deadline = FAR_FUTURE_MS + self._rng.randrange(1000)
        special = self._pick(
            ("PEXPIREAT", key, deadline),
            ("PERSIST", key),
            ("HPEXPIREAT", self._key("row"), deadline, "FIELDS", 1, "age"),
            ("COPY", key, self._key(kind), "REPLACE"),
            ("XREADGROUP", "GROUP", "all", "reader", "COUNT", 3, "STREAMS", stream, ">"),
            ("XGROUP", "DELCONSUMER", stream, "all", "reader"),
            ("DEL", key) if self._rng.random() < 0.3 else ("EXISTS", key),
        )
        others = [self._plain(None) for _ in range(self._rng.randint(1, 3))]
        return [special, *others, ("INCR", self._key("counter", self._home))]

    def _transaction(self) -> Command:
        return ("EXEC", *self._counted())

    def _script(self) -> Command:
        words = [word for command in self._counted() for word in (len(command), *command)]
        head = self._pick(("EVAL", BATCH), ("FCALL", "batch"))
        return (*head, 1, self._key("counter", self._home), *words)

    def _query(self) -> Command:
        team = random_row(self._rng, self._lane)["team"]
        return self._pick(
            ("IDX.QUERY", "spread", "EQ", team, "FIELDS", "age"),
            ("IDX.QUERY", "ages", "GROUP", team),
            ("IDX.QUERY", "staff.seniors", "WHERE", "team", "EQ", team, "FIELDS", "mail"),
        )
