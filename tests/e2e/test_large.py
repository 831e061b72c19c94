"""Keys, values and requests of extreme sizes, through the rings, the log and the snapshot."""

import random
import threading

from harness.children import facts, key_on
from harness.resp import Error
from harness.server import wait_until

KIB = 1 << 10
MIB = 1 << 20
RING_INLINE_BYTES = 128 * KIB


def at_each_stage(server):
    """Clients of the data as it was written, as the log has it, and as the snapshot has it."""
    yield server.client()
    server.restart()
    client = server.client()
    yield client
    assert client("SAVE") == "OK"
    server.restart()
    yield server.client()


def wrong_keys(client, expected):
    """Only their starts, since pytest would take minutes to show how large values differ."""
    values = client.pipeline(["GET", key] for key in expected)
    return [key[:20] for key, value in zip(expected, values) if value != expected[key]]


def test_values_around_the_largest_that_fits_a_ring(server, client):
    noise = random.Random(1).randbytes(3 * MIB)
    sizes = [*range(RING_INLINE_BYTES - 130, RING_INLINE_BYTES + 2), 512 * KIB, len(noise)]
    expected = {b"%d" % size: noise[-size:] for size in sizes}
    assert set(client.pipeline(["SET", *pair] for pair in expected.items())) == {"OK"}
    for reader in at_each_stage(server):
        assert wrong_keys(reader, expected) == []


def test_empty_and_huge_keys_are_kept_apart(server, client):
    sizes = [254, 255, 511, 2000, 70_000, RING_INLINE_BYTES, 5 * MIB]
    keys = [b"", b"\0", *(b"k" * (size - 1) + last for size in sizes for last in (b"a", b"b"))]
    expected = {key: b"%d" % number for number, key in enumerate(keys)}
    client("MSET", *(word for pair in expected.items() for word in pair))
    assert client("DEL", keys[-1]) == 1
    expected[keys[-1]] = None
    for reader in at_each_stage(server):
        assert wrong_keys(reader, expected) == []
        assert len(set(reader("KEYS", "*")) ^ set(keys[:-1])) == 0


def test_a_hash_with_huge_and_with_very_many_fields(server, client):
    chance = random.Random(1)
    fields = {b"": b"", chance.randbytes(MIB): b"name", b"value": chance.randbytes(3 * MIB)}
    fields |= {b"%d" % number: b"v" for number in range(50_000)}
    assert client("HSET", "hash", *(word for pair in fields.items() for word in pair)) == len(
        fields
    )
    for reader in at_each_stage(server):
        words = reader("HGETALL", "hash")
        assert len(words) == 2 * len(fields)
        assert all(fields[name] == value for name, value in zip(words[::2], words[1::2]))


def test_a_request_with_very_many_keys_is_split_and_merged_in_order(client):
    assert client("MSET", *range(200_000)) == "OK"
    values = client("MGET", *range(0, 200_000, 2))
    assert sum(value == b"%d" % (2 * index + 1) for index, value in enumerate(values)) == 100_000
    assert client("DEL", *range(200_000)) == 100_000


def test_values_larger_than_a_ring_pass_both_ways_at_once(server, client):
    chance = random.Random(1)
    keys = [key_on(server, 0), key_on(server, 1)]
    values = [chance.randbytes(2 * MIB) for _ in range(12)]
    commands = [[["MSET", keys[0], value, keys[1], value], ["MGET", *keys]] for value in values]
    writer = threading.Thread(target=client.send_all, args=(sum(commands, []),))
    writer.start()
    assert all([client.read(), client.read()] == ["OK", [value, value]] for value in values)
    writer.join()


def parts_of_the_largest_value():
    """Each differs from the others, yet they compress well enough to spare the disk."""
    return (b"%8d" % number * (MIB // 8) for number in range(512))


def test_the_largest_value(start_server):
    server = start_server(shards=1)
    client = server.client(timeout=120)
    client.write(b"*3\r\n$3\r\nSET\r\n$3\r\nkey\r\n$%d\r\n" % (512 * MIB))
    for part in parts_of_the_largest_value():
        client.write(part)
    client.write(b"\r\n")
    assert client.read() == "OK"
    assert client("STRLEN", "key") == 512 * MIB
    too_long = Error("ERR string exceeds maximum allowed size (proto-max-bulk-len)")
    assert client("APPEND", "key", "x") == too_long
    server.restart()
    assert server.client(timeout=120)("SAVE") == "OK"
    server.restart()
    wait_until(lambda: facts(server, "shard0")["loading"] == "0")
    client = server.client(timeout=120)
    client.send("GET", "key")
    assert client.input.readline() == b"$%d\r\n" % (512 * MIB)
    assert all(client.input.read(MIB) == part for part in parts_of_the_largest_value())


def test_large_replies_keep_their_places_for_a_client_that_reads_late(server, client):
    """Some go straight to the socket, some in part, and some wait behind another shard's."""
    chance = random.Random(1)
    sizes = [1, 9 * KIB, 70 * KIB, 200 * KIB, MIB, 5 * MIB]
    values = {f"{key_on(server, n % 2)}{n}": b"-" * size for n, size in enumerate(sizes * 2)}
    client.pipeline(["SET", *pair] for pair in values.items())
    for count in [1] * 12 + [3] * 6 + [40]:
        keys = chance.choices(list(values), k=count)
        client.send_all(command for key in keys for command in (["PING"], ["GET", key]))
        assert server.client()("DBSIZE") == len(values)
        assert all([client.read(), client.read()] == ["PONG", values[key]] for key in keys)
    assert client.info("errorstats") == {}


def test_a_muted_client_gets_no_large_reply(client):
    client("SET", "key", "v" * MIB)
    client.send_all([["CLIENT", "REPLY", "SKIP"], ["GET", "key"]])
    assert client("STRLEN", "key") == MIB
