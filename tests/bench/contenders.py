"""What runs a case of cases.ini: a server over the wire, or the embedded library."""

import itertools
import os
import re
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, NamedTuple, Sequence

from bench.measure import cpu_seconds_of, respload
from harness.paths import CALLLOAD, CLI
from harness.server import BaseServer, wait_until

CONNECTIONS = 4
PIPELINE_MAX = 32
BATCHES_MIN = 8


class Cost(NamedTuple):
    """Of one request."""

    cpu_us: float
    wall_us: float


def is_tool(case: str) -> bool:
    return case.startswith("$ ")


class Contender(ABC):
    pids: list[int]

    @abstractmethod
    def run(self, case: str, count: int, in_order: bool = False) -> None:
        """Exits if any of the requests is refused."""

    def cpu_seconds(self, case: str) -> float:
        return cpu_seconds_of(self.pids)

    def fill(self, line: str) -> None:
        count, case = ("1", line) if is_tool(line) else line.split(maxsplit=1)
        self.run(case, int(count), in_order=True)

    def cost(self, case: str, seconds: float) -> Cost:
        """Runs ever more requests, until a run has taken half of `seconds` on the processor."""
        count = 1
        while True:
            cpu_before, before = self.cpu_seconds(case), time.perf_counter()
            self.run(case, count)
            wall, cpu = time.perf_counter() - before, self.cpu_seconds(case) - cpu_before
            if cpu >= seconds / 2:
                return Cost(1e6 * cpu / count, 1e6 * wall / count)
            count = round(count * min(seconds / max(cpu, 1e-9), 100))


class Wire(Contender):
    def __init__(self, server: BaseServer, load_pin: Sequence[str]) -> None:
        self.server = server
        self.pids = server.pids()
        self.client = server.client()
        self.load_pin = load_pin
        self.seeds = itertools.count(1)

    def cpu_seconds(self, case: str) -> float:
        """A tool's own time counts too."""
        tools = resource.getrusage(resource.RUSAGE_CHILDREN)
        return super().cpu_seconds(case) + is_tool(case) * (tools.ru_utime + tools.ru_stime)

    def run(self, case: str, count: int, in_order: bool = False) -> None:
        if is_tool(case):
            return self._run_tool(case.removeprefix("$ "), count)
        # The commands of a request lean on each other, so no other connection may come between.
        connections = 1 if in_order or " ; " in case else CONNECTIONS
        share = count if in_order else count // BATCHES_MIN // connections
        pipeline = max(1, min(share, PIPELINE_MAX * CONNECTIONS // connections))
        flags = f"-s {next(self.seeds)} -n {count} -c {connections} -P {pipeline}"
        if respload(self.server, f"{flags} {case}", self.load_pin)["errors"]:
            sys.exit(f"errors in answer to {case}")

    def _run_tool(self, line: str, count: int) -> None:
        names = {"PORT": str(self.server.port), "PATH": f"{CLI.parent}:{os.environ['PATH']}"}
        for _ in range(count):
            subprocess.run(
                [*self.load_pin, "sh", "-c", line],
                cwd=self.server.root,
                env=self.server.env | names,
                stdout=subprocess.DEVNULL,
                check=True,
            )

    def await_indexes(self) -> None:
        wait_until(lambda: "building" not in str(self.client("IDX.LIST")))

    def complete(self, case: str) -> str:
        """Fills in what only the server knows."""
        if "{generation}" in case:
            return case.replace("{generation}", str(self.client("FEED.TAIL", 0)[0]))
        if dumped := re.search(r"\{dump:(\S+)\}", case):
            payload = self.server.root / "payload"
            payload.write_bytes(self.client("DUMP", dumped[1]))
            return case.replace(dumped[0], shlex.quote(f"{{file:{payload}}}"))
        return case


class Embedded(Contender):
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process
        self.pids = [process.pid]

    def run(self, case: str, count: int, in_order: bool = False) -> None:
        assert self.process.stdin and self.process.stdout
        print(count, *shlex.split(case), sep="\t", file=self.process.stdin, flush=True)
        if self.process.stdout.readline() != "0\n":
            sys.exit(f"errors in the library's answer to {case}")


@contextmanager
def embedded(pin: Sequence[str]) -> Iterator[Embedded]:
    with tempfile.TemporaryDirectory(prefix="kevy-test-") as folder:
        argv = [*pin, str(CALLLOAD), str(Path(folder, "data"))]
        with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:
            try:
                yield Embedded(it)
            finally:
                it.kill()
