"""kevy-cli restore, going on through the retained log."""

import os
import shutil
import time
from datetime import datetime, timedelta, timezone

import pytest

from faults.bank import AUDIT, Bank, check_audit
from faults.plan import Blow
from faults.server import gather, key_on, spread
from faults.workload import on_the_wire
from harness import sample
from harness.backups import back_up, refusal, restore, tool
from harness.server import Server, wait_until

RETAINING = ("--log-retention", "1h")
FEED = "[feed]\nenabled = true\n"


def moment():
    """A time, in milliseconds, that is after all earlier writes and before all later ones."""
    time.sleep(0.003)
    now = time.time_ns() // 1_000_000
    time.sleep(0.003)
    return now


class History:
    """A server, and a backup from its beginning."""

    def __init__(self, own, server):
        self.own, self.server, self.client = own, server, server.client()
        self.file = back_up(server.data_dir, server.root / "backup")

    def options(self, until):
        return ["--log-dir", self.server.data_dir, "--until", until]

    def cursor(self, shard):
        return ":".join(map(str, [shard, *self.client("FEED.TAIL", shard)]))

    def restored(self, until, config=""):
        server = self.own(Server(shards=None, config=config))
        restore(self.file, server.data_dir, *self.options(until))
        server.start()
        return server

    def refusal(self, until):
        target = self.server.root / "target"
        complaint = refusal("restore", "--from", self.file, "--to", target, *self.options(until))
        assert not target.exists()
        return complaint

    def write_files(self, count):
        """Returns a moment after each."""
        moments = []
        for _ in range(count):
            self.client.pipeline([("INCR", "count"), ("INCR", "count"), ("SAVE",)])
            moments.append(moment())
        return moments

    def logs(self):
        return sorted(self.server.data_dir.glob("shard-0/log-*"))


@pytest.fixture
def begin(own, start_server):
    return lambda *flags, **options: History(own, start_server(*flags, **options))


@pytest.mark.parametrize("state", ["running", "killed"])
def test_a_restore_to_just_before_a_flushall_brings_everything_back(begin, state):
    history = begin(*RETAINING)
    sample.fill(history.server)
    expected, before = sample.summary(history.server), moment()
    history.client.pipeline([("FLUSHALL",), ("TABLE.DROP", "users"), ("SAVE",), ("SET", "late", 1)])
    if state == "killed":
        history.server.kill()
    assert sample.summary(history.restored(before)) == expected
    assert history.restored("now").client()("KEYS", "*") == [b"late"]


def test_any_time_falls_between_transactions(begin):
    history = begin(*RETAINING, "--checkpoint-log-size", "64kb", shards=3)
    bank, moments = Bank(history.server, 1), []
    moment()
    for _ in range(40):
        bank.run(lambda: moments.append(time.time_ns() // 1_000_000))
    for until in moments[::10]:
        check_audit(history.restored(until).client().pipeline(on_the_wire(AUDIT))[-1])


def test_a_time_may_be_written_in_many_ways(begin):
    history = begin(*RETAINING, shards=1)
    first, _ = history.write_files(2)
    utc = datetime.fromtimestamp(0, timezone.utc) + timedelta(milliseconds=first)
    india = utc.astimezone(timezone(timedelta(hours=5, minutes=30)))
    plain = utc.replace(tzinfo=None).isoformat()
    forms = [first, f"{first / 1000:.3f}", f"@{first / 1000:.3f}999", plain, plain + "Z"]
    forms += [india.isoformat(), str(india), str(utc).removesuffix(":00"), plain + " UTC"]
    outcomes = {
        restore(history.file, history.server.root / str(number), *history.options(form)).split()[5]
        for number, form in enumerate(forms)
    }
    assert (
        len(outcomes) == 1 and history.restored(india.isoformat()).client()("GET", "count") == b"2"
    )
    for form in ["", "soon", "2090-02-30", "2090-01-01T25:00:00", "2090-01-01 10:00 CET", "-5"]:
        assert "--until takes a time" in history.refusal(form)


def test_a_time_before_the_backup_is_refused(begin):
    history = begin(*RETAINING)
    first, _ = history.write_files(2)
    back_up(history.server.data_dir, history.file)
    for until in (first, "now-1h", "2020-01-01"):
        assert "take an earlier one" in history.refusal(until)


def test_a_deleted_newest_log_file_is_a_gap(begin):
    history = begin(shards=1)
    history.client("INCR", "count")
    history.server.stop()
    newest = max(history.server.data_dir.glob("shard-0/log-*"))
    newest.unlink()
    assert f"gap in the log: {newest} is missing" in history.refusal("now")


@pytest.mark.parametrize("tail", [0, 1])
def test_a_log_that_was_not_retained_is_a_gap(begin, tail):
    history = begin(shards=1)
    (until,) = history.write_files(1)
    history.client.pipeline([("INCR", "count")] * tail)
    assert f"gap in the log in {history.server.data_dir}/shard-0: bytes 0 " in history.refusal(
        until
    )


@pytest.mark.parametrize("harm", ["removed", "damaged", "last removed"])
def test_a_gap_is_refused_only_if_it_is_on_the_way(begin, harm):
    history = begin(*RETAINING, shards=1)
    moments = history.write_files(4)
    victim = history.logs()[-1 if harm == "last removed" else 2]
    if harm == "damaged":
        victim.write_bytes(victim.read_bytes().replace(b"count", b"Count"))
    else:
        victim.unlink()
    assert "gap in the log" in history.refusal(moments[3])
    assert history.restored(moments[0]).client()("GET", "count") == b"2"


def test_the_log_is_enough_when_the_snapshots_are_lost(begin):
    history = begin(*RETAINING)
    history.write_files(3)
    history.server.kill()
    snapshot = history.server.data_dir / "shard-0/snapshot.mdb"
    os.truncate(snapshot, 8192)
    words = ["restore", "--from", history.file, "--to", history.server.root / "target"]
    assert "move it away" in refusal(*words, *history.options("now"))
    snapshot.unlink()
    (history.server.data_dir / "shard-1/snapshot.mdb").write_bytes(b"?" * 50_000)
    assert history.restored("now").client()("GET", "count") == b"6"


def test_the_log_of_another_history_is_refused(begin):
    history = begin(*RETAINING)
    history.server = history.restored("now")
    assert "the backup was not made of" in history.refusal("now")


def test_a_log_that_lost_what_the_backup_holds_is_refused(begin):
    history = begin(*RETAINING, shards=1)
    history.client("SET", "key", "lost")
    back_up(history.server.data_dir, history.file)
    history.server.kill()
    history.logs()[0].write_bytes(b"")
    history.server.start()
    history.server.client()("SET", "key", "kept")
    assert "does not go on from the backup" in history.refusal("now")


def test_a_kill_while_the_log_is_copied_does_no_harm(own, start_faulty):
    history = History(own, start_faulty(*RETAINING))
    history.write_files(2)
    again = own(Server(shards=None))
    words = ["restore", "--from", history.file, "--to", again.data_dir, *history.options("now")]
    history.server.plan.trap("restore.appended", Blow.KILL_PROCESS, 2)
    assert tool(*words, env=history.server.env).returncode == -9
    assert tool(*words).returncode == 0
    again.start()
    assert again.client()("GET", "count") == b"4"


@pytest.mark.parametrize("option", ["--log-dir", "--until"])
def test_the_two_options_go_together(tmp_path, option):
    assert "go together" in refusal("restore", "--from", "file", "--to", tmp_path, option, "now")


@pytest.mark.parametrize("shard", [0, 1])
def test_a_cursor_before_a_flushall_brings_everything_back(begin, shard):
    history = begin(*RETAINING, config=FEED)
    sample.fill(history.server)
    expected, cursor = sample.summary(history.server), history.cursor(shard)
    assert sample.summary(history.restored(cursor)) == expected
    history.client.pipeline([("FLUSHALL",), ("SAVE",), ("SET", "late", 1)])
    history.server.stop()
    history.server.data_dir = shutil.copytree(history.server.data_dir, history.server.root / "copy")
    restored = history.restored(cursor, FEED)
    assert sample.summary(restored) == expected
    generation, tail = restored.client()("FEED.TAIL", shard)
    assert (generation != int(cursor.split(":")[1]), tail) == (True, 0)


def test_a_cursor_cuts_all_shards_inside_a_batch_but_not_a_transaction(begin):
    history = begin(*RETAINING, shards=3, config=FEED)
    generation, _ = history.client("FEED.TAIL", 0)
    first, second, other = key_on(0, "first"), key_on(0, "second"), key_on(1)
    transaction = ("EXEC", ("INCR", first), ("INCR", second), ("INCR", key_on(2)))
    round_ = [("INCR", other), ("INCR", key_on(0)), ("INCR", other), *on_the_wire(transaction)]
    for commands in (round_, round_, [("INCR", other), ("INCR", key_on(0))] * 3):
        history.client.pipeline(commands)
    keys = [other, key_on(0), first, second, key_on(2)]
    for offset, counts in [
        (0, [1, 0, 0, 0, 0]),
        (3, [3, 1, 1, 1, 1]),
        (4, [4, 2, 1, 1, 1]),
        (5, [4, 2, 1, 1, 1]),
        (7, [6, 3, 2, 2, 2]),
    ]:
        values = history.restored(f"0:{generation}:{offset}").client()("MGET", *keys)
        assert [int(value or 0) for value in values] == counts


def test_a_cursor_at_an_expiry_keeps_the_write_before_it(begin):
    history = begin(*RETAINING, shards=3, config=FEED)
    generation, _ = history.client("FEED.TAIL", 0)
    history.client.pipeline([("SET", key_on(0), "", "PX", 50), spread("kept")])
    time.sleep(0.3)
    wait_until(lambda: history.client("FEED.TAIL", 0)[1] == 3)
    assert history.restored(f"0:{generation}:2").client()(*gather()) == [b"kept"] * 3


@pytest.mark.parametrize("shards", [1, 2])
def test_a_cursor_that_does_not_fit_is_refused(begin, shards):
    history = begin(*RETAINING, shards=shards, config=FEED)
    generation, _ = history.client("FEED.TAIL", 0)
    history.client.pipeline([("FLUSHALL",), ("MSET", *range(40))])
    back_up(history.server.data_dir, history.file)
    assert "reaches past that cursor" in history.refusal(f"0:{generation}:0")
    assert "ends at offset" in history.refusal(f"0:{generation}:999")
    assert f"has generation {generation}, not 7" in history.refusal("0:7:0")
    assert "names shard 2" in history.refusal(f"2:{generation}:0")
    assert "has no feed" in begin(*RETAINING).refusal("0:7:0")
