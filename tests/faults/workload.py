"""Seeded writes of every kind, with a model that says what a server may hold after a fault."""

from __future__ import annotations

import itertools
import random
from typing import Any, Iterable, NamedTuple

from faults.server import SHARDS, FaultyServer, key_on, shard_of
from harness.resp import Client, Error

Command = tuple[Any, ...]

FAR_FUTURE_MS = 4_000_000_000_000
NO_DEADLINE = -1
COMMANDS_PER_ROUND = 16


class Entry(NamedTuple):
    value: Any = None
    deadline_ms: int = NO_DEADLINE


Data = dict[bytes, Entry]


def _words(command: Command) -> list[bytes]:
    return [word if isinstance(word, bytes) else str(word).encode() for word in command[1:]]


def _change(name: str, old: Entry, words: list[bytes]) -> tuple[Entry, Any]:
    """What a command on one key makes of it, and the reply."""
    match name:
        case "INCR":
            count = int(old.value or 0) + 1
            return old._replace(value=b"%d" % count), count
        case "APPEND":
            text = (old.value or b"") + words[0]
            return old._replace(value=text), len(text)
        case "SETRANGE":
            start, text = int(words[0]), old.value or b""
            text = text[:start].ljust(start, b"\0") + words[1] + text[start + len(words[1]) :]
            return old._replace(value=text), len(text)
        case "HSET":
            fields = (old.value or {}) | dict(zip(words[::2], words[1::2]))
            return old._replace(value=fields), len(fields) - len(old.value or {})
        case "HDEL":
            fields = {name: text for name, text in (old.value or {}).items() if name not in words}
            return old._replace(value=fields or None), len(old.value or {}) - len(fields)
        case "PEXPIREAT":
            return old._replace(deadline_ms=int(words[0])), int(old.value is not None)
        case "PERSIST":
            return Entry(old.value), int(old.deadline_ms != NO_DEADLINE)
    raise ValueError(f"the model has no {name}")


def apply(data: Data, command: Command) -> Any:
    """Runs a command on the model and returns its reply. Values are replaced, never changed."""
    if command[0] == "EXEC":
        return [apply(data, queued) for queued in command[1:]]
    words = _words(command)
    match command[0]:
        case "RENAME":
            if words[0] not in data:
                return Error("ERR no such key")
            data[words[1]] = data.pop(words[0])
        case "FLUSHDB":
            data.clear()
        case "SET" | "MSET":
            data |= {key: Entry(value) for key, value in zip(words[::2], words[1::2])}
        case "DEL":
            return sum(data.pop(key, None) is not None for key in words)
        case "PSETEX":
            pass  # these keys soon expire, and only keep the shards busy with that
        case name:
            entry, reply = _change(name, data.pop(words[0], Entry()), words[1:])
            if entry.value is not None:
                data[words[0]] = entry
            return reply
    return "OK"


def shards_of(command: Command) -> set[int]:
    if command[0] == "EXEC":
        return set().union(*map(shards_of, command[1:]))
    keys = {"MSET": command[1::2], "DEL": command[1:], "RENAME": command[1:]}.get(
        command[0], command[1:2]
    )
    return {shard_of(key) for key in keys} or set(range(SHARDS))


def on_the_wire(command: Command) -> list[Command]:
    """The model's EXEC holds its commands."""
    return [("MULTI",), *command[1:], ("EXEC",)] if command[0] == "EXEC" else [command]


def random_command(rng: random.Random, may_flush: bool) -> Command:
    def key(kind: str, count: int = 1) -> bytes:
        return key_on(rng.randrange(SHARDS), f"{kind}:{rng.randrange(count)}")

    def pairs(names: list[Any], size: int) -> list[Any]:
        return [word for name in names for word in (name, rng.randbytes(size))]

    def fields(count: int) -> list[int]:
        return rng.sample(range(400), count)

    def any_key() -> bytes:
        return rng.choice([key("item", 30), key("text"), key("hash"), key("counter")])

    def rename(kind: str) -> Command:
        return ("RENAME", key(kind), key(kind))

    def transaction() -> Command:
        queued = [random_command(rng, may_flush) for _ in range(4)]
        return ("EXEC", *[each for each in queued if each[0] != "EXEC"], ("INCR", key("counter")))

    choices = [
        (4, lambda: rename(rng.choice(["text", "hash", "counter"]))),
        (3, transaction),
        (25, lambda: ("INCR", key("counter"))),
        (25, lambda: ("MSET", *pairs([key("item", 30) for _ in range(4)], 60))),
        (5, lambda: ("DEL", any_key(), key("item", 30), key("item", 30))),
        (2, lambda: ("SET", key("text"), rng.randbytes(rng.choice([40_000, 40_000, 300_000])))),
        (6, lambda: ("APPEND", key("text"), rng.randbytes(3000))),
        (4, lambda: ("SETRANGE", key("text"), rng.randrange(50_000), rng.randbytes(100))),
        (6, lambda: ("HSET", key("hash"), *pairs(fields(rng.choice([2, 80])), 200))),
        (3, lambda: ("HDEL", key("hash"), *fields(20))),
        (5, lambda: ("PEXPIREAT", any_key(), FAR_FUTURE_MS + rng.randrange(1000))),
        (2, lambda: ("PERSIST", any_key())),
        (5, lambda: ("PSETEX", key("brief", 30), rng.randint(1, 9), "")),
        (0.8 * may_flush, lambda: ("FLUSHDB",)),
    ]
    weights, makers = zip(*choices)
    return rng.choices(makers, weights)[0]()


def read_all(client: Client) -> Data:
    keys = [key for key in client("KEYS", "*") if b"brief" not in key]
    values = client.pipeline(("HGETALL" if b"hash" in key else "GET", key) for key in keys)
    deadlines = client.pipeline(("PEXPIRETIME", key) for key in keys)
    return {
        key: Entry(dict(zip(value[::2], value[1::2])) if b"hash" in key else value, deadline)
        for key, value, deadline in zip(keys, values, deadlines)
    }


def _part(data: Data, shard: int) -> Data:
    prefix = key_on(shard, "")
    return {key: entry for key, entry in data.items() if key.startswith(prefix)}


def _is_whole(shards: set[int], index: int, counts: tuple[int, ...]) -> bool:
    return len({index < counts[shard] for shard in shards}) == 1


def check_outcome(safe: Data, doubtful: list[Command], found: Data) -> None:
    """Each shard must have run the first so many `doubtful` commands, and none only in part."""
    data, parts = safe.copy(), [_part(found, shard) for shard in range(SHARDS)]
    fitting = [[0] if _part(data, shard) == parts[shard] else [] for shard in range(SHARDS)]
    touched = [shards_of(command) for command in doubtful]
    for count, command in enumerate(doubtful, 1):
        apply(data, command)
        for shard in touched[count - 1]:
            if _part(data, shard) == parts[shard]:
                fitting[shard].append(count)
    differing = sorted(key for key in data | found if data.get(key) != found.get(key))
    assert all(fitting), f"a write is lost or ran twice: {fitting}, see {differing}"
    assert any(
        all(_is_whole(shards, index, counts) for index, shards in enumerate(touched))
        for counts in itertools.product(*fitting)
    ), f"a write to several shards is torn: {fitting}"


class Writer:
    """One connection, with a database to itself."""

    def __init__(self, server: FaultyServer, db: int) -> None:
        self._server, self._db = server, db
        self._client: Client | None = None
        self._data: Data = {}
        self._safe: Data = {}
        self._doubtful: list[Command] = []
        self._unanswered: list[Command] = []

    def check(self) -> None:
        """Compares the server with the model, on a new connection, and goes on from there."""
        if self._client:
            self._client.close()
        self._client = self._server.client()
        assert self._client("SELECT", self._db) == "OK"
        found = read_all(self._client)
        check_outcome(self._safe, self._doubtful + self._unanswered, found)
        self._data, self._unanswered = found, []
        self.trust()

    def send(self, commands: list[Command]) -> None:
        self._unanswered = commands
        self._client.send_all(itertools.chain(*map(on_the_wire, commands)))

    def collect(self) -> None:
        while self._unanswered:
            reply = [self._client.read() for _ in on_the_wire(self._unanswered[0])][-1]
            command = self._unanswered.pop(0)
            assert reply == apply(self._data, command), f"{command[:2]} gave {reply!r}"
            self._doubtful.append(command)

    def trust(self) -> None:
        """From now on, what has been acknowledged must survive."""
        self._safe, self._doubtful = self._data.copy(), []


class Workload:
    """Writers on a running server. Their acknowledged writes must survive, unless the test says
    that they `may_be_lost` until it calls trust()."""

    def __init__(
        self,
        server: FaultyServer,
        seed: object,
        may_be_lost: bool = False,
        databases: Iterable[int] = (0, 1),
    ) -> None:
        self.rng = random.Random(str(seed))
        self._may_be_lost = may_be_lost
        self._writers = [Writer(server, db) for db in databases]
        self.check()

    def send(self) -> None:
        for writer in self._writers:
            may_flush = writer is not self._writers[0]
            writer.send([random_command(self.rng, may_flush) for _ in range(COMMANDS_PER_ROUND)])

    def overwrite_bulk(self, share: float) -> None:
        """Sets that share of 3000 further keys, which take each shard a few transactions."""
        numbers = self.rng.sample(range(3000), int(3000 * share))
        pairs = [(key_on(n % SHARDS, f"bulk:{n}"), self.rng.randbytes(4000)) for n in numbers]
        self._writers[0].send([("MSET", *itertools.chain(*pairs))])
        self.collect()

    def collect(self) -> None:
        """Raises ConnectionError if a connection drops, having read all that came before."""
        problems = []
        for writer in self._writers:
            try:
                writer.collect()
            except ConnectionError as problem:
                problems.append(problem)
        if not self._may_be_lost:
            self.trust()
        if problems:
            raise problems[0]

    def run(self, rounds: int = 1) -> None:
        for _ in range(rounds):
            try:
                self.send()
            finally:
                self.collect()

    def trust(self) -> None:
        for writer in self._writers:
            writer.trust()

    def check(self) -> None:
        for writer in self._writers:
            writer.check()
