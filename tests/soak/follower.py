"""A reader of the feed, which keeps the mirror equal to the primary."""

from __future__ import annotations

import random
from typing import Any

from harness.cli import tool
from harness.feed import Cursor, Mirror
from harness.resp import Error
from soak.actors import Actor
from soak.site import DATABASES, Site


class Follower(Mirror, Actor):
    """Also waits at the tail in each round. What it sees there must never be taken back."""

    def __init__(self, site: Site, rng: random.Random) -> None:
        super().__init__(site.primary, site.mirror, databases=DATABASES)
        self._site, self._rng = site, rng
        self._glimpses: dict[tuple[int, int], Any] = {}
        self.has_read_unsynced = True  # since the last power cut
        self.may_resync = False
        self.frame_count = self.resync_count = 0
        self.check()

    def send(self) -> None:
        self._shard = None
        shard = self._rng.randrange(len(self.cursors))
        self._client.send("FEED.READ", shard, *self._client("FEED.TAIL", shard), "BLOCK", 1000)
        self._shard = shard

    def collect(self) -> None:
        if self._shard is not None:
            page = self._client.read()
            assert not isinstance(page, Error), f"FEED.READ gave {page!r}"
            self._glimpses |= {(self._shard, offset): words for offset, words in page[2]}

    def trust(self) -> None:
        pass

    def check(self) -> None:
        self._client = self.source.client()
        tails = [self._client("FEED.TAIL", cursor.shard) for cursor in self.cursors]
        if any(tail[0] != cursor.generation for tail, cursor in zip(tails, self.cursors)):
            assert self.may_resync, "the feed has a new generation for no good reason"
            self._resync(tails)
        self.may_resync = False
        self.catch_up()
        assert not self._glimpses, f"the feed has taken back frames: {list(self._glimpses)}"

    def _resync(self, tails: list[list[int]]) -> None:
        self.resync_count += 1
        self._glimpses.clear()
        for cursor, tail in zip(self.cursors, tails):
            cursor.generation, cursor.offset = tail
        file = self._site.scratch / "export"
        with self._site.mirror.client() as client:
            assert client("FLUSHALL") == "OK"
        for database in range(DATABASES):
            tool(self.source, "export", "-n", database, file)
            tool(self._site.mirror, "import", "-n", database, file)

    def _read(self, cursor: Cursor) -> list[tuple[int, int, list[bytes]]]:
        start = cursor.offset
        frames = super()._read(cursor)
        for offset, (_, _, words) in enumerate(frames, start):
            glimpse = self._glimpses.pop((cursor.shard, offset), words)
            assert glimpse == words, f"frame {offset} of shard {cursor.shard} has changed"
        self.frame_count += len(frames)
        return frames
