"""Runs kevy-cli sql, and reads the query cards that it prints."""

from __future__ import annotations

import re
import subprocess
from dataclasses import dataclass, field
from typing import Any

from harness.paths import CLI, SOURCE_DIR
from harness.server import PATIENCE_SECONDS, clean_environment

SHOP = SOURCE_DIR / "docs/examples/shop.sql"


def run_sql(*words: Any, text: str | bytes = "") -> tuple[int, str, str]:
    """The exit code, stdout and stderr. `text` is the file called "-"."""
    done = subprocess.run(
        [str(word) for word in (CLI, "sql", *words)],
        input=text.encode() if isinstance(text, str) else text,
        env=clean_environment(),
        capture_output=True,
        timeout=PATIENCE_SECONDS,
    )
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def compiled(text: str | bytes, *flags: Any) -> str:
    """The script of a schema that must compile without a complaint."""
    code, script, errors = run_sql("compile", "-", *flags, text=text)
    assert (code, errors) == (0, ""), errors
    return script


@dataclass
class Card:
    columns: dict[int, str] = field(default_factory=dict)  # of the parameters, by number
    argv: list[str] = field(default_factory=list)

    def filled(self, *values: Any) -> list[str]:
        return [re.sub(r"\$(\d+)", lambda m: str(values[int(m[1]) - 1]), w) for w in self.argv]


def cards_of(script: str) -> dict[str, Card]:
    cards: dict[str, Card] = {}
    for kind, rest in re.findall(r"^#@(\w+) (.*)$", script, re.MULTILINE):
        if kind == "card":
            card = cards[rest] = Card()
        elif kind == "param":
            number, column = rest.rsplit(" ", 1)[0].split(" ", 1)
            card.columns[int(number)] = column
        else:
            card.argv = rest.split("\t")
    return cards
