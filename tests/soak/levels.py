"""Memory, descriptors and files, which must level off since the keyspace is bounded."""

from __future__ import annotations

import os
from collections import defaultdict
from typing import Iterator

from harness.children import is_sanitized, own_bytes
from harness.files import file_stats
from harness.server import Server

KIB = 1024
LEAST_SAMPLES = 8

# A figure may grow by a tenth, and by this much.
SLACK = {"KiB of memory": 2 * KIB, "descriptors": 4, "KiB of files": 4 * KIB, "other files": 4}


def _figures(server: Server) -> Iterator[tuple[str, str, int]]:
    """A process goes by its id, so that a restart hides no leak."""
    for program in ("kevyd", "kevy-router", "kevy-shardd"):
        for pid in server.pids(program):
            yield f"{program} {pid}", "descriptors", len(os.listdir(f"/proc/{pid}/fd"))
            if not is_sanitized(server):  # which holds on to freed memory
                yield f"{program} {pid}", "KiB of memory", own_bytes(pid) // KIB
    if stats := file_stats(server.data_dir):
        yield "directory", "KiB of files", sum(stat.st_size for stat in stats.values()) // KIB
        # The log is kept by its size, in as many files as there have been checkpoints.
        yield "directory", "other files", sum(not path.match("log-*") for path in stats)


def _quarters(samples: list[int]) -> list[list[int]]:
    count = len(samples)
    return [samples[count * quarter // 4 : count * (quarter + 1) // 4] for quarter in range(4)]


class Levels:
    def __init__(self) -> None:
        self._samples: dict[tuple[str, str], list[int]] = defaultdict(list)

    def note(self, owner: str, unit: str, figure: int) -> None:
        self._samples[owner, unit].append(figure)

    def sample(self, name: str, server: Server) -> None:
        for owner, unit, figure in _figures(server):
            self.note(f"{name} {owner}", unit, figure)

    def _lasting(self) -> Iterator[tuple[str, str, list[list[int]]]]:
        for (owner, unit), samples in sorted(self._samples.items()):
            if len(samples) >= LEAST_SAMPLES:
                yield owner, unit, _quarters(samples)

    def check(self) -> None:
        """The first quarter is for filling up. The last must come back down to the second."""
        for owner, unit, quarters in self._lasting():
            before, after = max(quarters[1]), min(quarters[3])
            is_level = after <= before * 1.1 + SLACK[unit]
            assert is_level, f"{owner} has grown from {before} to {after} {unit}"

    def report(self) -> Iterator[str]:
        for owner, unit, quarters in self._lasting():
            peaks = "".join(f"{max(quarter):8}" for quarter in quarters)
            yield f"{owner:32}{peaks}  {unit}"
