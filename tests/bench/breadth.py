"""Measures every family of commands and every tool on one shard, beside Valkey. See cases.ini.

A cost is the processor time of all of a server's processes for one request, in microseconds, which
stays fair on a busy machine. The ratio is Valkey's cost over kevy's, at whichever of a case's two
sizes is worse for kevy. Growth is the cost at the larger size over that at the smaller, which is a
tenth of it. Both servers and the library log each write; Valkey is spared rewriting its log.

For the suites with targets, name one first: core, types, index, atomic, pubsub or scripts.
"""

import argparse
import configparser
import math
import re
import sys
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator

from bench.contenders import Contender, Cost, Wire, embedded, is_tool
from bench.measure import pins
from harness.server import Peer, Server

# Ten times the data falls out of a cache or two, which alone can make each step four times as dear.
# The next order of growth would give 10 and 100.
GROWTH_MAX = {"flat": 6, "linear": 50}
HEADING = (
    f"{'':15}{'µs on the processor':>39}{'requests a second':>22}{'growth':>27}\n ratio     size"
    "         kevy       valkey     embedded       kevy     valkey     kevy   valkey embedded"
)
UNKNOWN = Cost(math.nan, math.nan)

Shape = configparser.SectionProxy


@dataclass
class Row:
    shape: str
    case: str
    job: str
    costs: dict[int, dict[str, Cost]] = field(default_factory=dict)  # by size and contender

    def cost(self, size: int, name: str) -> Cost:
        return self.costs[size].get(name, UNKNOWN)

    def ratio_at(self, size: int) -> float:
        return self.cost(size, "valkey").cpu_us / self.cost(size, "kevy").cpu_us

    def worst_size(self) -> int:
        return min(reversed(self.costs), key=self.ratio_at)

    def ratio(self) -> float:
        ratio = self.ratio_at(self.worst_size())
        return math.inf if math.isnan(ratio) else ratio

    def growth(self, name: str) -> float:
        return self.cost(max(self.costs), name).cpu_us / self.cost(min(self.costs), name).cpu_us

    def faults(self) -> list[str]:
        grows = any(self.growth(name) > GROWTH_MAX[self.job] for name in ("kevy", "embedded"))
        return ["SLOWER"] * (self.ratio() < 1) + ["GROWS"] * grows

    def __str__(self) -> str:
        size = self.worst_size()
        names = ("kevy", "valkey", "embedded")
        line = f"{self.ratio_at(size):6.2f}{size:9}"
        line += "".join(f"{self.cost(size, name).cpu_us:13,.2f}" for name in names)
        line += "".join(f"{1e6 / self.cost(size, name).wall_us:11,.0f}" for name in names[:2])
        line += "".join(f"{self.growth(name):9.1f}" for name in names)
        return "  ".join([line.replace("nan", "  -"), *self.faults(), self.name()[:90]])

    def name(self) -> str:
        return f"{self.shape}: {self.case}"


def read_shapes() -> list[Shape]:
    table = configparser.ConfigParser(interpolation=None)
    table.read_string(Path(__file__).with_name("cases.ini").read_text())
    return [table[name] for name in table.sections()]


def lines(shape: Shape, name: str) -> list[str]:
    return shape.get(name, "").strip().splitlines()


def at_size(line: str, size: int) -> str:
    """Writes out N, a part of it such as N/2, and N before more digits."""
    line = re.sub(r"(?<![A-Z])N/(\d+)", lambda part: str(max(1, size // int(part[1]))), line)
    return re.sub(r"(?<![A-Z])N(?![A-Z])", str(size), line).replace(r"\n", "\n")


def start(shape: Shape, options: argparse.Namespace, cleanup: ExitStack) -> dict[str, Contender]:
    server_pin, load_pin = ([], []) if options.free else pins()
    left_out = shape.get("without", "").split() + options.without
    kevy = Server(*shape.get("settings", "").split(), shards=options.shards, wrapper=server_pin)
    contenders: dict[str, Contender] = {"kevy": Wire(cleanup.enter_context(kevy), load_pin)}
    if "valkey" not in left_out:
        valkey = Peer("--appendonly", "yes", "--auto-aof-rewrite-percentage", 0, wrapper=server_pin)
        contenders["valkey"] = Wire(cleanup.enter_context(valkey), load_pin)
    if "embedded" not in left_out:
        contenders["embedded"] = cleanup.enter_context(embedded(server_pin))
    return contenders


def fill(contender: Contender, shape: Shape, size: int) -> None:
    for line in lines(shape, "fill"):
        contender.fill(at_size(line, size))
        if isinstance(contender, Wire):
            contender.await_indexes()


def costs_of(case: str, contenders: dict[str, Contender], seconds: float) -> dict[str, Cost]:
    costs = {}
    own_case = case
    for name, contender in contenders.items():
        if isinstance(contender, Wire):
            own_case = contender.complete(case)
        elif is_tool(case):
            continue
        costs[name] = contender.cost(own_case, seconds)
    return costs


def measure(shape: Shape, options: argparse.Namespace) -> Iterator[Row]:
    jobs = (job for job in shape if job in GROWTH_MAX)
    rows = [Row(shape.name, case, job) for job in jobs for case in lines(shape, job)]
    rows = [row for row in rows if re.search(options.only, row.name())]
    smaller = min(int(shape["size"]), options.size)
    for size in (smaller, 10 * smaller) if rows else ():
        with ExitStack() as cleanup:
            contenders = start(shape, options, cleanup)
            for contender in contenders.values():
                fill(contender, shape, size)
            for row in rows:
                case = at_size(row.case, size)
                rounds = [
                    costs_of(case, contenders, options.seconds) for _ in range(options.rounds)
                ]
                row.costs[size] = {name: min(each[name] for each in rounds) for name in rounds[0]}
    yield from rows


def parse_options(words: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", default="", help="a regex for the rows to run")
    parser.add_argument("--seconds", type=float, default=0.08, help="for each cost; default: 0.08")
    parser.add_argument("--rounds", type=int, default=1, help="of which the best counts")
    parser.add_argument("--size", type=int, default=sys.maxsize, help="the most for a smaller size")
    parser.add_argument("--shards", type=int, default=1, help="default: 1")
    parser.add_argument("--without", choices=["valkey", "embedded"], action="append", default=[])
    parser.add_argument("--free", action="store_true", help="do not pin processes to cores")
    options = parser.parse_args(words)
    if options.rounds < 1 or options.seconds <= 0 or options.size < 10:
        parser.error("--rounds and --seconds must be positive, and --size at least 10")
    return options


def main() -> int:
    options = parse_options(None)
    rows: list[Row] = []
    for shape in read_shapes():
        rows += measure(shape, options)
        if sys.stderr.isatty():
            print(f"{len(rows)} rows", end="\r", file=sys.stderr)
    print(HEADING, *sorted(rows, key=Row.ratio), sep="\n")
    faults = [fault for row in rows for fault in row.faults()]
    print(
        f"{len(rows)} rows: {faults.count('SLOWER')} slower, {faults.count('GROWS')} grow too fast"
    )
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
