"""How kevyd starts, watches and stops its children, and guards the data directory."""

import os
import shutil
import signal
import stat
import threading
import time
from contextlib import suppress

from harness.children import facts, frozen, key_on, pid_of
from harness.files import file_stats
from harness.paths import KEVYD, ROUTER, SHARDD
from harness.resp import Error, encode
from harness.server import Server, wait_until


def test_a_silent_shard_gives_two_errors_and_is_used_again_when_it_wakes(start_server):
    server = start_server("--hang-timeout-ms", 60_000)
    silent, healthy = key_on(server, 0), key_on(server, 1)
    client, saver, other = server.client(), server.client(), server.client()
    with frozen(pid_of(server, "shard0")):
        start = time.monotonic()
        client.send_all([["INCR", silent], ["INCR", healthy]])
        saver.send("SAVE")
        assert other("SET", healthy + "other", 1) == "OK"
        assert client.read() == Error(
            "UNCERTAIN shard 0 is not answering; the command may have run"
        )
        assert time.monotonic() - start > 4.9
        assert client.read() == 1
        assert saver.read() == Error("ERR the checkpoint is not done yet: shard 0 is not answering")
        refusal = Error("TRYAGAIN shard 0 is not answering; the command did not run")
        assert client("INCR", silent) == refusal
        assert client("MSET", silent, 7, healthy, 7) == refusal
    wait_until(lambda: client("GET", silent) != refusal)
    assert client("MGET", silent, healthy) == [b"1", b"1"]
    assert facts(server, "shard0")["restarts"] == "0"


def test_a_hung_shard_is_killed_and_its_request_is_answered(start_server):
    server = start_server("--hang-timeout-ms", 500)
    key, client, pid = key_on(server, 0), server.client(), pid_of(server, "shard0")
    assert client("INCR", key) == 1
    with frozen(pid):
        assert client("INCR", key) == 2
    assert f"shard 0 (pid {pid}) is hung" in server.log()
    assert pid not in server.pids()


def test_a_hung_router_is_killed_and_the_next_takes_the_waiting_connection(start_server):
    server = start_server("--hang-timeout-ms", 500)
    with frozen(pid_of(server, "router0")):
        assert server.client()("PING") == "PONG"
    assert "router 0" in server.log() and "is hung" in server.log()


def test_a_stop_ends_though_a_child_is_hung_and_keeps_its_writes(start_server):
    server = start_server("--hang-timeout-ms", 500)
    key = key_on(server, 0)
    server.client()("SET", key, "value")
    with frozen(pid_of(server, "shard0")), frozen(pid_of(server, "router0")):
        assert server.stop() == 0
    server.start()
    assert server.client()("GET", key) == b"value"


def test_a_stop_under_load_keeps_every_acknowledged_write(server, client):
    def flood():
        with suppress(ConnectionError):
            while True:
                client.write(encode(*[["INCR", "count"]] * 500, ["BGSAVE", "SCHEDULE"]))

    thread = threading.Thread(target=flood)
    thread.start()
    replies = [client.read() for _ in range(5000)]
    server.process.terminate()
    with suppress(ConnectionError):
        while True:
            replies.append(client.read())
    thread.join()
    assert server.wait() == 0
    server.start()
    acknowledged = max(reply for reply in replies if isinstance(reply, int))
    assert int(server.client()("GET", "count")) >= acknowledged


def test_a_shard_that_dies_before_serving_is_tried_ever_less_often(server, client):
    key, folder = key_on(server, 0), server.data_dir / "shard-0"
    client("SET", key, "value")
    lock = folder / "snapshot.mdb-lock"
    pid = pid_of(server, "shard0")
    lock.unlink()
    lock.mkdir()
    start = time.monotonic()
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: int(facts(server, "shard0")["restarts"]) >= 6)
    assert time.monotonic() - start > 0.05 + 0.1 + 0.2 + 0.4
    assert facts(server, "shard0")["state"] == "failing"
    lock.rmdir()
    assert client("GET", key) == b"value"


def test_a_restarted_child_is_of_the_build_that_was_started(start_server, tmp_path):
    for program in (KEVYD, ROUTER, SHARDD):
        shutil.copy(program, tmp_path)
    server = start_server(program=tmp_path / KEVYD.name, shards=1)
    pid = pid_of(server, "shard0")
    (tmp_path / SHARDD.name).unlink()
    os.kill(pid, signal.SIGKILL)
    assert server.client()("INCR", "count") == 1


def test_the_children_die_with_kevyd_and_free_the_port_and_the_directory(server, client):
    client("SET", "key", "value")
    server.process.kill()
    wait_until(lambda: not server.pids())
    server.wait()
    server.start()
    assert server.client()("GET", "key") == b"value"


def test_ctrl_c_stops_the_server_in_order_and_a_hangup_does_not(server, client):
    pids = [pid_of(server, child) for child in ("shard0", "shard1", "router0")]
    os.killpg(server.process.pid, signal.SIGHUP)
    assert client("MSET", *range(20)) == "OK"
    assert set(pids) < set(server.pids())
    os.killpg(server.process.pid, signal.SIGINT)
    assert server.wait() == 0
    assert "stopping on SIGINT" in server.log() and "was killed" not in server.log()


def test_a_second_server_on_the_directory_or_the_port_is_refused(own, server, client):
    for flag, value, message in (
        ("--dir", server.data_dir, "another server or program is using it"),
        ("--port", server.port, "Address already in use"),
    ):
        second = own(Server())
        second.argv[second.argv.index(flag) + 1] = value
        second.spawn()
        assert second.wait() == 1
        assert message in second.log()
    assert client("INCR", "count") == 1


def test_the_stored_shard_count_is_kept_unless_another_is_asked_for(start_server):
    server = start_server(shards=3)
    server.client()("MSET", *range(200))
    assert server.stop() == 0
    del server.argv[-2:]
    server.start()
    assert server.info()["shards"] == "3"
    assert server.client()("EXISTS", *range(200)) == 100


def test_a_new_directory_gets_a_shard_for_each_usable_core(start_server):
    core = min(os.sched_getaffinity(0))
    assert start_server(shards=None, wrapper=["taskset", "-c", core]).info()["shards"] == "1"
    assert 1 <= int(start_server(shards=None).info()["shards"]) <= len(os.sched_getaffinity(0))


def test_every_file_is_private_whatever_the_umask(start_server):
    wrapper = ["sh", "-c", 'umask 0 && exec "$@"', "sh"]
    server = start_server("--unixsocket", "kevy.sock", wrapper=wrapper)
    server.client().pipeline([["MSET", *range(20)], ["SAVE"], ["MSET", *range(20)]])
    stats = {path: path.stat() for path in (server.root / "kevy.sock", server.data_dir)}
    stats |= file_stats(server.data_dir)
    assert any(path.name.startswith("log-") for path in stats)
    assert [path for path in stats if stat.S_IMODE(stats[path].st_mode) & 0o077] == []


def test_no_file_takes_the_place_of_a_closed_standard_stream(start_server):
    server = start_server(wrapper=["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"])
    assert server.client()("MSET", *range(20)) == "OK"
    streams = {os.readlink(f"/proc/{pid}/fd/{fd}") for pid in server.pids() for fd in range(3)}
    assert streams == {os.devnull}


def test_without_aof_there_are_no_files_and_a_killed_shard_says_that_it_is_empty(start_server):
    server = start_server(config="[persistence]\naof = false\n")
    lost, kept, client = key_on(server, 0), key_on(server, 1), server.client()
    client("MSET", lost, 1, kept, 1)
    for command in ("save", "bgsave", "bgrewriteaof"):
        expected = f"ERR '{command}' needs a disk, and aof = false keeps the data in memory"
        assert client(command) == Error(expected)
    os.kill(pid_of(server, "shard0"), signal.SIGKILL)
    assert client("MGET", lost, kept) == [None, b"1"]
    assert client("MSET", lost, 2, kept, 2) == "OK"
    assert [facts(server, shard)["lost_data"] for shard in ("shard0", "shard1")] == ["1", "0"]
    assert "came back empty" in server.log()
    assert server.stop() == 0
    assert not server.data_dir.exists()
