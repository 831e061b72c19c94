"""Taking figures from a running server: its rate under a load, and its memory."""

import json
import shlex
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Iterator, Sequence

from harness.paths import RESPLOAD
from harness.server import BaseServer


def _proc_files(server: BaseServer, name: str) -> Iterator[str]:
    for pid in server.pids():
        with suppress(OSError):  # a peer's snapshot process comes and goes
            yield Path(f"/proc/{pid}/{name}").read_text()


def _cpu_ticks(server: BaseServer) -> int:
    stats = (stat.rsplit(")", 1)[1].split() for stat in _proc_files(server, "stat"))
    return sum(int(fields[11]) + int(fields[12]) for fields in stats)


def cpu_seconds(server: BaseServer) -> float:
    """The time that all its threads have spent on a core, to the nanosecond."""
    threads = (path for pid in server.pids() for path in Path(f"/proc/{pid}/task").iterdir())
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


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
