"""The files of a running server, which may delete one at any moment."""

import os
from contextlib import suppress
from pathlib import Path


def file_stats(folder: Path, pattern: str = "*") -> dict[Path, os.stat_result]:
    stats = {}
    for path in folder.rglob(pattern):
        with suppress(FileNotFoundError):
            stats[path] = path.stat()
    return stats


def total_size(folder: Path, pattern: str = "*") -> int:
    return sum(stat.st_size for stat in file_stats(folder, pattern).values())
