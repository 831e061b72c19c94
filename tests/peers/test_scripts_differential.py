"""Scripts get the same replies and errors as in Valkey.

A line of the files in scripts/ is a script for EVAL. After "@" it is the code of a library, and
after ">" a command. In a command, or a script with a shebang, backslash and "n" end a line.
"""

import json
import random
import re
import shlex
from pathlib import Path

import pytest

CASES = sorted(Path(__file__).with_name("scripts").glob("*.txt"))
LIBRARY = "#!lua name=library\nredis.register_function('answer', function() return 42 end)"


def command_of(line):
    if line[0] == ">":
        return [word.replace("\\n", "\n") for word in shlex.split(line[1:])]
    if line[0] == "@":
        return ["FUNCTION", "LOAD", "REPLACE", f"#!lua name=t\n{line[1:]}"]
    return ["EVAL", line.replace("\\n", "\n") if line[0] == "#" else line, 0]


def differences(server, valkey, commands):
    ours, theirs = server.client(), valkey.client()
    replies = ((command, ours.raw(*command), theirs.raw(*command)) for command in commands)
    return [
        (command, own, other)
        for command, own, other in replies
        if own != other.replace(b"Valkey", b"kevy") and command[0] != "HELLO"
    ]


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize("cases", CASES, ids=lambda path: path.stem)
def test_the_corners_agree(start_server, valkey, cases, shards):
    commands = map(command_of, cases.read_text().splitlines())
    assert differences(start_server(shards=shards), valkey, commands) == []


def counts_after(client, command):
    client.pipeline([("CONFIG", "RESETSTAT"), command])
    figures = client.info("everything")
    return {
        name: re.sub(r"usec\w*=[\d.]+", "", value)
        for name, value in figures.items()
        if name.startswith(("cmdstat_", "errorstat_", "total_error")) and "config" not in name
    }


def test_commands_and_errors_are_counted_alike_wherever_they_run(start_server, valkey):
    clients = [start_server(shards=3).client(), valkey.client()]
    calls = [f"'LSET', '{key}', 0, 0" for key in "abcdefgh"]
    calls += ["'SELECT', 99", "'TIME'", "'PUBLISH', 'a', 'b'", "'LASTSAVE'", "'MULTI'", "'NOPE'"]
    for call in calls:
        for form in ("return redis.call(%s)", "redis.pcall(%s)", "return redis.pcall(%s)"):
            ours, theirs = (counts_after(each, ("EVAL", form % call, 0)) for each in clients)
            assert ours == theirs, form % call


def random_value(rng, depth=0):
    """An object has one field, since the order of more is not promised."""
    kind = rng.randrange(7 if depth < 4 else 5)
    if kind == 5:
        return [random_value(rng, depth + 1) for _ in range(rng.choice([0, 1, 3, 17][: 4 - depth]))]
    if kind == 6:
        return {str(random_value(rng, 4)): random_value(rng, depth + 1)}
    return [
        rng.choice([None, True, False]),
        rng.choice([-1, 1]) * 2 ** rng.randrange(64) + rng.randrange(-1, 2),
        rng.uniform(-1, 1) * 10 ** rng.randrange(-20, 20),
        "".join(rng.choices('a"\\/\n\x01é😀', k=rng.choice([0, 2, 40, 300]))),
        rng.randrange(-40, 300) / 2,
    ][kind]


def damaged(rng, data):
    at = rng.randrange(len(data))
    return data[:at] + rng.choice([b"", bytes([rng.randrange(256)])]) + data[at + 1 :]


def test_json_and_messagepack_agree_on_random_values_and_damage(server, valkey):
    rng = random.Random(3)
    convert = "local v = cjson.decode(ARGV[1]) return {cjson.encode(v), cmsgpack.pack(v)}"
    unpack = "return #cmsgpack.pack(0, cmsgpack.unpack(ARGV[1]))"
    texts = [json.dumps(random_value(rng), ensure_ascii=n % 2).encode() for n in range(400)]
    packed = [
        reply[1] for reply in valkey.client().pipeline(("EVAL", convert, 0, t) for t in texts)
    ]
    commands = [("EVAL", convert, 0, text) for text in texts]
    commands += [("EVAL", "return type(cjson.decode(ARGV[1]))", 0, damaged(rng, t)) for t in texts]
    commands += [("EVAL", unpack, 0, data) for p in packed for data in (p, damaged(rng, p))]
    assert differences(server, valkey, commands) == []


def test_each_restores_the_functions_that_the_other_dumps(server, valkey):
    clients = [server.client(), valkey.client()]
    for source, target in (clients, clients[::-1]):
        source("FUNCTION", "LOAD", "REPLACE", LIBRARY + "--" + "x" * 100)
        target("FUNCTION", "FLUSH")
        assert target("FUNCTION", "RESTORE", source("FUNCTION", "DUMP")) == "OK"
        assert target("FCALL", "answer", 0) == 42
