#!/usr/bin/python3
"""check_layers.py finds each kind of fault, in a small tree that has only that one."""

import subprocess
import tempfile
import unittest
from pathlib import Path

CHECK = Path(__file__).resolve().with_name("check_layers.py")
LAYERS = ["base", "commands", "server", "scripts", "embed"]
SOUND_TREE = {
    "libkevy/local.mk": "".join(f"include %D%/{layer}/local.mk\n" for layer in LAYERS),
    "libkevy/kevy.h": "",
    "libkevy/base/bytes.h": "",
    "libkevy/commands/call.h": '#include "base/bytes.h"',
    "libkevy/commands/lists/reply.h": '#include "commands/call.h"',
    "libshm/local.mk": "",
    "kevyd/local.mk": "",
    "kevyd/server.h": "",
    "cli/local.mk": "",
    "cli/print.h": "#include <stdio.h>",
    "cli/sql/output.h": '#include "cli/print.h"',
    "tests/local.mk": "",
    "tests/helper.h": '#include "kevyd/server.h"',
}

# A file, what it includes, and words of the complaint.
FAULTS = [
    ("libkevy/base/a.c", "commands/call.h", "a.c:1: libkevy/base may not include libkevy/commands"),
    ("libkevy/base/a.c", "../commands/call.h", "may not include libkevy/commands"),
    ("libkevy/commands/a.c", "kevy.h", "may not include libkevy"),
    ("libshm/a.c", "base/bytes.h", "libshm may not include libkevy/base"),
    ("cli/sql/a.c", "kevyd/server.h", "cli may not include kevyd"),
    ("cli/a.c", "kevy.h", "cli may not include libkevy"),
    ("cli/a.c", "tests/helper.h", "cli may not include tests"),
    ("cli/a.c", "cli/sql/output.h", "a circle"),
    ("libkevy/commands/a.c", "commands/lists/reply.h", "a circle"),
    ("libkevy/unlisted/a.c", "stdio.h", "libkevy/unlisted has no place"),
]


def complaints_about(changes: dict[str, str]) -> str:
    with tempfile.TemporaryDirectory() as root:
        for name, text in (SOUND_TREE | changes).items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(text)
        done = subprocess.run([CHECK], cwd=root, capture_output=True, text=True)
    assert done.returncode == bool(done.stderr)
    return done.stderr


class LayerCheck(unittest.TestCase):
    def test_a_sound_tree_passes(self) -> None:
        self.assertEqual(complaints_about({}), "")

    def test_each_wrong_include_is_named(self) -> None:
        for source, header, complaint in FAULTS:
            with self.subTest(source=source, header=header):
                self.assertIn(complaint, complaints_about({source: f'#include "{header}"'}))

    def test_headers_may_not_include_each_other(self) -> None:
        pair = {"kevyd/a.h": '#include "kevyd/b.h"', "kevyd/b.h": '#include "kevyd/a.h"'}
        self.assertIn("a circle", complaints_about(pair))

    def test_a_new_folder_needs_a_place(self) -> None:
        self.assertIn("new has no place", complaints_about({"new/local.mk": "", "new/a.c": ""}))


if __name__ == "__main__":
    unittest.main()
