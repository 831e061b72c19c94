"""The clients of a soak, beside its lanes and those in faults/."""

from __future__ import annotations

import random
import ssl
from contextlib import suppress
from itertools import chain
from typing import Any, Protocol

from faults.bank import AUDIT, check_audit
from faults.server import SHARDS, key_on
from faults.workload import Command
from harness.resp import Client, Error
from harness.server import Server, wait_until
from soak.lane import REQUESTS_PER_ROUND, receive, refusal_in, send
from soak.repertoire import random_row
from soak.schema import LANES, QUERIES

DROPPED = (ConnectionError, ssl.SSLError)
BRIEF_MS = 40
LOOSE_ROWS = 4000  # enough for each shard to keep a cache of its vectors' links


class Actor(Protocol):
    def send(self) -> None:
        """Starts a round."""

    def collect(self) -> None:
        """Reads and judges the round's replies, until the connection drops."""

    def trust(self) -> None:
        """From now on, what has been acknowledged must survive."""

    def check(self) -> None:
        """Judges what the server holds, on new connections, and goes on from there."""


class Churn(Actor):
    """Rows and fields that expire, and queries beside them. The audits judge the outcome."""

    def __init__(self, server: Server, rng: random.Random) -> None:
        self._server, self._rng = server, rng
        self._requests: list[Command] = []
        self.check()

    def _write(self) -> Command:
        key, soon = f"loose:{self._rng.randrange(LOOSE_ROWS)}", self._rng.randint(1, BRIEF_MS)
        fields = list(chain(*random_row(self._rng, LANES).items()))
        brief = f"loose:brief:{self._rng.randrange(30)}"
        writes: list[Command] = [
            ("HSET", key, *fields),
            ("HPEXPIRE", key, soon, "FIELDS", 1, self._rng.choice(fields[::2])),
            ("EXEC", ("HSET", brief, *fields), ("PEXPIRE", brief, soon)),
        ]
        return self._rng.choices(writes, [4, 1, 1])[0]

    def send(self, count: int = REQUESTS_PER_ROUND) -> None:
        self._requests = [*(self._write() for _ in range(count)), tuple(self._rng.choice(QUERIES))]
        send(self._client, self._requests)

    def collect(self) -> None:
        for request in self._requests:
            reply = receive(self._client, request)
            assert not isinstance(reply, Error) or refusal_in(reply), f"{request} gave {reply!r}"

    def trust(self) -> None:
        pass

    def check(self) -> None:
        self._client = self._server.client()


class Courier(Actor):
    """In each round one client blocks until another posts it a numbered parcel."""

    def __init__(self, server: Server, rng: random.Random) -> None:
        self._server, self._rng = server, rng
        self._boxes = [key_on(shard, "parcels") for shard in range(SHARDS)]
        self._posted = self._acknowledged = self._trusted = 0
        self.check()

    def send(self) -> None:
        source, target = self._rng.sample(self._boxes, 2)
        self._posted += 1
        self._waiter.send("BLMOVE", source, target, "LEFT", "RIGHT", 0)
        send(self._poster, [("EXEC", ("DEL", *self._boxes), ("RPUSH", source, self._posted))])

    def collect(self) -> None:
        """The parcel of the round before lies in its box until this one is posted."""
        assert receive(self._poster, ("EXEC", (), ()))[-1] == 1
        self._acknowledged = self._posted
        assert int(self._waiter.read()) in (self._posted - 1, self._posted)

    def trust(self) -> None:
        self._trusted = self._acknowledged

    def check(self) -> None:
        wait_until(lambda: self._server.info("clients")["blocked_clients"] == "0")
        self._waiter, self._poster = self._server.client(), self._server.client()
        boxes = self._poster.pipeline(("LRANGE", box, 0, -1) for box in self._boxes)
        parcels = [int(parcel) for parcel in chain(*boxes)] or [0]
        assert len(parcels) == 1, f"a parcel is doubled: {parcels}"
        assert self._trusted <= parcels[0] <= self._posted, f"parcel {self._trusted} is lost"
        self._posted = self._acknowledged = self._trusted = parcels[0]


class Onlooker(Actor):
    """Counts the bank's money on the replica, whenever that answers."""

    def __init__(self, replica: Server) -> None:
        self._replica = replica
        self._client: Client | None = None

    def send(self) -> None:
        pass

    def collect(self) -> None:
        client, self._client = self._client, None
        with suppress(*DROPPED):
            client = client or self._replica.client()
            send(client, [AUDIT])
            reply: Any = receive(client, AUDIT)
            if not (isinstance(reply, Error) and reply.startswith("LOADING")):
                check_audit(reply)
            self._client = client

    def trust(self) -> None:
        pass

    def check(self) -> None:
        self._replica.close_clients()
        self._client = None
