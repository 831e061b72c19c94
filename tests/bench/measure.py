"""Taking figures from a running server: its rate under a load, and its memory."""

import json
import os
import shlex
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Callable, Iterator, Sequence

from harness.paths import RESPLOAD
from harness.server import BaseServer


def _proc_files(server: BaseServer, name: str) -> Iterator[str]:
    for pid in server.pids():
        with suppress(OSError):  # a peer's snapshot process comes and goes
            yield Path(f"/proc/{pid}/{name}").read_text()


def _cpu_ticks(server: BaseServer) -> int:
    stats = (stat.rsplit(")", 1)[1].split() for stat in _proc_files(server, "stat"))
    return sum(int(fields[11]) + int(fields[12]) for fields in stats)


def cpu_seconds_of(pids: Sequence[int]) -> float:
    """The time that all their threads have spent on a core, to the nanosecond."""
    threads = (path for pid in pids for path in Path(f"/proc/{pid}/task").iterdir())
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def cpu_seconds(server: BaseServer) -> float:
    return cpu_seconds_of(server.pids())


def settle(server: BaseServer) -> None:
    """Waits, 10 s at most, until background work such as a snapshot has stopped using the CPU."""
    for _ in range(50):
        before = _cpu_ticks(server)
        time.sleep(0.2)
        if 0 <= _cpu_ticks(server) - before <= 1:
            return


def memory_kib(server: BaseServer) -> int:
    """Anonymous and shared memory of all its processes, without reclaimable file pages."""
    lines = "".join(_proc_files(server, "smaps_rollup")).splitlines()
    counted = ("Pss_Anon:", "Pss_Shmem:")
    return sum(int(line.split()[1]) for line in lines if line.startswith(counted))


def respload(server: BaseServer, arguments: str, wrapper: Sequence[str] = ()) -> dict[str, float]:
    """Runs the load generator and returns its figures."""
    argv = [*wrapper, str(RESPLOAD), "-p", str(server.port), *shlex.split(arguments)]
    figures: dict[str, float] = json.loads(subprocess.check_output(argv))
    return figures


def peak_bytes(server: BaseServer, work: Callable[[], object]) -> int:
    """The most of that memory, sampled while the work goes on."""
    with ThreadPoolExecutor(1) as background:
        working, peak_kib = background.submit(work), 0
        while not working.done():
            peak_kib = max(peak_kib, memory_kib(server))
            time.sleep(0.02)
        working.result()
    return peak_kib * 1024


def pins() -> tuple[list[str], list[str]]:
    """The commands that put the servers on one core and the load on another."""
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        sys.exit("pinning needs two cores; --free runs without it")
    return ["taskset", "-c", str(cores[0])], ["taskset", "-c", str(cores[-1])]


def pinned_load(server: BaseServer, arguments: str) -> dict[str, float]:
    """Runs the load on its own core, expects no error, and lets the server settle."""
    figures = respload(server, arguments, pins()[1])
    if figures["errors"]:
        sys.exit(f"errors in answer to {arguments}")
    settle(server)
    return figures


def median_rate(server: BaseServer, request: str, clients: int, seconds: float) -> float:
    flags = f"-c {clients} -t {round(seconds * 1000)}"
    rounds = (pinned_load(server, f"{flags} -s {seed} {request}") for seed in range(1, 4))
    return statistics.median(figures["ops_per_s"] for figures in rounds)


class Targets:
    """Prints figures beside their targets."""

    def __init__(self) -> None:
        self.short: list[str] = []

    def _show(self, name: str, figure: float, target: float, holds: bool) -> None:
        print(f"{name:52}{figure:10.3f}{target:8g}{'' if holds else '  short'}", flush=True)
        self.short += [] if holds else [name]

    def at_most(self, name: str, figure: float, target: float) -> None:
        self._show(name, figure, target, figure <= target)

    def at_least(self, name: str, figure: float, target: float) -> None:
        self._show(name, figure, target, figure >= target)

    def conclude(self) -> int:
        print(f"short of target: {'; '.join(self.short)}" if self.short else "every target holds")
        return 1 if self.short else 0
