"""Moves between shards that share a hold, where the first asks ahead for the later ones."""

import random

import pytest

from harness.resp import Error

WRONG_TYPE = Error("WRONGTYPE Operation against a key holding the wrong kind of value")
ENDS = ["LEFT", "RIGHT"]


def move_element(data, source, destination, taken_end="RIGHT", given_end="LEFT"):
    if taken_end not in ENDS:
        return Error("ERR syntax error")
    if source not in data:
        return None
    if not all(isinstance(data.get(key, []), list) for key in (source, destination)):
        return WRONG_TYPE
    element = data[source].pop(0 if taken_end == "LEFT" else -1)
    target = data.setdefault(destination, [])
    target.insert(0 if given_end == "LEFT" else len(target), element)
    return element


def move_member(data, source, destination, member):
    if source not in data:
        return 0
    if not all(isinstance(data.get(key, set()), set) for key in (source, destination)):
        return WRONG_TYPE
    if member not in data[source]:
        return 0
    data[source].remove(member)
    data.setdefault(destination, set()).add(member)
    return 1


def rename_if_free(data, source, destination):
    if source not in data:
        return Error("ERR no such key")
    if destination in data:
        return 0
    data[destination] = data.pop(source)
    return 1


def delete(data, key):
    return int(data.pop(key, None) is not None)


MODELS = {
    "LMOVE": move_element,
    "RPOPLPUSH": move_element,
    "SMOVE": move_member,
    "RENAMENX": rename_if_free,
    "DEL": delete,
}


def draw(chance, name, keys, members):
    source, destination = chance.choices(keys, k=2)
    if chance.random() < 0.02:
        return ["DEL", source]
    if name == "LMOVE":
        taken_end = chance.choices([*ENDS, "UP"], [20, 20, 1])[0]
        return [name, source, destination, taken_end, chance.choice(ENDS)]
    return [name, source, destination, *([chance.choice(members)] if name == "SMOVE" else [])]


def fill(client, chance, keys, members):
    data = {}
    for key in keys:
        items = chance.sample(members, chance.randint(1, len(members)))
        is_list = chance.random() < 0.5
        data[key] = items if is_list else set(items)
        client("RPUSH" if is_list else "SADD", key, *items)
    return data


def content(client, key):
    if client("TYPE", key) == "set":
        return set(client("SMEMBERS", key))
    return client("LRANGE", key, 0, -1)


@pytest.mark.parametrize("shards, key_count", [(2, 6), (2, 60), (5, 20)])
def test_they_answer_as_if_each_ran_alone(start_server, shards, key_count):
    client = start_server(shards=shards).client()
    chance = random.Random(key_count)
    keys = [b"key:%d" % number for number in range(key_count)]
    members = [b"a", b"b", b"c"]
    for name in ["LMOVE", "RPOPLPUSH", "SMOVE", "RENAMENX"] * 5:
        client("FLUSHALL")
        data = fill(client, chance, keys, members)
        commands = [draw(chance, name, keys, members) for _ in range(150)]
        expected = []
        for command in commands:
            expected.append(MODELS[command[0]](data, *command[1:]))
            data = {key: value for key, value in data.items() if value}
        assert client.pipeline(commands) == expected
        assert {key: content(client, key) for key in client("KEYS", "*")} == data


def test_each_is_asked_for_in_its_own_database(start_server):
    client = start_server(shards=4).client()
    pairs = [(f"from:{number}", f"to:{number}") for number in range(40)]
    commands = [[("SELECT", db), ("RPOPLPUSH", *pair)] for pair in pairs for db in (1, 2)]
    for db in 1, 2:
        client.pipeline([("SELECT", db), *(("RPUSH", source, db) for source, _ in pairs)])
    assert client.pipeline(sum(commands, []))[1::2] == [b"1", b"2"] * len(pairs)
