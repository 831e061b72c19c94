"""The page of differences names just the commands that Valkey and Redis have and kevy lacks."""

import re

from harness.paths import SOURCE_DIR

PAGE = (SOURCE_DIR / "docs/differences.md").read_text()
ROWS = re.findall(r"^\| ((?:Both|Valkey|Redis)\S*)[^|]*\| (`.*`) \|$", PAGE, re.MULTILINE)


def commands_of(server):
    return {name.decode().upper().replace("|", " ") for name in server.client()("COMMAND", "LIST")}


def listed_for(peer):
    cells = (names for owner, names in ROWS if owner.startswith(("Both", peer)))
    return set(re.findall(r"`([^`]+)`", " ".join(cells)))


def test_the_missing_commands_are_listed(server, start_peer):
    ours = commands_of(server)
    for peer in ("Valkey", "Redis"):
        missing = commands_of(start_peer(program=f"{peer.lower()}-server")) - ours

        # A subcommand goes without saying if its command is missing, or is that of the cluster.
        covered = tuple(f"{name} " for name in missing | {"CLUSTER"})
        assert {name for name in missing if not name.startswith(covered)} == listed_for(peer)
