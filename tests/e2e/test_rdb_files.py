"""kevy-cli imports and exports RDB files. peers/test_rdb.py has those of real servers."""

import gzip
from pathlib import Path

import pytest

from harness import rdb, sample
from harness.cli import tool, try_tool
from harness.relay import Relay, cut_off
from harness.rdb import FAR_MS, contents, length, record, string

TEXT = b"\0\4text"
FIRST = record(b"first", TEXT)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "dump.anything"


def long_list(count):
    return b"\1" + length(count) + string(*range(count))


def test_each_form_gives_what_restore_gives(server, file):
    client = server.client(3)
    for version, values in rdb.VALUES.items():
        client.pipeline(["RESTORE", name, 0, rdb.seal(v, version)] for name, v in values.items())
        expected = contents(client, [0])
        client.pipeline(["SET", name, "replaced"] for name in values)
        size = file.write_bytes(rdb.file_of_version(version))
        summary = f"imported: {len(values)} ok, 0 errors, offset {size}"
        assert tool(server, "import", file) == summary
        assert contents(client, [0]) == expected


def test_databases_deadlines_and_hints(server, file):
    client = server.client(3)
    client("SET", "expired", "older")
    records = [
        b"\xfa" + string(b"redis-ver", b"7.2.4") + b"\xfb\3\1\xf4\1\1\1",
        record(b"expired", long_list(3), 5) + record(b"epoch", TEXT, 0),
        b"\xfd\xff\xff\xff\x7f\xf8\5" + record(b"seconds", TEXT),
        record(b"empty", b"\1\0", FAR_MS) + b"\xfe\x0f\xf9\7",
        record(b"", long_list(1), FAR_MS) + record(b"lasting", TEXT),
    ]
    tool(server, "import", "-", stdin=rdb.file(*records, is_summed=False) + b"0f" * 20)
    assert contents(client) == {
        (0, b"seconds"): (b"text", (2**31 - 1) * 1000),
        (15, b""): ([b"0"], FAR_MS),
        (15, b"lasting"): (b"text", -1),
    }


FAULTS = {
    "offset 25, key \"k\\x00\": the module type 'vectorset' is not supported": rdb.file(
        FIRST, record(b"k\0", b"\7" + length(0xBDE72DA2BB1EB400))
    ),
    "offset 21: the module type 'vectorset'": rdb.file(FIRST, b"\xf7" + length(0xBDE72DA2BB1EB400)),
    "the type 'array' is not": rdb.file(FIRST, record(b"k", b"\x1c"), version=14),
    "offset 21: unknown type or opcode 24": rdb.file(FIRST, record(b"k", b"\x18"), version=80),
    "offset 21: unknown type or opcode 243": rdb.file(FIRST, b"\xf3"),
    "offset 21: opcode 246, a function": rdb.file(FIRST, b"\xf6"),
    "offset 21: database 16, and": rdb.file(FIRST, b"\xfe\x10"),
    "offset 22: damaged: the checksum": rdb.file(FIRST)[:-1] + b"?",
    "offset 22: cut off after 29 bytes": rdb.file(FIRST)[:-1],
    "offset 30: more follows": rdb.file(FIRST) + b"*1\r\n$4\r\nPING\r\n",
    'key "long": cut off': rdb.file(FIRST, record(b"long", long_list(5000)))[:-20],
}


def test_a_fault_is_named_with_its_offset_and_what_was_imported(server, client, file):
    for words, data in FAULTS.items():
        file.write_bytes(data)
        code, output, complaints = try_tool(server, "import", file)
        assert code == 1 and words in complaints and "; nothing was imported" in complaints
        assert output.startswith("imported: 0 ok") and client("DBSIZE") == 0

        code, output, complaints = try_tool(server, "import", "-", stdin=data)
        assert code == 1 and words in complaints and "keys before that were imported" in complaints
        assert output == "imported: 1 ok, 0 errors, offset 21\n"
        assert client.pipeline([["KEYS", "*"], ["FLUSHALL"]]) == [[b"first"], "OK"]


def test_what_it_cannot_do_is_refused(server, file):
    file.write_bytes(rdb.file(FIRST, version=15))
    assert "version 15 of the format (REDIS0015)" in try_tool(server, "import", file).complaints
    assert "gzip" in try_tool(server, "import", "-", stdin=gzip.compress(rdb.file())).complaints
    for words in ["import", file], ["export", "--rdb", file]:
        assert "leave out -n" in try_tool(server, *words, "-n", 1).complaints
    assert "--for needs --rdb" in try_tool(server, "export", "--for=redis", file).complaints
    assert "redis or valkey" in try_tool(server, "export", "--rdb", "--for=x", file).complaints


def test_a_key_that_the_server_refuses_is_reported_once(start_server, file):
    server = start_server("--maxmemory", "1kb")
    file.write_bytes(rdb.file(FIRST, record(b"long", long_list(5000), FAR_MS)))
    code, output, complaints = try_tool(server, "import", file)
    assert code == 1 and output.startswith("imported: 0 ok, 2 errors")
    assert "offset 9: SET first: OOM" in complaints
    assert complaints.count("offset 30: RPUSH long: OOM") == 1


def test_an_import_resumes_after_a_whole_key(server, client, file):
    keys = (record(b"%d" % number, long_list(2)) for number in range(6000))
    file.write_bytes(rdb.file(b"\xfe\2", *keys, record(b"long", long_list(3000))))
    cut_off(server, b"RPUSH", 6003, "import", file)
    resumed = int(tool(server, "import", "--resume", file).split()[1])
    client("SELECT", 2)
    assert 0 < resumed < 5000 and client("DBSIZE") == 6001
    assert client.pipeline(["LLEN", key] for key in (0, 5999, "long")) == [2, 2, 3000]
    assert tool(server, "import", "--resume", file).startswith("imported: 0 ok")
    Path(f"{file}.progress").write_text("12")
    assert "does not fit the file" in try_tool(server, "import", "--resume", file).complaints


@pytest.mark.parametrize("name, loader", [("dump.rdb", "redis"), ("dump.rdb.zst", "valkey")])
def test_all_data_goes_out_and_in(server, start_server, tmp_path, name, loader):
    file, target, client = tmp_path / name, start_server(shards=3), server.client(3)
    sample.fill(server, has_extras=False)
    client("RESTORE", "stream", 0, rdb.seal(rdb.stream(21)))
    client.pipeline(["XADD", "stream", "*", "large", "x" * 30_000 + str(n)] for n in range(90))
    expected = contents(client)
    summary = tool(server, "export", "--rdb", "--for", loader, file)
    assert summary == f"exported {len(expected)} keys -> {file}"
    tool(target, "import", file)
    assert contents(target.client(3)) == expected
    code, _, complaints = try_tool(target, "import", "-", stdin=file.read_bytes()[:-30])
    assert code == 1 and "offset" in complaints and "cut off" in complaints


def test_an_export_resumes_in_its_database(server, client, start_server, file):
    target = start_server()
    for database in 1, 4, 9:
        client("SELECT", database)
        client("MSET", *(f"key:{n}" for n in range(2 * 1500)), "other", 1)
    words = ["export", "--rdb", "--prefix=key:", file]
    cut_off(server, b"DUMP", 2900, *words)
    assert "or format" in try_tool(server, *words, "--resume", "--for=valkey").complaints
    requests = []
    with Relay(server, lambda request: requests.append(request[0])) as relay:
        assert tool(relay, *words, "--resume") == f"exported 4500 keys -> {file}"
    assert 1500 < requests.count(b"DUMP") < 4500
    assert tool(target, "import", file).startswith("imported: 4500 ok")
    assert tool(target, "digest", "-n", 4, "") == tool(server, "digest", "-n", 4, "key:")


@pytest.mark.parametrize("command", ["JSON.SET odd $ {}", "TS.ADD odd 1 1"])
def test_a_type_that_redis_lacks_stops_an_export_or_is_left_out(server, client, file, command):
    client.pipeline([command.split(), ["SET", "plain", 1]])
    code, _, complaints = try_tool(server, "export", "--rdb", file)
    assert code == 1 and '"odd"' in complaints and "--core-types" in complaints
    assert "unfinished export" in try_tool(server, "import", file).complaints
    code, output, complaints = try_tool(server, "export", "--rdb", "--core-types", "--resume", file)
    assert code == 0 and output.startswith("exported 1 keys") and '"odd"' in complaints
    client("FLUSHALL")
    tool(server, "import", file)
    assert client("KEYS", "*") == [b"plain"]
