"""Asks indexes that may still be building, and reads their figures."""

from typing import Any

from harness.resp import Client, Error
from harness.server import wait_until


def is_building(reply: Any) -> bool:
    return isinstance(reply, Error) and reply.startswith("INDEXBUILDING")


def once_built(client: Client, *command: Any) -> Any:
    """The first reply that is not the refusal of an unfinished index."""

    def attempt() -> list[Any]:
        reply = client(*command)
        return [] if is_building(reply) else [reply]

    return wait_until(attempt)[0]


def figures_of(reply: Any) -> dict[str, int | str]:
    """A flat list of labels and values, with the counts as numbers."""
    assert isinstance(reply, list), reply
    words = [word.decode() for word in reply]
    return {k: int(v) if v.isdigit() else v for k, v in zip(words[::2], words[1::2], strict=True)}
