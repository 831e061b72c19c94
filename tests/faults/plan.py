"""The test's side of plan.h."""

from __future__ import annotations

import ctypes
import mmap
import re
from enum import IntEnum
from pathlib import Path

from harness.paths import SOURCE_DIR

ANY_SHARD = -1
FOREVER = 1 << 62

# Where a trap can be set.
STEPS = sorted(
    {
        step
        for folder in ("libkevy", "libshm", "kevyd", "kevy-router", "kevy-shardd")
        for source in (SOURCE_DIR / folder).rglob("*.c")
        for step in re.findall(r'\b(?:kevy|shm)_step\("([^"]+)"\)', source.read_text())
    }
)

_Text = ctypes.c_char * 64


class Blow(IntEnum):
    KILL_PROCESS = 0
    KILL_ALL = 1
    FREEZE_THREAD = 2


class Trap(ctypes.Structure):
    _fields_ = [
        ("step", _Text),
        ("shard", ctypes.c_int64),
        ("blow", ctypes.c_int64),
        ("passes_left", ctypes.c_int64),
        ("strikes_left", ctypes.c_int64),
    ]

    @property
    def is_spent(self) -> bool:
        return bool(self.strikes_left <= 0)

    def disarm(self) -> None:
        self.strikes_left = 0


class Plan(ctypes.Structure):
    _fields_ = [
        ("traps", Trap * 4),
        ("cramped_files", _Text),
        ("room_bytes", ctypes.c_int64),
        ("unsyncable_files", _Text),
        ("keeps_journal", ctypes.c_int64),
        ("claims", ctypes.c_int64 * 2 * 16),
        ("claim_count", ctypes.c_int64),
    ]

    @classmethod
    def create(cls, path: Path) -> Plan:
        path.write_bytes(bytes(ctypes.sizeof(cls)))
        with path.open("r+b") as file:
            return cls.from_buffer(mmap.mmap(file.fileno(), 0))

    def trap(
        self, step: str, blow: Blow, hit: int = 1, strikes: int = 1, shard: int = ANY_SHARD
    ) -> Trap:
        """Strikes at the `hit`th time that `step` is reached. Spent traps are used again."""
        trap: Trap = next(trap for trap in self.traps if trap.is_spent)
        trap.step, trap.shard, trap.blow, trap.passes_left = step.encode(), shard, blow, hit - 1
        trap.strikes_left = strikes
        return trap

    def fill_disk(self, files: str = "*", room_bytes: int = 0) -> None:
        """Removing one of the `files` gives its room back."""
        self.room_bytes, self.claim_count = room_bytes, 0
        self.cramped_files = files.encode()

    def fail_syncs(self, files: str) -> None:
        self.unsyncable_files = files.encode()

    def mend_disk(self) -> None:
        self.cramped_files = self.unsyncable_files = b""
