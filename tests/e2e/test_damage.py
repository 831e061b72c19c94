"""Files that are torn, damaged or missing when a server starts."""

import mmap
import random
import shutil

import pytest

from faults.plan import Blow
from faults.server import SHARDS, gather, key_on, spread
from harness import backups
from harness.resp import Error
from harness.server import wait_until

PAGE_BYTES = 4096
SAVED = random.Random(0).randbytes(30_000)


@pytest.fixture
def stopped(start_faulty):
    """A server that had a checkpoint of `saved`, and then counted `spread` from 1 to 9."""
    server = start_faulty("--appendfsync", "always")
    client = server.client()
    assert client(*spread(SAVED, "saved")) == "OK"
    assert client("SAVE") == "OK"
    for value in range(1, 10):
        assert client(*spread(value)) == "OK"
    assert server.stop() == 0
    server.env["ASAN_OPTIONS"] += ":handle_sigbus=0:handle_segv=0"  # LMDB crashes on some damage
    return server


def log_of(server, shard):
    (file,) = server.folder(shard).glob("log-*")
    return file


def flip_middle_byte(file):
    with file.open("r+b") as stream, mmap.mmap(stream.fileno(), 0) as content:
        content[len(content) // 2] ^= 0x10


def assert_only_shard_1_stops(server, *words):
    client = server.client()
    wait_until(lambda: server.shard(1)["state"] == "stopped")
    refusal = client("GET", key_on(1))
    assert isinstance(refusal, Error) and refusal.endswith("did not run")
    assert all(str(word) in refusal and str(word) in server.log() for word in words)
    assert client(*spread("refused")).endswith("did not run")
    assert client.pipeline(("GET", key_on(shard, "spread")) for shard in (0, 2)) == [b"9", b"9"]
    assert client("SET", key_on(0), "meanwhile") == "OK"


def test_a_log_cut_at_each_byte_of_its_last_frame_starts_unaided(stopped):
    stopped.start()
    assert stopped.client()(*spread(10)) == "OK"
    stopped.kill()
    files = {file: file.read_bytes() for file in stopped.data_dir.glob("*/log-*")}
    last = max(stopped.folder(1).glob("log-*"))
    for size in range(len(files[last])):
        for file, content in files.items():
            file.write_bytes(content[:size] if file == last else content)
        stopped.start()
        assert stopped.client()(*gather()) == [b"9"] * SHARDS
        stopped.kill()


@pytest.mark.parametrize(
    "padding", [bytes(1), bytes(5000), random.Random(0).randbytes(300)], ids=len
)
def test_a_padded_log_keeps_every_frame_and_takes_new_ones(stopped, padding):
    file = log_of(stopped, 1)
    file.write_bytes(file.read_bytes() + padding)
    stopped.start()
    assert stopped.shard(1)["log_dropped_bytes"] == str(len(padding))
    assert stopped.client().pipeline([gather(), spread(10)]) == [[b"9"] * SHARDS, "OK"]
    stopped.restart()
    assert stopped.client()(*gather()) == [b"10"] * SHARDS


def test_damage_in_mid_log_stops_that_shard_and_changes_no_file(stopped):
    file = log_of(stopped, 1)
    whole = file.read_bytes()
    flip_middle_byte(file)
    stopped.start()
    assert_only_shard_1_stops(stopped, file, "--discard-damaged-log")
    stopped.stop()

    flip_middle_byte(file)
    assert file.read_bytes() == whole
    stopped.start()
    assert stopped.client()(*gather()) == [b"9"] * SHARDS
    assert stopped.client()("GET", key_on(0)) == b"meanwhile"


def test_damage_that_a_restarted_shard_finds_stops_it_too(stopped):
    stopped.start()
    flip_middle_byte(log_of(stopped, 1))
    stopped.signal_shard(1)
    assert_only_shard_1_stops(stopped, log_of(stopped, 1), "--discard-damaged-log")


@pytest.mark.parametrize("is_only_file", [True, False])
def test_a_deleted_newest_log_file_is_damage_and_cuts_no_other_log(stopped, is_only_file):
    if not is_only_file:
        stopped.start()
        assert stopped.client()(*spread(1, "newest")) == "OK"
        stopped.kill()
    file = max(stopped.folder(1).glob("log-*"))
    file.rename(stopped.root / "aside")
    assert file.name in backups.refusal("backup", "--data-dir", stopped.data_dir, "--to", "-")
    stopped.start()
    assert_only_shard_1_stops(stopped, file, "--discard-damaged-log")
    stopped.stop()

    (stopped.root / "aside").rename(file)
    stopped.start()
    assert stopped.client()(*gather()) == [b"9"] * SHARDS
    assert len(set(stopped.client()(*gather("newest")))) == 1


def test_a_deleted_newest_log_file_can_be_given_up(stopped):
    log_of(stopped, 1).unlink()
    stopped.argv.append("--discard-damaged-log")
    stopped.start()
    assert stopped.client().pipeline([gather(), spread(10)]) == [[b"9", None, b"9"], "OK"]
    stopped.argv.pop()
    stopped.restart()
    assert stopped.client()(*gather()) == [b"10"] * SHARDS
    assert len(list(stopped.folder(1).glob("witness-*"))) == 1


def test_a_log_file_that_is_missing_before_others_is_damage(stopped):
    file = log_of(stopped, 1)
    stopped.start()
    assert stopped.client()("SET", key_on(1), 1) == "OK"
    stopped.stop()
    file.unlink()
    stopped.start()
    assert_only_shard_1_stops(stopped, file, "--discard-damaged-log")


@pytest.mark.parametrize("killed_at", [None, "recovery.stand-in", "cut.shortened"])
def test_discarding_damage_gives_up_that_shards_later_writes_only(stopped, killed_at):
    file = log_of(stopped, 1)
    flip_middle_byte(file)
    damaged = file.read_bytes()
    stopped.argv.append("--discard-damaged-log")
    if killed_at:
        stopped.plan.trap(killed_at, Blow.KILL_ALL)
        stopped.spawn()
        assert stopped.wait() == -9
    stopped.start()
    assert damaged in [copy.read_bytes() for copy in stopped.folder(1).glob("damaged-*")]
    assert stopped.client().pipeline([gather(), spread(1, "new")]) == [[b"9", b"4", b"9"], "OK"]

    stopped.argv.pop()
    stopped.restart()
    replies = stopped.client().pipeline([gather(), gather("new")])
    assert replies == [[b"9", b"4", b"9"], [b"1"] * SHARDS]


def overwrite(file, start, fill):
    content = file.read_bytes()
    file.write_bytes(content[:start] + fill(len(content) - start))


SNAPSHOT_HARMS = {
    "missing": lambda file: file.unlink(),
    "empty": lambda file: file.write_bytes(b""),
    "cut short": lambda file: overwrite(file, 2 * PAGE_BYTES, lambda _: b""),
    "cut in half": lambda file: overwrite(file, file.stat().st_size // 2, lambda _: b""),
    "zeroed": lambda file: overwrite(file, 2 * PAGE_BYTES, bytes),
    "noise": lambda file: overwrite(file, 0, random.Random(0).randbytes),
    "noise after the header": lambda file: overwrite(
        file, 2 * PAGE_BYTES, random.Random(0).randbytes
    ),
    "one bit": flip_middle_byte,
    "another shard's": lambda file: shutil.copy(file.parent.parent / "shard-0" / file.name, file),
}


@pytest.mark.parametrize("harm", SNAPSHOT_HARMS)
def test_a_bad_snapshot_stops_its_shard_by_name(stopped, harm):
    file = stopped.folder(1) / "snapshot.mdb"
    SNAPSHOT_HARMS[harm](file)
    stopped.start()
    assert_only_shard_1_stops(stopped, file, "backup")


def test_noise_in_any_page_of_a_snapshot_is_harmless_or_refused_by_name(stopped):
    file = stopped.folder(1) / "snapshot.mdb"
    files = {path: path.read_bytes() for path in stopped.data_dir.glob("*/[sl]*")}
    whole = files[file]
    for start in range(0, len(whole), PAGE_BYTES):
        for path in stopped.data_dir.glob("*/log-*"):
            path.unlink()
        for path, content in files.items():
            path.write_bytes(content)
        noise = random.Random(start).randbytes(PAGE_BYTES)
        file.write_bytes(whole[:start] + noise + whole[start + PAGE_BYTES :])
        stopped.start()
        client = stopped.client()
        if (reply := client("SAVE")) == "OK":
            assert client("GET", key_on(1, "saved")) == SAVED
        else:
            assert str(file) in reply
        stopped.kill()


def test_a_restored_shard_does_not_cut_what_the_others_wrote_without_it(stopped):
    log, snapshot = log_of(stopped, 1), stopped.folder(1) / "snapshot.mdb"
    log.write_bytes(log.read_bytes()[:-1])
    hidden = snapshot.rename(snapshot.with_name("hidden"))
    stopped.start()
    assert stopped.client()("SET", key_on(0), "meanwhile") == "OK"
    assert stopped.stop() == 0
    hidden.rename(snapshot)
    stopped.start()
    client = stopped.client()
    assert client("GET", key_on(0)) == b"meanwhile"
    assert client("GET", key_on(1, "saved")) == SAVED


def test_a_missing_shard_folder_stops_its_shard_by_name(stopped):
    shutil.rmtree(stopped.folder(1))
    stopped.start()
    assert_only_shard_1_stops(stopped, stopped.folder(1), "backup")


@pytest.mark.parametrize("harm", ["missing", "empty", "one bit"])
def test_a_bad_identity_stops_the_start_by_name_and_changes_nothing(stopped, harm):
    file = stopped.data_dir / "identity"
    whole = file.read_bytes()
    SNAPSHOT_HARMS[harm](file)
    stopped.spawn()
    assert stopped.wait() == 1
    assert all(word in stopped.log() for word in (str(stopped.data_dir), "identity", "backup"))
    file.write_bytes(whole)
    stopped.start()
    assert stopped.client()(*gather()) == [b"9"] * SHARDS
