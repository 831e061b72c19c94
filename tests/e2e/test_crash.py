"""What clients see when processes die or freeze at moments of nobody's choosing."""

import os
import random
import select
import signal
import time
from contextlib import suppress

import pytest

from faults.bank import Bank
from faults.disk import Loss
from faults.plan import FOREVER, Blow
from faults.server import SHARDS, gather, key_on, spread
from faults.workload import Workload
from harness.replication import catch_up, digest, link, syncs
from harness.resp import Error
from harness.server import wait_until

with_one_and_two_routers = pytest.mark.parametrize("routers", [1, 2])


def busy_server(start_faulty, routers):
    server = start_faulty("--routers", routers, "--checkpoint-log-size", "64kb")
    return server, Workload(server, routers)


def kill_in_mid_round(workload, pid):
    workload.run(3)
    workload.send()
    time.sleep(workload.rng.random() / 1000)
    os.kill(pid, signal.SIGKILL)


@with_one_and_two_routers
def test_a_write_to_several_shards_is_never_seen_torn(start_faulty, routers):
    server = start_faulty("--routers", routers)
    clients = [server.client() for _ in range(4)]
    for turn in range(30):
        for number, client in enumerate(clients):
            client.send_all([spread(f"{turn}.{number}"), gather()] * 20)
        if turn % 10 == 5:
            server.signal_shard(turn % SHARDS)
        for client in clients:
            replies = [client.read() for _ in range(40)]
            assert replies[::2] == ["OK"] * 20
            assert all(values == [values[0]] * SHARDS for values in replies[1::2])


@with_one_and_two_routers
def test_a_shards_death_is_a_pause(start_faulty, routers):
    server, workload = busy_server(start_faulty, routers)
    router_pids = server.pids("kevy-router")
    for death in range(9):
        server.wait_for_shards("state", "serving")
        kill_in_mid_round(workload, int(server.shard(death % SHARDS)["pid"]))
        workload.collect()
    workload.run()
    workload.check()
    assert server.pids("kevy-router") == router_pids
    wait_until(lambda: [server.shard(i)["restarts"] for i in range(SHARDS)] == ["3"] * SHARDS)


@with_one_and_two_routers
def test_a_routers_death_drops_connections_and_nothing_else(start_faulty, routers):
    server, workload = busy_server(start_faulty, routers)
    shard_pids = server.pids("kevy-shardd")
    for _ in range(6):
        victim = workload.rng.choice(server.pids("kevy-router"))
        kill_in_mid_round(workload, victim)
        with suppress(ConnectionError):
            workload.collect()
        wait_until(lambda: victim not in server.pids())
        workload.check()
    assert server.pids("kevy-shardd") == shard_pids


@with_one_and_two_routers
def test_kevyds_death_takes_its_children_and_no_acknowledged_write(start_faulty, routers):
    server, workload = busy_server(start_faulty, routers)
    for _ in range(6):
        kill_in_mid_round(workload, server.process.pid)
        with suppress(ConnectionError):
            workload.collect()
        wait_until(lambda: not server.pids())
        server.wait()
        server.start()
        workload.check()


@pytest.mark.parametrize("program", ["kevy-shardd", "kevy-router", "kevyd"])
@pytest.mark.parametrize("shards", [1, 3, 8])
def test_transfers_and_moves_add_up_whoever_dies(start_server, shards, program):
    server = start_server("--routers", 2, "--checkpoint-log-size", "64kb", shards=shards)
    bank = Bank(server, (shards, program))
    may_drop = () if program == "kevy-shardd" else (ConnectionError,)
    for _ in range(6):
        victim = bank.rng.choice(server.pids(program))
        with suppress(*may_drop):
            bank.run(meanwhile=lambda: os.kill(victim, signal.SIGKILL))
        wait_until(lambda: victim not in server.pids())
        if program == "kevyd":
            server.kill()
            server.start()
        if may_drop:
            bank.check()
        for _ in range(5):
            bank.run()


def test_other_shards_answer_while_one_is_frozen(start_faulty):
    server = start_faulty()
    waiting, other = server.client(), server.client()
    server.signal_shard(0, signal.SIGSTOP)
    waiting.send("INCR", key_on(0))
    assert other.pipeline([("INCR", key_on(1)), ("INCR", key_on(2))]) == [1, 1]
    server.signal_shard(0, signal.SIGCONT)
    assert waiting.read() == 1


def test_a_ready_reply_is_sent_while_the_next_waits_for_a_frozen_shard(start_faulty):
    server = start_faulty("--hang-timeout-ms", 600_000)
    client = server.client()
    server.signal_shard(0, signal.SIGSTOP)
    client.send_all([("INCR", key_on(1)), ("INCR", key_on(0))])
    assert client.read() == 1
    server.signal_shard(0, signal.SIGCONT)
    assert client.read() == 1


def test_a_shard_that_stays_silent_gets_errors_that_tell_what_ran(start_faulty):
    server = start_faulty("--hang-timeout-ms", 600_000)
    client = server.client()
    server.signal_shard(0, signal.SIGSTOP)
    assert client("INCR", key_on(0)).endswith("may have run")
    assert client("INCR", key_on(0)).endswith("did not run")
    server.signal_shard(0, signal.SIGCONT)
    wait_until(lambda: client("GET", key_on(0)) == b"1")


def test_a_restarted_shard_answers_rightly_before_it_has_loaded(start_faulty):
    server = start_faulty()
    client = server.client()
    keys = [key_on(0, number) for number in range(40_000)]
    assert client("MSET", *(word for key in keys for word in (key, key))) == "OK"
    assert client("SAVE") == "OK"
    assert client("DEL", *keys[::2]) == 20_000
    server.signal_shard(0)
    assert client.pipeline([("DBSIZE",), ("MGET", *keys[:2])]) == [20_000, [None, keys[1]]]
    assert client("MGET", *keys[1::2]) == keys[1::2]


def test_a_deadline_neither_restarts_nor_strikes_during_a_replay(start_faulty):
    server = start_faulty()
    commands = [("SET", "gone", 1, "PX", 200), ("SET", "kept", 1, "PX", 200), ("PERSIST", "kept")]
    assert server.client().pipeline(commands) == ["OK", "OK", 1]
    server.kill()
    time.sleep(0.2)
    server.start()
    assert server.client()("MGET", "gone", "kept") == [None, b"1"]


def keep_from_starting(server, shard):
    return server.plan.trap("load.scanned", Blow.KILL_PROCESS, strikes=FOREVER, shard=shard)


def crash(server, fault):
    if fault == "power":
        server.cut_power(random.Random(0), Loss.ALL)
    server.kill()


@pytest.mark.parametrize("fault", ["kill", "power", "stop"])
@with_one_and_two_routers
def test_a_dead_shards_unread_writes_are_saved_for_it(start_faulty, routers, fault):
    server = start_faulty("--routers", routers, "--appendfsync", "always", journaled=True)
    first, second, other = server.client(), server.client(), server.client()
    server.signal_shard(2, signal.SIGSTOP)
    for client, value in ((first, "old"), (second, "new" * 200_000)):
        client.send_all([("INCR", key_on(2)), spread(value)])
        wait_until(lambda: other("GET", key_on(0, "spread")) == value.encode())
    other.send("INCR", key_on(0))
    assert not select.select([other.socket], [], [], 0.05)[0], "recovery could still cut this"

    trap = keep_from_starting(server, 2)
    server.signal_shard(2)
    assert other.read() == 1
    assert other("INCR", key_on(1)) == 1
    if fault == "stop":
        assert server.stop() == 0
    crash(server, fault)

    trap.disarm()
    for _ in range(2):
        server.start()
        assert server.client()(*gather()) == [b"new" * 200_000] * SHARDS
        assert server.client()(*gather("key")) == [b"1", b"1", b"2"]
        wait_until(lambda: not list(server.folder(2).glob("unread-*")))
        crash(server, fault)


def test_a_start_syncs_the_name_of_saved_requests_before_it_relies_on_them(start_faulty):
    server = start_faulty("--appendfsync", "always", journaled=True)
    server.signal_shard(2, signal.SIGSTOP)
    server.client().send(*spread(1))
    wait_until(lambda: server.client().pipeline(("STRLEN", k) for k in gather()[1:3]) == [1, 1])
    server.plan.fail_syncs("*/shard-2")
    trap = keep_from_starting(server, 2)
    server.signal_shard(2)
    wait_until(lambda: "cannot save the last writes of shard 2" in server.log())
    server.kill()

    server.plan.mend_disk()
    server.start()
    assert server.client()("INCR", key_on(0)) == 1
    crash(server, "power")
    trap.disarm()
    server.start()
    assert server.client()("MGET", key_on(0), key_on(2, "spread")) == [b"1", b"1"]


def test_a_shard_that_cannot_start_has_its_acknowledged_writes_synced(start_faulty):
    server = start_faulty("--appendfsync", "no", journaled=True)
    client = server.client()
    assert client("INCR", key_on(2)) == 1
    server.wait_for_shards("log_unsynced_bytes", "0")
    assert client("INCR", key_on(2)) == 2
    trap = keep_from_starting(server, 2)
    server.signal_shard(2)
    wait_until(lambda: int(server.shard(2)["restarts"]) >= 3)
    crash(server, "power")
    trap.disarm()
    server.start()
    assert server.client()("GET", key_on(2)) == b"2"


def test_a_shard_is_stood_in_for_though_a_checkpoint_overtook_its_sync(start_faulty):
    server = start_faulty()
    writer, other = server.client(), server.client()
    stuck = server.plan.trap("log.synced", Blow.FREEZE_THREAD, hit=2, shard=2)
    assert writer("SET", key_on(2), "its expiry is logged without a request", "PX", 200) == "OK"
    wait_until(lambda: stuck.is_spent)
    assert writer("SAVE") == "OK"

    server.signal_shard(2, signal.SIGSTOP)
    writer.send(*spread(1))
    wait_until(lambda: other("GET", key_on(0, "spread")))
    keep_from_starting(server, 2)
    server.signal_shard(2)
    assert other("INCR", key_on(0)) == 1


def kill_in_next_request(server, shard, deaths):
    server.plan.trap("batch.ran", Blow.KILL_PROCESS, strikes=deaths, shard=shard)


def test_a_request_that_kills_its_shard_once_runs_once(start_faulty):
    server = start_faulty()
    for count in (1, 2, 3):
        kill_in_next_request(server, 1, deaths=1)
        assert server.client()("INCR", key_on(1)) == count


def test_a_request_that_kills_its_shard_twice_is_skipped(start_faulty):
    server = start_faulty()
    kill_in_next_request(server, 1, deaths=2)
    error = "ERR shard 1 died twice while running this command, so it was skipped; it did not run"
    replies = server.client().pipeline([("INCRBY", key_on(1), 100), ("INCR", key_on(1))])
    assert replies == [Error(error), 1]


def test_a_skipped_part_says_that_the_others_ran_and_holds_nothing_up(start_faulty):
    server = start_faulty()
    kill_in_next_request(server, 1, deaths=2)
    assert server.client()(*spread(1)).endswith("skipped; its parts on other shards ran")
    assert server.client()("INCR", key_on(0)) == 1
    server.kill()
    server.start()
    assert server.client()(*gather()) == [b"1", None, b"1"]
    assert server.client()("GET", key_on(0)) == b"1"


def test_a_skipped_request_does_not_run_from_the_saved_ones_later(start_faulty):
    server = start_faulty()
    client = server.client()
    server.signal_shard(1, signal.SIGSTOP)
    client.send_all([spread(1), ("INCR", key_on(1))])
    wait_until(lambda: server.client()("GET", key_on(0, "spread")))
    server.plan.trap("batch.ran", Blow.KILL_PROCESS, hit=2, shard=1)
    server.plan.trap("batch.ran", Blow.KILL_PROCESS, hit=3, shard=1)
    server.plan.trap("log.synced", Blow.FREEZE_THREAD, strikes=FOREVER, shard=1)
    server.signal_shard(1)
    assert client.read() == "OK"
    assert client.read().endswith("it did not run")
    server.kill()
    server.start()
    assert server.client()("GET", key_on(1)) is None


def test_a_fast_growing_log_serves_a_replica_and_a_restart(start_server):
    """On most machines this is fast enough for the shard to drop the pages that it has synced."""
    primary, replica = start_server(shards=1), start_server()
    link(replica, primary)
    value = random.Random(0).randbytes(2 * 2**20)
    writes = [("SET", f"key{number}", value) for number in range(40)]
    assert primary.client().pipeline(writes) == ["OK"] * len(writes)
    written = digest(primary)
    catch_up(primary, replica)
    assert digest(replica) == written
    assert syncs(primary) == (1, 0)
    primary.kill()
    primary.start()
    assert digest(primary) == written
