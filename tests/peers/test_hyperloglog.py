"""A HyperLogLog moves between kevy and Valkey as a string."""

import pytest

from harness.feed import Mirror

SPARSE_HEADER = b"HYLL\x01" + bytes(10) + b"\x80"
DENSE_HEADER = b"HYLL\x00" + bytes(10) + b"\x80"


@pytest.mark.parametrize("size", [0, 3, 900, 1700, 40_000])
def test_each_server_goes_on_from_the_others_value(client, valkey, size):
    both = [client, valkey.client()]
    for turn in range(4):
        giver, taker = both if turn % 2 else reversed(both)
        giver("PFADD", "seen", *range(turn * size, (turn + 1) * size))
        count = giver("PFCOUNT", "seen")
        taker("SET", "seen", giver("GET", "seen"))
        assert taker("PFCOUNT", "seen") == count == pytest.approx((turn + 1) * size, rel=0.03)


@pytest.mark.parametrize(
    "value",
    [
        SPARSE_HEADER[:15],
        SPARSE_HEADER,
        SPARSE_HEADER + b"\x7f\xfe",
        SPARSE_HEADER + b"\x7f\xff\x80",
        SPARSE_HEADER + b"\x7f\xff" * 200_000,
        SPARSE_HEADER + b"\x40\x00" * 16384,
        SPARSE_HEADER + b"\x80\xfc" * 8192,
        DENSE_HEADER + bytes(12287),
        DENSE_HEADER + bytes(20_000),
        DENSE_HEADER + b"\xff" * 12288,
        DENSE_HEADER + bytes(range(256)) * 48,
        DENSE_HEADER + b"\xf3\x3c\xcf" * 4095 + b"\x28\x8a\xa2",
    ],
    ids=len,
)
def test_odd_and_damaged_values_get_valkeys_answers(client, valkey, value):
    commands = [
        ["SET", "odd", value],
        ["PFMERGE", "union", "odd"],
        ["GET", "union"],
        ["PFCOUNT", "odd", "none"],
        ["PFADD", "odd", "a"],
        ["GET", "odd"],
        ["PFCOUNT", "odd"],
    ]
    assert client.pipeline(commands) == valkey.client().pipeline(commands)


def test_a_merge_into_a_dense_one_logs_enough(start_server, valkey):
    server, copy = start_server("--feed-enabled"), start_server()
    mirror = Mirror(server, copy)
    commands, start = [], 0
    for more in (5000, 0, 1, 300, 9000, 20):
        commands += [["PFADD", "day", *range(start, start + more)], ["PFMERGE", "all", "day"]]
        start += more
    commands.append(["GET", "all"])

    expected = valkey.client().pipeline(commands)
    assert server.client().pipeline(commands) == expected
    mirror.catch_up()
    server.kill()
    server.start()
    assert server.client()("GET", "all") == copy.client()("GET", "all") == expected[-1]
