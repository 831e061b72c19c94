"""A short soak, and proof that its checks can fail. The long one is `make soak`."""

import os
import random
import signal
from contextlib import ExitStack, nullcontext

import pytest

from faults.disk import Loss
from faults.forgetful import ForgetfulServer
from faults.plan import Blow
from faults.server import key_on
from harness.children import await_successor, pid_of
from soak import audits
from soak.levels import Levels
from soak.run import Run
from soak.schedule import Schedule
from soak.site import Primary, Site


class ForgetfulPrimary(Primary, ForgetfulServer):
    pass


@pytest.fixture
def start_run():
    with ExitStack() as cleanup:

        def start(kind=Primary):
            site = Site(cleanup, kind)
            cleanup.callback(lambda: print(site.primary.log(), site.replica.log()))
            run = Run(site, seed=1, pace_s=0.05)
            run.rounds(3, 3)
            return run

        yield start


def test_a_short_soak_finds_nothing_amiss(start_run):
    schedule = Schedule(start_run(), seconds=20)
    schedule.follow()
    assert schedule.mishaps


def test_writes_that_a_power_cut_takes_are_missed(start_run):
    run = start_run()
    primary = run.site.primary
    # Over the budget, writes wait for a checkpoint, which waits for a sync.
    assert run.ask("CONFIG", "SET", "tiering-budget", "1gb") == "OK"
    for shard in range(3):
        primary.plan.trap("log.synced", Blow.FREEZE_THREAD, shard=shard)
    while not all(trap.is_spent for trap in primary.plan.traps):
        run.round()
    run.rounds(2, 2)
    primary.cut_power(random.Random(0), Loss.ALL)
    primary.start()
    with pytest.raises(AssertionError, match="new generation"):
        run.follower.check()
    for lane in run.lanes:
        with pytest.raises(AssertionError, match="lost, doubled or torn"):
            lane.check()


def test_what_happens_behind_the_models_is_noticed(start_run):
    run = start_run(ForgetfulPrimary)
    site = run.site
    run.audit()

    run.ask("PEXPIRE", run.ask("KEYS", "lane:2:row:*")[0], 10**6)
    with pytest.raises(AssertionError, match="deadlines differ"):
        audits.check_like_twin(site, site.primary)

    run.ask("INCR", b"lane:0:counter:" + key_on(0, 0))
    with pytest.raises(AssertionError, match="lost, doubled or torn"):
        run.lanes[0].check()
    with pytest.raises(AssertionError, match="the mirror has"):
        audits.check_copy(site, site.mirror, "mirror")

    with site.primary.forgetting():
        run.ask("HSET", "loose:forgotten", "age", 1)
    with pytest.raises(AssertionError, match="the doctor has found .*loose_age"):
        audits.check_doctor(site.primary)

    pid = pid_of(site.primary, "router1")
    os.kill(pid, signal.SIGALRM)
    await_successor(site.primary, "router1", pid)
    with pytest.raises(AssertionError, match="died by itself"):
        audits.check_logs(site)


@pytest.mark.parametrize("leak", [0, 1])
def test_a_slow_leak_is_told_from_filling_up_and_from_swings(leak):
    levels = Levels()
    for audit in range(40):
        levels.note("a shard", "descriptors", min(audit * 4, 30) + audit % 3 * 5 + audit * leak * 2)
    with pytest.raises(AssertionError, match="has grown") if leak else nullcontext():
        levels.check()
