"""Declaring, describing and verifying tables."""

import random
from contextlib import suppress

import pytest

from faults.forgetful import ForgetfulServer
from faults.plan import Blow
from harness.resp import Error
from harness.server import wait_until
from table_words import BASE, column_of, index_names, pairs, run, when_built

FULL = (
    f"{BASE} INDEX age range VALUES dept pay INDEX name unique"
    " ORDERPATH o ON dept THEN age DESC VALUES name WINDOW age SPAN 10 BUCKET 5 AUTODECLARE 2"
)


@pytest.fixture(params=[1, 3])
def server(request, start_server):
    return start_server(shards=request.param)


def declaration(client, name="t"):
    return b" ".join(pairs(client("TABLE.DESCRIBE", name))["declaration"]).decode()


def fill(client, count):
    client.pipeline(("HSET", f"u:{i}", "age", i, "dept", f"d{i % 7}") for i in range(count))


def test_a_table_is_listed_and_described_in_the_order_of_its_grammar(client):
    mixed = (
        "t prefix u: pk id autodeclare 2 orderpath o on dept then age desc values name"
        " column id STR column name str index age RANGE values dept pay column age i64"
        " window age span 10 bucket 5 column dept str index name unique column pay f64"
    )

    assert run(client, f"TABLE.DECLARE {mixed}") == "OK"

    listed = b"name t prefix u: pk id columns 5 indexes 2 orderpaths 1 window age:10:5"
    assert client("TABLE.LIST") == [listed.split()]
    assert client("TABLE.DESCRIBE", "t") == [
        *b"name t prefix u: pk id auto".split(),
        [],
        b"declaration",
        f"TABLE.DECLARE {FULL}".encode().split(),
    ]
    assert index_names(client) == ["t.age", "t.name", "t.o"]
    assert run(client, f"TABLE.ENSURE {FULL}") == "UNCHANGED"
    assert run(client, f"TABLE.DECLARE {FULL}") == Error("ERR table already exists")
    for verb in "TABLE.DESCRIBE", "TABLE.VERIFY":
        assert client(verb, "T") == Error("ERR no such table 'T'")


REFUSED = {
    "t": "PREFIX must follow",
    "t PREFIX u: PK id": "one COLUMN",
    "t PREFIX u: PK z COLUMN id i64": "PK names 'z'",
    f"{BASE} COLUMN age str": "'age' is declared twice",
    f"{BASE} COLUMN z vector": "not 'vector'",
    f"{BASE} INDEX z range": "INDEX names 'z'",
    f"{BASE} INDEX age text": "range or unique",
    f"{BASE} INDEX age range VALUES": "one column or more",
    f"{BASE} INDEX age range VALUES z": "VALUES names 'z'",
    f"{BASE} INDEX age range VALUES pay pay": "'pay' twice",
    f"{BASE} INDEX age range VALUES pay VALUES id": "unexpected 'VALUES'",
    f"{BASE} INDEX age range ORDERPATH age ON dept": "have the name 'age'",
    f"{BASE} INDEX age range SPLIT AT 1": "must follow GLOBAL",
    f"{BASE} INDEX age range GLOBAL SPLIT AT 1 2 3": "fewer split points",
    f"{BASE} INDEX age range GLOBAL SPLIT AT x": "split point",
    f"{BASE} ORDERPATH o ON age GLOBAL SPLIT AT 5": "split point",
    f"{BASE} ORDERPATH o ON age THEN age": "'age' twice",
    f"{BASE} ORDERPATH o ON age THEN": "must follow 'THEN'",
    f"{BASE} ORDERPATH o ON age" + " THEN id" * 8: "over 8 columns",
    f"{BASE} ORDERPATH {'n' * 1023} ON age": "over 1024 bytes",
    f"{BASE} INDEX age range INDEX dept range": "already exists: 't.dept'",
    f"{BASE} INDEX pay range WINDOW pay SPAN 2 BUCKET 1": "needs an i64 column",
    f"{BASE} ORDERPATH o ON age DESC WINDOW age SPAN 2 BUCKET 1": "an access path on 'age'",
    f"{BASE} INDEX age range WINDOW age SPAN 2 BUCKET 3": "BUCKET takes",
    f"{BASE} INDEX age range GLOBAL WINDOW age SPAN 2 BUCKET 1": "does not go with WINDOW",
    f"{FULL} WINDOW age SPAN 2 BUCKET 1": "WINDOW is given twice",
    f"{FULL} AUTODECLARE 1": "AUTODECLARE is given twice",
    f"{BASE} AUTODECLARE 0": "at least 1",
    BASE + "".join(f" COLUMN c{i} str" for i in range(2044)): "at most 2048 columns",
    BASE + "".join(f" ORDERPATH p{i} ON id" for i in range(257)): "at most 256",
}


@pytest.mark.parametrize("verb", ["DECLARE", "REPLACE"])
def test_a_refusal_names_its_cause_and_changes_nothing(server, client, verb):
    run(client, "IDX.CREATE t.dept ON PREFIX u: FIELD dept TYPE str KIND range")
    if verb == "REPLACE":
        run(client, f"TABLE.DECLARE {FULL}")
    before = client("TABLE.DESCRIBE", "t"), index_names(client)

    for words, cause in REFUSED.items():
        reply = run(client, f"TABLE.{verb} {words}")
        assert isinstance(reply, Error) and reply.startswith("ERR") and cause in reply, words

    assert (client("TABLE.DESCRIBE", "t"), index_names(client)) == before
    server.restart()
    assert (server.client()("TABLE.DESCRIBE", "t"), index_names(server.client())) == before


def test_a_mangled_declaration_is_refused_or_can_be_made_again(client):
    rng, accepted = random.Random(1), 0
    for _ in range(600):
        words = FULL.split()
        for _ in range(rng.randint(1, 2)):
            start = rng.randrange(1, len(words))
            words[start : start + rng.randint(0, 3)] = rng.sample(words + [""], rng.randint(0, 1))
        if isinstance(client("TABLE.DECLARE", *words), Error):
            assert client("TABLE.LIST") == client("IDX.LIST") == []
            continue
        accepted += 1
        described = pairs(client("TABLE.DESCRIBE", "t"))["declaration"]
        assert client("TABLE.REPLACE", *described[1:]) == "OK"
        assert client("TABLE.ENSURE", *words) == "UNCHANGED"
        assert client("TABLE.DROP", "t") == 1
    assert 30 < accepted < 300


def test_ensure_names_the_part_that_differs(client):
    assert run(client, f"TABLE.ENSURE {FULL}") == "OK"

    for old, new, part in [
        ("PREFIX u:", "PREFIX v:", "PREFIX"),
        ("PK id", "PK name", "PK"),
        ("pay f64", "pay i64", "COLUMNS, at 'pay'"),
        ("pay f64", "pay f64 COLUMN z str", "COLUMNS, at 'z'"),
        ("name unique", "name range", "INDEXES, at 'name'"),
        ("INDEX name unique", "", "INDEXES, at 'name'"),
        ("INDEX name unique", "INDEX name unique INDEX id range", "INDEXES, at 'id'"),
        ("VALUES dept pay", "VALUES dept", "INDEXES, at 'age'"),
        ("age DESC", "age", "ORDERPATHS, at 'o'"),
        ("BUCKET 5", "BUCKET 2", "WINDOW"),
        ("AUTODECLARE 2", "", "AUTODECLARE"),
    ]:
        assert f"differs in its {part};" in run(client, f"TABLE.ENSURE {FULL.replace(old, new)}")

    swapped = FULL.replace("INDEX name unique", "").replace("PK id", "PK id INDEX name unique")
    assert run(client, f"TABLE.ENSURE {swapped}") == "UNCHANGED"
    assert declaration(client) == f"TABLE.DECLARE {FULL}"


def test_a_column_may_be_called_like_a_keyword(client):
    words = "t PREFIX u: PK index COLUMN index i64 COLUMN desc str INDEX desc range VALUES index"
    run(client, f"TABLE.DECLARE {words} ORDERPATH on ON desc DESC THEN index")
    run(client, "HSET u:1 index 4 desc a")

    assert run(client, "IDX.COUNT t.desc EQ a FILTER index EQ 4") == 1
    assert run(client, "IDX.COUNT t.on WHERE desc EQ a index EQ 4") == 1


def test_replace_and_drop_take_only_the_tables_own_indexes(server, client):
    fill(client, 20)
    assert run(client, f"TABLE.REPLACE {FULL}") == "OK"
    run(client, "IDX.CREATE t.mine ON PREFIX u: FIELD age TYPE i64 KIND range")
    run(client, "TABLE.DECLARE t.x PREFIX u: PK age COLUMN age i64 INDEX age range")
    assert "belongs to the table 't'" in client("IDX.DROP", "t.age")
    assert "already exists" in run(client, f"TABLE.REPLACE {BASE} ORDERPATH x.age ON age")

    assert run(client, f"TABLE.REPLACE {BASE} INDEX dept range INDEX age unique") == "OK"

    server.kill()
    server.start()
    client = server.client()
    assert index_names(client) == ["t.mine", "t.x.age", "t.dept", "t.age"]
    assert run(client, "IDX.COUNT t.dept EQ d0") == 3
    assert [client("TABLE.DROP", "t"), client("TABLE.DROP", "t")] == [1, 0]
    server.restart()
    assert index_names(server.client()) == ["t.mine", "t.x.age"]
    assert server.client()("DBSIZE") == 20


def test_a_full_catalog_refuses_but_lets_a_table_be_replaced(client):
    def table(number, path_count):
        paths = "".join(f" ORDERPATH p{i} ON a" for i in range(path_count))
        return f"t{number} PREFIX u: PK a COLUMN a i64{paths}"

    replies = client.pipeline(f"TABLE.DECLARE {table(i, 4)}".split() for i in range(1024))

    assert replies == ["OK"] * 1024 and len(client("TABLE.LIST")) == 1024
    assert "1024 tables" in run(client, f"TABLE.DECLARE {table(1024, 0)}")
    assert "4096 indexes" in run(client, f"TABLE.REPLACE {table(0, 5)}")
    assert run(client, f"TABLE.REPLACE {table(0, 4)}") == "OK"


def test_verify_gives_each_cause_its_own_count(client):
    run(client, f"TABLE.DECLARE {BASE} ORDERPATH o ON dept THEN age INDEX age unique")
    for row in "1 age 1 dept a", "2 age 01 dept a", "3 age x dept a pay y", "4 age 4", "5 id 5":
        run(client, f"HSET u:{row}")
    run(client, "SET u:text 1")
    run(client, "HSET v:1 age x")

    age, path, spotcheck = client("TABLE.VERIFY", "t")

    counts = (
        "coerce_failures 1 duplicates 1 drift 0 checked {} excluded 0 absent {} rows 5 missing 0"
    )
    assert (
        age[:5] + age[6:] == f"index t.age entries 3 bytes {counts}".format(3, 1).encode().split()
    )
    assert (
        path[:5] + path[6:] == f"index t.o entries 2 bytes {counts}".format(2, 2).encode().split()
    )
    assert spotcheck == b"spotcheck_rows 5 spotcheck_type_mismatches 2".split()
    queued = client.pipeline([("MULTI",), ("TABLE.VERIFY", "t"), ("TABLE.LIST",), ("EXEC",)])
    assert queued[-1] == [[age, path, spotcheck], client("TABLE.LIST")]


def test_the_spot_check_finds_few_rows_among_many_keys_and_stops_at_64(client):
    run(client, f"TABLE.DECLARE {BASE}")
    client.pipeline(("SET", f"other:{i}", i) for i in range(20000))
    client.pipeline(("HSET", f"u:{i}", "age", "x") for i in range(45))
    assert client("TABLE.VERIFY", "t") == [
        b"spotcheck_rows 45 spotcheck_type_mismatches 45".split()
    ]

    client.pipeline(("HSET", f"u:{i}", "age", "x") for i in range(300))

    assert client("TABLE.VERIFY", "t") == [
        b"spotcheck_rows 64 spotcheck_type_mismatches 64".split()
    ]


def test_declaring_before_and_after_the_rows_gives_the_same_answers(client):
    paths = " INDEX age range ORDERPATH o ON dept THEN age DESC"
    run(client, f"TABLE.DECLARE early{BASE[1:]}{paths}")
    fill(client, 25000)
    run(client, f"TABLE.DECLARE {BASE}{paths}")
    client.pipeline(("HINCRBY", f"u:{i}", "age", 7) for i in range(0, 25000, 50))

    *late, _ = when_built(client, "TABLE.VERIFY t")

    for label, count in ("entries", 25000), ("rows", 25000), ("drift", 0), ("missing", 0):
        assert column_of(late, label) == [str(count)] * 2
    query = "IDX.QUERY {}.o WHERE dept EQ d3 LIMIT 10000"
    assert run(client, query.format("t")) == run(client, query.format("early"))


@pytest.mark.parametrize("shards", [1, 3])
def test_verify_finds_planted_faults(own, shards):
    server = own(ForgetfulServer(shards=shards))
    server.start()
    client = server.client()
    run(client, f"TABLE.DECLARE {BASE} INDEX age range ORDERPATH o ON dept THEN age")
    fill(client, 10)
    with server.forgetting():
        run(client, "DEL u:1")
        run(client, "HSET u:new age 1")

    *indexes, _ = client("TABLE.VERIFY", "t")

    assert (column_of(indexes, "drift"), column_of(indexes, "missing")) == (["1", "1"], ["1", "0"])


def test_split_points_are_described_as_they_were_given_or_sampled(start_server):
    server = start_server(shards=3)
    client = server.client()
    names = ["a", "index", "window"]
    client.pipeline(("HSET", f"u:{i}", "age", i, "name", names[i % 3]) for i in range(900))
    given = f"{BASE} INDEX pay range GLOBAL SPLIT AT 1.5 9"
    sampled = f"{given} INDEX name range GLOBAL ORDERPATH o ON age DESC GLOBAL"
    run(client, f"TABLE.DECLARE {sampled}")
    when_built(client, "TABLE.VERIFY t")

    described = pairs(client("TABLE.DESCRIBE", "t"))["declaration"]

    assert declaration(client).startswith(f"TABLE.DECLARE {given} INDEX name range GLOBAL SPLIT AT")
    assert [word[:2] for word in described[-4:]] == [b"SP", b"AT", b"0x", b"0x"]
    assert client("TABLE.ENSURE", *described[1:]) == "UNCHANGED"
    assert run(client, f"TABLE.ENSURE {sampled}") == "UNCHANGED"
    assert "INDEXES" in run(client, f"TABLE.ENSURE {sampled.replace('1.5', '2')}")
    server.restart()
    client = server.client()
    assert pairs(client("TABLE.DESCRIBE", "t"))["declaration"] == described
    assert client("TABLE.REPLACE", *described[1:]) == "OK"
    assert pairs(client("TABLE.DESCRIBE", "t"))["declaration"] == described
    assert when_built(client, "IDX.COUNT t.name EQ index") == 300


@pytest.mark.parametrize("blow", [Blow.KILL_PROCESS, Blow.KILL_ALL])
@pytest.mark.parametrize("step", ["batch.ran", "commit.noted", "commit.written"])
def test_a_crash_keeps_a_replacement_whole_or_not_at_all(start_faulty, step, blow):
    server = start_faulty()
    old, new = f"{BASE} INDEX age range", f"{BASE} INDEX dept range ORDERPATH o ON age"
    fill(server.client(), 70)
    for shard in range(3):
        assert run(server.client(), f"TABLE.REPLACE {old}") == "OK"
        trap = server.plan.trap(step, blow, shard=shard)
        reply = None
        with suppress(ConnectionError):
            reply = run(server.client(), f"TABLE.REPLACE {new}")
        wait_until(lambda: trap.is_spent)
        if blow == Blow.KILL_ALL:
            server.kill()
            server.start()

        client = server.client()
        is_new = declaration(client) == f"TABLE.DECLARE {new}"
        *indexes, _ = when_built(client, "TABLE.VERIFY t")

        assert is_new or (reply is None and blow == Blow.KILL_ALL)
        assert run(client, f"TABLE.ENSURE {new if is_new else old}") == "UNCHANGED"
        assert column_of(indexes, "entries") == ["70"] * (2 if is_new else 1)
