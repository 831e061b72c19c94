"""The build tree, installed below a scratch directory."""

import os
import subprocess
from pathlib import Path

from harness.paths import BUILD_DIR

PREFIX = "usr/local"


class Installation:
    """`root` stands for /. As DESTDIR, it confines even the paths that configure was given."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.prefix = self.root / PREFIX
        self.bindir = self.prefix / "bin"
        self.config = self.prefix / "etc/kevy/kevy.toml"

    def make(self, target: str) -> None:
        paths = [f"prefix=/{PREFIX}", f"bindir=/{PREFIX}/bin", f"sysconfdir=/{PREFIX}/etc"]
        # The flags of a make that runs the tests are not meant for this one.
        env = os.environ | {"MAKEFLAGS": ""}
        command = ["make", target, f"DESTDIR={self.root}", *paths]
        subprocess.run(command, cwd=BUILD_DIR, env=env, check=True)

    @property
    def libdir(self) -> Path:
        return next(self.root.rglob("libkevy.a")).parent

    @property
    def pkg_config_environment(self) -> dict[str, str]:
        return os.environ | {
            "PKG_CONFIG_LIBDIR": str(self.libdir / "pkgconfig"),
            "PKG_CONFIG_SYSROOT_DIR": str(self.root),
        }

    def library_flags(self, *options: str) -> list[str]:
        """What pkg-config gives a user of libkevy."""
        command = ["pkg-config", *options, "--cflags", "--libs", "kevy"]
        return subprocess.check_output(command, env=self.pkg_config_environment, text=True).split()

    def compile(self, source: Path, folder: Path) -> Path:
        """Builds a program with the shared library, as a user would."""
        program = folder / source.stem
        command = ["cc", "-Wall", "-Wextra", "-Werror", str(source), "-o", str(program)]
        subprocess.run([*command, *self.library_flags()], check=True)
        return program
