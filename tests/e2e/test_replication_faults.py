"""Breaks, crashes and failovers. Each ends in equal data, and from the log where that is safe."""

import random
import shutil
import socket
from contextlib import contextmanager, suppress
from itertools import count

import pytest

from faults.bank import AUDIT, Bank, check_audit
from faults.disk import Loss
from faults.plan import Blow
from faults.server import key_on
from faults.workload import on_the_wire
from harness import sample
from harness.backups import back_up, refusal
from harness.children import facts, kill_child
from harness.replication import (
    Cable,
    catch_up,
    digest,
    is_linked,
    link,
    link_error,
    offset,
    point,
    syncs,
)
from harness.resp import decode
from harness.server import wait_until

_serials = count()


def write(server, keys=50, value_bytes=8):
    """No part of it may be repeated or left out without changing the digest."""
    serial = next(_serials)
    with server.client() as client:
        client.pipeline(("RPUSH", f"list:{n}", f"{serial:0{value_bytes}}") for n in range(keys))


def converge(primary, *replicas):
    write(primary)
    catch_up(primary, *replicas)
    assert [digest(replica) for replica in replicas] == [digest(primary)] * len(replicas)


def crash(server):
    server.kill()
    server.start()


def save_and_restart(server):
    assert server.client()("SAVE") == "OK"
    server.restart()


MISHAPS = {
    "stop": save_and_restart,
    "kill": crash,
    "router": lambda server: kill_child(server, "router0"),
    "shard": lambda server: kill_child(server, "shard1"),
}


@pytest.mark.parametrize("side", ["primary", "replica"])
def test_a_restart_of_either_side_goes_on_from_the_log(start_server, side):
    primary, replica = start_server(), start_server(shards=3)
    link(replica, primary)
    for name, mishap in MISHAPS.items():
        full_before = syncs(primary)[0]
        write(primary)
        mishap(primary if side == "primary" else replica)
        converge(primary, replica)
        assert syncs(primary)[0] in (0, full_before), name
    assert replica.log().count("in place of the data") == 1


def test_a_break_is_made_up_for_across_checkpoints(start_server, server, client):
    replica = start_server()
    with Cable(server) as cable:
        link(replica, cable)
        for _ in range(3):
            cable.budget = 700
            write(server)
            wait_until(lambda: cable.budget == 0)
            cable.is_cut = True
            wait_until(lambda: not is_linked(replica))
            client("SAVE")
            assert replica.client()("LLEN", "list:0") >= 0
            cable.budget, cable.is_cut = None, False
            converge(server, replica)
    assert syncs(server)[0] == 1


def test_an_expiry_just_after_the_last_write_is_not_skipped(start_server, server, client):
    replica = start_server()
    link(replica, server)
    assert client.pipeline([["SET", "k", 1, "PX", 300], ["WAIT", 1, 0]]) == ["OK", 1]
    replica.stop()
    wait_until(lambda: server.info("stats")["expired_keys"] == "1")
    replica.start()
    converge(server, replica)
    assert replica.client()("DBSIZE") == 50 and syncs(server) == (1, 1)


def test_the_role_outlasts_a_restart_until_the_setting_changes(start_server, server):
    def role_after_restart():
        other.restart()
        return other.client()("ROLE")[0]

    other = start_server("--replicaof", f"127.0.0.1 {server.port}")
    catch_up(server, other)
    other.client()("REPLICAOF", "NO", "ONE")
    assert role_after_restart() == b"master"
    write(other)
    link(other, server)
    assert role_after_restart() == b"slave"
    converge(server, other)
    del other.argv[-2:]
    assert role_after_restart() == b"master"


def test_another_shard_count_costs_a_full_sync_only_on_the_primary(start_server, server):
    replica = start_server()
    link(replica, server)
    converge(server, replica)
    replica.argv += ["--shards", 3]
    replica.restart()
    converge(server, replica)
    assert syncs(server) == (1, 1)
    server.argv += ["--shards", 1]
    server.restart()
    converge(server, replica)
    assert syncs(server) == (1, 0)


@pytest.mark.parametrize("lost", ["all", "of one shard"])
def test_writes_that_the_primary_has_lost_do_not_stay(start_faulty, start_server, lost):
    """The new writes have the positions and the sizes of the lost ones."""
    primary, replica = start_faulty(), start_server()
    link(replica, primary)
    primary.restart()
    shutil.copytree(primary.data_dir, primary.root / "old")
    writes = [("SET", key_on(shard, "k"), "lost") for shard in range(3)]
    primary.client().pipeline(writes)
    catch_up(primary, replica)
    replica.stop()
    primary.kill()
    for shard in range(3 if lost == "all" else 1):
        shutil.rmtree(primary.folder(shard))
        shutil.copytree(primary.root / "old" / f"shard-{shard}", primary.folder(shard))
    primary.start()
    if lost == "all":
        primary.client().pipeline((*words[:2], "kept") for words in writes)
    replica.start()
    converge(primary, replica)
    assert syncs(primary) == (1, 0)


def test_a_power_cut_leaves_a_replica_at_a_whole_write(start_faulty, server):
    replica, bank = start_faulty(journaled=True), Bank(server, "power")
    rng = random.Random("power")
    with Cable(server) as cable:
        link(replica, cable)
        assert server.client()("WAITAOF", 0, 1, 0)[1] == 1
        for loss in [*Loss, None, None]:
            for _ in range(4):
                bank.run()
            cable.is_cut = True
            replica.cut_power(rng, loss)
            replica.start()
            check_audit(replica.client().pipeline(on_the_wire(AUDIT))[-1])
            cable.is_cut = False
            converge(server, replica)
    assert syncs(server)[0] == 1


def test_waitaof_waits_for_both_disks(start_faulty):
    primary, replica = (start_faulty(journaled=True) for _ in range(2))
    link(replica, primary)
    write(primary)
    expected = digest(primary)
    assert primary.client()("WAITAOF", 1, 1, 0) == [1, 1]
    for server in (primary, replica):
        server.cut_power(random.Random(0), Loss.ALL)
    for server in (replica, primary):
        server.start()
        assert digest(server) == expected


def test_a_replica_with_a_full_disk_leaves_no_gap(start_faulty, server):
    replica = start_faulty()
    link(replica, server)
    replica.plan.fill_disk("*/log-*")
    wait_until(lambda: write(server) or not is_linked(replica))
    replica.plan.mend_disk()
    converge(server, replica)
    assert syncs(server)[0] == 1


def test_a_shard_without_a_disk_comes_back_with_all_its_keys(start_server, server):
    replica = start_server("--aof", "false")
    link(replica, server)
    converge(server, replica)
    reader = replica.client()
    kill_child(replica, "shard1")
    assert all(reader("LLEN", f"list:{n}") != 0 for n in range(50))
    wait_until(lambda: syncs(server)[0] == 2)
    converge(server, replica)


def test_a_failover_goes_on_from_the_log_where_histories_agree(start_server):
    old, heir, behind = (start_server(shards=shards) for shards in (2, 3, 1))
    link(heir, old)
    with Cable(old) as cable:
        link(behind, cable)
        converge(old, heir, behind)
        cable.budget = 0
        for _ in range(5):
            converge(old, heir)
        assert offset(behind) < offset(heir)
        old.kill()
    heir.client()("REPLICAOF", "NO", "ONE")
    write(heir)
    old.start()
    for server in (behind, old):
        link(server, heir)
    converge(heir, behind, old)
    assert syncs(heir) == (0, 2)


def test_whoever_has_more_than_the_new_primary_loses_it(start_server):
    old, heir, ahead, fresh = (start_server() for _ in range(4))
    for replica in (heir, ahead):
        link(replica, old)
    converge(old, heir, ahead)
    heir.client()("REPLICAOF", "NO", "ONE")
    converge(old, ahead)
    for server in (ahead, old, fresh):
        link(server, heir)
    converge(heir, ahead, old, fresh)
    assert syncs(heir) == (3, 0)


def test_a_former_replica_that_has_written_does_not_go_on(start_server, server):
    other = start_server()
    link(other, server)
    converge(server, other)
    other.client().pipeline([["REPLICAOF", "NO", "ONE"], ["SET", "stray", 1]])
    link(other, server)
    converge(server, other)
    assert syncs(server) == (2, 0)


@pytest.mark.parametrize(
    "line", ["SET old 1", "IDX.CREATE old ON PREFIX u: FIELD n TYPE i64 KIND range"]
)
def test_a_broken_transfer_leaves_the_old_data(start_server, server, line):
    def contents():
        return reader("KEYS", "*"), [index[:2] for index in reader("IDX.LIST")]

    write(server, 1000, 1000)
    replica = start_server()
    reader = replica.client()
    reader(*line.split())
    old = contents()
    with Cable(server) as cable:
        cable.budget = 500_000
        point(replica, cable)
        wait_until(lambda: replica.info("replication")["master_sync_in_progress"] == "1")
        assert contents() == old
    link_error(replica)
    assert reader("REPLICAOF", "NO", "ONE") == "OK" and contents() == old


@pytest.mark.parametrize("mishap", ["cut", "promotion", "kill", "router"])
def test_an_empty_replica_loads_at_once_and_a_break_leaves_it_empty(start_server, server, mishap):
    write(server, 1000, 1000)
    replica = start_server()
    with Cable(server) as cable:
        for _ in range(2):  # the second time it has a bookmark
            cable.budget, cable.is_cut = 500_000, False
            point(replica, cable)
            wait_until(lambda: replica.info("keyspace"))
            assert replica.client()("LLEN", "list:1").startswith("LOADING")
            if mishap == "promotion":
                assert replica.client()("REPLICAOF", "NO", "ONE") == "OK"
            cable.is_cut = mishap == "cut"
            if mishap in MISHAPS:
                MISHAPS[mishap](replica)
            wait_until(lambda: replica.info("persistence")["loading"] == "0")
            lines = ["REPLICAOF NO ONE", "KEYS *", "SET own 1", "DEL own"]
            assert replica.client().pipeline(map(str.split, lines)) == ["OK", [], "OK", 1]
    link(replica, server)
    converge(server, replica)


@pytest.mark.parametrize("mishap", ["kill", "router"])
def test_a_broken_load_is_neither_served_nor_promoted(start_faulty, server, mishap):
    write(server, 6000, 1000)
    replica = start_faulty()
    replica.client()("SET", "old", 1)
    with Cable(server) as cable:
        trap = replica.plan.trap("replication.loading", Blow.FREEZE_THREAD, hit=50)
        point(replica, cable)
        wait_until(lambda: trap.is_spent)
        cable.is_cut = True
        MISHAPS[mishap](replica)
        reader = replica.client()
        for line in ("LLEN list:1", "DBSIZE", "MGET a b c", "REPLICAOF NO ONE"):
            assert reader(*line.split()).startswith("LOADING"), line
        assert (replica.info()["loading"], replica.info()["slave_priority"]) == ("1", "0")
        cable.is_cut = False
        converge(server, replica)
    assert replica.info()["slave_priority"] == "100"


@pytest.mark.parametrize("count", [2, len(sample.DECLARATIONS)], ids=["no tables", "all"])
def test_a_shard_that_dies_in_a_load_takes_up_each_declaration_once(
    start_server, server, client, count
):
    def loaded_keys():
        return int(replica.info("keyspace").get("db0", "keys=0").split(",")[0][5:])

    client.pipeline(line.split() for line in sample.DECLARATIONS[:count])
    write(server, 4000, 1000)
    assert client("SAVE") == "OK"
    replica = start_server()
    with Cable(server) as cable:
        cable.budget = 3_500_000  # The declarations come with the first shard's keys.
        point(replica, cable)
        wait_until(lambda: loaded_keys() > 2500)
        kill_child(replica, "shard1")
        cable.budget = None
        converge(server, replica)
        assert syncs(server) == (1, 0)
        assert replica.info("indexes")["indexes"] == server.info("indexes")["indexes"]
        wait_until(lambda: replica.info("indexes")["indexes_building"] == "0")


@pytest.mark.parametrize("step", ["copied", "spooled", "loading"])
def test_a_full_sync_outlives_a_death_at_each_step(start_faulty, step):
    primary, replica = start_faulty(), start_faulty()
    write(primary, 1000, 1000)
    replica.client()("SET", "old", 1)
    victim = primary if step == "copied" else replica
    trap = victim.plan.trap(f"replication.{step}", Blow.KILL_PROCESS)
    with suppress(ConnectionError):
        point(replica, primary)
    wait_until(lambda: trap.is_spent)
    converge(primary, replica)


def test_no_key_seems_missing_during_a_full_sync(start_server):
    first, second, replica = start_server(), start_server(), start_server("--routers", 2)
    for primary in (first, second):
        write(primary, 3000, 100)
    link(replica, first)
    reader = replica.client()
    for primary in (second, first):
        point(replica, primary)
        while not is_linked(replica):
            for reply in reader.pipeline(("LLEN", f"list:{n}") for n in range(0, 3000, 30)):
                assert reply == 1 or reply.startswith("LOADING")


def test_a_stalled_sync_holds_no_snapshot_and_catches_up(start_server):
    primary = start_server("--checkpoint-log-size", "64kb", "--repl-backlog-size", 1)
    write(primary, 4000, 4000)
    replica = start_server()
    with Cable(primary) as cable:
        cable.budget = 200_000
        point(replica, cable)
        wait_until(lambda: cable.budget == 0)
        wait_until(lambda: primary.info("persistence")["snapshot_reader_age_ms"] == "0")
        for _ in range(3):
            write(primary, 200, 1000)
            primary.client()("SAVE")
        cable.budget = None
        converge(primary, replica)
    assert syncs(primary) == (1, 0)


def test_the_limit_that_stops_a_lagging_replica_is_named(start_server):
    flags = ["--repl-backlog-size", 1, "--repl-lag-limit", "1mb"]
    primary, replica = start_server(*flags, shards=1), start_server()

    def count_files_after_checkpoint():
        write(primary, 100, 20000)
        primary.client()("SAVE")
        return len(list(primary.data_dir.glob("shard-0/log-*")))

    with Cable(primary) as cable:
        link(replica, cable)
        cable.budget = 0
        for _ in range(10):  # more than the sockets hold
            count_files_after_checkpoint()
        wait_until(lambda: count_files_after_checkpoint() <= 1)
        cable.budget = None
        converge(primary, replica)
    assert "repl_lag_limit" in primary.log()
    assert syncs(primary) == (2, 0)


def test_an_idle_link_lives_and_a_silent_one_is_given_up(start_server):
    primary, replica = (start_server("--repl-timeout", 1) for _ in range(2))
    with Cable(primary) as cable:
        link(replica, cable)
        cable.budget = 1000
        wait_until(lambda: cable.budget <= 1000 - 3 * 48)
        assert primary.client()("WAIT", 1, 1000) == 1 and syncs(primary) == (1, 0)
        cable.budget = 0
        assert "repl_timeout" in link_error(replica)
        cable.budget = None
        converge(primary, replica)


def test_both_stop_promptly_in_the_middle_of_a_sync(start_server, server):
    write(server, 2000, 4000)
    replica = start_server()
    with Cable(server) as cable:
        cable.budget = 200_000
        point(replica, cable)
        wait_until(lambda: cable.budget == 0)
        assert facts(server, "slave0")["state"] == "send_bulk"
        assert (server.stop(), replica.stop()) == (0, 0)
    assert "was killed" not in server.log() + replica.log()


def test_a_damaged_record_of_the_role_is_named(start_server, server):
    replica = start_server()
    link(replica, server)
    replica.stop()
    (replica.data_dir / "replication").write_bytes(b"junk")
    with pytest.raises(RuntimeError, match="replication is damaged"):
        replica.start()


@contextmanager
def mock_primary(replica, answer):
    """Goes through the handshake once, and answers PSYNC with these bytes."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        assert replica.client()("REPLICAOF", *listener.getsockname()) == "OK"
        with listener.accept()[0] as peer, peer.makefile("rb") as requests:
            while decode(requests, [])[0] != b"PSYNC":
                peer.sendall(b"+OK\r\n")
            peer.sendall(answer)
            yield peer


def message(kind, body=b""):
    return b"".join(n.to_bytes(8, "little") for n in (kind, len(body), 1, 1, 1, 1)) + body


FULL = b"+FULLRESYNC " + b"a" * 40 + b" 7\r\n"
RDB = b"REDIS0011\xfe\x00\x00\x03new\x01v\xff" + bytes(8)


@pytest.mark.parametrize(
    "answer, words",
    [
        (b"-LOADING not yet\r\n", "LOADING not yet"),
        (b"+CONTINUE\r\n", "in place of a reply to PSYNC"),
        (b"x" * 5000, "does not speak RESP"),
        (FULL + b"$99\r\n" + RDB[:-9], "closed the connection"),
        (FULL + b"$99\r\n" + RDB, "out of place"),
        (FULL + b"$26\r\n" + RDB[:-1] + b"\1", "checksum"),
        (FULL + b"$26\r\n" + RDB.replace(b"\xfe\x00", b"\xfe\x20"), "database 32"),
        (b"+KEVYSTREAM\r\n" + message(9), "malformed"),
        (b"+KEVYSTREAM\r\n" + message(2, b"\x7f\0\0\0\0"), "does not know"),
    ],
    ids=range(9),
)
def test_a_bad_answer_is_named_and_costs_no_data(server, client, answer, words):
    client("SET", "old", 1)
    with mock_primary(server, answer) as peer:
        peer.shutdown(socket.SHUT_WR)
        assert words in link_error(server)
    assert client.pipeline([["REPLICAOF", "NO", "ONE"], ["KEYS", "*"]]) == ["OK", [b"old"]]


def test_a_write_that_does_not_fit_puts_the_data_out_of_reach(start_server, server, client):
    deletion_of_a_missing_key = b"\x02\x04\x00\x01k\x00"
    with mock_primary(server, b"+KEVYSTREAM\r\n" + message(2, deletion_of_a_missing_key)):
        assert "do not fit" in link_error(server)
    assert client("GET", "k").startswith("LOADING")
    primary = start_server()
    link(server, primary)
    converge(primary, server)


def copy_of(primary):
    """The parts of a full copy, as the primary sends them, without the end."""
    parts = b""
    with socket.create_connection(("127.0.0.1", primary.port)) as peer, peer.makefile("rb") as sent:
        peer.sendall(b"REPLCONF capa kevy-1\r\nPSYNC ? -1\r\n")
        assert sent.readline() + sent.readline() == b"+OK\r\n+KEVYSTREAM\r\n"
        while (head := sent.read(48))[0] != 4:
            parts += head + sent.read(int.from_bytes(head[8:16], "little"))
    return b"+KEVYSTREAM\r\n" + parts


def deletion_on(shard):
    key = key_on(shard)
    return b"\x02\x04\x00" + bytes([len(key)]) + key + b"\x00"


def assert_no_shard_has_the_index(replica):
    """Imports from Redis, which leaves in force whatever the shards have."""
    with mock_primary(replica, FULL + b"$%d\r\n" % len(RDB) + RDB):
        wait_until(lambda: is_linked(replica))
    assert replica.client()("REPLICAOF", "NO", "ONE") == "OK"
    replica.restart()
    assert replica.client()(*sample.DECLARATIONS[0].split()) == "OK"


def test_no_shard_ends_a_copy_that_another_has_refused(start_faulty, server, client):
    client(*sample.DECLARATIONS[0].split())
    replica = start_faulty()
    replica.client()("SET", "old", 1)
    with mock_primary(replica, copy_of(server) + message(3, deletion_on(1)) + message(4)):
        assert "do not fit" in link_error(replica)
    assert_no_shard_has_the_index(replica)


def test_a_shard_that_skips_a_part_of_a_copy_forgets_its_declarations(start_faulty, server, client):
    client(*sample.DECLARATIONS[0].split())
    client("MSET", key_on(0), 1, key_on(1), 1)
    replica = start_faulty()
    with mock_primary(replica, b"+KEVYSTREAM\r\n" + message(2, deletion_on(0))):
        assert "do not fit" in link_error(replica)  # so that no load is undone
    with mock_primary(replica, copy_of(server)) as peer:
        wait_until(lambda: replica.info("keyspace").get("db0", "").startswith("keys=2,"))
        replica.plan.trap("batch.ran", Blow.KILL_PROCESS, strikes=2, shard=1)
        peer.sendall(message(3, deletion_on(1)))
        wait_until(lambda: "died twice" in link_error(replica))
    assert_no_shard_has_the_index(replica)


@pytest.mark.parametrize("place", ["log", "snapshot"])
def test_a_missed_write_is_not_lost_in_a_re_homing(start_faulty, server, place):
    def start_with(shards):
        replica.argv[replica.argv.index("--shards") + 1] = shards
        replica.start()

    replica = start_faulty()
    with mock_primary(replica, b"+KEVYSTREAM\r\n" + message(2, deletion_on(1))):
        assert "do not fit" in link_error(replica)
    if place == "snapshot":
        assert replica.client()("SAVE") == "OK"
    replica.stop()
    with pytest.raises(RuntimeError, match="shard 1 has missed a write"):
        start_with(2)
    start_with(3)
    assert replica.client()("GET", "k").startswith("LOADING")
    link(replica, server)
    replica.stop()
    start_with(2)
    converge(server, replica)


@pytest.mark.parametrize("place", ["log", "snapshot"])
@pytest.mark.parametrize("state", ["filling", "broken"])
def test_a_part_of_the_data_never_replaces_a_backup(start_faulty, server, tmp_path, state, place):
    server.client()("SET", "k", 1)
    replica = start_faulty()
    file = back_up(replica.data_dir, tmp_path / "nightly")
    old_content = file.read_bytes()
    misfit = b"+KEVYSTREAM\r\n" + message(2, deletion_on(1))
    with mock_primary(replica, copy_of(server) if state == "filling" else misfit):
        wait_until(lambda: replica.info("keyspace") if state == "filling" else link_error(replica))
        if place == "snapshot":
            assert replica.client()("SAVE") == "OK"
        assert "only a part" in refusal("backup", "--data-dir", replica.data_dir, "--to", file)
    assert list(tmp_path.iterdir()) == [file] and file.read_bytes() == old_content
    link(replica, server)
    back_up(replica.data_dir, file)


@pytest.mark.parametrize("mishap", ["shard", "kill"])
def test_own_declarations_outlive_a_death_in_an_import(start_faulty, mishap):
    replica = start_faulty()
    replica.client().pipeline(map(str.split, sample.DECLARATIONS))
    index_count = replica.info("indexes")["indexes"]
    start = FULL + b"$%d\r\n" % len(RDB) + RDB
    blow = Blow.KILL_PROCESS if mishap == "shard" else Blow.KILL_ALL
    with mock_primary(replica, FULL) as peer:
        trap = replica.plan.trap("commit.written", blow, shard=1)
        peer.sendall(start.removeprefix(FULL))
        wait_until(lambda: trap.is_spent)
        if mishap == "kill":
            crash(replica)
    with mock_primary(replica, start):
        wait_until(lambda: is_linked(replica))
    assert replica.info("indexes")["indexes"] == index_count
    wait_until(lambda: replica.info("indexes")["indexes_building"] == "0")
    assert replica.client()("IDX.QUERY", "by_age", "EQ", 1) == [b"0", []]


@pytest.mark.parametrize("shard", [0, 1])
@pytest.mark.parametrize("step", ["batch.ran", "commit.written"])
@pytest.mark.parametrize("blow", [Blow.KILL_PROCESS, Blow.KILL_ALL], ids=["shard", "all"])
def test_a_death_at_the_end_of_a_copy_costs_no_index(start_faulty, server, blow, step, shard):
    sample.fill(server)
    replica = start_faulty()
    with mock_primary(replica, copy_of(server)) as peer:
        wait_until(lambda: replica.info("keyspace").keys() == server.info("keyspace").keys())
        trap = replica.plan.trap(step, blow, shard=shard)
        peer.sendall(message(4))
        wait_until(lambda: trap.is_spent)
        if blow == Blow.KILL_ALL:
            crash(replica)
            link(replica, server)
        wait_until(lambda: is_linked(replica))
        assert replica.info("indexes")["indexes"] == server.info("indexes")["indexes"]
        assert sample.summary(replica)["answers"] == sample.summary(server)["answers"]


def test_no_function_is_read_from_half_a_copy(start_server, server, client):
    client("FUNCTION", "LOAD", sample.LIBRARY)
    client("SET", "k", 1)
    replica = start_server()
    with mock_primary(replica, copy_of(server)):
        wait_until(lambda: replica.info("keyspace"))
        for line in ("FUNCTION LIST", "FUNCTION DUMP", "FCALL_RO answer 0", "FCALL answer 0"):
            assert str(replica.client()(*line.split())).startswith("LOADING"), line


@pytest.mark.parametrize(
    "stream, words, leaves_gap",
    [
        ("NOPE|SET new later", "NOPE", False),
        ("MULTI|SET new half|NOPE|EXEC|SET new later", "NOPE", False),
        ("SELECT 20|SET new elsewhere", "database 20", False),
        ("SET new odd NOPE", "syntax", False),
        ("SET new odd NOPE|SET new later", "syntax", True),
        ("MULTI|SET new half|SET new odd NOPE|EXEC", "syntax", True),
    ],
)
def test_nothing_is_shown_past_a_command_of_redis_that_fails(
    server, client, stream, words, leaves_gap
):
    start = FULL + b"$%d\r\n" % len(RDB) + RDB
    with mock_primary(server, start) as peer:
        wait_until(lambda: is_linked(server))
        peer.sendall(stream.replace("|", "\r\n").encode() + b"\r\n")
        assert words in link_error(server)
    if leaves_gap:
        assert client("GET", "new").startswith("LOADING")
        assert client("REPLICAOF", "NO", "ONE").startswith("LOADING")
        with mock_primary(server, start):
            wait_until(lambda: is_linked(server))
    assert client.pipeline([["REPLICAOF", "NO", "ONE"], ["GET", "new"]]) == ["OK", b"v"]


def test_a_late_command_of_redis_finds_what_has_expired_here(server, client):
    stream = b"SET n 1 PXAT 5\r\nINCR n\r\nPERSIST n\r\nMULTI\r\nDEL new\r\n"
    with mock_primary(server, FULL + b"\n$%d\r\n" % len(RDB) + RDB + stream) as peer:
        wait_until(lambda: client("MGET", "n", "new") == [b"2", b"v"])
        peer.sendall(b"EXEC\r\n")
        wait_until(lambda: offset(server) == 7 + len(stream) + 6)
    assert client("KEYS", "*") == [b"n"]
