"""A disk that fills up or fails to sync, and how much of it the server takes."""

import itertools
import random
import select
import signal
import time

import pytest

from faults.plan import Blow
from faults.server import SHARDS, gather, key_on, spread
from faults.workload import Workload
from harness.children import frozen, resident_bytes
from harness.files import total_size
from harness.resp import Error
from harness.server import PATIENCE_SECONDS, wait_until

KIB = 1024


def assert_refuses_writes_and_serves_reads(server, cause):
    client = server.client()
    wait_until(lambda: server.info("persistence")["aof_last_write_status"] == "err")
    refusal = client("SET", key_on(1, "refused"), 1)
    assert isinstance(refusal, Error) and refusal.startswith("MISCONF")
    assert cause in refusal and str(server.data_dir) in refusal and refusal.endswith("did not run")
    assert client(*gather("refused")) == [None] * SHARDS


def mend(server):
    server.plan.mend_disk()
    client = server.client()
    server.wait_for_shards("log_status", "ok")
    wait_until(lambda: client(*spread("mended", "after")) == "OK")


def append_until_refused(client):
    """Returns the length that was last acknowledged."""
    for length in itertools.count(step=KIB):
        reply = client("APPEND", key_on(0), "x" * KIB)
        if reply != length + KIB:
            assert reply.startswith("MISCONF")
            return length


@pytest.mark.parametrize("mode", ["everysec", "always"])
def test_a_filling_disk_leaves_no_write_in_doubt_and_recovers(start_faulty, mode):
    server = start_faulty("--appendfsync", mode)
    client = server.client()
    server.plan.fill_disk(room_bytes=20 * KIB)
    length = append_until_refused(client)
    assert_refuses_writes_and_serves_reads(server, "No space left on device")

    server.signal_shard(0)
    assert client("STRLEN", key_on(0)) == length
    assert_refuses_writes_and_serves_reads(server, "No space left on device")

    mend(server)
    server.kill()
    server.start()
    assert server.client()("STRLEN", key_on(0)) == length


SLOW_WRITE = """
local start = os.clock()
while os.clock() - start < 0.2 do end
return redis.call('SET', KEYS[1], ARGV[1])
"""


def test_nothing_else_can_take_the_reserve_from_the_writes_under_way(start_faulty):
    server = start_faulty()
    first, second = server.client(), server.client()
    server.plan.fill_disk()
    with frozen(int(server.shard(0)["pid"])):
        first.send("SET", key_on(0), "x" * 600 * KIB)  # which ends a batch
        wait_until(lambda: "cmdstat_set" in server.info("commandstats"))
        second.send("EVAL", SLOW_WRITE, 1, key_on(0), "y" * 100 * KIB)
        wait_until(lambda: "cmdstat_eval" in server.info("commandstats"))
    assert first.read() == "OK"
    server.plan.room_bytes = 0
    assert second.read() == "OK"
    assert_refuses_writes_and_serves_reads(server, "No space left on device")


def test_a_server_starts_on_a_full_disk_and_serves_reads(start_faulty):
    server = start_faulty()
    server.plan.fill_disk(room_bytes=20 * KIB)
    length = append_until_refused(server.client())
    server.kill()
    server.plan.fill_disk()
    server.start()
    assert server.client()("STRLEN", key_on(0)) == length
    assert_refuses_writes_and_serves_reads(server, "No space left on device")
    mend(server)


@pytest.mark.parametrize("room_bytes", [0, 7, 100])
def test_a_write_that_does_not_fit_waits_for_room_through_a_shards_death(start_faulty, room_bytes):
    server = start_faulty("--appendfsync", "always", journaled=True)
    client = server.client()
    assert client("INCR", key_on(0)) == 1
    server.plan.fill_disk("*/shard-0/log-*", room_bytes)
    client.send_all([spread("x" * KIB)])
    assert_refuses_writes_and_serves_reads(server, "No space left on device")
    server.signal_shard(0)
    assert server.client()("GET", key_on(0)) == b"1"
    assert_refuses_writes_and_serves_reads(server, "No space left on device")

    mend(server)
    assert client.read() == "OK"
    assert server.cut_and_start()(*gather()) == [b"x" * KIB] * SHARDS


def test_a_stop_that_cannot_write_everything_says_so_and_tears_nothing(start_faulty):
    server = start_faulty()
    server.plan.fill_disk("*/shard-0/log-*", 100)
    server.client().send_all([spread("x" * KIB)])
    assert_refuses_writes_and_serves_reads(server, "No space left on device")
    assert server.stop() == 1
    assert "not every write is on disk" in server.log()
    server.plan.mend_disk()
    server.start()
    assert server.client()(*gather()) == [None] * SHARDS


@pytest.mark.parametrize("fault", ["full", "unsyncable"])
def test_a_checkpoint_that_fails_keeps_the_old_one_and_is_tried_again(start_faulty, fault):
    server = start_faulty("--appendfsync", "always", journaled=True)
    client, workload = server.client(), Workload(server, fault)
    workload.run(3)
    assert client("SAVE") == "OK"
    workload.run(15)
    if fault == "full":
        server.plan.fill_disk("*/snapshot.mdb", 5 * KIB)
    else:
        server.plan.fail_syncs("*/snapshot.mdb")
    assert "snapshot.mdb" in client("SAVE")
    workload.run(3)
    server.signal_shard(1)
    workload.run(3)
    workload.check()

    server.plan.mend_disk()
    server.wait_for_shards("checkpoint_status", "ok")
    wait_until(lambda: client("SAVE") == "OK")
    server.cut_and_start()
    workload.check()


def test_a_restarted_shard_refuses_writes_until_a_sync_has_succeeded(start_faulty):
    server = start_faulty()
    server.plan.fail_syncs("*/shard-0/log-*")
    assert server.client()("INCR", key_on(0)) == 1
    assert_refuses_writes_and_serves_reads(server, "Input/output error")
    server.signal_shard(0, signal.SIGSTOP)
    server.plan.trap("log.synced", Blow.FREEZE_THREAD, shard=0)
    server.signal_shard(0)
    assert server.client()("GET", key_on(0)) == b"1"
    assert server.client()("INCR", key_on(0)).startswith("MISCONF")


@pytest.mark.parametrize("meanwhile", ["nothing", "shard dies", "all die"])
@pytest.mark.parametrize("files", ["*/shard-0/log-*", "*/shard-0"])
def test_a_failed_sync_is_never_taken_for_success(start_faulty, files, meanwhile):
    server = start_faulty("--appendfsync", "always", journaled=True)
    client = server.client()
    server.plan.fail_syncs(files)
    client.send_all([spread("x" * 8 * KIB)])
    assert_refuses_writes_and_serves_reads(server, "Input/output error")
    client.socket.setblocking(False)
    assert not client.input.peek(1), "the write was acknowledged"
    client.socket.settimeout(30)

    if meanwhile == "shard dies":
        server.signal_shard(0)
        assert_refuses_writes_and_serves_reads(server, "Input/output error")
    if meanwhile == "all die":
        wait_until(lambda: server.client()(*gather()))
        server.kill()
        server.plan.mend_disk()
        server.start()
    mend(server)
    assert meanwhile == "all die" or client.read() == "OK"
    client = server.cut_and_start()
    assert client(*gather("after")) == [b"mended"] * SHARDS
    assert client(*gather()) == [b"x" * 8 * KIB] * SHARDS


def test_the_files_do_not_grow_with_overwrites_checkpoints_and_crashes(start_faulty):
    server = start_faulty()
    rng = random.Random(1)

    def overwrite_and_measure(turn):
        client = server.client()
        pairs = [word for name in range(500) for word in (name, rng.randbytes(200))]
        some = [word for _ in range(300) for word in (rng.randrange(1000), rng.randbytes(200))]
        client("SET", key_on(0, "text"), rng.randbytes(100 * KIB))
        client("HSET", key_on(0, "hash"), *pairs)
        client("MSET", *(key_on(0, w) if isinstance(w, int) else w for w in some))
        if turn % 8 == 7:
            client("FLUSHALL")
        if turn % 3 == 1:
            step = rng.choice(["snapshot.switching", "snapshot.switched"])
            server.plan.trap(step, Blow.KILL_PROCESS, shard=0)
        if turn % 5 == 2:
            server.kill()
            server.start()
        assert server.client()("SAVE") == "OK"
        return total_size(server.folder(0), "[sl]*")

    sizes = [overwrite_and_measure(turn) for turn in range(48)]
    assert max(sizes) < 2048 * KIB, "each turn writes about 260 KiB"


def test_a_lone_writer_is_woken_by_each_sync_and_not_by_a_timer(start_faulty):
    """A missed wake-up costs a second, until kevyd's bell, and these would then take minutes."""
    client = start_faulty("--appendfsync", "always").client()
    deadline = time.monotonic() + PATIENCE_SECONDS
    for number in range(300):
        time.sleep(number % 10 / 10_000)  # around the moment at which the processes fall asleep
        assert client(*(spread(number) if number % 2 else ("SET", key_on(0), number))) == "OK"
        assert time.monotonic() < deadline


def test_a_checkpoint_on_a_stuck_disk_holds_up_only_save_and_takes_bounded_memory(start_faulty):
    server = start_faulty()
    server.env["ASAN_OPTIONS"] += ":quarantine_size_mb=0"  # or freed memory would count
    server.restart()
    client, saver, value = server.client(), server.client(), random.Random(0).randbytes(4000)
    keys = [key_on(0, number) for number in range(20_000)]
    client.pipeline(("SET", key, value) for key in keys)
    shard = int(server.shard(0)["pid"])
    before = resident_bytes(shard)
    stuck = server.plan.trap("snapshot.transaction", Blow.FREEZE_THREAD, shard=0)
    saver.send("SAVE")
    wait_until(lambda: stuck.is_spent)

    for letter in (b"a", b"b", b"c"):
        assert set(client.pipeline(("SETRANGE", key, 0, letter) for key in keys)) == {4000}
        assert client("GET", keys[-1]) == letter + value[1:]
    assert not select.select([saver.socket], [], [], 0)[0]
    assert resident_bytes(shard) - before < 2 * len(keys) * len(value), "one old copy of each"
