"""What befalls the servers. Each mishap leaves them serving, and the clients connected."""

from __future__ import annotations

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Callable

from faults.bank import AUDIT, check_audit
from faults.plan import STEPS, Blow
from faults.server import SHARDS, FaultyServer, key_on
from harness import backups
from harness.children import await_successor, kill_child, pid_of
from harness.resp import Client
from harness.server import Server, wait_until
from history.search import violation
from history.trial import Trial
from soak import schema
from soak.audits import await_expiry, await_indexes, check_copy, check_doctor, check_like_twin
from soak.lane import receive, send
from soak.run import Dropped, Run
from soak.site import REPLICA_SHARDS, ROUTERS

Mishap = Callable[[Run], None]

BUSY_SHARD = "batch. checkpoint. commit. hold. log. merge. rewrite. snapshot. trim.".split()
SHARD_STEPS = [step for step in STEPS if step.startswith(tuple(BUSY_SHARD))]


def _victim(run: Run, count: int) -> int:
    return count - 1 if run.is_gentle else run.rng.randrange(count)


def _child(run: Run, role: str, count: int) -> str:
    return f"{role}{_victim(run, count)}"


def _kill_child(server: Server, child: str, play: Callable[..., None]) -> None:
    pid = pid_of(server, child)
    play(lambda: server.kill_process(pid))
    await_successor(server, child, pid)


def _start_again(run: Run, server: FaultyServer) -> None:
    """At times the first start is killed too, in its recovery or as it loads."""
    if run.rng.random() < 0.3:
        server.spawn()
        time.sleep(run.rng.random() / 10)
        server.kill()
    server.start()


def _revive(run: Run) -> None:
    _start_again(run, run.site.primary)
    run.check()


def _configure(run: Run, name: str, value: str) -> None:
    assert run.ask("CONFIG", "SET", name, value) == run.ask("CONFIG", "REWRITE") == "OK"


def _strike_all(run: Run, blow: Callable[[], object]) -> None:
    """Half of the time, the blow falls while a dead shard is being rescued or restarted."""
    pids = [pid_of(run.site.primary, _child(run, "shard", SHARDS))] * run.rng.randint(0, 1)

    def both() -> None:
        for pid in pids:
            run.site.primary.kill_process(pid)
            time.sleep(run.rng.random() / 30)
        blow()

    run.last_round(both, restarts_shard=bool(pids))


def kill_a_shard(run: Run) -> None:
    _kill_child(run.site.primary, _child(run, "shard", SHARDS), run.round)


def kill_two_children(run: Run) -> None:
    primary = run.site.primary
    pair = [_child(run, "shard", SHARDS), run.rng.choice(["shard0", "router0"])]
    pids = {child: pid_of(primary, child) for child in pair}

    def blow() -> None:
        for pid in pids.values():
            primary.kill_process(pid)

    run.last_round(blow, restarts_shard=True)
    for child, pid in pids.items():
        await_successor(primary, child, pid)
    run.check()


def kill_a_router(run: Run) -> None:
    _kill_child(run.site.primary, _child(run, "router", ROUTERS), run.last_round)
    run.check()


def kill_kevyd(run: Run) -> None:
    primary = run.site.primary
    _strike_all(run, lambda: primary.kill_process(primary.process.pid))
    primary.wait()
    _revive(run)


def kill_everything(run: Run) -> None:
    _strike_all(run, run.site.primary.kill)
    _revive(run)


def stop_cleanly(run: Run) -> None:
    run.last_round(run.site.primary.process.terminate)
    assert run.site.primary.wait() == 0
    _revive(run)


def _set_appendfsync(run: Run, mode: str) -> None:
    _configure(run, "appendfsync", mode)
    run.follower.has_read_unsynced |= mode != "always"


def _cut_power(run: Run, appendfsync: str) -> None:
    primary, follower = run.site.primary, run.follower
    _set_appendfsync(run, appendfsync)
    assert run.ask("WAITAOF", 1, 0, 0) in ([1, 0], [1, 1])
    run.may_lose = appendfsync != "always"
    follower.may_resync, follower.has_read_unsynced = follower.has_read_unsynced, run.may_lose
    run.rounds(1, 5)
    _strike_all(run, lambda: primary.cut_power(run.rng))
    _revive(run)


def cut_power_under_always(run: Run) -> None:
    _cut_power(run, "always")


def cut_power_under_everysec(run: Run) -> None:
    _cut_power(run, "everysec")


def _run_into_trap(run: Run, blow: Blow, shard: int) -> bool:
    """False if the shard has not come to the step."""
    primary, step = run.site.primary, run.rng.choice(SHARD_STEPS)
    await_indexes(primary)
    if step.startswith("rewrite."):
        run.ask("BGREWRITEAOF")
    trap = primary.plan.trap(step, blow, run.rng.choice([1, 1, 3]), shard=shard)
    try:
        for _ in range(30):
            if not trap.is_spent:
                run.round()
    finally:
        with primary.standing_still():
            has_struck = trap.is_spent
            trap.disarm()
    return has_struck


def kill_a_shard_at_a_step(run: Run) -> None:
    shard = _victim(run, SHARDS)
    pid = pid_of(run.site.primary, f"shard{shard}")
    if _run_into_trap(run, Blow.KILL_PROCESS, shard):
        await_successor(run.site.primary, f"shard{shard}", pid)


def kill_everything_at_a_step(run: Run) -> None:
    with suppress(Dropped):
        _run_into_trap(run, Blow.KILL_ALL, _victim(run, SHARDS))
    run.site.primary.kill()
    _revive(run)


def _mend(server: FaultyServer) -> None:
    server.plan.mend_disk()
    wait_until(lambda: "=err" not in str(server.info("shards")))


def _ride_out_bad_disk(run: Run) -> None:
    """Only the clients that can take a refusal go on. None may be left in doubt."""
    primary = run.site.primary
    for _ in range(30):
        if primary.info("persistence")["aof_last_write_status"] == "ok":
            primary.plan.room_bytes //= 2  # or checkpoints would free more than is written
            run.round(actors=run.refusable)
    run.round(actors=run.refusable)
    if run.rng.random() < 0.5:
        kill_child(primary, _child(run, "shard", SHARDS))
    for _ in range(2):  # since the news of a failure may still have been on its way
        run.round(actors=run.refusable)
        _mend(primary)


def fill_the_disk(run: Run) -> None:
    run.site.primary.plan.fill_disk(room_bytes=run.rng.randrange(200_000))
    _ride_out_bad_disk(run)


def fail_the_syncs(run: Run) -> None:
    """Under `always`, the writes under way would rightly be left in doubt."""
    _set_appendfsync(run, "everysec")
    run.site.primary.plan.fail_syncs(run.rng.choice(["*/log-*", "*/shard-1/*"]))
    _ride_out_bad_disk(run)


def _run_without_replica(run: Run, blow: Callable[[], object]) -> None:
    run.round(blow)
    run.rounds(1, 10)
    _start_again(run, run.site.replica)


def kill_the_replica(run: Run) -> None:
    _run_without_replica(run, run.site.replica.kill)


def cut_the_replicas_power(run: Run) -> None:
    _run_without_replica(run, lambda: run.site.replica.cut_power(run.rng))


def kill_a_shard_of_the_replica(run: Run) -> None:
    _kill_child(run.site.replica, _child(run, "shard", REPLICA_SHARDS), run.round)


def kill_the_router_of_the_replica(run: Run) -> None:
    _kill_child(run.site.replica, "router0", run.round)


def fill_the_replicas_disk(run: Run) -> None:
    run.site.replica.plan.fill_disk(room_bytes=run.rng.randrange(200_000))
    run.rounds(3, 10)
    _mend(run.site.replica)


def let_the_replica_stray(run: Run) -> None:
    """So that it needs a full sync, which the next mishap may meet."""
    primary = ["127.0.0.1", str(run.site.primary.tls_port)]
    with Client(run.site.replica.port) as client:
        if client("REPLICAOF", "NO", "ONE") == "OK":
            client("SET", "stray", 1)
        schema.run(client, ["REPLICAOF", *primary])


def fight_over_keys(run: Run) -> None:
    """Clients on threads, through a child's death. One order must explain all that they saw."""
    prefixes = [key_on(shard, "fight:").decode() for shard in (0, *range(SHARDS))]
    trial = Trial(run.site.primary, prefixes, run.rng.random())
    trial.run([run.rng.choice([_child(run, "shard", SHARDS), _child(run, "router", ROUTERS)])])
    report = violation(trial.history())
    assert not report, report
    with Client(run.site.primary.port) as client:
        client("DEL", "none", *client("KEYS", "*fight:*"))
    run.check()


def restore_a_backup(run: Run) -> None:
    """One made beside the writes is whole, and the log takes it on to the present."""
    site, file = run.site, run.site.scratch / "backup"
    with ThreadPoolExecutor() as pool:
        backup = pool.submit(backups.back_up, site.primary.data_dir, file)
        run.rng.choice([kill_a_shard, rewrite_the_snapshot])(run)
        run.rounds(1, 3)
        backup.result()
    await_expiry(site.primary)
    is_to_now = run.rng.random() < 0.5
    copy = Server(shards=run.rng.choice([SHARDS, 1]))
    options = ["--log-dir", site.primary.data_dir, "--until", "now"] if is_to_now else []
    backups.restore(file, copy.data_dir, *options)
    with copy, copy.client() as client:
        send(client, [AUDIT])
        check_audit(receive(client, AUDIT))
        check_doctor(copy)
        if is_to_now:
            check_copy(site, copy, "restored backup")
            check_like_twin(site, copy)


def declare_anew(run: Run) -> None:
    with Client(run.site.primary.port) as client:
        schema.declare_again(client, run.rng.choice(schema.DECLARATIONS))
        schema.run(client, ["IDX.REBUILD", run.rng.choice(["spread", "loose_spread", "near"])])


def rewrite_the_snapshot(run: Run) -> None:
    run.round(lambda: run.ask("BGREWRITEAOF"))


def move_the_cold_tier(run: Run) -> None:
    _configure(run, "tiering-budget", run.rng.choice(["0", "1kb", "1kb"]))


# These spare kevyd, and with `is_gentle` all children but the last of each kind.
GENTLE: list[Mishap] = [
    kill_a_shard,
    kill_a_shard_at_a_step,
    kill_a_router,
    fill_the_disk,
    fail_the_syncs,
    let_the_replica_stray,
    kill_a_shard_of_the_replica,
    fill_the_replicas_disk,
    fight_over_keys,
    restore_a_backup,
    declare_anew,
    rewrite_the_snapshot,
    move_the_cold_tier,
]
HARSH: list[Mishap] = [
    kill_two_children,
    kill_kevyd,
    kill_everything,
    kill_everything_at_a_step,
    stop_cleanly,
    cut_power_under_always,
    cut_power_under_everysec,
    kill_the_replica,
    kill_the_router_of_the_replica,
    cut_the_replicas_power,
]
