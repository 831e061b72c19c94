"""What must hold of the servers while no client writes."""

from __future__ import annotations

import json
import re
import time
from typing import Any

from harness.cli import try_tool
from harness.replication import catch_up, digest
from harness.resp import Client
from harness.server import Server, wait_until
from soak.actors import BRIEF_MS
from soak.lane import refusal_in
from soak.schema import QUERIES
from soak.site import DATABASES, Site

# kevyd would hide these by starting the child again. SIGKILL, the soak's own blow, is "Killed".
OWN_DEATH = re.compile(r".*(was killed: (?!Killed)|exited with status|is hung|stays stopped).*")


def answer(client: Client, query: list[str]) -> Any:
    def attempt() -> list[Any]:
        reply = client(*query)
        return [] if refusal_in(reply) else [reply]

    return wait_until(attempt)[0]


def await_indexes(server: Server) -> None:
    with Client(server.port) as client:
        answer(client, ["IDX.COUNT", "loose_spread", "EQ", "0"])
        wait_until(lambda: client.info("indexes")["indexes_building"] == "0")


def await_expiry(server: Server) -> None:
    time.sleep((BRIEF_MS + 2) / 1000)
    with Client(server.port) as client:
        assert client("KEYS", "*brief*") == [], "a key has outlived its deadline"


def check_doctor(server: Server) -> None:
    def finished_report() -> Any:
        report = json.loads(try_tool(server, "doctor", "--json").output)
        return None if report.get("building") else report

    await_indexes(server)
    report = wait_until(finished_report)
    assert report.get("examined", {}).get("views"), f"the doctor could not look: {report}"
    faults = [finding for finding in report["findings"] if not _is_harmless(finding)]
    assert not faults, f"the doctor has found {faults}"


def _is_harmless(finding: dict[str, Any]) -> bool:
    """The lanes make duplicates on purpose, and the restarts are the soak's doing."""
    return finding["status"].upper() in ("OK", "WARN") or "in a loop" in json.dumps(finding)


def _deadlines(client: Client) -> dict[bytes, Any]:
    keys = client("KEYS", "lane:*")
    of_keys = client.pipeline(("PEXPIRETIME", key) for key in keys)
    of_fields = client.pipeline(("HPEXPIRETIME", key, "FIELDS", 1, "age") for key in keys)
    return dict(zip(keys, zip(of_keys, of_fields)))


def check_like_twin(site: Site, server: Server) -> None:
    """In what the digest leaves out."""
    with Client(site.twin.port) as twin, Client(server.port) as client:
        assert _deadlines(client) == _deadlines(twin), "the deadlines differ from the model's"
        for query in QUERIES:
            found, expected = answer(client, query), answer(twin, query)
            assert found == expected, f"{query} gave {found!r:.900}, not {expected!r:.900}"


def check_copy(site: Site, copy: Server, name: str) -> None:
    for database in range(DATABASES):
        found, expected = digest(copy, database), digest(site.primary, database)
        assert found == expected, f"the {name} has {found} in database {database}, not {expected}"


def check_logs(site: Site) -> None:
    for name, server in site.servers.items():
        death = OWN_DEATH.search(server.log())
        assert not death, f"a process of the {name} died by itself: {death and death[0]}"


def check_site(site: Site) -> None:
    """The mirror must have caught up."""
    check_logs(site)
    await_expiry(site.primary)
    catch_up(site.primary, site.replica)
    check_copy(site, site.replica, "replica")
    check_copy(site, site.mirror, "mirror")
    for server in (site.primary, site.replica):
        check_doctor(server)
        check_like_twin(site, server)
