"""The Debian packages, built without optimising and installed below a scratch directory."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from harness.server import Server

RELEASE = Path(os.environ["RELEASE"])
QUICK_BUILD = {"DEB_BUILD_OPTIONS": "noopt noautodbgsym", "DEB_CFLAGS_APPEND": "-g1"}


def run(*command, **options):
    subprocess.run(command, check=True, **options)


class Machine:
    """dpkg, and the packages' scripts, take `root` for /."""

    def __init__(self, folder):
        self.root = folder / "root"
        self.config = self.root / "etc/kevy/kevy.toml"
        self.data_dir = self.root / "var/lib/kevy"
        (self.root / "var/lib/dpkg").mkdir(parents=True)

        # The scripts would otherwise start and stop the real machine's service.
        self._stand_ins = folder / "stand-ins"
        self._stand_ins.mkdir()
        for name in ("systemctl", "deb-systemd-invoke"):
            (self._stand_ins / name).symlink_to("/bin/true")

    def dpkg(self, *arguments):
        options = [f"--root={self.root}", f"--log={self._stand_ins}/log"]
        env = os.environ | {"PATH": f"{self._stand_ins}:/usr/sbin:/usr/bin:/sbin:/bin"}
        run("dpkg", *options, "--force-script-chrootless,depends", *arguments, env=env)

    def account(self):
        passwd = (self.root / "etc/passwd").read_text()
        return tuple(map(int, re.search(r"^kevy:x:(\d+):(\d+):", passwd, re.M).groups()))

    def enabled_units(self):
        return {link.name for link in self.root.glob("etc/systemd/system/*.wants/*")}

    def server(self):
        config = self.config.read_text()
        return Server("--dir", self.data_dir, config=config, program=self.root / "usr/bin/kevyd")


def owners_and_mode(path):
    facts = path.stat()
    return facts.st_uid, facts.st_gid, facts.st_mode & 0o777


def install(machine, packages):
    machine.dpkg("--install", *packages)

    user, group = machine.account()
    assert owners_and_mode(machine.data_dir) == (user, group, 0o700)
    assert owners_and_mode(machine.config) == (0, group, 0o640)
    assert machine.enabled_units() == {"kevy.service", "kevy-doctor.timer"}
    with machine.server() as server:
        assert server.client()("SET", "key", "value") == "OK"
        run(machine.root / "usr/bin/kevy-cli", "doctor", "-p", str(server.port))


def upgrade(machine, packages):
    machine.config.write_text("[server]\nmaxclients = 77\n")

    machine.dpkg("--install", *packages)

    with machine.server() as server:
        assert server.client()("GET", "key") == b"value"
        assert server.client()("CONFIG", "GET", "maxclients")[1] == b"77"


def remove_and_purge(machine, packages):
    names = [package.name.split("_")[0] for package in packages]
    data = sorted(machine.data_dir.rglob("*"))

    machine.dpkg("--remove", *names)
    assert machine.config.exists() and not (machine.root / "usr").exists()

    machine.dpkg("--purge", *names)
    assert not machine.config.parent.exists() and not machine.enabled_units()
    assert sorted(machine.data_dir.rglob("*")) == data


def test_the_packages(tmp_path):
    """One test, since each worker would make a build of its own."""
    env = os.environ | {"MAKEFLAGS": ""} | QUICK_BUILD
    run(RELEASE / "configure", "--quiet", cwd=tmp_path, env=env)
    run("make", "deb", cwd=tmp_path, env=env)
    packages = sorted(tmp_path.glob("*.deb"))

    version = RELEASE.name.removeprefix("kevy-")
    assert {package.name.split("_")[1] for package in packages} == {version}, "see debian/changelog"
    run("lintian", "--allow-root", "--fail-on", "error,warning", *packages)

    if os.geteuid() != 0:
        pytest.skip("only root can give files to the service's user")
    machine = Machine(tmp_path)
    for step in (install, upgrade, remove_and_purge):
        step(machine, packages)


def test_the_packages_are_built_with_the_libraries_that_bootstrap_installs():
    def libraries(name, part):
        text = re.search(part, (RELEASE / name).read_text(), re.S)[0]
        return set(re.findall(r"\blib[\w.-]+-dev\b", text))

    needed = libraries("bootstrap", r"prepare_to_build\(\).*?}") - {"libc6-dev"}
    assert libraries("debian/control", r"Build-Depends:.*?\n\w") == needed
