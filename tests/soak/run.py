"""The rounds of a soak, in which all its clients' requests are under way together."""

from __future__ import annotations

import random
import time
from contextlib import suppress
from typing import Callable, Iterator, Sequence

from faults.bank import Bank
from faults.workload import Workload
from harness.replication import catch_up
from harness.resp import Client
from soak.actors import DROPPED, Actor, Churn, Courier, Onlooker
from soak.audits import await_indexes, check_site
from soak.follower import Follower
from soak.lane import Lane
from soak.schema import LANES
from soak.site import DATABASES, Site

Blow = Callable[[], object]


class Dropped(Exception):
    """A connection to the primary has dropped."""


class Run:
    """A round takes at least `pace_s`, which leaves the rest of the machine some time."""

    def __init__(self, site: Site, seed: int, pace_s: float) -> None:
        def rng(name: object) -> random.Random:
            return random.Random(f"{seed}/{name}")

        self.site, self.rng, self._pace_s = site, rng("faults"), pace_s
        self.round_count = 0
        self.may_lose = False  # acknowledged writes, to a power cut
        self.is_gentle = False  # most processes are spared, so that their leaks would show
        primary = site.primary
        self.follower = Follower(site, rng("follower"))
        self.lanes = [Lane(site, number, rng(number)) for number in range(LANES)]
        self.refusable: list[Lane | Churn] = [*self.lanes, Churn(primary, rng("churn"))]
        self._actors: list[Actor] = [
            self.follower,
            Courier(primary, rng("courier")),
            Workload(primary, seed, may_be_lost=True, databases=range(1, DATABASES)),
            Bank(primary, seed),
            *self.refusable,
            Onlooker(site.replica),
        ]
        catch_up(primary, site.replica)

    def fill(self) -> None:
        """Brings the keyspace near to its bounds."""
        for _ in range(20):
            for actor in self.refusable:
                actor.send(600 if isinstance(actor, Churn) else 250)
                actor.collect()
                actor.trust()
            self.follower.catch_up()

    def ask(self, *command: object) -> object:
        with Client(self.site.primary.port) as client:
            return client(*command)

    def _steps(self, actors: Sequence[Actor], blow: Blow | None) -> Iterator[Blow]:
        yield from (actor.send for actor in actors)
        if blow:
            time.sleep(self.rng.choice([0, 0.001, 0.005]) * self.rng.random())
            yield blow
        yield from (actor.collect for actor in actors)

    def round(self, blow: Blow | None = None, actors: Sequence[Actor] = ()) -> None:
        """The `blow` falls while the requests are under way. Every reply that came is read."""
        end, drop = time.monotonic() + self._pace_s, None
        for step in self._steps(actors or self._actors, blow):
            try:
                step()
            except DROPPED as problem:
                drop = problem
        for actor in [] if self.may_lose else self._actors:
            actor.trust()
        self.round_count += 1
        if drop:
            raise Dropped from drop
        time.sleep(max(0, end - time.monotonic()))

    def rounds(self, least: int, most: int) -> None:
        for _ in range(self.rng.randint(least, most)):
            self.round()

    def last_round(self, blow: Blow, restarts_shard: bool = False) -> None:
        """One whose blow may drop connections. A refusal that went unread would be a gap in a lane,
        so the constraint must be ready, or the lane that it covers must sit out."""
        await_indexes(self.site.primary)
        absent = self.lanes[0] if restarts_shard else None
        with suppress(Dropped):
            self.round(blow, [actor for actor in self._actors if actor is not absent])

    def check(self) -> None:
        self.site.primary.close_clients()
        self.site.mirror.close_clients()
        for actor in self._actors:
            actor.check()
        self.may_lose = False

    def audit(self) -> None:
        self.check()
        check_site(self.site)
