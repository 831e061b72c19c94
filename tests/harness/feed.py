"""Reads a server's change feed."""

from __future__ import annotations

from typing import Any, Iterator

from harness.resp import Client, Error
from harness.server import BaseServer

KEYLESS = (b"FLUSHALL", b"FLUSHDB", b"SWAPDB")


class Cursor:
    """A place in one shard's stream, at first its start."""

    def __init__(self, client: Client, shard: int = 0) -> None:
        self.shard, self.offset = shard, 0
        self.generation = client("FEED.TAIL", shard)[0]

    def request(self, *options: Any) -> list[Any]:
        return ["FEED.READ", self.shard, self.generation, self.offset, *options]

    def frames(self, client: Client, *options: Any) -> Iterator[list[Any]]:
        """Moves on to the tail."""
        while True:
            page = client(*self.request(*options))
            assert not isinstance(page, Error), page
            if page[1] == self.offset:
                return
            self.offset = page[1]
            yield from page[2]

    def commands(self, client: Client, *options: Any) -> list[bytes]:
        return [b" ".join(frame[1]) for frame in self.frames(client, *options)]


class Mirror:
    """Replays all shards of one server's feed into others. It uses only so many `databases`."""

    def __init__(self, source: BaseServer, *targets: BaseServer, databases: int = 16) -> None:
        self.source, self.targets, self._databases = source, targets, databases
        self.names: set[bytes] = set()
        with source.client() as client:
            self.cursors = [Cursor(client, shard) for shard in range(client("FEED.SHARDS"))]

    def _read(self, cursor: Cursor) -> list[tuple[int, int, list[bytes]]]:
        """The position, database and words of each new frame."""
        start, frames = cursor.offset, {}
        with self.source.client() as client:
            tail = client("FEED.TAIL", cursor.shard)[1]
            for database in range(self._databases):
                cursor.offset = start
                client("SELECT", database)
                for offset, words, position in cursor.frames(client, "WITHPOSITIONS"):
                    frames[offset] = (position, database, words)
        cursor.offset = tail
        return [frames[offset] for offset in range(start, tail)]

    def _merged(self) -> Iterator[tuple[int, list[bytes]]]:
        ranked = []
        for cursor in self.cursors:
            keyless_passed = 0
            for position, database, words in self._read(cursor):
                is_keyless = words[0] in KEYLESS
                if not is_keyless or cursor.shard == 0:
                    ranked.append(((position, keyless_passed, is_keyless), database, words))
                keyless_passed += is_keyless
        return (frame[1:] for frame in sorted(ranked, key=lambda frame: frame[0]))

    def catch_up(self) -> None:
        """No client may write to the source meanwhile."""
        commands: list[list[Any]] = []
        for database, words in self._merged():
            commands += [["SELECT", database], words]
            self.names.add(words[0])
        for target in self.targets:
            with target.client() as client:
                for start in range(0, len(commands), 200):
                    batch = commands[start : start + 200]
                    for words, reply in zip(batch, client.pipeline(batch)):
                        assert not isinstance(reply, Error), (reply, repr(words)[:300])
