"""make install and make uninstall, and the programs running from where they were installed."""

import subprocess
from pathlib import Path

import pytest

from harness.paths import SOURCE_DIR

PROGRAMS = ["kevy", "kevy-cli", "kevy-router", "kevy-shardd", "kevyd"]


def files_below(folder):
    return sorted(path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())


@pytest.mark.parametrize("name", ["kevyd", "kevy"])
def test_an_installed_server_runs_its_installed_children(installation, start_server, name):
    server = start_server(program=installation.bindir / name)
    command = [installation.bindir / "kevy-cli", "-p", str(server.port), "SET", "key", "value"]
    subprocess.run(command, check=True)

    assert server.client()("GET", "key") == b"value"
    assert {Path(f"/proc/{pid}/exe").resolve() for pid in server.pids()} == {
        installation.bindir / program for program in ("kevyd", "kevy-router", "kevy-shardd")
    }
    assert server.stop() == 0


def test_a_server_starts_with_the_installed_config(installation, start_server):
    server = start_server(config=installation.config.read_text())

    assert server.client()("PING") == "PONG"


def test_uninstall_removes_all_that_install_added(installation):
    assert [path.name for path in files_below(installation.bindir)] == PROGRAMS
    assert installation.config.read_text() == (SOURCE_DIR / "docs/examples/kevy.toml").read_text()

    installation.make("uninstall")

    assert files_below(installation.root) == []
    assert list(installation.root.rglob("*kevy*")) == []


def test_an_edited_config_outlives_install_and_uninstall(installation):
    installation.config.write_text("[server]\nport = 7000\n")

    installation.make("install")
    installation.make("uninstall")

    assert files_below(installation.root) == [installation.config]
    assert installation.config.read_text() == "[server]\nport = 7000\n"
