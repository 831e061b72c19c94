"""kevy-cli doctor, on healthy servers and on each kind of fault that it must report."""

import json
import socket
import subprocess
import threading

import pytest

from faults.forgetful import ForgetfulServer
from faults.server import key_on
from harness.children import facts, pid_of
from harness.paths import CLI
from harness.resp import Error, decode
from harness.server import PATIENCE_SECONDS, Server, clean_environment, wait_until


def cli(*words):
    done = subprocess.run(
        [CLI, *map(str, words)],
        env=clean_environment(),
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE_SECONDS,
    )
    return done.returncode, done.stdout.splitlines(), done.stderr


def doctor(server, *options):
    return cli("doctor", "-p", server.port, *options)


def run(server, *lines):
    replies = server.client().pipeline(line.split() for line in lines)
    assert all(reply == "OK" or isinstance(reply, int) for reply in replies), replies


def index(name, kind="range", options=""):
    return f"IDX.CREATE {name} ON PREFIX r: FIELD n TYPE i64 KIND {kind} {options}"


def failures(server):
    code, lines, complaint = doctor(server, "--quiet")
    assert (code, bool(complaint)) == ((1, True) if lines else (0, False))
    return [line.removeprefix("  FAIL     ") for line in lines if line.startswith("  FAIL")]


def test_with_nothing_declared_it_says_so(server):
    lines = [
        "examined 2 shard(s); nothing to verify: no tables, indexes or views are declared",
        "doctor: 0 table(s) — 0 drifted, 0 warned, 0 still building",
    ]

    assert doctor(server) == (0, lines, "")
    assert cli("--kevy", "doctor", "-p", server.port) == (0, lines, "")
    assert cli("-p", server.port, "--kevy", "doctor") == (0, lines, "")


def encode_reply(reply):
    if isinstance(reply, Error):
        return f"-{reply}\r\n"
    if isinstance(reply, dict):
        reply = [word for pair in reply.items() for word in pair]
    if isinstance(reply, list):
        return f"*{len(reply)}\r\n" + "".join(map(encode_reply, reply))
    return f"${len(str(reply))}\r\n{reply}\r\n"


def doctor_on_script(replies):
    """For states that a real server does not stay in. Each command must come exactly once."""

    def serve():
        with listener.accept()[0] as connection, connection.makefile("rb") as stream:
            while replies:
                command = b" ".join(decode(stream, [])).decode()
                connection.sendall(encode_reply(replies.pop(command)).encode())

    replies["INFO"] = "# Shards\r\nshard0:pid=1,state=serving\r\n"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        outcome = cli("doctor", "-p", listener.getsockname()[1])
    assert replies == {}
    return outcome[:2]


def test_it_has_a_line_for_each_table_and_for_each_index_and_view_outside_one():
    def named(*names, **fields):
        return [{"name": name, **fields} for name in names]

    outcome = doctor_on_script(
        {
            "TABLE.LIST": named("t", "new", "bad", "dropped"),
            "IDX.LIST": named("t.n", "bad.n", kind="unique")
            + named("t.s", "t.mine", kind="range")
            + named("new.n", state="building")
            + named("words", kind="text", coerce_failures=2),
            "VIEW.LIST": named("v", "orphan"),
            "TABLE.VERIFY t": [
                {"index": "t.n", "rows": 3, "entries": 2, "coerce_failures": 1},
                {"index": "t.s", "rows": 3, "entries": 2, "absent": 1, "duplicates": 1},
                {"spotcheck_rows": 3},
            ],
            "TABLE.VERIFY new": Error("INDEXBUILDING try again"),
            "TABLE.VERIFY bad": [{"index": "bad.n", "rows": 1, "missing": 1}, {}],
            "TABLE.VERIFY dropped": Error("ERR no such table 'dropped'"),
            "IDX.VERIFY t.mine": {"entries": 1, "coerce_failures": 0},
            "IDX.VERIFY words": {"docs": 4, "tokens": 9},
            "VIEW.VERIFY v": {"members": 1, "order_excluded": 1, "rebuilding": 0},
            "VIEW.VERIFY orphan": Error("ERR no such index 'gone'"),
        }
    )

    assert outcome == (
        1,
        [
            "  OK       t  (rows 3 · entries 4 · absent 1 · excluded 0 · coerce_failures 1)",
            "  BUILDING new  (INDEXBUILDING try again)",
            "  DRIFT    bad  (rows 1 · entries 0 · absent 0 · excluded 0 · coerce_failures 0"
            " · missing 1)",
            "  OK       t.mine  (rows 1 · entries 1 · absent 0 · excluded 0 · coerce_failures 0)",
            "  OK       words  (rows 6 · entries 4 · absent 0 · excluded 0 · coerce_failures 2)",
            "  OK       v  (rows 2 · entries 1 · absent 0 · excluded 1 · coerce_failures 0)",
            "  FAIL     orphan  (ERR no such index 'gone')",
            "examined 1 shard(s), 3 table(s), 2 other index(es) and 2 view(s):"
            " 13 row(s), 10 entries",
            "doctor: 3 table(s) — 1 drifted, 0 warned, 1 still building, 1 failed",
        ],
    )


def test_duplicates_in_a_unique_index_warn_and_fail_only_on_request(server):
    run(server, index("unique", "unique"), index("range"), "HSET r:1 n 1", "HSET r:2 n 1")

    code, lines, _ = doctor(server)

    assert code == 0 and [line.split()[0] for line in lines[:2]] == ["WARN", "OK"]
    assert lines[0].endswith("· duplicates 1)") and "1 warned" in lines[-1]
    assert doctor(server, "--quiet") == doctor(server, "--quiet", "--json") == (0, [], "")
    assert doctor(server, "--warn-is-failure")[:2] == (1, lines)
    assert doctor(server, "--warn-is-failure", "--quiet")[1] == lines[:1] + lines[2:]


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize("write, fault", [("DEL r:1", "drift"), ("HSET r:2 n 2", "missing")])
def test_a_planted_fault_gives_exit_code_1(own, shards, write, fault):
    server = own(ForgetfulServer(shards=shards))
    server.start()
    run(server, index("i"), "HSET r:1 n 1")
    assert doctor(server)[0] == 0

    with server.forgetting():
        run(server, write)

    code, [line, _, summary], complaint = doctor(server, "--quiet")
    assert (code, complaint) == (1, "kevy-cli: 1 check(s) failed\n")
    assert line.startswith("  DRIFT    i  (") and line.endswith(f"· {fault} 1)")
    assert summary == "doctor: 0 table(s) — 1 drifted, 0 warned, 0 still building"
    report = json.loads(doctor(server, "--json")[1][0])
    assert not report["ok"] and report["drifted"] == 1
    assert [finding["name"] for finding in report["findings"] if finding[fault]] == ["i"]


@pytest.mark.parametrize("shards", [1, 3])
def test_the_line_of_a_table_follows_its_rows(own, shards):
    server = own(ForgetfulServer(shards=shards))
    server.start()
    columns = "PREFIX t: PK n COLUMN n i64 COLUMN s str"
    run(server, f"TABLE.DECLARE t {columns} INDEX n unique ORDERPATH o ON s", index("t.mine"))
    run(server, "HSET t:1 n 1 s a", "HSET t:2 n x s a", "HSET t:3 n 3")
    figures = "(rows 3 · entries 4 · absent 1 · excluded 0 · coerce_failures 1"

    code, lines, _ = doctor(server)

    assert (code, lines[0]) == (0, f"  OK       t  {figures})")
    assert lines[1].startswith("  OK       t.mine  (") and len(lines) == 4
    run(server, "HSET t:3 n 1")
    assert doctor(server)[1][0] == f"  WARN     t  {figures} · duplicates 1)"
    with server.forgetting():
        run(server, "DEL t:2")
    code, lines, _ = doctor(server)
    assert code == 1 and lines[0].startswith("  DRIFT    t  (")
    assert lines[-1] == "doctor: 1 table(s) — 1 drifted, 0 warned, 0 still building"


def test_a_build_is_reported_and_is_no_failure():
    listed = {"TABLE.LIST": [], "IDX.LIST": [{"name": "i"}], "VIEW.LIST": []}

    code, lines = doctor_on_script(listed | {"IDX.VERIFY i": Error("INDEXBUILDING try again")})

    assert (code, lines[0]) == (0, "  BUILDING i  (INDEXBUILDING try again)")
    assert lines[-1] == "doctor: 0 table(s) — 0 drifted, 0 warned, 1 still building"


def test_an_index_over_its_budget_fails(server):
    run(server, index("small", options="MAXMEM 100"), *(f"HSET r:{i} n {i}" for i in range(500)))

    [failure] = failures(server)

    assert failure.startswith("small  (INDEXOVERBUDGET")


def test_json_has_every_figure_and_names_stay_text(server):
    name = 'a "b"\n\x1b'
    server.client()("IDX.CREATE", name, *index("_").split()[2:])
    run(server, "HSET r:1 n 1", "HSET r:2 n x")

    [text] = doctor(server, "--json")[1]

    zeros = dict.fromkeys(["absent", "excluded", "duplicates", "drift", "missing"], 0)
    figures = {"rows": 2, "entries": 1, "coerce_failures": 1, **zeros}
    assert json.loads(text) == {
        "ok": True,
        **dict.fromkeys(["drifted", "warned", "building", "failed"], 0),
        "examined": {"shards": 2, "tables": 0, "indexes": 1, "views": 0, "rows": 2, "entries": 1},
        "findings": [{"status": "OK", "subject": "index", "name": name, **figures}],
    }
    assert doctor(server)[1][0].startswith(r"  OK       a \"b\"\n\x1b  (rows 2")


def test_a_server_that_is_dead_or_wants_a_password_fails(own, start_server, tmp_path):
    dead, locked = own(Server()), start_server("--requirepass", "secret")
    (tmp_path / "password").write_text("secret\n")

    code, lines, complaint = doctor(dead, "--quiet")

    assert (code, lines) == (1, []) and "cannot connect" in complaint
    assert json.loads(doctor(dead, "--json")[1][0])["ok"] is False
    assert doctor(locked)[0] == doctor(locked, "-a", "wrong")[0] == 1
    assert doctor(locked, "--pass-file", tmp_path / "password")[0] == 0


@pytest.mark.parametrize(
    "words", ["doctor --nope", "doctor extra", "doctor --quiet=1", "--kevy", "--kevy nurse"]
)
def test_wrong_usage_gives_exit_code_1(server, words):
    code, lines, complaint = cli(*words.split(), "-p", server.port)

    assert (code, lines) == (1, []) and "see kevy-cli --help" in complaint


def test_a_shard_that_keeps_dying_fails_though_it_serves(start_faulty):
    server = start_faulty()

    for expected in [], [], ["shard1  (it is restarting in a loop)"]:
        server.signal_shard(1)
        pid_of(server, "shard1")
        assert failures(server) == expected


def test_a_shard_that_is_down_fails_and_nothing_is_verified(start_faulty):
    server = start_faulty()
    run(server, index("i"))
    lock = server.folder(0) / "snapshot.mdb-lock"
    lock.unlink()
    lock.mkdir()
    server.signal_shard(0)
    wait_until(lambda: facts(server, "shard0")["state"] == "failing")

    code, lines, _ = doctor(server)

    assert code == 1 and lines[0].startswith("  FAIL     shard0  (it is restarting in a loop")
    assert lines[1] == "examined 3 shard(s); nothing was verified, since a shard is down"


@pytest.mark.parametrize("part, files", [("log", "log-*"), ("checkpoint", "snapshot.mdb")])
def test_a_log_or_a_checkpoint_that_cannot_be_written_fails(start_faulty, part, files):
    server = start_faulty()
    run(server, index("i"))
    server.plan.fill_disk(f"*/shard-2/{files}")
    server.client().send_all([("SET", key_on(2), "x" * 100000), ("BGSAVE",)])
    wait_until(lambda: server.shard(2)[f"{part}_status"] == "err")

    assert f"shard2  (its {part} cannot be written)" in failures(server)
    assert doctor(server)[1][-3].startswith("  OK       i  (")
    server.plan.mend_disk()
    wait_until(lambda: failures(server) == [])
