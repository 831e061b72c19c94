"""The servers of a soak."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from faults.server import FaultyServer
from harness.replication import catch_up
from harness.server import BaseServer, Server
from harness.tls import Authority, TlsServer
from soak.schema import PASSWORD, declare

ROUTERS, REPLICA_SHARDS, DATABASES = 2, 2, 3

# In the file, where CONFIG REWRITE can change them. Small sizes keep all background work busy.
SETTINGS = """
[persistence]
checkpoint_log_size = "1mb"
[feed]
enabled = true
feed_buffer_size = "12mb"
[replication]
repl_backlog_size = "4mb"
[tiering]
budget = "1kb"
"""

S = TypeVar("S", bound=BaseServer)


class Primary(TlsServer, FaultyServer):
    pass


class Site:
    """`cleanup` clears them away. The twin is the lanes' model, and the mirror follows the feed."""

    def __init__(self, cleanup: ExitStack, kind: type[Primary] = Primary) -> None:
        self._cleanup = cleanup
        self.scratch = Path(cleanup.enter_context(TemporaryDirectory(prefix="kevy-soak-")))
        authority = Authority(self.scratch)
        self.primary = self._start(kind(authority, "--routers", ROUTERS, journaled=True), SETTINGS)
        self.twin = self._start(Server("--aof", "false", shards=1))
        self.mirror = self._start(Server("--aof", "false", shards=1))
        for server in (self.primary, self.twin):
            declare(server.client())
        flags = ["--replicaof", f"127.0.0.1:{self.primary.tls_port}", "--shards", REPLICA_SHARDS]
        flags += ["--tls-replication", "true", "--tls-ca-cert-file", authority.cert]
        flags += ["--masteruser", "replica", "--masterauth", PASSWORD]
        self.replica = self._start(FaultyServer(*flags, journaled=True), SETTINGS)
        catch_up(self.primary, self.replica)

    def _start(self, server: S, settings: str = "") -> S:
        self._cleanup.callback(server.close)
        (server.root / "kevy.toml").write_text(settings)
        server.start()
        return server

    @property
    def servers(self) -> dict[str, Server]:
        return {name: getattr(self, name) for name in ("primary", "replica", "twin", "mirror")}
