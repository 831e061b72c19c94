"""One user's requests on keys of its own. Their model is the *twin*: a server with one shard and no
disk, which no fault strikes, and which gets a request only once that is known to have run."""

from __future__ import annotations

import random
from collections import Counter
from dataclasses import dataclass
from typing import Any

from faults.workload import Command, on_the_wire
from harness.resp import Client, Error
from history.search import UNANSWERED
from soak.repertoire import Repertoire
from soak.schema import PASSWORD
from soak.site import Site

REQUESTS_PER_ROUND = 30
DID_NOT_RUN = ("MISCONF", "TRYAGAIN", "INDEXBUILDING")
ABORTED = "EXECABORT Transaction discarded because of: "


@dataclass
class Exchange:
    request: Command
    reply: Any = UNANSWERED


def send(client: Client, requests: list[Command]) -> None:
    client.send_all(command for request in requests for command in on_the_wire(request))


def receive(client: Client, request: Command) -> Any:
    """For a transaction, the reply of EXEC or else the error that has aborted it."""
    replies = [client.read() for _ in on_the_wire(request)]
    return next((reply for reply in replies if isinstance(reply, Error)), replies[-1])


def refusal_in(reply: Any) -> str | None:
    """A script without flags runs, but each of its writes is refused."""
    if isinstance(reply, list):
        return next(filter(None, map(refusal_in, reply)), None)
    word = reply.removeprefix(ABORTED).split()[0] if isinstance(reply, Error) else None
    return word if word in DID_NOT_RUN else None


def _gist(reply: Any) -> Any:
    """Of several duplicates in one transaction, the error may name any."""
    return Error(reply.split("duplicate value")[0]) if isinstance(reply, Error) else reply


class Lane:
    def __init__(self, site: Site, number: int, rng: random.Random) -> None:
        self._site, self._number = site, number
        self._repertoire = Repertoire(rng, number)
        self._twin = self._log_in(site.twin.client())
        self._doubtful: list[Exchange] = []
        self._unanswered: list[Exchange] = []
        self.refusals: Counter[str] = Counter()
        self.check()
        for command in self._repertoire.opening():
            assert self._client(*command) == self._twin(*command) == "OK"

    def _log_in(self, client: Client) -> Client:
        assert client("AUTH", f"lane{self._number}", PASSWORD) == "OK"
        return client

    def send(self, count: int = REQUESTS_PER_ROUND) -> None:
        requests = [self._repertoire.request() for _ in range(count)]
        self._unanswered = [Exchange(request) for request in requests]
        send(self._client, requests)

    def collect(self) -> None:
        while self._unanswered:
            reply = receive(self._client, self._unanswered[0].request)
            request = self._unanswered.pop(0).request
            if refusal := refusal_in(reply):
                self.refusals[refusal] += 1
            else:
                self._doubtful.append(Exchange(request, reply))

    def trust(self) -> None:
        self._replay(self._doubtful)
        self._doubtful = []

    def _replay(self, exchanges: list[Exchange]) -> None:
        send(self._twin, [exchange.request for exchange in exchanges])
        for exchange in exchanges:
            expected = receive(self._twin, exchange.request)
            is_right = _gist(exchange.reply) in (_gist(expected), UNANSWERED)
            assert is_right, f"{exchange.request!r:.900} gave {exchange.reply!r}, not {expected!r}"

    def check(self) -> None:
        """Finds how many of the doubtful requests have run, and brings the twin that far."""
        primary = self._site.primary
        self._client = self._log_in(primary.tls_client() if self._number % 2 else primary.client())
        question = ("PREFIX.DIGEST", self._repertoire.prefix)
        found, candidates = self._client(*question), self._doubtful + self._unanswered
        while self._twin(*question) != found:
            assert candidates, f"a write of lane {self._number} is lost, doubled or torn: {found}"
            self._replay([candidates.pop(0)])
        self._doubtful, self._unanswered = [], []
