"""Throwaway servers on loopback: kevyd from the build tree, or a peer from PATH."""

from __future__ import annotations

import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable, Mapping, Self, Sequence, TypeVar

from harness.paths import KEVYD
from harness.resp import Client

PATIENCE_SECONDS = 60
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")

T = TypeVar("T")


def wait_until(condition: Callable[[], T], seconds: float = PATIENCE_SECONDS) -> T:
    """Polls `condition` until its result is true, and returns that result."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {seconds} s")
        time.sleep(0.005)
    return result


def clean_environment() -> dict[str, str]:
    """The caller's environment, less what would change a server's settings."""
    unwanted = ("KEVY_", "NOTIFY_SOCKET", "WATCHDOG_", "LISTEN_")
    return {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}


def reserve_port() -> socket.socket:
    """A server may bind this socket's port, but the kernel will hand it to nobody else."""
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    return reservation


def _live_processes(session: int) -> dict[int, str]:
    """The program name of each process in a session, by pid."""
    found = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            head, tail = Path(f"/proc/{pid}/stat").read_text(errors="replace").rsplit(")", 1)
            fields = tail.split()
            # A dead first thread shows as a zombie while the others still hold files and locks.
            is_gone = fields[0] in "ZX" and int(fields[17]) <= 1
            if int(fields[3]) == session and not is_gone:
                found[int(pid)] = head.split("(", 1)[1]
    return found


class BaseServer:
    """A program with a port and a directory of its own. `with` starts it and clears it away.

    `argv` and `env` may be changed before any start.
    """

    def __init__(self, env: Mapping[str, str] | None = None) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="kevy-test-"))
        self.data_dir = self.root / "data"
        self.env = clean_environment() | dict(env or {})
        self.argv: list[Any] = []
        self._reservation = reserve_port()
        self.port: int = self._reservation.getsockname()[1]
        self._log_file = self.root / "output.log"
        self._log_file.touch()
        self._clients: list[Client] = []
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def process(self) -> subprocess.Popen[bytes]:
        assert self._process, "the server was never started"
        return self._process

    def spawn(self) -> None:
        """Starts the program without waiting for it to serve."""
        with self._log_file.open("ab") as log:
            self._process = subprocess.Popen(
                [str(word) for word in self.argv],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.root,
                env=self.env,
                start_new_session=True,
            )

    def start(self) -> None:
        """Starts the program and waits until it answers. After a stop, the data is still there."""
        self.spawn()
        wait_until(self._answers)

    def _answers(self) -> bool:
        if (status := self.process.poll()) is not None:
            raise RuntimeError(f"the server exited with status {status}:\n{self.log()}")
        try:
            with Client(self.port) as client:
                return not client("PING").startswith("LOADING")
        except ConnectionError:
            return False

    def wait(self) -> int:
        """Waits for the program to exit, and returns its status."""
        return self.process.wait(PATIENCE_SECONDS)

    def stop(self) -> int:
        """Sends SIGTERM, and returns the exit status."""
        self.process.terminate()
        return self.wait()

    def kill(self) -> None:
        """Kills all of the server's processes at once."""
        while self.pids():
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            for pid in self.pids():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        self.wait()

    def kill_process(self, pid: int) -> None:
        os.kill(pid, signal.SIGKILL)

    def restart(self) -> None:
        """Stops cleanly, and starts again on the same port and directory."""
        status = self.stop()
        assert status == 0, f"the server exited with status {status}:\n{self.log()}"
        self.start()

    def pids(self, program: str | None = None) -> list[int]:
        """The server's live processes, or only those called `program`."""
        processes = _live_processes(self.process.pid)
        return sorted(pid for pid, name in processes.items() if program in (None, name))

    def client(self, protocol: int = 2, timeout: float = 30) -> Client:
        """A new connection, which is closed with the server."""
        client = Client(self.port, timeout=timeout)
        self._clients.append(client)
        if protocol != 2:
            assert client("HELLO", protocol)[b"proto"] == protocol
        return client

    def close_clients(self) -> None:
        while self._clients:
            self._clients.pop().close()

    def info(self, *sections: str) -> dict[str, str]:
        with Client(self.port) as client:
            return client.info(*sections)

    def log(self) -> str:
        """What all of its processes have printed, over all starts."""
        return self._log_file.read_text(errors="replace")

    def close(self) -> None:
        """Kills what still runs and removes the files. Fails if a sanitizer has spoken."""
        if self._process:
            self.kill()
        self.close_clients()
        self._reservation.close()
        log = self.log()
        shutil.rmtree(self.root)
        assert not SANITIZER_REPORT.search(log), f"a sanitizer reported a fault:\n{log}"

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Server(BaseServer):
    """kevyd, with `config` as its kevy.toml. `shards=None` leaves the count to the server.

    `wrapper` is a command to run it under, such as taskset.
    """

    def __init__(
        self,
        *flags: Any,
        shards: int | None = 2,
        config: str = "",
        env: Mapping[str, str] | None = None,
        program: Path = KEVYD,
        wrapper: Sequence[Any] = (),
    ) -> None:
        super().__init__(env)
        self.config_file = self.root / "kevy.toml"
        self.config_file.write_text(config)
        self.argv = [*wrapper, program, "--config", self.config_file]
        self.argv += ["--port", self.port, "--dir", self.data_dir]
        if shards is not None:
            self.argv += ["--shards", shards]
        self.argv += flags


class Peer(BaseServer):
    """valkey-server or redis-server, which keeps nothing on disk unless `flags` say so."""

    def __init__(
        self, *flags: Any, program: str = "valkey-server", wrapper: Sequence[Any] = ()
    ) -> None:
        if not shutil.which(program):
            raise FileNotFoundError(f"{program} is not on PATH")
        super().__init__()
        self.data_dir.mkdir()
        self.argv = [*wrapper, program, "--bind", "127.0.0.1", "--port", self.port]
        self.argv += ["--dir", self.data_dir, "--save", "", *flags]
