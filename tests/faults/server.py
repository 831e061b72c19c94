"""A kevyd with the fault library in all its processes."""

from __future__ import annotations

import fcntl
import os
import random
import signal
import uuid
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Iterator

from faults.disk import Disk, Loss
from faults.plan import Plan
from harness.paths import BUILD_DIR
from harness.resp import Client
from harness.server import Server, wait_until

LIBRARY = BUILD_DIR / "tests/faults/libfaults.so"
SHARDS = 3


class FaultyServer(Server):
    """Has three shards. Only one that is `journaled` can lose power."""

    def __init__(self, *flags: Any, journaled: bool = False) -> None:
        super().__init__(*flags, shards=SHARDS)
        if not LIBRARY.exists():
            raise FileNotFoundError(f"{LIBRARY} is built by make check")
        self.data_dir.mkdir()
        self._journal = self.root / "journal"
        self._journal.touch()
        self._disk = Disk(self.data_dir.resolve(), self._journal)
        self.plan = Plan.create(self.root / "plan")
        self.plan.keeps_journal = journaled
        self._boot()
        self.env["LD_PRELOAD"] = str(LIBRARY)
        self.env["FAULTS_DIR"] = str(self.root.resolve())
        self.env["ASAN_OPTIONS"] = self.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"

    def start(self) -> None:
        """Also waits until each shard has either started or failed to."""
        super().start()
        wait_until(lambda: "state=starting" not in str(self.info("shards")))

    @contextmanager
    def standing_still(self) -> Iterator[None]:
        """Meanwhile no file changes, and no trap strikes."""
        with self._journal.open() as journal:
            fcntl.flock(journal, fcntl.LOCK_EX)
            yield

    def kill(self) -> None:
        with self.standing_still():
            super().kill()

    def kill_process(self, pid: int) -> None:
        """Never between a change and its record. Nor do kevyd's children, which die with it."""
        with self.standing_still():
            super().kill_process(pid)
            wait_until(lambda: pid != self.process.pid or not self.pids())

    def cut_power(self, rng: random.Random, loss: Loss | None = None) -> None:
        """Without a `loss`, each shard draws its own."""
        assert self.plan.keeps_journal
        self.kill()
        self._disk.cut_power(loss, rng)
        self._boot()

    def cut_and_start(self) -> Client:
        """Loses all that was not synced, and connects to the next start."""
        self.cut_power(random.Random(0), Loss.ALL)
        self.start()
        return self.client()

    def _boot(self) -> None:
        (self.root / "boot_id").write_text(f"{uuid.uuid4()}\n")

    def shard(self, index: int) -> dict[str, str]:
        """What INFO says of one shard."""
        return dict(pair.split("=") for pair in self.info("shards")[f"shard{index}"].split(","))

    def signal_shard(self, index: int, number: int = signal.SIGKILL) -> None:
        wait_until(lambda: self.shard(index)["state"] == "serving")
        pid = int(self.shard(index)["pid"])
        assert pid in self.pids()
        os.kill(pid, number)
        if number == signal.SIGKILL:
            wait_until(lambda: int(self.shard(index)["pid"]) != pid)

    def folder(self, shard: int) -> Path:
        return self.data_dir / f"shard-{shard}"

    def wait_for_shards(self, field: str, value: str) -> None:
        wait_until(lambda: all(self.shard(index)[field] == value for index in range(SHARDS)))


@cache
def _tags() -> dict[int, str]:
    """A hash tag for each shard, found by watching where keys land."""
    tags: dict[int, str] = {}
    with FaultyServer("--aof", "false") as server:
        client = server.client()
        for tag in "abcdefghijklmnop":
            client.pipeline([("FLUSHALL",), ("SET", tag, "")])
            tags[[server.shard(i)["keys"] for i in range(SHARDS)].index("1")] = tag
    return tags


def key_on(shard: int, name: object = "key") -> bytes:
    return f"{{{_tags()[shard]}}}{name}".encode()


def shard_of(key: bytes) -> int:
    return next(shard for shard, tag in _tags().items() if key[1] == ord(tag))


def spread(value: object, name: str = "spread") -> tuple[Any, ...]:
    """An MSET of one key on each shard."""
    return ("MSET", *(word for shard in range(SHARDS) for word in (key_on(shard, name), value)))


def gather(name: str = "spread") -> tuple[Any, ...]:
    return ("MGET", *(key_on(shard, name) for shard in range(SHARDS)))
