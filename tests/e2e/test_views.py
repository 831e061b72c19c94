"""Views and COMPOSE. Their answers on random rows are checked in test_index_model.py."""

import random
import subprocess

import pytest

from faults.forgetful import ForgetfulServer
from harness.indexes import figures_of
from harness.paths import CLI
from harness.resp import Error
from harness.server import PATIENCE_SECONDS, clean_environment, wait_until
from index_model.ordered import all_pages

pytestmark = pytest.mark.parametrize("shards", [1, 3])
in_each_mode = pytest.mark.parametrize(
    "mode", ["", "MODE materialized", "MODE materialized TOPK 3"], ids=["virtual", "kept", "topk"]
)


@pytest.fixture
def server(start_server, shards):
    return start_server(shards=shards)


@pytest.fixture
def run(client):
    return with_indexes(client)


def index(name, prefix="r:", field=None, type="i64", rest="KIND range"):
    return f"IDX.CREATE {name} ON PREFIX {prefix} FIELD {field or name} TYPE {type} {rest}"


def runner(client):
    """Gives a function that sends lines, and returns the reply to the last."""

    def run(*lines):
        *earlier, last = client.pipeline(line.split() for line in lines)
        assert not any(isinstance(reply, Error) for reply in earlier), earlier
        return last

    return run


def with_indexes(client):
    run = runner(client)
    assert run(index("n"), index("m")) == "OK"
    return run


def fill(run, count, m=lambda n: n % 2):
    run(*(f"HSET r:{n} n {n} m {m(n)}" for n in range(count)))


def numbers(reply):
    """Of the keys of a page."""
    assert isinstance(reply, list), reply
    keys = [row[0] for row in reply[1]] if isinstance(reply[1][0], list) else reply[1][::2]
    return [int(key.split(b":")[-1]) for key in keys]


def verified(run, name="v"):
    def attempt():
        reply = run(f"VIEW.VERIFY {name}")
        is_waiting = "INDEXBUILDING" in reply or figures_of(reply)["rebuilding"]
        return None if is_waiting else figures_of(reply)

    return wait_until(attempt)


def rows_read(client, line):
    before = int(client.info("indexes")["index_rows_read"])
    reply = client(*line.split())
    assert isinstance(reply, list), reply
    return int(client.info("indexes")["index_rows_read"]) - before


def nested(levels):
    return "n EQ 1" if levels == 1 else f"( OR {nested(levels - 1)} n EQ 1 )"


def balanced(leaves):
    half = leaves // 2
    return "n EQ 1" if leaves == 1 else f"( OR {balanced(half)} {balanced(leaves - half)} )"


def test_list_explain_and_verify(run):
    fill(run, 10)
    run("HSET r:x m 1", "VIEW.CREATE v QUERY ( diff m eq 1 n range (3 5 ) order by n desc")
    run("VIEW.CREATE a QUERY m EQ 0 ORDER BY m MODE Materialized")

    assert [list(figures_of(view).items()) for view in run("VIEW.LIST")] == [
        [("name", "v"), ("mode", "virtual"), ("order_by", "n"), ("leaves", 2)],
        [("name", "a"), ("mode", "materialized"), ("order_by", "m"), ("leaves", 1)],
    ]
    assert run("VIEW.EXPLAIN v") == [b"tree", b"(DIFF m[..] n[..])", b"leaf_counts", b"6,2"]
    assert run("VIEW.VERIFY v") == b"members 4 bytes 0 order_excluded 1 rebuilding 0".split()
    assert verified(run, "a")["bytes"] > 0
    assert run("VIEW.QUERY v") == [b"0", b"r:9 9 r:7 7 r:3 3 r:1 1".split()]
    assert run("VIEW.QUERY v LIMIT 0") == run("VIEW.QUERY a LIMIT 0") == [b"0", []]
    assert (run("VIEW.REBUILD v"), run("VIEW.DROP v"), run("VIEW.DROP v")) == ("OK", 1, 0)
    assert [figures_of(listed)["name"] for listed in run("IDX.LIST")] == ["n", "m"]


def test_a_refusal_names_its_cause_and_changes_nothing(run):
    run(index("far", rest="KIND range PARTITION global"), index("sum", rest="KIND agg GROUPBY g"))
    run("TABLE.DECLARE t PREFIX r: PK n COLUMN n i64 ORDERPATH p ON n")
    run("VIEW.CREATE v QUERY n EQ 1 ORDER BY n")
    declarations = {
        "QUERY none EQ 1 ORDER BY n": "no such index 'none'",
        "QUERY n EQ 1 ORDER BY none": "no such index 'none'",
        "QUERY far EQ 1 ORDER BY n": "'far' is global",
        "QUERY n EQ 1 ORDER BY sum": "'sum' is agg",
        "QUERY t.p EQ 1 ORDER BY n": "is an ORDERPATH",
        "QUERY n EQ x ORDER BY n": "not a valid i64",
        "QUERY n RANGE @now +inf ORDER BY n": "not a valid i64",
        "QUERY n RANGE 1": "RANGE min max",
        "QUERY ( AND n EQ 1 ) ORDER BY n": "must follow '1'",
        "QUERY ( AND n EQ 1 n EQ 2 n EQ 3 ) ORDER BY n": "two operands of AND",
        "QUERY ( XOR n EQ 1 n EQ 2 ) ORDER BY n": "AND, OR or DIFF",
        f"QUERY {nested(9)} ORDER BY n": "at most 8 levels",
        f"QUERY {'( OR ' * 5000}": "at most 8 levels",
        f"QUERY {balanced(17)} ORDER BY n": "at most 16 leaves",
        "": "QUERY must follow",
        "QUERY n EQ 1": "ORDER must follow",
        "QUERY n EQ 1 ORDER BY": "must follow 'BY'",
        "QUERY n EQ 1 ORDER BY n junk": "unexpected 'junk'",
        "QUERY n EQ 1 ORDER BY n DESC DESC": "DESC is given twice",
        "QUERY n EQ 1 ORDER BY n MODE lazy": "virtual or materialized",
        "QUERY n EQ 1 ORDER BY n TOPK 3": "TOPK needs MODE materialized",
        "QUERY n EQ 1 ORDER BY n MODE materialized TOPK 0": "at least 1",
        "QUERY n EQ 1 ORDER BY n VIA u:{key.x}": "must follow '{key.'",
    }
    refusals = {f"VIEW.CREATE w {rest}": cause for rest, cause in declarations.items()}
    refusals |= {f"VIEW.{verb} w": "no such view" for verb in ("QUERY", "VERIFY", "EXPLAIN")}
    refusals |= {
        "VIEW.REBUILD w": "no such view",
        "VIEW.QUERY w FIELDS n": "no such view",
        "VIEW.CREATE v QUERY n EQ 1 ORDER BY n": "view already exists",
        "VIEW.QUERY v FIELDS n": "VIA",
        "VIEW.QUERY v REV": "does not take REV",
        "VIEW.QUERY v LIMIT -1": "at least 0",
        "VIEW.QUERY v CURSOR junk": "invalid cursor",
        "VIEW.QUERY v CURSOR fields": "invalid cursor",
        "IDX.QUERY COMPOSE DIFF n EQ 1 m EQ 1": "AND or OR",
        "IDX.QUERY COMPOSE AND n EQ 1": "must follow '1'",
        "IDX.QUERY COMPOSE AND n EQ 1 far EQ 1": "'far' is global",
        "IDX.QUERY COMPOSE OR n EQ 1 m EQ x": "not a valid i64",
        "IDX.QUERY COMPOSE OR n EQ 1 m EQ 1 OFFSET 1": "does not take OFFSET",
        "IDX.QUERY COMPOSE OR n EQ 1 m EQ 1 CURSOR 12": "invalid cursor",
    }

    for line, cause in refusals.items():
        reply = run(line)
        assert isinstance(reply, Error) and reply.startswith("ERR") and cause in reply, line
    assert len(run("VIEW.LIST")) == 1
    assert run(f"VIEW.CREATE deep QUERY {nested(8)} ORDER BY n") == "OK"
    assert run("HSET r:1 n 1", f"VIEW.CREATE wide QUERY {balanced(16)} ORDER BY n") == "OK"
    assert numbers(run("VIEW.QUERY deep")) == numbers(run("VIEW.QUERY wide")) == [1]


def test_ensure_names_what_differs(run):
    line = "VIEW.ENSURE v QUERY ( OR n EQ 1 m EQ 2 ) ORDER BY n MODE materialized TOPK 5 VIA {key}"
    changes = [
        ("OR n", "AND n", "QUERY"),
        ("EQ 2", "EQ 3", "QUERY"),
        ("BY n", "BY m", "ORDER BY"),
        ("BY n", "BY n DESC", "ORDER BY"),
        ("materialized TOPK 5", "virtual", "MODE"),
        ("TOPK 5", "TOPK 6", "TOPK"),
        (" VIA {key}", "", "VIA"),
    ]

    assert (run(line), run(line), run(line.lower())) == ("OK", "UNCHANGED", "UNCHANGED")
    for old, new, part in changes:
        assert run(line.replace(old, new)).endswith(f"a different {part}")


def test_the_catalog_has_a_limit(run):
    run(*(f"VIEW.CREATE v{i} QUERY n EQ {i} ORDER BY n" for i in range(1024)))

    assert "catalog is full" in run("VIEW.CREATE more QUERY n EQ 1 ORDER BY n")
    assert numbers(run("HSET r:1023 n 1023", "VIEW.QUERY v1023")) == [1023]


@in_each_mode
def test_a_view_takes_on_the_new_definition_of_an_index(server, run, mode):
    fill(run, 12)
    run("HSET r:in:5 n 5 m 1 other 1", f"VIEW.CREATE v QUERY m RANGE 1 +inf ORDER BY n {mode}")

    assert run("IDX.DROP m", "VIEW.QUERY v") == Error("ERR no such index 'm'")
    server.restart()
    run = runner(server.client())
    assert run("VIEW.VERIFY v") == run("VIEW.EXPLAIN v") == Error("ERR no such index 'm'")
    assert "'m' is agg" in run(index("m", rest="KIND agg GROUPBY g"), "VIEW.QUERY v")
    assert numbers(run("IDX.DROP m", index("m", field="other"), "VIEW.QUERY v")) == [5]
    run("IDX.DROP m", "IDX.DROP n", index("m"), index("n", type="str"), "DEL r:in:5")
    assert numbers(run("VIEW.QUERY v")) == [1, 11, 3, 5, 7, 9]
    server.restart()
    run = runner(server.client())
    assert (verified(run)["members"], numbers(run("VIEW.QUERY v LIMIT 2"))) == (6, [1, 11])


def test_bounds_that_no_longer_suit_are_refused(run):
    run(index("s", type="str"), "VIEW.CREATE v QUERY s EQ word ORDER BY n MODE materialized")

    assert "'word' is not a valid i64" in run("IDX.DROP s", index("s"), "VIEW.QUERY v")


@in_each_mode
def test_members_under_another_prefix_have_no_place_in_the_order(client, run, mode):
    fill(run, 4)
    run(index("q", prefix="q:", field="m"), "HSET q:7 n 7 m 1", "HSET q:8 n 8 m 1")
    run(f"VIEW.CREATE v QUERY ( OR q EQ 1 m EQ 0 ) ORDER BY n {mode}")

    assert numbers(run("VIEW.QUERY v")) == [0, 2]
    assert (verified(run)["members"], verified(run)["order_excluded"]) == (2, 2)
    for first, second in ("m EQ 1", "q EQ 1"), ("q EQ 1", "m RANGE 1 @now"):
        rows = all_pages(client, *f"IDX.QUERY COMPOSE OR {first} {second} LIMIT 1".split())
        assert rows == [[b"q:7"], [b"q:8"], [b"r:1"], [b"r:3"]]


@in_each_mode
def test_paging_across_ties_outlives_the_row_of_the_cursor(run, mode):
    fill(run, 300, m=lambda n: 1)
    run(f"VIEW.CREATE v QUERY n RANGE 0 +inf ORDER BY m DESC {mode}")
    cursor, seen = "0", []

    while not seen or cursor != "0":
        reply = run(f"VIEW.QUERY v LIMIT 7 CURSOR {cursor}")
        cursor, seen = reply[0].decode(), seen + numbers(reply)
        run(f"DEL r:{seen[-1]}")
    assert seen == sorted(range(300), key=str, reverse=True)


@pytest.mark.parametrize("direction", ["", "DESC"])
def test_topk_stays_exact_and_small(client, run, direction):
    rng = random.Random(direction)
    values = {key: rng.randrange(5000) for key in range(6000)}
    run(f"VIEW.CREATE v QUERY n RANGE 0 +inf ORDER BY n {direction} MODE materialized TOPK 10")
    run(f"VIEW.CREATE all QUERY n RANGE 0 +inf ORDER BY n {direction} MODE materialized")
    run(*(f"HSET r:{key} n {value}" for key, value in values.items()))

    def leaders():
        return sorted(values, key=lambda key: (values[key], str(key)), reverse=bool(direction))

    for _ in range(40):
        gone = leaders()[: rng.choice([1, 5, 100])]
        values = {key: value for key, value in values.items() if key not in gone}
        moved = {key: rng.randrange(5000) for key in rng.sample(sorted(values), 20)}
        values |= moved
        writes = [f"DEL r:{key}" for key in gone] + [f"HSET r:{k} n {v}" for k, v in moved.items()]
        assert numbers(run(*writes, "VIEW.QUERY v LIMIT 10")) == leaders()[:10]
        assert rows_read(client, "VIEW.QUERY v LIMIT 10") == 0
    assert numbers(run("VIEW.QUERY v LIMIT 200")) == leaders()[:200]
    assert verified(run).keys() == {"members", "bytes", "order_excluded", "rebuilding"}
    assert verified(run)["bytes"] < verified(run, "all")["bytes"] / 4


def test_a_page_reads_few_rows_whichever_side_is_selective(client, run, shards):
    fill(run, 9000, m=lambda n: 7 if n >= 8990 else 5 if n < 90 else 0 if n < 8000 else n % 2)
    most_reads = {
        "m EQ 7 ORDER BY n": 20,
        "m EQ 0 ORDER BY n": 90 + 10 * shards,
        "m EQ 5 ORDER BY n": 10 * shards,
        "( AND m EQ 0 n RANGE 5000 +inf ) ORDER BY n": 10 * shards,
        "( AND n RANGE 0 +inf m EQ 7 ) ORDER BY n": 20,
        "( OR n RANGE 0 3 n RANGE 4000 +inf ) ORDER BY n": 4 + 10 * shards,
        "m EQ 1 ORDER BY n": 2 * 495,
        "m EQ 1 ORDER BY n MODE materialized": 0,
    }

    for rest, most in most_reads.items():
        run("VIEW.DROP v", f"VIEW.CREATE v QUERY {rest}")
        verified(run)
        assert rows_read(client, "VIEW.QUERY v LIMIT 10") <= most, rest
    assert rows_read(client, "IDX.QUERY COMPOSE OR m EQ 0 m EQ 1 LIMIT 10") <= 20 * shards
    assert rows_read(client, "IDX.QUERY COMPOSE AND m EQ 0 n RANGE 0 +inf LIMIT 10") < 200
    assert rows_read(client, "IDX.QUERY COMPOSE AND m EQ 0 n RANGE 7000 7004") <= 10


def test_via_reads_targets_on_any_shard_from_any_database(client, run):
    fill(run, 30)
    run(*(f"HSET user:{n} name u{n} brief 1" for n in range(3, 30)), "SET user:1 text")
    run("HPEXPIRE user:3 1 FIELDS 1 brief", "HSET user:2 other 1")
    run("VIEW.CREATE v QUERY n RANGE 0 99 ORDER BY n VIA user:{key.1}")
    run("VIEW.CREATE short QUERY n EQ 4 ORDER BY n VIA user:{key.1}{key.2}")
    wait_until(lambda: run("HGET user:3 brief") is None)
    run("SELECT 1")
    expected = [
        [b"r:%d" % n, b"%d" % n, b"name", b"u%d" % n if n > 2 else None]
        + [b"brief", b"1" if n > 3 else None]
        for n in range(30)
    ]

    assert all_pages(client, *"VIEW.QUERY v FIELDS name brief LIMIT 8".split()) == expected
    assert run("VIEW.QUERY short FIELDS name") == [b"0", [[b"r:4", b"4", b"name", None]]]
    assert run("VIEW.QUERY v LIMIT 0 FIELDS name") == [b"0", []]
    assert run("HELLO 3", "VIEW.QUERY v FIELDS name brief") == [b"0", expected]


@in_each_mode
def test_a_transaction_sees_its_own_writes(run, mode):
    run(f"VIEW.CREATE v QUERY m EQ 1 ORDER BY n VIA {{key}} {mode}")
    queries = ["VIEW.QUERY v", "VIEW.QUERY v FIELDS m", "IDX.QUERY COMPOSE AND n EQ 4 m EQ 1"]
    replies = run("MULTI", "HSET r:4 n 4 m 1", *queries, "VIEW.VERIFY v", "DEL r:4", "EXEC")

    assert [numbers(reply) for reply in replies[1:4]] == [[4]] * 3
    assert figures_of(replies[4])["members"] == 1
    assert run("VIEW.QUERY v") == [b"0", []]


def test_a_view_waits_for_its_indexes_and_not_for_its_own_build(run, shards):
    count = 21_000 * shards
    fill(run, count)
    run("VIEW.CREATE v QUERY m EQ 1 ORDER BY n DESC MODE materialized")
    verified(run)

    def together(*lines):
        """No background work runs inside a transaction."""
        return run(*lines, "MULTI", "VIEW.QUERY v LIMIT 1", "VIEW.VERIFY v", "EXEC")

    def see_it_rebuilding():
        page, report = together("VIEW.REBUILD v")
        assert numbers(page) == [count - 1]
        return figures_of(report)["rebuilding"]

    def see_it_refused():
        replies = together("IDX.DROP m", index("m"))
        return all(reply[:13] == "INDEXBUILDING" for reply in replies)

    wait_until(see_it_rebuilding)
    wait_until(see_it_refused)
    run("HSET r:0 m 1", "DEL r:1 r:3")
    assert verified(run) | {"bytes": 0} == dict(
        members=count // 2 - 1, bytes=0, order_excluded=0, rebuilding=0
    )


def test_planted_faults_are_found_and_a_rebuild_repairs_them(own, shards):
    server = own(ForgetfulServer(shards=shards))
    server.start()
    run = with_indexes(server.client())
    fill(run, 2000)
    run("VIEW.CREATE v QUERY m EQ 1 ORDER BY n MODE materialized")
    verified(run)

    def after(line):
        with server.forgetting():
            run(line)
        return verified(run)["drift"], verified(run)["missing"]

    def doctor():
        argv = [CLI, "doctor", "-p", str(server.port)]
        options = dict(env=clean_environment(), encoding="utf-8", timeout=PATIENCE_SECONDS)
        lines = subprocess.run(argv, capture_output=True, **options).stdout.splitlines()
        return [line.split()[0] for line in lines if line.split()[1] == "v"]

    assert doctor() == ["OK"]
    assert after("DEL r:1 r:1999") == (2, 0)
    assert after("HSET r:2 m 1") == (2, 1)
    assert after("HSET r:3 m 0") == (3, 1)
    assert after("HSET r:5 n 6") == (4, 2)
    assert doctor() == ["DRIFT"]
    run("VIEW.REBUILD v")
    assert "drift" not in verified(run)
    run("IDX.DROP m")
    assert doctor() == ["FAIL"]
