"""The course of a soak: mishaps of all kinds, and then only gentle ones, with audits between."""

from __future__ import annotations

import time
from collections import Counter
from typing import Iterator

from soak.levels import Levels
from soak.mishaps import GENTLE, HARSH, Mishap
from soak.run import Run

HARSH_SHARE = 0.6
AUDIT_EVERY_S = 15


class Schedule:
    def __init__(self, run: Run, seconds: float) -> None:
        self._run, self._seconds = run, seconds
        self._start = self._last_audit = time.monotonic()
        self._levels = Levels()
        self._audit_count = 0
        self.mishaps: Counter[str] = Counter()

    def _elapsed(self) -> float:
        return time.monotonic() - self._start

    def _deal(self, mishaps: list[Mishap], until_s: float) -> Iterator[Mishap]:
        """Each comes once before any comes again."""
        deck: list[Mishap] = []
        while self._elapsed() < until_s:
            deck = deck or self._run.rng.sample(mishaps, len(mishaps))
            yield deck.pop()

    def _audit(self) -> None:
        self._run.audit()
        for name in ("primary", "replica", "twin"):
            self._levels.sample(name, self._run.site.servers[name])
        self._audit_count += 1
        self._last_audit = time.monotonic()

    def _endure(self, mishaps: list[Mishap], until_s: float) -> None:
        for mishap in self._deal(mishaps, until_s):
            name = mishap.__name__.replace("_", " ")
            print(f"{self._elapsed():7.1f} s  {name}", flush=True)
            self.mishaps[name] += 1
            mishap(self._run)
            self._run.rounds(1, 12)
            self._run.follower.catch_up()
            if time.monotonic() - self._last_audit > AUDIT_EVERY_S:
                self._audit()

    def follow(self) -> None:
        """Raises at the first thing that is amiss."""
        self._endure(GENTLE + HARSH, self._seconds * HARSH_SHARE)
        self._run.is_gentle = True
        for server in (self._run.site.primary, self._run.site.replica):
            server.plan.keeps_journal = False
        self._endure(GENTLE, self._seconds)
        self._audit()
        self._levels.check()

    def report(self) -> Iterator[str]:
        run = self._run
        refusals = sum((lane.refusals for lane in run.lanes), Counter[str]())
        yield f"{self._elapsed():.0f} s, {run.round_count} rounds, {self._audit_count} audits"
        yield f"{run.follower.frame_count} frames followed, {run.follower.resync_count} resyncs"
        yield f"refusals that the lanes met: {dict(refusals)}"
        yield f"{self.mishaps.total()} mishaps:"
        yield from (f"{count:6}  {name}" for name, count in sorted(self.mishaps.items()))
        yield "peaks in each quarter of the life of whatever lasted:"
        yield from self._levels.report()
