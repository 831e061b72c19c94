"""A kill or a power cut at every step that the source names, at its first hit and at later ones."""

import time
from contextlib import suppress

import pytest

from faults.plan import STEPS, Blow
from faults.workload import Workload
from harness.server import PATIENCE_SECONDS

# These need a directory in a special state: see test_damage.py and test_power_loss.py.
TESTED_ELSEWHERE = {"recovery.stand-in", "directory.shard", "directory.named"}

# No running server takes these: see test_backup.py, test_restore_until.py and test_rehome.py.
TESTED_ELSEWHERE |= {
    step for step in STEPS if step.startswith(("backup.", "restore.", "rehome.", "successor."))
}

# Only the library, and a start after its crash, take these: see tests/unit/embed.
TESTED_ELSEWHERE |= {"embedded.sealed", "recovery.staged"}

# These need two servers: see test_replication_faults.py.
TESTED_ELSEWHERE |= {"replication.copied", "replication.spooled", "replication.loading"}

# The faults that lead to steps which a healthy server never takes, by the start of their names.
SHARD_DEATH = ("commit.sealed", Blow.KILL_PROCESS)
PRELUDES = {
    "load.": [SHARD_DEATH],
    "rescue.": [SHARD_DEATH],
    "unread.": [SHARD_DEATH, ("rescue.saved", Blow.KILL_ALL)],
    "recovery.": [("commit.written", Blow.KILL_ALL)],
    "cut.shortened": [("commit.written", Blow.KILL_ALL)],
    "cut.removed": [("log.created", Blow.KILL_ALL)],
}

# The shards' steps. Whoever dies at one of the others takes connections along.
OUTSIDE_SHARDS = ("turn.", "rescue.", "recovery.", "cut.", "unread.")


class Trial:
    def __init__(self, server, step, fault):
        self.server, self.step, self.fault = server, step, fault
        self.preludes = next((v for k, v in PRELUDES.items() if step.startswith(k)), [])
        self.workload = Workload(server, (step, fault))

    def strike_at(self, hit):
        blow = Blow.KILL_PROCESS if self.fault == "process" else Blow.KILL_ALL
        self.trap = self.server.plan.trap(self.step, blow, hit)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.trap.is_spent:
            assert time.monotonic() < deadline, f"{self.step} was not reached {hit} times"
            self.surviving(self.provoke)
        self.surviving(self.finish)

    def provoke(self):
        armed = {trap.step.decode() for trap in self.server.plan.traps if not trap.is_spent}
        for step, blow in self.preludes:
            if step not in armed:
                self.server.plan.trap(step, blow, self.workload.rng.randint(1, 3))
        self.workload.run()
        if self.workload.rng.random() < 0.3:
            with self.server.client() as client:
                if self.step.startswith("rewrite."):
                    client("BGREWRITEAOF")
                assert client("SAVE") == "OK"

    def finish(self):
        for trap in self.server.plan.traps:
            trap.disarm()
        self.workload.run()
        self.workload.check()

    def surviving(self, action):
        try:
            return action()
        except ConnectionError:
            assert self.fault != "process" or self.step.startswith(OUTSIDE_SHARDS)
        if self.fault == "process" and self.step.startswith("turn."):
            return self.surviving(self.workload.check)
        while not self.comes_back():
            pass

    def comes_back(self):
        """False if a trap has killed it again. Only the trap under test cuts the power."""
        if self.fault == "power" and self.trap.is_spent:
            self.server.cut_power(self.workload.rng)
        self.server.kill()
        assert self.server.process.returncode == -9
        with suppress(RuntimeError, ConnectionError):
            self.server.start()
            self.workload.check()
            return True
        return False


@pytest.mark.parametrize("fault", ["process", "all", "power"])
@pytest.mark.parametrize("step", [step for step in STEPS if step not in TESTED_ELSEWHERE])
def test_a_fault_at_a_step_loses_repeats_and_tears_nothing(start_faulty, step, fault):
    flags = ["--checkpoint-log-size", "64kb"]
    flags += ["--appendfsync", "always" if fault == "power" else "everysec"]
    server = start_faulty(*flags, "--routers", 1, journaled=fault == "power")
    trial = Trial(server, step, fault)
    trial.workload.run(3)
    for hit in (1, 4):
        trial.strike_at(hit)

    server.argv[-1] = 2
    server.restart()
    trial.workload.check()
    for hit in (1, 2):
        trial.strike_at(hit)


class BulkTrial(Trial):
    def provoke(self):
        self.workload.overwrite_bulk(0.4)
        assert self.server.client()("BGSAVE", "SCHEDULE").startswith("Background")
        self.workload.run(3)


@pytest.mark.parametrize("fault", ["process", "power"])
@pytest.mark.parametrize("step", ["snapshot.transaction", "merge.slice"])
def test_a_fault_between_the_transactions_of_a_large_job_does_no_harm(start_faulty, step, fault):
    server = start_faulty("--appendfsync", "always", journaled=fault == "power")
    trial = BulkTrial(server, step, fault)
    trial.workload.overwrite_bulk(1)
    trial.strike_at(5)
    assert server.client()("SAVE") == "OK"
    server.restart()
    trial.workload.check()


def test_the_steps_that_are_left_to_other_tests_exist():
    assert TESTED_ELSEWHERE < set(STEPS)
