"""A kevyd whose shards can be made to leave their indexes behind."""

from __future__ import annotations

import shutil
from contextlib import contextmanager
from typing import Any, Iterator

from harness.paths import BUILD_DIR, KEVYD, ROUTER
from harness.server import Server

SHARDD = BUILD_DIR / "tests/faults/forgetful-shardd"


class ForgetfulServer(Server):
    def __init__(self, *flags: Any, **options: Any) -> None:
        super().__init__(*flags, **options)
        if not SHARDD.exists():
            raise FileNotFoundError(f"{SHARDD} is built by make check")
        # kevyd looks for its children beside itself.
        self.argv[0] = shutil.copy(KEVYD, self.root)
        (self.root / "kevy-router").symlink_to(ROUTER)
        (self.root / "kevy-shardd").symlink_to(SHARDD)
        self._flag = self.root / "forget"
        self.env["FORGETFUL_FLAG"] = str(self._flag)

    @contextmanager
    def forgetting(self) -> Iterator[None]:
        """No index hears of the writes that are answered inside the block."""
        self._flag.touch()
        yield
        self._flag.unlink()
