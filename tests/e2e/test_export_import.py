"""kevy-cli export and import of commands: what they carry, and how they resume."""

from pathlib import Path

import pytest

from harness.cli import tool, try_tool
from harness.cold import NO_ROOM, let_cool, tier
from harness.relay import Relay, at_request, cut_off
from harness.replication import digest
from harness.resp import encode

FAR_MS = 4_000_000_000_000
BINARY = b"\0\xff\r\n*1\r\n"
EVERY_TYPE = [
    ["SET", BINARY, BINARY, "PXAT", FAR_MS],
    ["SET", "", ""],
    ["SETRANGE", "long", 2_500_000, "end"],
    ["HSET", "hash", BINARY, "", "b", 2],
    ["HPEXPIREAT", "hash", FAR_MS + 1, "FIELDS", 1, "b"],
    ["HSET", "map", *range(6000)],
    ["HPEXPIREAT", "map", FAR_MS + 2, "FIELDS", 1, 4000],
    ["RPUSH", "list", *range(5000)],
    ["PEXPIREAT", "list", FAR_MS + 3],
    ["SADD", "set", BINARY, *range(3000)],
    ["ZADD", "zset", "-inf", "a", 0.1, "b", "5e-324", "c", *range(3000)],
    *(["XADD", "stream", n, "f", n, "f", BINARY] for n in range(1, 400)),
    *(["XGROUP", "CREATE", "stream", name, 0] for name in ("g", "h", "idle")),
    ["XGROUP", "CREATECONSUMER", "stream", "g", "lazy"],
    ["XREADGROUP", "GROUP", "g", "ann", "COUNT", 300, "STREAMS", "stream", ">"],
    ["XREADGROUP", "GROUP", "h", "bob", "COUNT", 9, "STREAMS", "stream", ">"],
    ["XCLAIM", "stream", "g", "cy", 0, 7, "RETRYCOUNT", 5, "IDLE", 900_000],
    ["XTRIM", "stream", "MINID", 3],
    ["XDEL", "stream", 5, 399],
    ["XADD", "emptied", "MAXLEN", 0, "9-9", "f", "v"],
]
FACTS = [
    *(["PEXPIRETIME", key] for key in (BINARY, "", "list")),
    ["HPEXPIRETIME", "hash", "FIELDS", 2, BINARY, "b"],
    ["HPEXPIRETIME", "map", "FIELDS", 2, 0, 4000],
    ["XINFO", "GROUPS", "stream"],
    ["XINFO", "STREAM", "emptied"],
    *(["XPENDING", "stream", group] for group in "gh"),
]


@pytest.fixture
def target(start_server):
    return start_server(shards=3)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "data.resp"


def marker(file):
    return Path(f"{file}.progress")


@pytest.mark.parametrize("name", ["data.resp", "data.zst"])
def test_every_type_arrives_with_its_deadlines_and_groups(server, client, target, tmp_path, name):
    file, copy = tmp_path / name, target.client()
    client.pipeline(EVERY_TYPE)
    copy("SET", "list", "in the way")
    assert tool(server, "export", file) == f"exported 10 keys -> {file}"
    assert file.read_bytes().startswith(
        b"\x28\xb5\x2f\xfd" if "zst" in name else b"*2\r\n$3\r\nDEL"
    )
    assert " ok, 0 errors, offset " in tool(target, "import", file)
    assert digest(target) == digest(server)
    assert copy.pipeline(FACTS) == client.pipeline(FACTS)
    (claimed,) = copy("XPENDING", "stream", "g", "IDLE", 900_000, "-", "+", 9)
    assert claimed[:2] + claimed[3:] == [b"7-0", b"cy", 5]


def test_a_prefix_goes_through_a_pipe(server, client, target):
    client("MSET", "a*1", 1, "ab", 2)
    _, output, summary = try_tool(server, "export", "--prefix", "a*", "-")
    data = output.encode()
    assert (data, summary) == (encode(["DEL", "a*1"], ["SET", "a*1", 1]), "exported 1 keys -> -\n")
    assert (
        tool(target, "import", "-", stdin=data) == f"imported: 2 ok, 0 errors, offset {len(data)}"
    )
    assert target.client()("KEYS", "*") == [b"a*1"]


@pytest.mark.parametrize(
    "request_name, number, change",
    [
        (b"TYPE", 1, [["DEL", "k"]]),
        (b"LRANGE", 1, [["SET", "k", "now a string"]]),
        (b"LRANGE", 3, [["LPOP", "k", 10]]),
        (b"LRANGE", 3, [["LPUSH", "k", "new"]]),
        (b"LRANGE", 3, [["DEL", "k"]]),
        (b"LRANGE", 3, [["DEL", "k"], ["SADD", "k", 1]]),
    ],
)
def test_a_key_that_changes_is_exported_as_it_became(
    server, client, target, file, request_name, number, change
):
    client("RPUSH", "k", *range(3000))
    with Relay(
        server, at_request(request_name, number, lambda: not client.pipeline(change))
    ) as relay:
        assert tool(relay, "export", file).startswith(f"exported {client('DBSIZE')} keys")
    tool(target, "import", file)
    assert digest(target) == digest(server)


@pytest.mark.parametrize("name", ["data.resp", "data.zst"])
def test_an_export_resumes_where_it_was_cut(server, client, target, tmp_path, name):
    file, requests = tmp_path / name, []
    client.pipeline(["RPUSH", f"k{n}", n, n] for n in range(2200))
    cut_off(server, b"LRANGE", 2100, "export", file)
    with file.open("ab") as torn:
        torn.write(b"*3\r\n$5\r\nRPU")
    assert "unfinished export" in try_tool(target, "import", file).complaints
    assert "another prefix" in try_tool(server, "export", "--resume", "--prefix=k", file).complaints

    with Relay(server, lambda request: requests.append(request[0])) as relay:
        assert tool(relay, "export", "--resume", file) == f"exported 2200 keys -> {file}"
    assert 0 < requests.count(b"LRANGE") < 1300 and list(tmp_path.iterdir()) == [file]
    assert tool(target, "import", file).startswith("imported: 4400 ok")
    assert digest(target) == digest(server)


def test_an_export_by_an_index_of_keys_resumes_too(server, client, target, file):
    requests = []
    client.pipeline(["SET", f"k{n}", n] for n in range(1500))
    declaration = "IDX.CREATE keys ON PREFIX k KIND key".split()
    client(*declaration)
    cut_off(server, b"IDX.QUERY", 2, "export", "--prefix=k", file)
    client("IDX.DROP", "keys")
    assert "has gone" in try_tool(server, "export", "--prefix=k", "--resume", file).complaints
    client(*declaration)

    with Relay(server, lambda request: requests.append(request[0])) as relay:
        assert "exported 1500 keys" in tool(relay, "export", "--prefix=k", "--resume", file)
    assert requests.count(b"TYPE") == 500
    assert tool(target, "import", file).startswith("imported: 3000 ok")
    assert digest(target) == digest(server)


def test_a_cursor_is_not_taken_to_another_server(server, client, target, file):
    client.pipeline(["SET", f"k{n}", n] for n in range(1500))
    cut_off(server, b"SCAN", 2, "export", file)
    assert tool(target, "export", "--resume", file) == f"exported 0 keys -> {file}"
    assert file.read_bytes() == b""


def test_every_refusal_is_reported_with_its_key(server, client, file):
    client("SET", "taken", "string")
    commands = [["RPUSH", "taken", 1], ["NOPE"], ["INCR", "n"], ["RPUSH", "short"]]
    file.write_bytes(encode(*commands, *(["SET", f"k{n}", n] for n in range(2000))))
    code, output, complaints = try_tool(server, "import", file)
    assert (code, output) == (1, f"imported: 2001 ok, 3 errors, offset {file.stat().st_size}\n")
    assert "offset 0: RPUSH taken: WRONGTYPE" in complaints and "RPUSH short: ERR" in complaints
    assert client("DBSIZE") == 2002


def test_strict_stops_with_the_batch_of_the_first_error_and_resumes_there(server, client, file):
    client("SET", "k600", "string")
    file.write_bytes(encode(*(["SADD", f"k{n}", n] for n in range(3000))))
    code, output, _ = try_tool(server, "import", "--strict", file)
    assert (code, client("DBSIZE")) == (1, 1024) and "1023 ok, 1 errors" in output
    client("DEL", "k600")
    assert tool(server, "import", "--resume", file).startswith("imported: 2488 ok")
    assert client("DBSIZE") == 3000


@pytest.mark.parametrize("tail", [b"*3\r\n$3\r\nSET\r\n$1\r\nb", b"FLUSHALL\r\n", b"*1\r\n:1\r\n"])
def test_all_before_a_damaged_end_is_loaded(server, client, file, tail):
    whole = encode(["SET", "a", 1])
    file.write_bytes(whole + tail)
    code, output, complaints = try_tool(server, "import", file)
    assert (code, output) == (1, f"imported: 1 ok, 0 errors, offset {len(whole)}\n")
    assert f"offset {len(whole)}: " in complaints and client("KEYS", "*") == [b"a"]


def test_a_cut_off_compressed_file_fails(server, client, tmp_path):
    file = tmp_path / "data.zst"
    client("SET", "a", 1)
    tool(server, "export", file)
    assert "cut off" in try_tool(server, "import", "-", stdin=file.read_bytes()[:-2]).complaints


def pushes(count):
    return [["RPUSH", f"list{n % 3}", n] for n in range(count)]


SCRIPTS = {
    "one rebuild": [["DEL", "k"], *(["RPUSH", "k", n] for n in range(2000))],
    "no rebuilds": [c for push in pushes(2000) for c in (push, ["SET", "last", push[2]])],
    "transactions": [c for push in pushes(2000) for c in (["MULTI"], push, ["EXEC"])],
    "databases": [*pushes(300), ["SELECT", 1], *pushes(1700)],
}


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize("has_lost_its_marker", [False, True])
def test_resuming_doubles_nothing(server, client, target, file, script, has_lost_its_marker):
    file.write_bytes(encode(*SCRIPTS[script]))
    target.client().pipeline(SCRIPTS[script])
    cut_off(server, b"RPUSH", 1200, "import", file)
    if has_lost_its_marker:
        marker(file).write_text("0\n")
    cut_off(server, b"RPUSH", 600, "import", "--resume", file)
    tool(server, "import", "--resume", file)
    for database in "01":
        assert tool(server, "digest", "-n", database, "") == tool(
            target, "digest", "-n", database, ""
        )


def test_an_old_marker_is_never_trusted(server, client, target, file):
    client.pipeline(["SET", f"k{n}", n] for n in range(1000))
    tool(server, "export", file)
    tool(server, "import", file)
    assert int(marker(file).read_text()) == file.stat().st_size
    assert tool(server, "import", "--resume", file).startswith("imported: 0 ok")

    cut_off(target, b"CLIENT", 1, "import", file)
    tool(target, "import", "--resume", file)
    assert digest(target) == digest(server)

    for offset in 3, file.stat().st_size + 1:
        marker(file).write_text(str(offset))
        assert "does not fit the file" in try_tool(target, "import", "--resume", file).complaints
    tool(server, "export", file)
    assert not marker(file).exists()


def test_cold_keys_are_read_and_stay_cold(start_server, target, file):
    server = start_server(*NO_ROOM)
    client = server.client()
    client.pipeline(EVERY_TYPE + [["SET", f"k{n}", "v" * 500] for n in range(500)])
    before = let_cool(client)
    client("CONFIG", "SET", "tiering-budget", "1gb")
    for _ in range(3):
        tool(server, "export", file)
        cold_digest = digest(server)
    assert before["cold_keys"] >= 500 and tier(client)["promotions"] == before["promotions"]
    tool(target, "import", file)
    assert digest(target) == cold_digest
