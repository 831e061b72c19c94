"""Measures kevy beside Valkey under the conditions that a server meets in operation.

crowd        10,000 connections: the rate, and the memory that each one takes
checkpoints  the waits of 50 writers while snapshots follow one another
always       every write is synced before its reply
large        values of 20 KB to 1 MB, 50 MB of each size
unpinned     the servers and the load share all cores

In all but the last, a server has one core and the load another. Both servers log each write, and
have a million keys. A figure is the median of the rounds, and the ratio is kevy's over Valkey's.
"""

import argparse
import resource
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Callable, Iterator

from bench.measure import memory_kib, pins, respload, settle
from bench.versus import Row
from harness.resp import Client
from harness.server import BaseServer, Peer, Server

Figures = dict[str, float]


class Pair:
    """The two servers, filled, and the way to load them."""

    def __init__(self, options: argparse.Namespace, cleanup: ExitStack, is_pinned: bool) -> None:
        self.options = options
        self.get = f"GET key:{{{options.keys}}}"
        self.set = f"SET key:{{{options.keys}}} {{x:32}}"
        server_pin, self.load_pin = pins() if is_pinned else ([], [])
        self.servers: list[BaseServer] = [
            cleanup.enter_context(Server(shards=options.shards, wrapper=server_pin)),
            cleanup.enter_context(Peer("--appendonly", "yes", wrapper=server_pin)),
        ]
        for server in self.servers:
            self.load(server, f"-P 64 -n {options.keys} SET key:{{seq:{options.keys}}} {{x:32}}")
            settle(server)

    def configure(self, name: str, value: object) -> None:
        for server in self.servers:
            if (reply := server.client()("CONFIG", "SET", name, value)) != "OK":
                sys.exit(f"cannot set {name}: {reply}")

    def load(self, server: BaseServer, arguments: str) -> Figures:
        figures = respload(server, arguments, self.load_pin)
        if figures["errors"]:
            sys.exit(f"errors in answer to {arguments}")
        return figures

    def load_while_saving(self, server: BaseServer, arguments: str) -> Figures:
        with ThreadPoolExecutor(1) as background, Client(server.port) as client:
            loading = background.submit(self.load, server, arguments)
            while not loading.done():
                client("BGSAVE")  # refused for as long as the last one runs
                time.sleep(0.1)
            return loading.result()

    def medians(self, arguments: str, load: Callable[[BaseServer, str], Figures]) -> list[Figures]:
        """For each server. They take turns within a round."""
        rounds: list[list[Figures]] = [[] for _ in self.servers]
        for seed in range(1, self.options.rounds + 1):
            for server, own in zip(self.servers, rounds):
                own.append(load(server, f"-s {seed} -t {self.options.milliseconds} {arguments}"))
                settle(server)
        return [
            {name: statistics.median(one[name] for one in own) for name in own[0]} for own in rounds
        ]

    def rate(self, name: str, arguments: str) -> Row:
        return Row(name, [own["ops_per_s"] for own in self.medians(arguments, self.load)], 1)


def bytes_for_a_connection(server: BaseServer, count: int) -> float:
    """Of one that has had a reply and is idle. The kernel's share is left out."""
    before_kib = memory_kib(server)
    with ExitStack() as clients:
        for _ in range(count):
            clients.enter_context(Client(server.port))("GET", "key")
        time.sleep(3)  # Valkey trims the buffers of idle clients
        after_kib = memory_kib(server)
    return (after_kib - before_kib) * 1024 / count


def crowd(pair: Pair) -> Iterator[Row]:
    count = pair.options.connections
    pair.configure("maxclients", count + 100)
    sizes = [bytes_for_a_connection(server, count) for server in pair.servers]
    yield Row("bytes for each (less wins)", sizes, 1, less_wins=True)
    yield pair.rate("GET", f"-c {count} {pair.get}")
    yield pair.rate("SET", f"-c {count} {pair.set}")
    yield pair.rate("GET pipeline 16", f"-c {count} -P 16 {pair.get}")


def checkpoints(pair: Pair) -> Iterator[Row]:
    figures = pair.medians(pair.set, pair.load_while_saving)
    yield Row("SET", [own["ops_per_s"] for own in figures], 1)
    for name, field in ("p99", "p99_us"), ("p99.9", "p999_us"), ("longest", "max_us"):
        yield Row(f"{name}, µs (less wins)", [own[field] for own in figures], 1, less_wins=True)


def always(pair: Pair) -> Iterator[Row]:
    pair.configure("appendfsync", "always")
    yield pair.rate("SET 1 client", f"-c 1 {pair.set}")
    yield pair.rate("SET", pair.set)
    yield pair.rate("SET pipeline 16", f"-P 16 {pair.set}")


def large(pair: Pair) -> Iterator[Row]:
    for size in 20_000, 100_000, 1_000_000:
        count, label = 50_000_000 // size, f"{size // 1000:,} KB"
        for server in pair.servers:
            pair.load(server, f"-n {count} SET {size}:{{seq:{count}}} {{x:{size}}}")
            settle(server)
        yield pair.rate(f"GET {label}", f"GET {size}:{{{count}}}")
        yield pair.rate(f"GET {label} pipeline 8", f"-P 8 GET {size}:{{{count}}}")
        yield pair.rate(f"SET {label}", f"SET {size}:{{{count}}} {{x:{size}}}")


def unpinned(pair: Pair) -> Iterator[Row]:
    for name, request in ("GET", pair.get), ("SET", pair.set):
        yield pair.rate(f"{name} 1 client", f"-c 1 {request}")
        yield pair.rate(name, request)
        yield pair.rate(f"{name} pipeline 16", f"-P 16 {request}")


CONDITIONS = {run.__name__: run for run in (crowd, checkpoints, always, large, unpinned)}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=CONDITIONS, action="append", help="default: all")
    parser.add_argument("--shards", type=int, default=2, help="default: 2")
    parser.add_argument("--keys", type=int, default=1_000_000, help="default: 1000000")
    parser.add_argument("--connections", type=int, default=10_000, help="default: 10000")
    parser.add_argument("--rounds", type=int, default=3, help="default: 3")
    parser.add_argument("--milliseconds", type=int, default=2000, help="a round; default: 2000")
    parser.add_argument("--free", action="store_true", help="do not pin processes to cores")
    options = parser.parse_args()
    if min(options.keys, options.connections, options.rounds, options.milliseconds) < 1:
        parser.error("the numbers must be positive")
    return options


def main() -> int:
    options = parse_options()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    short = []
    for name in options.only or CONDITIONS:
        print(f"{name:26}{'kevy':>12}{'valkey':>12}   ratio  target")
        is_pinned = name != "unpinned" and not options.free
        with ExitStack() as cleanup:
            for row in CONDITIONS[name](Pair(options, cleanup, is_pinned)):
                row.show()
                short += [] if row.holds() else [f"{name}, {row.name}"]
    print(f"short of target: {'; '.join(short)}" if short else "every target holds")
    return 1 if short else 0


if __name__ == "__main__":
    sys.exit(main())
