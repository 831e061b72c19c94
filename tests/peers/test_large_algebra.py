"""Collections so large that their members are fetched in batches give Valkey's answers."""

import random

COUNT = 30_000


def test_algebra_and_ranges_of_large_collections(client, valkey):
    chance = random.Random(1)
    left, right = (chance.sample(range(2 * COUNT), COUNT) for _ in range(2))
    commands = [["SADD", "s", *left], ["SADD", "t", *right]]
    commands += [["ZADD", "z", *(word for member in left for word in (7, member))]]
    commands += [["SINTERCARD", 2, "s", "t", "LIMIT", limit] for limit in (0, 1, 100, 9000)]
    for operation in ("INTER", "UNION", "DIFF"):
        commands += [[f"S{operation}STORE", "a", "s", "t"], ["SORT", "a"]]
        commands += [[f"Z{operation}STORE", "a", 2, "z", "t"], ["ZRANGE", "a", -99, -1]]
    for bound in left[:20] + right[:20] + ["", "z"]:
        commands += [["ZLEXCOUNT", "z", "-", f"{mark}{bound}"] for mark in "[("]
        commands += [["ZRANGEBYLEX", "z", f"{mark}{bound}", "+", "LIMIT", 0, 2] for mark in "[("]

    assert client.pipeline(commands) == valkey.client().pipeline(commands)
