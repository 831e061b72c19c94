"""What a running server tells of its shards and routers, and ways to get at one of them."""

from __future__ import annotations

import os
import re
import signal
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Iterator

from harness.resp import Client
from harness.server import Server, wait_until


def facts(server: Server, child: str) -> dict[str, str]:
    """The fields of a child's line in INFO, such as that of "shard0" or "router1"."""
    return dict(field.split("=") for field in server.info()[child].split(","))


def pid_of(server: Server, child: str) -> int:
    wait_until(lambda: facts(server, child)["state"] == "serving")
    return int(facts(server, child)["pid"])


def await_successor(server: Server, child: str, pid: int) -> None:
    wait_until(lambda: pid not in server.pids())
    wait_until(lambda: pid_of(server, child) != pid)


def kill_child(server: Server, child: str) -> None:
    pid = pid_of(server, child)
    server.kill_process(pid)
    await_successor(server, child, pid)


def key_on(server: Server, shard: int) -> str:
    """A key that lives on this shard. It is a hashtag, so whatever starts with it does too."""
    with Client(server.port) as client:
        for key in map("{{probe{}}}".format, count()):
            before = facts(server, f"shard{shard}")["keys"]
            client("SET", key, "")
            is_there = facts(server, f"shard{shard}")["keys"] != before
            client("DEL", key)
            if is_there:
                break
    return key


def client_on(server: Server, router: int) -> Client:
    """A new connection that this router has taken. Those that others take stay open."""

    def attempt() -> Client | None:
        client = server.client()
        return client if f" router={router}".encode() in client("CLIENT", "INFO") else None

    client = wait_until(attempt)
    assert client
    return client


def _status(pid: int, name: str) -> str:
    found = re.search(rf"^{name}:\s+(\S+)", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE)
    assert found, f"process {pid} has no {name}"
    return found[1]


def is_sanitized(server: Server) -> bool:
    return "libasan" in Path(f"/proc/{server.process.pid}/maps").read_text()


def resident_bytes(pid: int) -> int:
    return int(_status(pid, "VmRSS")) * 1024


def own_bytes(pid: int) -> int:
    """What is resident, less the pages of files."""
    return sum(int(_status(pid, name)) for name in ("RssAnon", "RssShmem")) * 1024


@contextmanager
def frozen(pid: int) -> Iterator[None]:
    """Keeps a process stopped, unless it is killed meanwhile."""
    os.kill(pid, signal.SIGSTOP)
    try:
        wait_until(lambda: _status(pid, "State") == "T")
        yield
    finally:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)
