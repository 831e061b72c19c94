"""Reads the examples in the manual, and runs them.

An example is a block marked `console`. In it, a command starts with "$ ", goes on after a backslash
or through a here-document, and is followed by all that it prints. There "..." stands for any text
within a line, and on a line of its own for any lines. A command's grammar is marked `synopsis`.
e2e/test_manual.py says what tests the blocks with other marks.
"""

from __future__ import annotations

import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness.paths import CLI, KEVYD, SOURCE_DIR
from harness.server import PATIENCE_SECONDS, Server, clean_environment

PAGES = [SOURCE_DIR / "README.md", *sorted((SOURCE_DIR / "docs").rglob("*.md"))]
DEFAULT_PORT = "6004"

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
STEP = re.compile(
    r"""\$\ (?P<command> (?:.*\\\n)* (?: .*<<'(?P<end>\w+)'.*\n (?:.*\n)*? (?P=end) | .* ) )\n
        (?P<output> (?:(?!\$\ ).*\n)* )""",
    re.VERBOSE,
)
OTHER_SERVER = re.compile(rf" -[hs] | -p (?!{DEFAULT_PORT}\b)| [a-z.]+:6379\b")
FAILURE = re.compile(r"^(\(error\) |kevy-cli[ :]|kevyd: )|MISMATCH$", re.MULTILINE)

# After an option, a subcommand needs --kevy. The manual writes those in lower case.
CLIENT = """#!/bin/sh
case $1 in [[:lower:]]*) set -- --kevy "$@" ;; esac
exec {program} -p {port} "$@"
"""

# An example can show only a refusal: the directory is the running server's, and so is locked.
SERVER = """#!/bin/sh
exec {program} --dir kevy-data "$@"
"""


@dataclass
class Step:
    command: str
    output: str

    def allows(self, output: str, status: int) -> bool:
        """A command must fail if, and only if, the manual shows it failing."""
        pattern = "".join(
            r"(?:.*\n)*" if line == "...\n" else ".*".join(map(re.escape, line.split("...")))
            for line in self.output.splitlines(keepends=True)
        )
        fails = FAILURE.search(self.output) is not None
        return re.fullmatch(pattern, output) is not None and (status != 0) == fails


def blocks_of(page: str) -> list[tuple[str, str]]:
    """The mark and the text of each."""
    return BLOCK.findall(re.sub(r"(?ms)^( +)```.*?^\1```$", _unindent, page))


def _unindent(block: re.Match[str]) -> str:
    return re.sub(rf"(?m)^{block[1]}", "", block[0])


def blocks_marked(wanted: str) -> list[str]:
    """From all pages."""
    return [text for page in PAGES for mark, text in blocks_of(page.read_text()) if mark == wanted]


def steps_of(page: str) -> list[Step]:
    steps = []
    for text in (text for mark, text in blocks_of(page) if mark == "console"):
        assert text.startswith("$ "), f"this example starts with no command:\n{text}"
        steps += [Step(step["command"], step["output"]) for step in STEP.finditer(text)]
    return steps


def run_steps(steps: list[Step], server: Server, folder: Path) -> list[tuple[str, int]]:
    """Gives the output and the status of each, from one shell.

    To the commands, `folder` looks like a built source tree in which `server` runs with its default
    port and directory.
    """
    for step in steps:
        assert not OTHER_SERVER.search(step.command), f"this names another server: {step.command}"
    port = str(server.port)
    programs = folder / "cli"
    programs.mkdir()
    for program, script in ((CLI, CLIENT), (KEVYD, SERVER)):
        stand_in = programs / program.name
        stand_in.write_text(script.format(program=shlex.quote(str(program)), port=port))
        stand_in.chmod(0o755)
    (folder / "docs").symlink_to(SOURCE_DIR / "docs")
    (folder / "kevy-data").symlink_to(server.data_dir)
    default_port = re.compile(rf"\b{DEFAULT_PORT}\b")
    script = "".join(
        f"{default_port.sub(port, step.command)}\nprintf '\\0%d\\0' $?\n" for step in steps
    )
    env = clean_environment()
    done = subprocess.run(
        ["sh", "-c", script],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=folder,
        env=env | {"PATH": f"{programs}:{env['PATH']}", "TMPDIR": str(folder)},
        encoding="utf8",
        timeout=5 * PATIENCE_SECONDS,
    )
    *parts, rest = done.stdout.replace(f"127.0.0.1:{port}", f"127.0.0.1:{DEFAULT_PORT}").split("\0")
    assert len(parts) == 2 * len(steps), f"the shell stopped early: {rest}"
    return list(zip(parts[::2], map(int, parts[1::2])))
