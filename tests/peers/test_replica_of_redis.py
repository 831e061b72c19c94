"""kevy follows a Redis or a Valkey under load, and takes over from it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from differential.dump import differences, dump
from differential.generators import GENERATORS
from differential.stream import Stream
from faults.bank import AUDIT, Bank, check_audit
from faults.workload import on_the_wire
from harness.cli import tool
from harness.replication import Cable, catch_up, is_linked, link, link_error, point, syncs
from harness.resp import Error
from harness.server import wait_until
from test_feed_replay import data_of

AT_ONCE = ["--repl-diskless-sync-delay", 0]
LIBRARY = "#!lua name={0}\nredis.register_function('{0}', function() return '{0}' end)"
each_program = pytest.mark.parametrize("program", ["valkey-server", "redis-server"])


def test_every_write_command_reaches_a_replica_of_kevy_and_of_valkey(start_server, start_peer):
    """Valkey does not pass on all facts of a stream's groups, so its own replica is the measure."""
    primary, valkey = start_server("--checkpoint-log-size", "256kb", shards=3), start_peer(*AT_ONCE)
    of_kevy, of_valkey, late = (start_server(shards=shards) for shards in (2, 2, 1))
    stream, twin = Stream("replicas"), start_peer()
    for replica, its_primary in [(of_kevy, primary), (of_valkey, valkey), (twin, valkey)]:
        link(replica, its_primary)
    for _ in range(3):
        stream.compare(primary.client(), valkey.client(), 3000)
        point(late, primary)
        catch_up(primary, of_kevy, late)
        catch_up(valkey, of_valkey, twin)
        assert not differences(dump(of_kevy), dump(primary))
        assert not differences(dump(late), dump(primary))
        assert not differences(data_of(of_valkey), data_of(twin))
        late.client().pipeline([["REPLICAOF", "NO", "ONE"], ["SET", "stray", 1]])
    assert syncs(primary) == (4, 0) and syncs(valkey) == (2, 0)
    assert len(set(GENERATORS) - stream.succeeded) < 10


def test_what_redis_makes_of_those_commands_runs_here(start_server, start_peer):
    redis, replica = start_peer(*AT_ONCE, program="redis-server"), start_server()
    stream, client = Stream("from redis"), redis.client()
    names = [name for name, generator in GENERATORS.items() if not generator.may_wait]
    link(replica, redis)
    for _ in range(100):
        steps = map(stream.data_step, stream.words.choices(names, k=50))
        client.pipeline_raw(request for step in steps for request in step.requests())
    catch_up(redis, replica)
    assert not differences(data_of(replica), data_of(redis))
    assert syncs(redis) == (1, 0)


@pytest.mark.parametrize("diskless", ["yes", "no"])
def test_redis_7_is_followed_from_its_file_and_its_stream(start_server, start_peer, diskless):
    redis = start_peer(*AT_ONCE, "--repl-diskless-sync", diskless, program="redis-server-7")
    stream, client, replica = Stream(f"seven/{diskless}"), redis.client(), start_server()
    names = [name for name, generator in GENERATORS.items() if not generator.may_wait]
    for round in range(80):
        steps = map(stream.data_step, stream.words.choices(names, k=50))
        client.pipeline_raw(request for step in steps for request in step.requests())
        if round == 20:
            link(replica, redis)
        if round >= 20 and round % 5 == 0:
            catch_up(redis, replica)
            assert tool(replica, "digest", "") == tool(redis, "digest", "")
    assert syncs(redis) == (1, 0)


@each_program
@pytest.mark.parametrize("diskless", ["yes", "no"])
def test_a_live_move_ends_with_no_difference(start_server, start_peer, program, diskless):
    peer = start_peer(*AT_ONCE, "--repl-diskless-sync", diskless, program=program)
    client, replica = peer.client(), start_server(shards=3)
    client.pipeline(("HSET", f"row:{n}", "n", n) for n in range(3000))
    client("HPEXPIRE", "row:1", 10**9, "FIELDS", 1, "n")
    client("XADD", "events", "*", "kind", "start")
    bank, reader = Bank(peer, program), replica.client()
    reader(*"IDX.CREATE rows ON PREFIX row: FIELD n TYPE i64 KIND range".split())
    reader("SET", "own", 1)
    reader("FUNCTION", "LOAD", LIBRARY.format("own"))
    client("FUNCTION", "LOAD", LIBRARY.format("early"))
    with ThreadPoolExecutor(1) as background:
        linking = background.submit(link, replica, peer)
        while not linking.done():
            bank.run()
    for _ in range(10):
        bank.run(lambda: check_audit(reader.pipeline(on_the_wire(AUDIT))[-1]))

    client("FUNCTION", "LOAD", LIBRARY.format("late"))
    assert client.pipeline([["SET", "last", 1], ["WAIT", 1, 0]]) == ["OK", 1]
    assert reader("REPLICAOF", "NO", "ONE") == "OK"
    ends = [f"127.0.0.1:{server.port}" for server in (peer, replica)]
    assert tool(replica, "diff", *ends, "").endswith("OK")
    assert reader("HPTTL", "row:1", "FIELDS", 1, "n")[0] > 10**8
    assert [reader("FCALL", name, 0) for name in ("early", "late")] == [b"early", b"late"]
    assert len(reader("FUNCTION", "LIST")) == 2
    assert reader("DEL", "row:2") == 1
    wait_until(lambda: reader("IDX.COUNT", "rows", "RANGE", 0, "+inf") == 2999)


@each_program
def test_a_break_is_made_up_for_and_a_restart_syncs_anew(start_server, start_peer, program):
    peer, replica = start_peer(*AT_ONCE, program=program), start_server()
    client, reader = peer.client(), replica.client()
    for each in (client, reader):
        each("SELECT", 3)
    with Cable(peer) as cable:
        link(replica, cable)
        assert client.pipeline([["INCR", "n"], ["WAIT", 1, 0]]) == [1, 1]
        cable.budget = 50
        client.pipeline([["MULTI"], *[["INCR", "n"]] * 9, ["EXEC"]])
        wait_until(lambda: cable.budget == 0)
        cable.is_cut = True
        wait_until(lambda: not is_linked(replica))
        assert reader("GET", "n") == b"1"
        cable.budget, cable.is_cut = None, False
        catch_up(peer, replica)
        assert reader("GET", "n") == b"10" and syncs(peer) == (1, 1)
        replica.restart()
        wait_until(lambda: syncs(peer) == (2, 1) and is_linked(replica))
    assert not differences(dump(replica), dump(peer))


def test_a_database_that_kevy_lacks_is_refused_with_the_old_data_whole(server, client, start_peer):
    peer = start_peer(*AT_ONCE, "--databases", 32)
    peer.client().pipeline([["SELECT", 20], ["SET", "k", 1]])
    client("SET", "old", 1)
    point(server, peer)
    assert "database 20" in link_error(server)
    assert client("GET", "old") == b"1" and isinstance(client("DEL", "old"), Error)
