"""Measures the longest wait of one client, which sends one request at a time.

keys    while a large table grows and is checkpointed. The last row is the share of a core that the
        idle server uses.
values  while it updates single elements of one large value of each type, and checkpoints run.

A row with nothing else going on shows how long the machine itself can make the client wait.
"""

import argparse
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Callable

from bench import large_values
from bench.measure import cpu_seconds, respload, settle
from harness.server import Server

TARGET_MS = 5
IDLE_TARGET_PERCENT = 0.5
IDLE_SECONDS = 5


def probe_during(server: Server, name: str, request: str, work: Callable[[], object]) -> bool:
    with ThreadPoolExecutor(1) as background:
        working = background.submit(work)
        probes = [respload(server, f"-c 1 -t 250 {request}")]
        while not working.done():
            probes.append(respload(server, f"-c 1 -t 250 -s {len(probes)} {request}"))
        working.result()
    longest_ms = max(probe["max_us"] for probe in probes) / 1000
    requests = sum(probe["ops"] for probe in probes)
    seconds = sum(probe["seconds"] for probe in probes)
    print(f"{name:34}{seconds:8.1f}{requests:12,.0f}{longest_ms:12.2f}", flush=True)
    settle(server)
    return longest_ms <= TARGET_MS


def idle_percent(server: Server) -> float:
    before = cpu_seconds(server)
    time.sleep(IDLE_SECONDS)
    return 100 * (cpu_seconds(server) - before) / IDLE_SECONDS


def measure(server: Server, keys: int) -> bool:
    client = server.client(timeout=300)
    read, write = f"GET key:{{{keys}}}", f"SET key:{{{keys}}} {{x:32}}"
    fill = f"-c 1 -P 64 -n {keys} SET key:{{seq:{keys}}} {{x:32}}"
    print(f"{'while':34}{'seconds':>8}{'requests':>12}{'longest ms':>12}")
    probe_during(server, "nothing else runs", read, lambda: time.sleep(5))
    holds = [
        probe_during(server, "the table grows", read, lambda: respload(server, fill)),
        probe_during(server, "SAVE writes the new keys", write, lambda: client("SAVE")),
    ]
    respload(server, f"-P 64 -n {keys // 2} {write}")
    holds.append(probe_during(server, "SAVE writes changed keys", write, lambda: client("SAVE")))
    respload(server, f"-P 64 -n {keys // 10} {write} EX 3600")
    time.sleep(2)  # Compaction begins a second after the writes that leave holes.
    settle(server)
    percent = idle_percent(server)
    print(f"idle: {percent:.3f} % of a core")
    return all(holds) and percent < IDLE_TARGET_PERCENT


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=["keys", "values"], nargs="?", default="keys")
    parser.add_argument("--size", type=int, default=10_000_000, help="keys, or elements")
    parser.add_argument("--shards", type=int, default=2, help="default: 2")
    parser.add_argument("--seconds", type=float, default=5, help="for each value; default: 5")
    parser.add_argument("--type", choices=large_values.TYPES, action="append", help="default: all")
    options = parser.parse_args()
    if options.size < 10 or options.seconds < 0.001:
        parser.error("--size must be at least 10, and --seconds positive")
    if options.mode == "values":
        holds = large_values.longest_wait_ms(options) <= TARGET_MS
    else:
        with Server(shards=options.shards) as server:
            holds = measure(server, options.size)
    print("every target holds" if holds else "short of target")
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
