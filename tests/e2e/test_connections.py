"""Who may connect, over what, and what becomes of a connection that misbehaves."""

import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from harness.children import client_on, facts, frozen, key_on, pid_of
from harness.paths import SOURCE_DIR
from harness.resp import Client, Error, encode
from harness.server import Server, wait_until


def has_ipv6_loopback():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.skipif(not has_ipv6_loopback(), reason="this machine has no IPv6 loopback")
def test_ipv6_and_ipv4_reach_the_same_data(start_server):
    server = start_server("--bind", "127.0.0.1 ::1")
    server.client()("SET", "key", "value")
    with Client(server.port, host="::1") as client:
        assert client("GET", "key") == b"value"
        assert f" laddr=[::1]:{server.port} ".encode() in client("CLIENT", "INFO")


def test_a_unix_socket_is_taken_over_after_a_crash_and_removed_at_a_stop(start_server):
    server = start_server("--unixsocket", "kevy.sock")
    path = server.root / "kevy.sock"
    with Client(path) as client:
        assert client("SET", "key", "value") == "OK"
    server.kill()
    server.start()
    with Client(path) as client:
        assert client("GET", "key") == b"value"
    assert server.stop() == 0
    assert not path.exists()


def test_a_unix_socket_in_use_and_a_plain_file_are_left_alone(start_server):
    first = start_server("--unixsocket", "kevy.sock")
    for path in (first.root / "kevy.sock", first.config_file):
        with pytest.raises(RuntimeError, match=f"cannot listen on {path}"):
            start_server("--unixsocket", path)
    assert first.config_file.exists()
    with Client(first.root / "kevy.sock") as client:
        assert client("PING") == "PONG"


def test_maxclients_counts_the_connections_of_all_routers(start_server):
    server = start_server("--routers", 2)
    first, second = client_on(server, 0), client_on(server, 1)
    open_count = int(first.info()["connected_clients"])
    first("CONFIG", "SET", "maxclients", open_count)
    refused = server.client()
    assert refused.read() == Error("ERR max number of clients reached")
    assert refused.is_closed()
    second.close()
    wait_until(lambda: int(first.info()["connected_clients"]) < open_count)
    assert server.client()("PING") == "PONG"
    assert first.info()["rejected_connections"] == "1"


def test_a_router_without_descriptors_goes_on_and_accepts_again_later(start_server):
    server = start_server(wrapper=["prlimit", "--nofile=64"])
    clients = [server.client() for _ in range(80)]
    wait_until(lambda: "cannot accept a connection" in server.log())
    assert clients[0]("INCR", "count") == 1
    for client in clients[:-1]:
        client.close()
    assert clients[-1]("INCR", "count") == 2


def hang_up_abruptly(client):
    client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.close()


def test_replies_for_a_client_that_left_reach_nobody_else(server, client):
    slow, quick = key_on(server, 0), key_on(server, 1)
    client("MSET", slow, "old", quick, "old")
    with frozen(pid_of(server, "shard0")):
        for _ in range(20):
            leaver = server.client()
            leaver.send_all([["PING"], ["MGET", slow, quick], ["GET", slow], ["GET", quick]])
            assert leaver.read() == "PONG"
            hang_up_abruptly(leaver)
        newcomers = [server.client() for _ in range(20)]
        for newcomer in newcomers:
            newcomer.send("STRLEN", slow)
    assert all([newcomer.read(), newcomer("PING")] == [3, "PONG"] for newcomer in newcomers)
    wait_until(lambda: client.info()["connected_clients"] == "21")


@pytest.mark.parametrize("write", [["SET", "{hot}1", "value"], ["ZADD", "{hot}1", "INCR", 1, "a"]])
def test_a_flood_at_one_shard_does_not_starve_other_clients(server, client, write):
    flooder, is_done = server.client(), threading.Event()
    burst = encode(write) * 2000
    client("SET", "hot", "value")

    def flood():
        while not is_done.is_set():
            flooder.write(burst)

    thread = threading.Thread(target=flood)
    thread.start()
    try:
        wait_until(lambda: client("EXISTS", "{hot}1"))
        assert all(server.client()("GET", "hot") == b"value" for _ in range(20))
        assert client("SAVE") == "OK"
    finally:
        is_done.set()
        thread.join()


def flood_without_reading(client, request):
    with pytest.raises(ConnectionError):
        while True:
            client.write(request * 1000)


def test_a_slow_reader_is_paused_at_the_output_limit_and_loses_nothing(start_server):
    server = start_server("--client-output-limit", "1mb")
    reader, other, value = server.client(), server.client(), b"v" * 10_000
    other("SET", "key", value)
    reader.send_all([["GET", "key"], ["INCR", "taken"]] * 3000)
    wait_until(lambda: int(other("GET", "taken") or 0) > 100)
    assert other("SAVE") == "OK"
    assert int(other("GET", "taken")) < 3000
    assert all([reader.read(), reader.read()] == [value, count] for count in range(1, 3001))


def test_clients_that_never_read_are_cut_off_and_a_stranger_far_sooner(start_server):
    server = start_server("--client-output-limit", "64mb")
    member, other = server.client(), server.client()
    other("SET", "key", "v" * 1000)
    other("CONFIG", "SET", "requirepass", "secret")
    stranger = threading.Thread(target=flood_without_reading, args=(server.client(), b"a\n"))
    stranger.start()
    flood_without_reading(member, b"GET key\n")
    stranger.join()
    stats = other.info()
    assert stats["client_output_buffer_limit_disconnections"] == "2"
    assert "past client_output_limit" in server.log()
    assert other("STRLEN", "key") == 1000
    assert int(stats["total_commands_processed"]) < 1_000_000


def test_a_reply_past_the_hard_limit_closes_its_client_unsent(server, client):
    subscriber = server.client(protocol=3)
    subscriber("SUBSCRIBE", "news")
    client("MSET", "small", "v" * 1000, "large", "v" * 200_000)
    assert client("CONFIG", "SET", "client-output-buffer-limit", "normal 1 0 0") == "OK"

    assert client("STRLEN", "large") == len(subscriber("GET", "large"))
    assert client("GET", "small") == b"v" * 1000
    client.send("GET", "large")
    assert client.is_closed()
    assert server.info()["client_output_buffer_limit_disconnections"] == "1"


@pytest.mark.parametrize("kind", ["normal", "pubsub"])
def test_a_client_may_pass_the_soft_limit_only_for_a_while(server, client, kind):
    slow, value = server.client(), b"v" * 20_000_000
    slow.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 200_000)
    client("SET", "key", value)
    if kind == "pubsub":
        slow("SUBSCRIBE", "news")

    def fall_behind(seconds):
        client("CONFIG", "SET", "client-output-buffer-limit", f"{kind} 0 1mb {seconds}")
        if kind == "pubsub":
            client("PUBLISH", "news", value)
        else:
            slow.send("GET", "key")

    fall_behind(1000)
    time.sleep(0.3)
    assert slow.read() in (value, [b"message", b"news", value])
    fall_behind(1)
    wait_until(lambda: "past its soft" in server.log())
    with pytest.raises(ConnectionError):
        slow.read()


def test_output_limits_are_set_by_class_and_rewritten(server, client):
    name = "client-output-buffer-limit"
    assert client("CONFIG", "SET", name, "NORMAL 1mb 2kb 3 replica 4 5 6") == "OK"
    for bad, cause in [
        ("pubsub 1 2", "Wrong number of arguments"),
        ("pubsub 1 2 3 master 1 2 3", "Invalid client class"),
        ("pubsub 1mbs 2 3", "Error in hard, soft or soft_seconds"),
        ("pubsub 1 2 -3", "Error in hard, soft or soft_seconds"),
    ]:
        assert cause in client("CONFIG", "SET", name, bad)
    assert client("CONFIG", "REWRITE") == "OK"
    server.restart()

    shown = server.client()("CONFIG", "GET", name)[1]
    assert shown == b"normal 1048576 2048 3 slave 4 5 6 pubsub 33554432 8388608 60"


def test_replies_that_arrive_after_their_client_was_cut_off_are_dropped(start_server):
    server = start_server("--client-output-limit", "64kb")
    late, large = key_on(server, 0), key_on(server, 1)
    greedy, other = server.client(), server.client()
    other("SET", large, "v" * 200_000)
    with frozen(pid_of(server, "shard0")):
        greedy.send_all([["GET", late]] + [["GET", large]] * 20)
        assert greedy.is_closed()
    assert other("MGET", late, large) == [None, b"v" * 200_000]
    assert server.log().count("far past client_output_limit") == 1


def test_two_routers_share_the_connections(start_server):
    server = start_server("--routers", 2)
    wait_until(lambda: "ready to accept" in server.log())
    clients = [server.client() for _ in range(40)]
    assert len({client("CLIENT", "ID") for client in clients}) == len(clients)
    assert all(int(facts(server, router)["clients"]) >= 5 for router in ("router0", "router1"))


def test_a_setting_holds_at_once_on_another_router_even_if_a_client_waits_there(start_server):
    server = start_server("--routers", 2, shards=1)
    first, second, waiter = client_on(server, 0), client_on(server, 1), client_on(server, 1)
    with frozen(pid_of(server, "shard0")):
        waiter.send("SAVE")
        for count in range(100, 200):
            time.sleep(0.001)  # long enough for a router to fall asleep
            assert first("CONFIG", "SET", "maxclients", count) == "OK"
            assert second("CONFIG", "GET", "maxclients")[1] == b"%d" % count


def test_another_router_sees_writes_whole_and_in_their_order(start_server):
    server = start_server("--routers", 2)
    a, b, rounds = key_on(server, 0), key_on(server, 1), 20_000
    writer, reader = client_on(server, 0), client_on(server, 1)
    keys = [a, b, a + "pair", b + "pair"]
    writer("MSET", *(word for key in keys for word in (key, 0)))
    writes = [[["INCR", a], ["INCR", b], ["MSET", keys[2], n, keys[3], n]] for n in range(rounds)]
    thread = threading.Thread(target=writer.write, args=(b"".join(encode(*w) for w in writes),))
    thread.start()
    second = 0
    while second < rounds:
        for reply in reader.pipeline([["MGET", *keys]] * 20):
            first, second, left, right = map(int, reply)
            assert first - second in (0, 1) and left == right
    thread.join()


def test_the_death_of_a_router_drops_only_its_own_connections(start_server):
    server = start_server("--routers", 2)
    doomed, other = client_on(server, 0), client_on(server, 1)
    assert doomed("INCR", "count") == 1
    os.kill(pid_of(server, "router0"), signal.SIGKILL)
    assert doomed.is_closed()
    assert other("INCR", "count") == 2
    assert client_on(server, 0)("INCR", "count") == 3


# In a network of the test's own, where this address is on the loopback device and leads nowhere.
OWN_NETWORK = ["unshare", "--user", "--map-root-user", "--net"]
OUTSIDE = "192.0.2.1"
SET_UP_NETWORK = f'ip link set lo up && ip address add {OUTSIDE}/32 dev lo && exec "$@"'
IN_OWN_NETWORK = [*OWN_NETWORK, "sh", "-c", SET_UP_NETWORK, "sh"]


def visit_from_outside():
    with Server("--bind", f"127.0.0.1 {OUTSIDE}") as server:
        local = server.client()
        with Client(server.port, host=OUTSIDE) as visitor:
            assert visitor.read().startswith("DENIED ") and visitor.is_closed()
        local("CONFIG", "SET", "requirepass", "secret")
        with Client(server.port, host=OUTSIDE) as visitor:
            assert visitor("AUTH", "secret") == "OK"
        local("CONFIG", "SET", "requirepass", "", "protected-mode", "no")
        with Client(server.port, host=OUTSIDE) as visitor:
            assert visitor("PING") == "PONG"
    with Server() as server, pytest.raises(ConnectionRefusedError):
        Client(server.port, host=OUTSIDE)


def test_other_machines_need_a_password_or_leave_by_name():
    if not shutil.which("unshare") or subprocess.run([*IN_OWN_NETWORK, "true"]).returncode != 0:
        pytest.skip("cannot make a network namespace")
    program = f"from {Path(__file__).stem} import visit_from_outside; visit_from_outside()"
    paths = {"PYTHONPATH": f"{SOURCE_DIR / 'tests'}:{Path(__file__).parent}"}
    subprocess.run(
        [*IN_OWN_NETWORK, sys.executable, "-Bc", program], env=os.environ | paths, check=True
    )


def test_an_idle_connection_gives_its_buffers_back(server, client):
    def bytes_held():
        line = client("CLIENT", "LIST", "ID", idler_id)
        return int(line.split(b"tot-mem=")[1].split()[0])

    idler = server.client()
    idler_id = idler("CLIENT", "ID")
    idler("SET", "key", "v" * 1000)
    assert idler.pipeline([("GET", "key")] * 30) == [b"v" * 1000] * 30
    wait_until(lambda: bytes_held() < 2000)
    assert idler.pipeline([("GET", "key")] * 30) == [b"v" * 1000] * 30


def test_the_replies_of_a_transaction_can_share_one_send(client):
    def sends():
        return int(client.info("stats")["total_writes_processed"])

    def sends_of_a_transaction():
        before = sends()
        assert client.pipeline([("MULTI",), ("GET", "key"), ("EXEC",)]) == ["OK", "QUEUED", [None]]
        sends_of_info = 1
        return sends() - before - sends_of_info

    wait_until(lambda: sends_of_a_transaction() == 1)


def test_a_reply_that_waits_for_company_is_sent_before_a_close(start_server):
    server = start_server("--routers", 1, "--hang-timeout-ms", 600_000)
    killer = server.client()
    key = key_on(server, 0)

    def kill_with_a_reply_ready(victim):
        victim_id = victim("CLIENT", "ID")
        victim.send_all([("PING",), ("GET", key)])
        wait_until(lambda: b" cmd=get " in killer("CLIENT", "LIST", "ID", victim_id))
        assert killer("CLIENT", "KILL", "ID", victim_id) == 1

    with frozen(pid_of(server, "shard0")):
        for victim in [server.client() for _ in range(20)]:
            kill_with_a_reply_ready(victim)
            assert victim.read() == "PONG"
            assert victim.is_closed()
