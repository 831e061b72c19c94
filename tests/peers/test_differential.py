"""kevy answers random command streams as Valkey 9 does, and keeps the same data.

For a longer search: DIFFERENTIAL_SEEDS=100 make check-peers PYTEST_FLAGS='-k differential'
"""

import os
from itertools import takewhile

import pytest

from differential.dump import differences, dump
from differential.generators import GENERATORS
from differential.stream import Stream
from harness.cold import NO_ROOM, let_cool, tier

SEEDS = range(int(os.environ.get("DIFFERENTIAL_SEEDS", 2)))
COMMANDS_PER_ROUND = 2500

# Valkey runs a script in the place of what it lacks.
IN_VALKEY = [name for name in GENERATORS if name != "zpopmin.below"]
# Valkey has nothing like these. A model checks them: see e2e/test_index_model.py.
OWN = (b"idx.", b"table.", b"view.", b"feed.", b"prefix.", b"json.", b"ts.", b"edge.")
# See test_scripts_differential.py.
OWN += (b"eval", b"fcall", b"function|")


def data_commands(client):
    categories = ("read", "write")
    lists = client.pipeline(["COMMAND", "LIST", "FILTERBY", "ACLCAT", name] for name in categories)
    return {name.decode() for names in lists for name in names if not name.startswith(OWN)}


def info_lines(client, name):
    """Unparsed, since Python has no set of maps."""
    client.send_all([["COMMAND", "INFO", name, "unknown"], ["PING"]])
    return list(takewhile(lambda line: line != b"+PONG\r\n", client.input))


def test_every_data_command_has_a_generator(client):
    assert data_commands(client) == set(GENERATORS)


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize("seed", SEEDS)
def test_replies_and_data_are_valkeys(start_server, valkey, seed, shards):
    server = start_server(shards=shards)
    stream = Stream(f"{seed}/{shards}")

    def run_round():
        stream.compare(server.client(), valkey.client(), COMMANDS_PER_ROUND)

    def compare_data():
        assert not differences(dump(server), dump(valkey))

    def crash():
        server.kill()
        server.start()

    def save():
        assert server.client()("SAVE") == "OK"

    # Too rare in the stream to count on, since they undo its work.
    def flush_one():
        stream.compare_batch(server.client(), valkey.client(), ["flushdb"] * 10)

    def flush_all():
        stream.compare_batch(server.client(), valkey.client(), ["flushall"] * 10)

    from_the_log = [run_round, compare_data, crash, compare_data]
    from_a_snapshot = [run_round, save, server.restart, compare_data]
    from_both = [run_round, save, run_round, crash, compare_data]
    while_loading = [crash, run_round, save, server.restart, run_round, compare_data]
    flushed = [flush_one, crash, compare_data, save, flush_all, run_round, crash, compare_data]
    for action in from_the_log + from_a_snapshot + from_both + while_loading + flushed:
        print(action.__name__)
        action()

    # Some commands seldom find what they need by chance.
    for _ in range(200):
        if rare := sorted(set(GENERATORS) - stream.succeeded):
            names = stream.words.choices(list(GENERATORS), k=25) + stream.words.choices(rare, k=25)
            stream.compare_batch(server.client(), valkey.client(), names)
    assert set(GENERATORS) - stream.succeeded == set()


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_differs_for_being_cold(start_server, valkey, seed, shards):
    server = start_server(*NO_ROOM, shards=shards)
    stream = Stream(f"cold/{seed}/{shards}")
    reads = 0
    for round_number in range(24):
        client = server.client()
        client("CLIENT", "NO-TOUCH", ["ON", "OFF"][round_number % 2])
        let_cool(client)
        stream.compare(client, valkey.client(), COMMANDS_PER_ROUND // 8)
        if round_number % 8 == 7:
            reads += min(tier(client)[name] for name in ("cold_reads", "cold_piece_reads"))
            server.kill()
            server.start()
            assert not differences(dump(server), dump(valkey))
    assert reads > 100


def forms_of(entry):
    """Names the small and large forms that a value takes."""
    size = len(entry.value)
    if entry.type == "string":
        return {"large string"} if size > 64 * 1024 else set()
    forms = {f"small {entry.type}"} if size < 10 else set()
    if size > 2000:
        forms.add(f"large {entry.type}")
    if entry.type == "hash" and max(map(len, entry.value)) > 2048:
        forms.add("long field")
    return forms


def test_the_streams_reach_the_large_forms_of_each_type(server, valkey):
    stream = Stream("sizes")
    unseen = {f"{size} {kind}" for size in ("small", "large") for kind in ("list", "hash", "zset")}
    unseen |= {"large string", "long field"}
    for _ in range(20):
        if unseen:
            stream.compare(server.client(), valkey.client(), COMMANDS_PER_ROUND)
            unseen = unseen.difference(*map(forms_of, dump(valkey).values()))
    assert unseen == set()


@pytest.mark.parametrize("protocol", [2, 3])
def test_commands_are_described_as_valkey_describes_them(server, valkey, protocol):
    ours, theirs = server.client(protocol), valkey.client(protocol)
    without_tips = {"get", "setex", "incrby", "expire", "hset", "hdel", "hlen", "type"}

    for name in without_tips:
        assert info_lines(ours, name) == info_lines(theirs, name)
    for name in IN_VALKEY:
        for count in range(6):
            if (name, count) == ("pfmerge", 1):
                continue  # Valkey finds no key here, though it runs the command
            # Valkey reads these two's options for key flags; kevy gives the most that they may do.
            subcommand = "GETKEYS" if name in ("set", "bitfield") else "GETKEYSANDFLAGS"
            request = ["COMMAND", subcommand, *name.split("|"), *range(count)]
            assert ours.raw(*request) == theirs.raw(*request), request


def test_data_commands_have_valkeys_arity_flags_keys_and_categories(client, valkey):
    ours, theirs = (each("COMMAND", "INFO", *IN_VALKEY) for each in (client, valkey.client()))
    assert [info[:7] for info in ours] == [info[:7] for info in theirs]


@pytest.mark.parametrize(
    "request_words",
    [
        ["nope"],
        [""],
        ["no\r\npe", "a\nb", "", b"c\0d"],
        ["x" * 200, "a" * 100, "b" * 100, "c"],
        ["nope", "a" * 124, "bbb", "c"],
        ["nope", *[""] * 60],
        ["command|count"],
        ["Command", "y" * 200],
        ["COMMAND", "COUNT", "extra"],
        ["COMMAND", "GETKEYS"],
        ["COMMAND", "GETKEYS", "nope", "key"],
        ["COMMAND", "GETKEYS", "command", "nope"],
        ["COMMAND", "LIST", "FILTERBY", "PATTERN"],
        ["COMMAND", "LIST", "FILTERBY", "COLOUR", "red"],
        ["CONFIG"],
    ],
)
def test_a_wrong_request_is_refused_in_valkeys_words(client, valkey, request_words):
    assert client.raw(*request_words) == valkey.client().raw(*request_words)
