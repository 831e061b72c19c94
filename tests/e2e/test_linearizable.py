"""Whatever concurrent clients see, one database that runs a request at a time could have shown.

For a longer search: HISTORY_SEEDS=100 make check-e2e PYTEST_FLAGS='-k linearizable'
"""

import os

import pytest

from harness.children import key_on
from history.model import command
from history.search import UNANSWERED, Operation, violation
from history.trial import ROUTERS, Trial

SEEDS = range(int(os.environ.get("HISTORY_SEEDS", 1)))
ROUNDS = 6


@pytest.mark.parametrize("dying", [None, "shard", "router"])
@pytest.mark.parametrize("seed", SEEDS)
def test_concurrent_work_on_several_shards_is_linearizable(start_server, seed, dying):
    shards = (3, 4, 8)[seed % 3]
    server = start_server("--routers", ROUTERS, "--checkpoint-log-size", "64kb", shards=shards)
    prefixes = [key_on(server, shard) for shard in (0, 0, 1, shards - 1)]
    trial = Trial(server, prefixes, f"{seed}/{dying}")
    count = shards if dying == "shard" else ROUTERS
    trial.run([dying and f"{dying}{number % count}" for number in range(ROUNDS)])
    server.kill()
    server.start()
    history = trial.history()

    print(sum(map(len, history)), "operations")
    report = violation(history)
    assert not report, report
    replies = [operation.reply for operations in history for operation in operations]
    assert (UNANSWERED in replies) == (dying == "router")


def did(text, called, returned, reply=UNANSWERED, **facts):
    """Several commands, between semicolons, are a transaction."""
    requests = [command(*part.split()) for part in text.split(";") if part]
    request = ("EXEC", *requests) if ";" in text else requests[0]
    return Operation(request, called, returned, reply, **facts)


def watched(exec_reply, write_at, **facts):
    return [
        [did("WATCH a", 2, 3, "OK"), did("INCR b;", 6, 7, exec_reply, **facts)],
        [did("INCR a", write_at, write_at + 0.5, 1)],
    ]


def read_beside(writes, *replies):
    """One read after another, from time 2 on, each on a connection of its own."""
    return [writes, *([did("MGET a b", 2 + n, 2.5 + n, reply)] for n, reply in enumerate(replies))]


def popped(*replies):
    waiters = [[did("BLPOP p q 1", 0, 9, reply)] for reply in replies]
    return [[did("RPUSH q x", 1, 2, 1), did("LRANGE q 0 -1", 10, 11, [])], *waiters]


NEITHER, FIRST, SECOND, BOTH = [None, None], [b"1", None], [None, b"1"], [b"1", b"1"]
SLOW_MSET = [did("MSET a 1 b 1", 0, 9, "OK")]
SLOW_EXEC = [did("INCR a; INCR b", 0, 9, [1, 1])]
PIPELINE = [did("INCR a", 0, 9, 1), did("INCR b", 0, 9, 1)]
DROPPED = [did("INCR a", 0, 2.7), did("INCR b", 0, 2.7)]
RENAME = [did("INCR a", 0, 1, 1), did("RENAME a b", 1, 9, "OK")]

# A history that is right, and one like it that is wrong.
NEAR_MISSES = {
    "torn write": (read_beside(SLOW_MSET, BOTH), read_beside(SLOW_MSET, FIRST)),
    "torn transaction": (read_beside(SLOW_EXEC, NEITHER), read_beside(SLOW_EXEC, FIRST)),
    "torn rename": (read_beside(RENAME, FIRST, SECOND), read_beside(RENAME, FIRST, BOTH)),
    "stale read": (read_beside(RENAME[:1], FIRST), read_beside(RENAME[:1], NEITHER)),
    "step back": (read_beside(SLOW_MSET, NEITHER, BOTH), read_beside(SLOW_MSET, BOTH, NEITHER)),
    "pipeline out of order": (read_beside(PIPELINE, FIRST), read_beside(PIPELINE, SECOND)),
    "gap in the unanswered": (read_beside(DROPPED, FIRST), read_beside(DROPPED, SECOND)),
    "write after the drop": (
        read_beside(DROPPED, NEITHER, BOTH, BOTH),
        read_beside(DROPPED, NEITHER, NEITHER, BOTH),
    ),
    "missed write": (watched([1], write_at=0), watched([1], write_at=4)),
    "watch failed for nothing": (watched(None, write_at=4), watched(None, write_at=8)),
    "excuse for success": (
        watched(None, write_at=8, may_lose_watch=True),
        watched([1], write_at=4, may_lose_watch=True),
    ),
    "element doubled": (popped([b"q", b"x"], None), popped([b"q", b"x"], [b"q", b"x"])),
    "timeout beside an element": (
        [[did("RPUSH q x", 0, 1, 1)], [did("BLPOP q 1", 0, 3, None)]],
        [[did("RPUSH q x", 0, 1, 1)], [did("BLPOP q 1", 2, 3, None)]],
    ),
    "element lost": (popped(None, [b"q", b"x"]), popped(None, None)),
}


@pytest.mark.parametrize("right, wrong", NEAR_MISSES.values(), ids=NEAR_MISSES)
def test_the_search_tells_a_wrong_history_from_a_right_one(right, wrong):
    assert violation(right) is None
    assert violation(wrong).startswith("no order explains")
