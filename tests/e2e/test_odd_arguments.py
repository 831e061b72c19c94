"""The commands that a router answers itself survive any arguments. No fuzzer reaches them.

For a longer search: ARGUMENT_SEEDS=200 make check-e2e PYTEST_FLAGS='-k odd_arguments'
"""

import os
import random

import pytest

from harness.resp import Client, Error

SEEDS = range(int(os.environ.get("ARGUMENT_SEEDS", 1)))
CONNECTIONS = 100
STEPS = 15

# None of these can stop the server, or have it connect, listen, or write to a path that it is told.
FAMILIES = """acl asking auth client cluster command commandlog config echo hello info lastsave
    latency lolwut memory module monitor ping psubscribe psync publish pubsub punsubscribe quit
    readonly readwrite replconf reset role select slowlog spublish ssubscribe subscribe
    sunsubscribe time unsubscribe unwatch wait waitaof watch""".split()
LEFT_OUT = {"config|rewrite", "failover", "migrate", "replicaof", "shutdown", "slaveof"}
SETTINGS = """acl-pubsub-default acllog-max-len commandlog-large-reply-max-len
    commandlog-large-request-max-len commandlog-reply-larger-than commandlog-request-larger-than
    databases hz latency-monitor-threshold latency-tracking latency-tracking-info-percentiles
    maxmemory-policy notify-keyspace-events slowlog-log-slower-than slowlog-max-len
    tracking-table-max-keys no-such-setting""".split()
MAY_CLOSE = {"acl|deluser", "acl|setuser", "client|kill", "quit"}

SMALL = [0, 1, 2, 3, -1]
EDGES = [
    sign * 2**bits + by for bits in (4, 16, 31, 32, 63, 64) for sign in (1, -1) for by in (-1, 0)
]
MALFORMED = [
    "",
    " ",
    "-",
    "-0",
    "+1",
    "01",
    "1.5",
    "1e400",
    "nan",
    "a b",
    "\r\n",
    "\0",
    b"\xff",
    "%s%n",
]
PATTERNS = ["*", "?", "[", "[^", "[a-", "\\", "*a" * 50, "{", "{}", "|", "client|", "client|id"]
OVERSIZED = ["a" * size for size in (127, 128, 255, 256, 1024, 70_000)] + ["9" * 400, "*" * 5000]
USERS = ["ann", "bob"]
NAMES = (
    USERS
    + """default yes no normal pubsub replica master slow large-request large-reply all
    everything command ack capa listening-port ip-address run-id redirect lib-name KEA""".split()
)
RULES = """on off nopass reset allkeys allchannels resetkeys clearselectors +@all -@all +@ -get
    +client|id +select|0 + ~* %R~a %~ %RW &* & >ann <ann # ! ( ) () (~a +get)""".split()
SHORT_OR_BAD_TIMES = [1, -1, "", "x", "1.5", 2**63, -(2**63)]


def as_map(pairs):
    return dict(zip(pairs[::2], pairs[1::2]))


def syntaxes(docs):
    """The name and the arguments of each command, or of its subcommands if it has any."""
    for name, doc in as_map(docs).items():
        doc = as_map(doc)
        if doc.get(b"subcommands"):
            yield from syntaxes(doc[b"subcommands"])
        elif name.decode() not in LEFT_OUT:
            yield name.decode(), doc.get(b"arguments", [])


class Requests:
    """They mostly follow the syntax in COMMAND DOCS, or few would get past the first check."""

    def __init__(self, client, seed):
        self.rng = random.Random(seed)
        self.syntaxes = dict(sorted(syntaxes(client("COMMAND", "DOCS"))))
        self.names = [name for name in self.syntaxes if name.split("|")[0] in FAMILIES]
        self.weights = [min(1 + 3 * len(self.syntaxes[name]), 10) for name in self.names]

    def value(self):
        pools = [SMALL] * 4 + [NAMES] * 2 + [EDGES, MALFORMED, PATTERNS, OVERSIZED]
        return self.rng.choice(self.rng.choice(pools))

    def follow(self, arguments):
        for argument in map(as_map, arguments):
            flags = argument.get(b"flags", [])
            if "optional" in flags and self.rng.random() < 0.5:
                continue
            for _ in range(self.rng.choice([1, 1, 1, 2, 3, 20]) if "multiple" in flags else 1):
                yield from self.spell(argument)

    def spell(self, argument):
        if b"token" in argument:
            yield argument[b"token"]
        if argument[b"type"] == b"oneof":
            yield from self.follow([self.rng.choice(argument[b"arguments"])])
        elif argument[b"type"] == b"block":
            yield from self.follow(argument[b"arguments"])
        elif argument[b"type"] != b"pure-token":
            yield self.value()

    def words(self, name):
        words = list(self.follow(self.syntaxes[name]))
        while self.rng.random() < 0.25:
            at = self.rng.randint(0, len(words))
            end = self.rng.choice([at, at + 1, len(words)])
            words[at:end] = self.rng.choice([[], [self.value()], words[:2]])
        return words

    def arguments(self, name):
        """Any that leave the server open to all, and the connection answered soon."""
        choice = self.rng.choice
        words = self.words(name)
        if name == "config|set":
            return [word for value in words[::2] for word in (choice(SETTINGS), value)]
        if name == "acl|setuser":
            return [choice(USERS)] + [choice([word] * 5 + RULES) for word in words]
        if name == "client|reply":
            return [word for word in words if word not in (b"OFF", b"SKIP")]
        if name == "client|pause":
            return [choice(SHORT_OR_BAD_TIMES)] + words[1:]
        if name in ("wait", "waitaof"):
            return words[:-1] + [choice(SHORT_OR_BAD_TIMES)]
        if name in ("acl|dryrun", "command|getkeys", "command|getkeysandflags"):
            return [choice(USERS)] * (name == "acl|dryrun") + self.request(
                choice(list(self.syntaxes))
            )
        return words

    def request(self, name):
        return name.split("|") + self.arguments(name)

    def step(self):
        """A request or a transaction, and whether the server may hang up on it."""
        names = self.rng.choices(self.names, self.weights, k=self.rng.choice([1] * 8 + [2, 4]))
        requests = [self.request(name) for name in names]
        if len(requests) > 1:
            requests = [["MULTI"], *requests, [self.rng.choice(["EXEC"] * 5 + ["DISCARD"])]]
        return requests, not MAY_CLOSE.isdisjoint(names)


def count_replies(client, requests):
    """An unknown command marks their end, since every state of a connection answers it alike."""
    client.send_all([*requests, ["END-MARK"]])
    count = 0
    while not (isinstance(reply := client.read(), Error) and "'END-MARK'" in reply):
        count += 1
    return count


def converse(client, requests):
    for _ in range(STEPS):
        step, may_close = requests.step()
        print(*([repr(word)[:40] for word in request[:12]] for request in step))
        try:
            # A subscriber or a monitor gets more than one for each.
            assert count_replies(client, step) >= len(step)
        except ConnectionError:
            assert may_close
            return


@pytest.mark.parametrize("seed", SEEDS)
def test_odd_arguments_get_a_reply_and_harm_no_process(start_server, seed):
    server = start_server("--routers", 2, "--slowlog-log-slower-than", 0)
    requests = Requests(server.client(), seed)
    pids = server.pids()
    for _ in range(CONNECTIONS):
        with Client(server.port) as client:
            client("HELLO", requests.rng.choice([2, 3]))
            converse(client, requests)
    assert server.client().lines("SET key value", "GET key") == ["OK", b"value"]
    assert server.pids() == pids
    assert server.stop() == 0
