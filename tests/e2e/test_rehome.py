"""Starting on a directory with another number of shards."""

import fcntl
import os
import random
import resource
import socket
import subprocess
from pathlib import Path

import pytest

from faults.plan import Blow
from faults.server import gather, spread
from harness import sample
from harness.backups import refusal
from harness.server import wait_until


def ask_for(server, shards):
    server.argv[server.argv.index("--shards") + 1] = shards


def names(server):
    return sorted(os.listdir(server.data_dir))


def tidy_names(shards):
    return ["identity", "settled", *(f"shard-{shard}" for shard in range(shards))]


def test_everything_survives_each_change(start_server):
    server = start_server(shards=4)
    sample.fill(server)
    split = "IDX.CREATE split ON PREFIX user: FIELD age TYPE i64 KIND range PARTITION global"
    assert server.client()(*split.split(), "SPLIT", 20, "SPLIT", 40, "SPLIT", 60) == "OK"
    queries = [*sample.QUERIES, "IDX.QUERY split RANGE 10 70 LIMIT 1000"]
    for shards, then in [(1, "PING"), (8, "SAVE"), (3, "SAVE")]:
        expected = sample.summary(server, queries)
        server.kill()
        ask_for(server, shards)
        server.start()
        assert (server.info()["shards"], names(server)) == (str(shards), tidy_names(shards))
        assert sample.summary(server, queries) == expected
        server.client().pipeline([("RPUSH", "kept:list:large", shards), (then,)])
    expected = sample.summary(server, queries)
    server.restart()
    assert sample.summary(server, queries) == expected


def test_a_flushall_in_the_log_is_applied(server, client):
    client.pipeline([("MSET", *range(100)), ("SAVE",), ("SELECT", 1), ("MSET", *range(100))])
    client.pipeline([("FLUSHALL",), ("MSET", *range(20))])
    expected = sample.summary(server, [])
    ask_for(server, 3)
    server.restart()
    assert sample.summary(server, []) == expected and len(expected["keys"]) == 10


def test_memory_does_not_grow_with_the_data(server, client):
    def value(number):
        return random.Random(number).randbytes(100) * 100

    for start in range(0, 20_000, 1000):
        client.pipeline(("SET", number, value(number)) for number in range(start, start + 1000))
    assert client("SAVE") == "OK"
    ask_for(server, 1)
    server.restart()
    process = Path(f"/proc/{server.process.pid}")
    peak_kb = int((process / "status").read_text().split("VmHWM:")[1].split()[0])
    assert peak_kb < 60_000 or "asan" in (process / "maps").read_text()
    client = server.client()
    assert client("DBSIZE") == 20_000
    assert all(client("GET", number) == value(number) for number in range(0, 20_000, 41))


HITS = {
    "directory.shard": [1, 2],
    "directory.named": [1],
    "rehome.log": [1, 2],
    "rehome.dealt": [1, 17],
    "rehome.sorted": [1, 3],
    "successor.built": [1],
    "successor.named": [1],
    "successor.cleared": [1, 2, 3, 4],
    "successor.moved": [1, 2, 3, 4],
}


@pytest.mark.parametrize("step", HITS)
def test_a_kill_at_a_step_loses_nothing(start_faulty, step):
    """The next start asks for the old count, the new one or a third."""
    server, rng = start_faulty(), random.Random(step)
    sample.fill(server)
    expected, shards = sample.summary(server), 3
    for hit in HITS[step]:
        server.kill()
        trap = server.plan.trap(step, Blow.KILL_ALL, hit)
        ask_for(server, rng.choice([count for count in (2, 3, 4) if count != shards]))
        server.spawn()
        assert (server.wait(), trap.is_spent) == (-9, True)
        ask_for(server, shards := rng.choice([2, 3, 4]))
        server.start()
        assert {*names(server), "settled"} == {*tidy_names(shards)}
        assert sample.summary(server) == expected


def test_a_directory_in_mid_switch_is_not_backed_up(start_faulty):
    server = start_faulty()
    server.stop()
    server.plan.trap("successor.moved", Blow.KILL_ALL, 2)
    ask_for(server, 2)
    server.spawn()
    server.wait()
    words = ["backup", "--data-dir", server.data_dir, "--to", server.root / "backup"]
    assert "a start of kevyd finishes that" in refusal(*words)


def test_a_full_disk_leaves_the_old_shards(start_faulty):
    server = start_faulty()
    sample.fill(server)
    assert server.client()("SAVE") == "OK"
    expected, before = sample.summary(server), names(server)
    server.stop()
    ask_for(server, 2)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    server.argv[:0] = ["prlimit", f"--fsize=70000:{limits[1]}"]
    with pytest.raises(RuntimeError, match="cannot re-home .* from 3 to 2 shard.*cannot write"):
        server.start()
    assert names(server) == before
    del server.argv[:2]
    ask_for(server, 3)
    server.start()
    assert sample.summary(server) == expected


def mount_for(server, megabytes):
    """The next start finds a copy of its directory on a file system that only it sees."""
    unshare = ["unshare", "--user", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"]).returncode != 0:
        pytest.skip("a process cannot have mounts of its own here")
    original = server.data_dir.rename(server.root / "original")
    server.data_dir.mkdir()
    script = (
        f'mount -t tmpfs -o size={megabytes}m tmpfs data && cp -r {original}/. data && exec "$@"'
    )
    server.argv[:0] = [*unshare, "sh", "-c", script, "sh"]


@pytest.mark.parametrize("megabytes", [10, 100])
def test_on_a_mount_point_it_first_checks_for_room(server, client, megabytes):
    client("MSET", *range(100))
    server.stop()
    ask_for(server, 3)
    mount_for(server, megabytes)
    if megabytes == 10:
        with pytest.raises(RuntimeError, match="needs 13 MiB of free disk space, and there are 5"):
            server.start()
    else:
        server.start()
        assert (server.info()["shards"], server.client()("DBSIZE")) == ("3", 50)


def test_a_damaged_shard_stops_it(server, client):
    client.pipeline([("MSET", *range(100)), ("SAVE",)])
    server.stop()
    (server.data_dir / "shard-1/snapshot.mdb").unlink()
    ask_for(server, 3)
    with pytest.raises(RuntimeError, match="cannot re-home .*shard-1/snapshot.mdb is damaged"):
        server.start()
    assert names(server) == ["identity", "settled", "shard-0", "shard-1"]


def test_requests_saved_for_a_dead_shard_must_run_first(start_faulty):
    server = start_faulty()
    server.plan.trap("commit.sealed", Blow.KILL_PROCESS, shard=1)
    server.plan.trap("load.scanned", Blow.KILL_PROCESS, strikes=1000, shard=1)
    server.plan.trap("rescue.saved", Blow.FREEZE_THREAD)
    server.client().send(*spread("saved"))
    wait_until(lambda: list(server.folder(1).glob("unread-*")))
    wait_until(lambda: all(list(server.folder(shard).glob("log-*")) for shard in (0, 2)))
    server.kill()
    for trap in server.plan.traps:
        trap.disarm()
    ask_for(server, 2)
    with pytest.raises(RuntimeError, match="Start kevyd once with --shards 3 first"):
        server.start()
    ask_for(server, 3)
    server.start()
    ask_for(server, 2)
    server.restart()
    assert server.client()(*gather()) == [b"saved"] * 3


def test_systemd_is_asked_for_time(server):
    server.stop()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        server.env["NOTIFY_SOCKET"] = str(server.root / "notify")
        manager.bind(server.env["NOTIFY_SOCKET"])
        ask_for(server, 1)
        server.start()
        assert b"Re-homing the data from 2 to 1 shards\nEXTEND_TIMEOUT_USEC=" in manager.recv(999)


def test_the_feed_starts_over(start_server):
    server = start_server(config="[feed]\nenabled = true\n")
    server.client()("MSET", *range(100))
    generation, _ = server.client()("FEED.TAIL", 0)
    ask_for(server, 3)
    server.restart()
    client = server.client()
    assert client("FEED.READ", 0, generation, 0).startswith("FEEDRESYNC")
    assert [client("FEED.TAIL", shard)[1] for shard in range(3)] == [0, 0, 0]


def is_catching_signals(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("SigBlk:")[1].split()[0], 16) != 0


def test_a_stop_signal_ends_it_cleanly(server, client):
    client("MSET", *range(100))
    server.stop()
    ask_for(server, 3)
    lock = os.open(server.data_dir, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    server.spawn()
    wait_until(lambda: is_catching_signals(server.process.pid))
    server.process.terminate()
    os.close(lock)
    assert (server.wait(), names(server)) == (0, ["identity", "shard-0", "shard-1"])
