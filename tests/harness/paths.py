"""Where the sources and the built programs are. make names the build tree if it lies elsewhere."""

import os
from pathlib import Path

SOURCE_DIR = Path(__file__).resolve().parents[2]
BUILD_DIR = Path(os.environ.get("abs_top_builddir", SOURCE_DIR))

KEVYD = BUILD_DIR / "kevyd/kevyd"
ROUTER = BUILD_DIR / "kevy-router/kevy-router"
SHARDD = BUILD_DIR / "kevy-shardd/kevy-shardd"
CLI = BUILD_DIR / "cli/kevy-cli"
CALLLOAD = BUILD_DIR / "tests/bench/callload"
RESPLOAD = BUILD_DIR / "tests/bench/respload"
