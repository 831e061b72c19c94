"""The files of every format so far still open: see fixtures/record.py."""

import json
import re
import shutil
import tarfile

import pytest

from harness import sample
from harness.backups import restore
from harness.paths import SOURCE_DIR
from harness.resp import Error
from harness.server import Server, wait_until

FIXTURES = SOURCE_DIR / "tests/fixtures"
HEADER = (SOURCE_DIR / "libkevy/storage/format.h").read_text()
CURRENT = int(re.search(r"KEVY_FORMAT_VERSION = (\d+)", HEADER)[1])

# The early one is from before documents, time series, graphs, users and scripts.
RECORDINGS = ["format-1-early", *(f"format-{version}" for version in range(1, CURRENT + 1))]


@pytest.mark.parametrize("way", ["started", "re-homed", "restored"])
@pytest.mark.parametrize("name", RECORDINGS)
def test_a_recorded_directory_has_its_content(own, name, way):
    folder = FIXTURES / name
    expected = json.loads((folder / "summary.json").read_text())
    server = own(Server(shards=3 if way == "re-homed" else None))
    with tarfile.open(folder / "files.tar.xz") as archive:
        archive.extractall(server.root)
    if way == "restored":
        shutil.rmtree(server.data_dir)
        restore(server.root / "backup", server.data_dir)
    server.start()
    assert sample.summary(server, expected["answers"]) == expected

    assert server.client()("SAVE") == "OK"
    server.restart()
    assert sample.summary(server, expected["answers"]) == expected


def start_with_old_names(own, shards):
    """Three shards and the installed kevy.toml of the early build, which had run commands.txt."""
    server = own(Server(shards=shards))
    with tarfile.open(FIXTURES / "format-1-early/names.tar.xz") as archive:
        archive.extractall(server.root)
    server.start()
    wait_until(lambda: server.info("indexes")["indexes_building"] == "0")
    return server.client()


def test_names_that_have_since_gained_a_meaning_stay_names(own):
    client = start_with_old_names(own, shards=3)

    for query in [
        "first RANGE 0 9 FILTER enforce EQ y",
        "last RANGE 0 9 FILTER enforce EQ y",
        "capitals RANGE 0 9 FILTER ENFORCE EQ y",
        "wild RANGE 0 9",
        "table.$..n RANGE 0 9",
    ]:
        assert client("IDX.QUERY", *query.split()) == [b"0", [b"row:1", b"1"]], query
    assert client("HSET", "row:2", "n", 1) == 1, "no index is a constraint"
    assert client("CONFIG", "GET", "subscriber-output-limit")[1] == b"33554432"


def test_another_shard_count_finds_old_keys_that_are_named_like_edges(own):
    client = start_with_old_names(own, shards=2)

    assert client("MGET", *(f"{n}@edges" for n in range(12))) == [b"%d" % n for n in range(12)]


@pytest.mark.parametrize("tail", ["VALUES a enforce", "VALUES a ENFORCE", "ENFORCE VALUES enforce"])
def test_a_constraint_is_still_one_after_a_restart(server, tail):
    declaration = f"u ON PREFIX row: FIELD n TYPE i64 KIND unique {tail}".split()
    assert server.client()("IDX.CREATE", *declaration) == "OK"
    assert server.client()("HSET", "row:1", "n", 1) == 1

    server.restart()

    assert server.client()("IDX.ENSURE", *declaration) == "UNCHANGED"
    refusal = server.client()("HSET", "row:2", "n", 1)
    assert isinstance(refusal, Error) and "would break the unique index" in refusal
