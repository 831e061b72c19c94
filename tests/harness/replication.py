"""Links servers as primary and replica, directly or over a cable that a test can cut."""

from __future__ import annotations

import select
import socket
import threading
from contextlib import suppress
from typing import Any, Self

from harness.resp import Client
from harness.server import BaseServer, wait_until


def is_linked(replica: BaseServer) -> bool:
    return replica.info("replication").get("master_link_status") == "up"


def point(replica: BaseServer, primary: BaseServer | Cable) -> None:
    with Client(replica.port) as client:
        assert client("REPLICAOF", "127.0.0.1", primary.port) == "OK"


def link(replica: BaseServer, primary: BaseServer | Cable) -> None:
    point(replica, primary)
    wait_until(lambda: is_linked(replica))


def offset(server: BaseServer) -> int:
    return int(server.info("replication")["master_repl_offset"])


def catch_up(primary: BaseServer, *replicas: BaseServer) -> None:
    """Waits until the replicas have what the primary has now."""
    goal = offset(primary)
    wait_until(lambda: all(is_linked(each) and offset(each) >= goal for each in replicas))


def syncs(primary: BaseServer) -> tuple[int, int]:
    """How many were full, and how many went on from the log."""
    stats = primary.info("stats")
    return int(stats["sync_full"]), int(stats["sync_partial_ok"])


def digest(server: BaseServer, database: int = 0) -> Any:
    with Client(server.port) as client:
        return client.pipeline([("SELECT", database), ("PREFIX.DIGEST", "")])[1]


def link_error(replica: BaseServer) -> str:
    """Waits for an attempt to fail."""
    return wait_until(lambda: replica.info("replication").get("master_link_error", ""))


class Cable:
    """Carries one connection at a time to a server.

    While `budget` is not None, the server gets only that many more bytes through.
    """

    def __init__(self, server: BaseServer) -> None:
        self.budget: int | None = None
        self.is_cut = False
        self._server = server
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._thread = threading.Thread(target=self._serve)

    def _serve(self) -> None:
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                with near, suppress(OSError):
                    with socket.create_connection(("127.0.0.1", self._server.port)) as far:
                        self._carry(near, far)

    def _carry(self, near: socket.socket, far: socket.socket) -> None:
        while not self.is_cut:
            budget = self.budget
            for end in select.select([near, far] if budget != 0 else [near], [], [], 0.01)[0]:
                is_metered = end is far and self.budget is not None
                if is_metered and self.budget == 0:
                    continue
                if not (data := end.recv(min(self.budget or 0, 65536) if is_metered else 65536)):
                    return
                (far if end is near else near).sendall(data)
                if is_metered and self.budget is not None:
                    self.budget = max(self.budget - len(data), 0)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.is_cut = True
        self._listener.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._listener.close()
