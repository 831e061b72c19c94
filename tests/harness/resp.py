"""A RESP2 and RESP3 client that keeps the types of replies apart.

    simple string  str       integer, big number  int      array  list
    bulk string    bytes     double               float    map    dict
    error          Error     boolean              bool     set    set
    any null       None      verbatim string      Verbatim push   Push

Where even that says too little, compare the bytes that `Client.raw` returns.
"""

from __future__ import annotations

import socket
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Callable, Iterable, Sequence

Command = Sequence[Any]


class Error(str):
    """An error reply. It never equals a simple string with the same text."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Error) and str(self) == str(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return super().__hash__()

    def __repr__(self) -> str:
        return f"Error({super().__repr__()})"


@dataclass(frozen=True)
class Verbatim:
    format: str
    text: bytes


@dataclass(frozen=True)
class Push:
    items: list[Any]


def _text(raw: bytes) -> str:
    return raw.decode(errors="surrogateescape")


def _set(items: list[Any]) -> set[Any] | list[Any]:
    """Python has no set of aggregates, such as COMMAND sends, so that stays a list."""
    return items if any(isinstance(item, (dict, list, set)) for item in items) else set(items)


_LINES: dict[bytes, Callable[[bytes], Any]] = {
    b"+": _text,
    b"-": lambda line: Error(_text(line)),
    b":": int,
    b"(": int,
    b",": float,
    b"#": lambda line: line == b"t",
    b"_": lambda line: None,
}
_BLOBS: dict[bytes, Callable[[bytes], Any]] = {
    b"$": bytes,
    b"!": lambda blob: Error(_text(blob)),
    b"=": lambda blob: Verbatim(_text(blob[:3]), blob[4:]),
}
_AGGREGATES: dict[bytes, Callable[[list[Any]], Any]] = {
    b"*": list,
    b"~": _set,
    b">": Push,
    b"%": lambda items: dict(zip(items[::2], items[1::2])),
}


def encode(*commands: Command) -> bytes:
    """Frames commands. A word that is not bytes is sent as its UTF-8 text."""
    parts = []
    for command in commands:
        parts.append(b"*%d\r\n" % len(command))
        for word in command:
            raw = word if isinstance(word, bytes) else str(word).encode(errors="surrogateescape")
            parts += [b"$%d\r\n" % len(raw), raw, b"\r\n"]
    return b"".join(parts)


def _read_line(stream: BinaryIO, seen: list[bytes]) -> bytes:
    line = stream.readline()
    if not line.endswith(b"\r\n"):
        raise ConnectionError(f"the server closed the connection after {line!r}")
    seen.append(line)
    return line[:-2]


def _read_blob(stream: BinaryIO, length: int, seen: list[bytes]) -> bytes:
    blob = stream.read(length)
    seen.append(blob)
    if _read_line(stream, seen):
        raise ValueError(f"a string runs past its length of {length}")
    return blob


def decode(stream: BinaryIO, seen: list[bytes]) -> Any:
    """Reads one reply, and appends the bytes that made it to `seen`."""
    line = _read_line(stream, seen)
    kind, rest = line[:1], line[1:]
    if kind in _LINES:
        return _LINES[kind](rest)
    if kind not in _BLOBS and kind not in _AGGREGATES:
        raise ValueError(f"not a reply: {line!r}")
    count = int(rest)
    if count == -1:
        return None
    if kind in _BLOBS:
        return _BLOBS[kind](_read_blob(stream, count, seen))
    values = 2 * count if kind == b"%" else count
    return _AGGREGATES[kind]([decode(stream, seen) for _ in range(values)])


class Client:
    """One connection, to a port on `host` or to the path of a Unix socket."""

    def __init__(
        self,
        address: int | Path,
        host: str = "127.0.0.1",
        timeout: float = 30,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        if isinstance(address, int):
            self.socket = socket.create_connection((host, address), timeout)
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        else:
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.settimeout(timeout)
            self.socket.connect(str(address))
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname=host)
        self.input = self.socket.makefile("rb")

    def __call__(self, *command: Any) -> Any:
        self.send(*command)
        return self.read()

    def raw(self, *command: Any) -> bytes:
        """Runs a command and returns its reply as it came over the wire."""
        self.send(*command)
        return self.read_raw()

    def pipeline(self, commands: Iterable[Command]) -> list[Any]:
        return [self.read() for _ in range(self.send_all(commands))]

    def lines(self, *lines: str) -> list[Any]:
        """A pipeline of commands whose words have no blanks."""
        return self.pipeline(line.split() for line in lines)

    def pipeline_raw(self, commands: Iterable[Command]) -> list[bytes]:
        return [self.read_raw() for _ in range(self.send_all(commands))]

    def send(self, *command: Any) -> None:
        self.write(encode(command))

    def send_all(self, commands: Iterable[Command]) -> int:
        """Sends commands in one write, and returns how many there were."""
        batch = list(commands)
        self.write(encode(*batch))
        return len(batch)

    def write(self, data: bytes) -> None:
        self.socket.sendall(data)

    def read(self) -> Any:
        return decode(self.input, [])

    def read_raw(self) -> bytes:
        seen: list[bytes] = []
        decode(self.input, seen)
        return b"".join(seen)

    def is_closed(self) -> bool:
        """Waits for the server's next move: true if it hangs up, false if it sends more."""
        try:
            return not self.input.peek(1)
        except ConnectionResetError:
            return True

    def info(self, *sections: str) -> dict[str, str]:
        reply = self("INFO", *sections)
        if isinstance(reply, Error):
            raise RuntimeError(f"INFO failed: {reply}")
        lines = _text(reply.text if isinstance(reply, Verbatim) else reply).splitlines()
        return dict(line.split(":", 1) for line in lines if line and not line.startswith("#"))

    def close(self) -> None:
        self.input.close()
        self.socket.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
