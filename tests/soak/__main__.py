"""Runs kevy with every feature on, through faults at random, and checks it against models.

The seed fixes the requests and the order of the faults, but not where in the server they strike.
"""

from __future__ import annotations

import argparse
import random
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

from soak.run import Run
from soak.schedule import Schedule
from soak.site import Site


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make soak SOAK_FLAGS=", description=__doc__)
    parser.add_argument("--seconds", type=float, default=1200, help="the duration (1200)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="(at random)")
    parser.add_argument("--pace", type=float, default=0.1, help="a round's least seconds (0.1)")
    return parser.parse_args()


def keep_evidence(site: Site) -> None:
    folder = Path(tempfile.mkdtemp(prefix="kevy-soak-failure-"))
    for name, server in site.servers.items():
        server.kill()
        shutil.copytree(server.root, folder / name, ignore=shutil.ignore_patterns("journal"))
    print(f"the servers' files and logs are in {folder}")


def main() -> None:
    arguments = parse_arguments()
    print(f"seed {arguments.seed}")
    with ExitStack() as cleanup:
        site = Site(cleanup)
        run = Run(site, arguments.seed, arguments.pace)
        run.fill()
        schedule = Schedule(run, arguments.seconds)
        try:
            schedule.follow()
        except Exception:
            keep_evidence(site)
            raise
        finally:
            print(*schedule.report(), sep="\n")
    print(f"seed {arguments.seed}: nothing is amiss")


if __name__ == "__main__":
    main()
