"""Bitmaps and HyperLogLogs: their limits, and what they cost the log."""

import operator
import random
from functools import reduce

import pytest

from harness.children import key_on
from harness.files import total_size
from harness.resp import Error

KIB = 1 << 10
LAST_BIT = 2**32 - 1


def logged_by(server, *command):
    """The reply to a command, and how many bytes it added to the logs."""
    before = total_size(server.data_dir, "log-*")
    return server.client()(*command), total_size(server.data_dir, "log-*") - before


def test_the_largest_bitmap_costs_only_the_bits_that_are_set(server, client):
    for offset in (LAST_BIT, 2**31):
        old, logged = logged_by(server, "SETBIT", "wide", offset, 1)
        assert old == 0 and 0 < logged < 200
    count, logged = logged_by(server, "BITOP", "OR", "copy", "wide", "none")
    assert count == 2**29 and logged < 1024 * KIB
    for stage in (server.restart, lambda: (server.client()("SAVE"), server.restart())):
        stage()
        client = server.client()
        for key in ("wide", "copy"):
            assert client("BITCOUNT", key) == 2
            assert client("BITPOS", key, 1) == 2**31
            assert client("BITPOS", key, 1, 2**31 + 1, -1, "BIT") == LAST_BIT
            assert client("BITPOS", key, 0, LAST_BIT, -1, "BIT") == -1


def test_a_field_past_the_largest_string_is_refused_before_any_step(client):
    steps = ["SET", "u8", 0, 1, "SET", "u2", LAST_BIT, 1]
    assert "maximum allowed size" in client("BITFIELD", "key", *steps)
    assert "out of range" in client("BITFIELD", "key", "GET", "u8", f"#{2**61}")
    assert client("EXISTS", "key") == 0


def test_a_step_that_fails_still_extends_the_string_for_good(server, client):
    assert client("BITFIELD", "key", "OVERFLOW", "FAIL", "SET", "u8", 80, 256) == [None]
    server.restart()
    assert server.client()("GET", "key") == bytes(11)


def test_many_fields_log_their_key_once(server):
    steps = [word for index in range(1000) for word in ("INCRBY", "u8", f"#{index}", 3)]
    results, logged = logged_by(server, "BITFIELD", "k" * 1000, *steps)
    assert results == [3] * 1000 and logged < 6000


@pytest.mark.parametrize("name", ["AND", "OR", "XOR"])
def test_bitop_overwrites_a_long_source_with_sources_on_other_shards(server, client, name):
    keys = [key_on(server, 0), key_on(server, 1), "third", "fourth"]
    noise = random.Random(name)
    values = [noise.randbytes(size * KIB + 1) for size in (300, 900, 512, 256)]
    for key, value in zip(keys, values):
        client("SET", key, value, "EX", 1000)
    numbers = (int.from_bytes(value, "little") for value in values)
    expected = reduce(getattr(operator, f"__{name.lower()}__"), numbers)

    assert client("BITOP", name, keys[0], *keys) == len(values[1])
    server.restart()
    client = server.client()
    is_right = client("GET", keys[0]) == expected.to_bytes(len(values[1]), "little")
    assert is_right and client("TTL", keys[0]) == -1


@pytest.mark.parametrize("size", [1000, 5000])
def test_pfadd_logs_a_few_bytes_and_pfcount_none(server, client, size):
    client("PFADD", "seen", *range(size))
    changed, logged = logged_by(server, "PFADD", "seen", *"abcde")
    assert changed == 1 and 0 < logged < 200
    assert logged_by(server, "PFADD", "seen", "a") == (0, 0)

    value = client("GET", "seen")
    count, logged = logged_by(server, "PFCOUNT", "seen")
    assert count == pytest.approx(size, rel=0.03) and logged == 0
    assert client("GET", "seen") == value


def test_pfadd_changes_nothing_when_it_meets_damage(client):
    client("PFADD", "seen")
    lacks_half = client("GET", "seen")[:16] + b"\x5f\xff"
    client("SET", "seen", lacks_half)
    refusal = Error("INVALIDOBJ Corrupted HLL object detected")
    assert all(client("PFADD", "seen", *range(first, 20)) == refusal for first in range(10))
    assert client("GET", "seen") == lacks_half
