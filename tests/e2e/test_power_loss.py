"""Power cuts, which take what was not synced. test_crash_steps.py has one at every step."""

import random
import time
from contextlib import suppress

import pytest

from faults.disk import Loss
from faults.plan import Blow
from faults.server import SHARDS, FaultyServer, gather, key_on, spread
from faults.workload import Workload
from harness.server import wait_until

each_loss = pytest.mark.parametrize("loss", [*Loss, None])


def cut_in_mid_round(server, workload, loss):
    workload.run(workload.rng.randint(1, 6))
    workload.send()
    time.sleep(workload.rng.random() / 300)
    server.cut_power(workload.rng, loss)
    with suppress(ConnectionError):
        workload.collect()
    server.start()
    workload.check()


@each_loss
@pytest.mark.parametrize("mode", ["always", "everysec"])
def test_a_cut_takes_only_whole_writes_that_the_mode_gives_up(start_faulty, mode, loss):
    flags = ["--appendfsync", mode, "--checkpoint-log-size", "256kb", "--routers", 2]
    server = start_faulty(*flags, journaled=True)
    workload = Workload(server, (mode, loss), may_be_lost=mode == "everysec")
    for _ in range(6):
        cut_in_mid_round(server, workload, loss)


def test_everysec_syncs_unasked(start_faulty):
    server = start_faulty(journaled=True)
    workload = Workload(server, "everysec")
    workload.run(10)
    server.wait_for_shards("log_unsynced_bytes", "0")
    server.cut_and_start()
    workload.check()


@pytest.mark.parametrize("ending", ["save", "stop", "kill and start"])
def test_these_leave_nothing_unsynced(start_faulty, ending):
    server = start_faulty("--appendfsync", "no", journaled=True)
    workload = Workload(server, ending)
    workload.run(10)
    if ending == "save":
        assert server.client()("SAVE") == "OK"
    elif ending == "stop":
        assert server.stop() == 0
    else:
        server.kill()
        server.start()
    server.cut_and_start()
    workload.check()


def test_a_write_that_one_log_lost_is_cut_from_the_others(start_faulty):
    server = start_faulty(journaled=True)
    client = server.client()
    server.plan.trap("log.synced", Blow.FREEZE_THREAD, shard=2)
    assert client(*spread("synced")) == "OK"
    wait_until(lambda: server.plan.traps[0].is_spent)
    assert client(*spread("not on shard 2")) == "OK"
    wait_until(lambda: all(server.shard(i)["log_unsynced_bytes"] == "0" for i in (0, 1)))
    assert server.cut_and_start()(*gather()) == [b"synced"] * SHARDS
    assert int(server.shard(0)["log_dropped_bytes"]) > 0


def test_no_checkpoint_holds_a_write_that_another_log_may_lose(start_faulty):
    server = start_faulty(journaled=True)
    client = server.client()
    stuck = server.plan.trap("log.synced", Blow.FREEZE_THREAD, shard=2)
    assert client(*spread("synced")) == "OK"
    wait_until(lambda: stuck.is_spent)
    assert client.pipeline([spread("not on shard 2"), ("BGSAVE",)])[0] == "OK"
    time.sleep(0.2)
    assert server.cut_and_start()(*gather()) == [b"synced"] * SHARDS


@pytest.mark.parametrize("loss", Loss)
@pytest.mark.parametrize("hit", [1, SHARDS])
def test_a_cut_while_the_directory_is_made_needs_no_help(own, hit, loss):
    server = own(FaultyServer("--appendfsync", "always", journaled=True))
    server.plan.trap("directory.shard", Blow.KILL_ALL, hit)
    server.spawn()
    assert server.wait() == -9
    server.cut_power(random.Random(hit), loss)
    server.start()
    assert server.client()(*spread(1)) == "OK"
    assert server.cut_and_start()(*gather()) == [b"1"] * SHARDS


def test_a_start_syncs_the_identity_that_a_killed_one_left_unsynced(own):
    server = own(FaultyServer("--appendfsync", "always", journaled=True))
    server.plan.trap("directory.named", Blow.KILL_ALL)
    server.spawn()
    assert server.wait() == -9
    server.start()
    assert server.client()(*spread(1)) == "OK"
    assert server.cut_and_start()(*gather()) == [b"1"] * SHARDS


def test_a_files_lost_last_sector_is_no_damage_though_the_next_file_is_whole(start_faulty):
    server = start_faulty()
    client = server.client()
    stuck = server.plan.trap("log.synced", Blow.FREEZE_THREAD, shard=0)
    assert client("SET", key_on(0), "synced") == "OK"
    wait_until(lambda: stuck.is_spent)
    (first,) = server.folder(0).glob("log-*")
    synced = first.read_bytes()
    assert client("SET", key_on(0), "lost") == "OK"
    client("BGSAVE")
    wait_until(lambda: server.shard(0)["checkpoint_in_progress"] == "1")
    assert client("SET", key_on(0), "in the next file") == "OK"
    server.kill()
    first.write_bytes(synced.ljust(first.stat().st_size, b"\0"))
    server.start()
    assert server.client()("GET", key_on(0)) == b"synced"
