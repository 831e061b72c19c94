"""How to make arguments for each data command, and how to judge its reply."""

from dataclasses import dataclass
from typing import Callable

from differential import checks
from differential.words import INT_MAX, INT_MIN, Words

NEAR_TIMES = range(1, 2**53)
HUGE_OFFSETS = range(2**20, 2**29)
HUGE_SAMPLES = range(INT_MIN + 1, -10_000)


@dataclass(frozen=True)
class Generator:
    arguments: Callable[[Words], list]
    check: checks.Check = checks.EXACT
    weight: float = 1

    # Integers that spoiling must not bring in: they would race the clock, or fill the memory.
    avoid: range = range(0)


def on(kind, *draws):
    """A key of that kind, and then one word from each draw."""
    return lambda words: [words.key(kind), *(draw(words) for draw in draws)]


def set_arguments(words):
    def condition():
        return words.choice([["NX"], ["XX"], ["IFEQ", words.value()]])

    options = words.shuffled(
        words.maybe(*condition()),
        words.maybe("GET"),
        words.maybe(*words.lifetime("KEEPTTL")),
        words.maybe(*condition(), probability=0.03),
        words.maybe(*words.lifetime("KEEPTTL"), probability=0.05),
    )
    if words.chance(0.2):
        return [words.key("counter"), words.integer(), *options]
    return [words.key("string"), words.value(), *options]


def getex_arguments(words):
    return [words.key("string"), *words.maybe(*words.lifetime("PERSIST"), probability=0.8)]


def set_expiring(form):
    return Generator(on("string", lambda words: words.time(form), Words.value), avoid=NEAR_TIMES)


def expire(form):
    def arguments(words):
        conditions = words.choices(["NX", "XX", "GT", "LT"], k=words.choice([0, 0, 1, 1, 1, 2]))
        return [words.key(), words.time(form), *conditions]

    return Generator(arguments, avoid=NEAR_TIMES)


def scan_arguments(words, *extra):
    cursor = 0 if words.chance(0.7) else words.getrandbits(words.choice([4, 47, 52, 64]))
    count = words.choice([1, 5, 100, 10**6, INT_MAX])
    pattern = words.maybe("MATCH", words.pattern())
    return [cursor, *words.shuffled(pattern, words.maybe("COUNT", count), words.maybe(*extra))]


def key_scan_arguments(words):
    return scan_arguments(words, "TYPE", words.choice(["string", "HASH", "list", "none"]))


def sample_arguments(words, values_option):
    count = words.choice([0, 1, 2, 5, 40, 500, -1, -3, -300, INT_MAX, INT_MIN])
    return words.maybe(count, *words.maybe(values_option, probability=0.5), probability=0.8)


def flush_arguments(words):
    return words.maybe(words.choice(["SYNC", "ASYNC"]))


def hash_pairs(words):
    return [words.key("hash"), *words.with_values(words.fields())]


def hash_fields(words):
    return [words.key("hash"), *words.fields()]


STRINGS = {
    "get": Generator(on("string"), weight=3),
    "set": Generator(set_arguments, weight=6, avoid=NEAR_TIMES),
    "setnx": Generator(on("string", Words.value)),
    "setex": set_expiring("EX"),
    "psetex": set_expiring("PX"),
    "getset": Generator(on("string", Words.value)),
    "getdel": Generator(on("string")),
    "getex": Generator(getex_arguments, weight=2, avoid=NEAR_TIMES),
    "delifeq": Generator(on("string", Words.value)),
    "mget": Generator(lambda words: words.keys("string"), weight=2),
    "mset": Generator(lambda words: words.with_values(words.keys("string")), weight=2),
    "strlen": Generator(on("string")),
    "append": Generator(on("string", Words.value), weight=4),
    "getrange": Generator(on("string", Words.index, Words.index), weight=3),
    "substr": Generator(on("string", Words.index, Words.index)),
    "setrange": Generator(on("string", Words.offset, Words.value), weight=4, avoid=HUGE_OFFSETS),
    "incr": Generator(on("counter")),
    "decr": Generator(on("counter")),
    "incrby": Generator(on("counter", Words.integer)),
    "decrby": Generator(on("counter", Words.integer)),
    "incrbyfloat": Generator(on("counter", Words.number)),
}

KEYS = {
    "del": Generator(Words.keys, weight=0.5),
    "unlink": Generator(Words.keys, weight=0.5),
    "exists": Generator(Words.keys),
    "touch": Generator(Words.keys),
    "type": Generator(on(None)),
    "expire": expire("EX"),
    "pexpire": expire("PX"),
    "expireat": expire("EXAT"),
    "pexpireat": expire("PXAT"),
    "ttl": Generator(on(None), checks.timed(1000)),
    "pttl": Generator(on(None), checks.timed(1)),
    "expiretime": Generator(on(None), checks.timed(1000)),
    "pexpiretime": Generator(on(None), checks.timed(1)),
    "persist": Generator(on(None)),
    "scan": Generator(key_scan_arguments, checks.page(cursor_at=1, paired=False)),
    "keys": Generator(lambda words: [words.pattern()], checks.unordered()),
    "randomkey": Generator(lambda words: [], checks.ANY_KEY, weight=0.5),
    "dbsize": Generator(lambda words: []),
    "flushdb": Generator(flush_arguments, weight=0.02),
    "flushall": Generator(flush_arguments, weight=0.005),
}

HASHES = {
    "hset": Generator(hash_pairs, weight=7),
    "hmset": Generator(hash_pairs),
    "hsetnx": Generator(on("hash", Words.field, Words.value)),
    "hget": Generator(on("hash", Words.field), weight=2),
    "hmget": Generator(hash_fields),
    "hexists": Generator(on("hash", Words.field)),
    "hstrlen": Generator(on("hash", Words.field)),
    "hdel": Generator(hash_fields, weight=4),
    "hlen": Generator(on("hash")),
    "hgetall": Generator(on("hash"), checks.unordered(paired=True)),
    "hkeys": Generator(on("hash"), checks.unordered()),
    "hvals": Generator(on("hash"), checks.unordered()),
    "hincrby": Generator(on("hash", Words.field, Words.integer), weight=2),
    "hincrbyfloat": Generator(on("hash", Words.field, Words.number), weight=2),
    "hscan": Generator(
        lambda words: [words.key("hash"), *scan_arguments(words, "NOVALUES")],
        checks.page(cursor_at=2, paired=True),
    ),
    "hrandfield": Generator(
        lambda words: [words.key("hash"), *sample_arguments(words, "WITHVALUES")],
        checks.sample_of("HGETALL"),
        avoid=HUGE_SAMPLES,
    ),
}

GENERATORS = STRINGS | KEYS | HASHES
