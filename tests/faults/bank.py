"""Clients that move money and tokens between keys, and one that checks that none is ever amiss."""

import random

from faults.workload import on_the_wire

ACCOUNTS = [f"account:{number}" for number in range(8)]
QUEUES = [f"queue:{number}" for number in range(4)]
TOKENS = list(range(40))
REQUESTS_PER_ROUND = 20

AUDIT = ("EXEC", ("MGET", *ACCOUNTS), *(("LRANGE", queue, 0, -1) for queue in QUEUES))


def check_audit(reply):
    balances, *queues = reply
    assert sum(int(balance or 0) for balance in balances) == 0, "a transfer is half done"
    tokens = sorted(int(token) for queue in queues for token in queue)
    assert tokens == TOKENS, "a token is lost or doubled"


def check_move(reply):
    assert reply is None or int(reply) in TOKENS


class Bank:
    def __init__(self, server, seed):
        self.rng = random.Random(str(seed))
        self._server = server
        self._transfers_made = self._transfers_trusted = 0
        self._rounds = []
        self._jobs = [
            (self._transfer, self._check_transfer),
            (self._move, check_move),
            (self._move, check_move),
            (lambda: AUDIT, check_audit),
        ]
        server.client()("RPUSH", QUEUES[0], *TOKENS)
        self.check()

    def check(self):
        """Goes on with new connections. Any number of the transfers under way may have run."""
        self._clients = [self._server.client() for _ in self._jobs]
        count = int(self._clients[0]("GET", "transfers") or 0)
        assert count >= self._transfers_trusted, "a transfer is lost"
        assert count <= self._transfers_made + REQUESTS_PER_ROUND, "a transfer ran twice"
        self._transfers_made = self._transfers_trusted = count

    def _transfer(self):
        payer, payee = self.rng.sample(ACCOUNTS, 2)
        return ("EXEC", ("DECRBY", payer, 7), ("INCRBY", payee, 7), ("INCR", "transfers"))

    def _check_transfer(self, reply):
        self._transfers_made += 1
        assert reply[-1] == self._transfers_made, "a transfer is lost or ran twice"

    def _move(self):
        return ("LMOVE", *self.rng.sample(QUEUES, 2), "LEFT", "RIGHT")

    def send(self):
        self._rounds = [[make() for _ in range(REQUESTS_PER_ROUND)] for make, _ in self._jobs]
        for client, requests in zip(self._clients, self._rounds):
            client.send_all(each for request in requests for each in on_the_wire(request))

    def collect(self):
        for client, requests, (_, check) in zip(self._clients, self._rounds, self._jobs):
            for request in requests:
                check([client.read() for _ in on_the_wire(request)][-1])

    def trust(self):
        """From now on, what has been acknowledged must survive."""
        self._transfers_trusted = self._transfers_made

    def run(self, meanwhile=lambda: None):
        """One round, with all the clients' requests under way together."""
        try:
            self.send()
            meanwhile()
            self.collect()
        finally:
            self.trust()
