"""kevy-cli sql on whole files: dumps, bad syntax, limits, and applying them to a server."""

import subprocess
from pathlib import Path

import pytest

from harness.paths import CLI
from harness.sql import SHOP, cards_of, compiled, run_sql

DUMPS = Path(__file__).with_name("sql")
DECLARATIONS = {
    "pg_dump": [
        "TABLE.DECLARE public_posts PREFIX public_posts: PK id COLUMN id i64 COLUMN Title str"
        " COLUMN key str COLUMN index i64 COLUMN mood str COLUMN height i64 COLUMN tags str"
        " COLUMN score f64 COLUMN at str COLUMN embedding str INDEX key unique"
        " INDEX score range VALUES index ORDERPATH by_title ON Title THEN at DESC",
        "IDX.CREATE public_posts.near ON PREFIX public_posts: FIELD embedding TYPE vector KIND ann"
        " DIM 3 DISTANCE ip M 8 EF 64",
        "TABLE.DECLARE audit_posts PREFIX audit_posts: PK post_id COLUMN post_id i64"
        " COLUMN who str",
        "TABLE.DECLARE early PREFIX early: PK post_id COLUMN post_id i64 COLUMN who str",
        "TABLE.DECLARE drafts PREFIX drafts: PK post_id COLUMN post_id i64 COLUMN who str"
        " COLUMN note str",
        "VIEW.CREATE high QUERY public_posts.score RANGE (1.5 9 ORDER BY public_posts.score",
    ],
    "mysqldump": [
        "TABLE.DECLARE Post PREFIX Post: PK id COLUMN id i64 COLUMN author i64 COLUMN title str"
        " COLUMN body str COLUMN state str COLUMN 2fa str COLUMN at str INDEX title unique"
        " INDEX author range ORDERPATH author_2 ON author THEN at DESC",
        "IDX.CREATE Post.words ON PREFIX Post: FIELDS title body TYPE str KIND text",
        'VIEW.CREATE mine QUERY Post.title EQ "it\'s" ORDER BY Post.title',
    ],
    "workbench": [
        'TABLE.DECLARE "line item" PREFIX "line item:" PK order COLUMN order i64'
        " COLUMN Product i64 COLUMN price f64 INDEX price unique INDEX Product range",
        "TABLE.DECLARE tags PREFIX tags: PK id COLUMN id i64 COLUMN name str INDEX name unique",
        'VIEW.CREATE cheap QUERY "line item.price" RANGE -inf (5 ORDER BY "line item.price"',
    ],
    "prisma": [
        "TABLE.DECLARE Account PREFIX Account: PK id COLUMN id i64 COLUMN email str COLUMN age i64"
        " COLUMN role str COLUMN seen str INDEX email unique ORDERPATH by_role ON role THEN id",
    ],
    "sqlite": [
        'TABLE.DECLARE Notes PREFIX Notes: PK "Note Id" COLUMN "Note Id" i64 COLUMN body str'
        " COLUMN tag str COLUMN n i64 INDEX n range",
        "TABLE.DECLARE found PREFIX found: PK body COLUMN body str COLUMN tag str",
        "IDX.CREATE found.text ON PREFIX found: FIELD body TYPE str KIND text",
        "TABLE.DECLARE found_config PREFIX found_config: PK k COLUMN k str COLUMN v str",
    ],
}


def commands_of(script):
    return [line for line in script.splitlines() if line and not line.startswith("#")]


def apply(server, text):
    return compiled(text, "--apply", "--url", f"127.0.0.1:{server.port}").splitlines()


def pipe(server, script):
    done = subprocess.run([CLI, "-p", str(server.port)], input=script.encode(), capture_output=True)
    assert done.stdout.decode().splitlines() == ["OK"] * len(commands_of(script))


@pytest.mark.parametrize("dump", DECLARATIONS)
def test_a_dump_compiles_the_same_however_it_was_saved(dump):
    text = (DUMPS / f"{dump}.sql").read_text()
    script = compiled(text)
    assert commands_of(script) == DECLARATIONS[dump]
    assert compiled("\ufeff" + text.replace("\n", "\r\n")) == script
    assert compiled(text.replace("\n", "\r").rstrip()) == script
    assert compiled(text.replace("  ", "\xa0 ").replace("TABLE ", "TABLE\xa0")) == script
    assert run_sql("compile", DUMPS / f"{dump}.sql") == (0, script, "")


@pytest.mark.parametrize("dump", DECLARATIONS)
def test_applying_a_dump_again_changes_nothing(server, dump):
    text = (DUMPS / f"{dump}.sql").read_text()
    first = apply(server, text)
    assert [line.rsplit(" → ")[1] for line in first[:-1]] == ["OK"] * len(DECLARATIONS[dump])
    assert apply(server, text) == [line.replace("→ OK", "→ UNCHANGED") for line in first]


def test_what_is_lost_gets_a_note():
    script = compiled((DUMPS / "pg_dump.sql").read_text())
    for note in [
        "public_posts.id: bigint → i64, but ids do NOT auto-increment",
        "public_posts: NOT NULL, DEFAULT, CHECK are not enforced",
        "public_posts: index lowered skipped — it is on an expression",
        "public_posts: index partial skipped — it is partial",
        "early: no primary key",
        "line 53: skipped CREATE TRIGGER touched",
        "skipped 1 COPY statement(s), from line 40 on — rows are not loaded",
    ]:
        assert f"#   - {note}" in script


def test_the_shop_serves_its_view_and_its_card(server, client):
    assert apply(server, SHOP.read_text()) == [
        "TABLE.DECLARE users → OK",
        "TABLE.DECLARE orders → OK",
        "TABLE.DECLARE order_items → OK",
        "VIEW.CREATE paid_orders → OK",
        "1 query card(s) not applied — they are runtime templates",
    ]
    client("HSET", "orders:1", "id", 1, "user_id", 7, "status", "paid", "created_at", 100)
    client("HSET", "orders:2", "id", 2, "user_id", 7, "status", "new", "created_at", 200)
    card = cards_of(compiled(SHOP.read_text()))["recent_orders_by_user"]
    assert card.columns == {1: "user_id"}
    assert [row[0] for row in client(*card.filled(7))[1]] == [b"orders:2", b"orders:1"]
    assert client("VIEW.QUERY", "paid_orders") == [b"0", [b"orders:1", b"paid"]]


def test_apply_stops_at_a_table_that_differs(server, client):
    apply(server, "CREATE TABLE b (id int);")
    text = "CREATE TABLE a (id int); CREATE TABLE b (id text); CREATE TABLE c (id int);"
    code, output, errors = run_sql("compile", "-", "--apply", "-p", server.port, text=text)
    assert (code, output) == (1, "TABLE.DECLARE a → OK\n")
    assert errors.startswith("kevy-cli sql: TABLE.DECLARE b → ERR")
    assert len(client("TABLE.LIST")) == 2


def test_an_unserved_view_stops_compile_and_fails_the_plan(server, client):
    text = (
        "CREATE TABLE t (a int UNIQUE, b int);\n"
        "CREATE VIEW good AS SELECT b FROM t WHERE a = $1;\n"
        "CREATE VIEW bad AS SELECT a FROM t WHERE b = 1;\n"
    )
    why = "view 'bad': WHERE (b EQ) matches no declared access path — add: CREATE INDEX ON t (b)"
    refusal = (1, "", f"kevy-cli sql: -: line 3, col 13: {why}\n")
    assert run_sql("compile", "-", "--apply", "-p", server.port, text=text) == refusal
    assert client("TABLE.LIST") == []
    assert f"#   - view bad skipped: line 3, col 13: {why}" in compiled(text, "--skip-unserved")
    code, report, _ = run_sql("plan", "-", text=text)
    assert code == 1
    assert report.startswith(
        "1 table(s) to declare:\n  t\n\n2 quer(ies) — 1 served, 1 not\n\n"
        "  served:\n    good                     t.a\n\n"
        f"  not served:\n    line 3     bad\n      {why}\n\n"
        "plan: 1 of 2 quer(ies) need a declaration change before this schema moves\nnote: "
    )
    assert run_sql("plan", SHOP)[0] == 0


def test_any_name_survives_the_script(server, client):
    names = ["a b", "it's", 'say "x"', "#1", "back\\slash", "x\nFLUSHALL", "日本", "$1", "*"]
    text = "".join(
        f"CREATE TABLE {name} ({name} date UNIQUE);"
        for name in ('"' + name.replace('"', '""') + '"' for name in names)
    )
    pipe(server, compiled(text))
    assert [table[1].decode() for table in client("TABLE.LIST")] == names


def test_no_two_tables_share_rows_or_index_names(server, client):
    names = ["a", '"a:b"', '"a.b"', "a_b", "x.t", "y.t", "x_t"]
    text = "".join(f'CREATE TABLE {name} (c int UNIQUE, "b.c" int UNIQUE);' for name in names)
    pipe(server, compiled(text))
    prefixes = [table[3].decode() for table in client("TABLE.LIST")]
    assert prefixes == ["a:", "a_b_2:", "a_b_3:", "a_b:", "x_t_2:", "y_t:", "x_t:"]


def test_a_table_beyond_the_limits_still_applies(server, client):
    columns = [f"c{number}" for number in range(3000)] + ["é" * 700, '"INDEX"']
    table = "t" * 2000
    text = f"CREATE TABLE {table} ({' int, '.join(columns)} int);"
    text += f"CREATE INDEX ON {table} ({', '.join(columns[-12:])}) INCLUDE ({', '.join(columns)});"
    text += "".join(f"CREATE INDEX ON {table} ({name}, c0);" for name in columns[1:300])
    text += f'CREATE INDEX ON {table} ({columns[-2]}) INCLUDE ("INDEX", c1);'
    script = compiled(text)
    pipe(server, script)
    assert client("TABLE.LIST")[0][7:12:2] == [b"2048", b"1", b"255"]
    assert "keeps only its first 8 columns" in script


def test_data_is_passed_over_and_its_lines_are_counted():
    rows = "INSERT INTO t VALUES " + ",\n".join(["(1, 'a;''b')"] * 100_000) + ";\n"
    rows += "COPY t FROM stdin;\n" + "1\t'\n" * 100_000 + "\\.\n"
    assert "line 200003, col 1: expected a statement" in run_sql("plan", "-", text=rows + "oops")[2]


def test_a_dialect_can_be_named():
    text = "CREATE TABLE T (a text DEFAULT 'it\\'s');"
    assert run_sql("compile", "-", text=text)[0] == 1
    assert compiled(text, "--dialect", "mysql").startswith("TABLE.DECLARE T PREFIX T:")


@pytest.mark.parametrize(
    "text, message",
    [
        ("CRATE TABLE t (a int);", "line 1, col 1: expected a statement, not 'CRATE'"),
        ("CREATE TABEL t (a int);", "line 1, col 8: expected TABLE, INDEX, VIEW"),
        ("CREATE TABLE t (é int\n  b text);", "line 2, col 3: expected ',' or ')', not 'b'"),
        ("CREATE TABLE t (é int,);", "line 1, col 23: expected a name, not ')'"),
        ("CREATE TABLE t (a);", "line 1, col 18: expected the type of 'a'"),
        ("CREATE TABLE t (a int", "line 1, col 22: expected ',' or ')', but the file ends"),
        ("CREATE TABLE t (a int)\nCREATE TABLE u (a int);", "line 2, col 1: expected ';'"),
        ("CREATE TABLE t (a int, A int);", "line 1, col 24: duplicate column 'a'"),
        ("CREATE TABLE t (a int); CREATE TABLE t (a int);", "line 1, col 38: duplicate name"),
        ("CREATE TABLE t (a int, UNIQUE (b));", "line 1, col 32: unknown column 'b'"),
        ("CREATE INDEX ON t (a);", "line 1, col 17: unknown table 't'"),
        ("SELECT 'a;", "line 1, col 8: this string is never closed"),
        ("DO $x$ a $$;", "line 1, col 4: this dollar-quoted string is never closed"),
        ("\n /* a", "line 2, col 2: this comment is never closed"),
        ("SELECT " + "(" * 100_000, "line 1, col 8: this '(' is never closed"),
        ("COPY t FROM stdin;\n1\n", "line 1, col 1: the rows of this COPY do not end"),
        ("SELECT 1;".encode("utf-16"), "line 1, col 1: this file is in UTF-16"),
        (b"\x1f\x8b\x08", "line 1, col 1: a control character is no SQL"),
        ("# Generated\nActiveRecord::Schema[7.1].define do", "line 2, col 1: this is Ruby"),
        ("generator client {", "line 1, col 1: this is a Prisma schema"),
        (b"PGDMP\x01\x0e", "line 1, col 1: this is an archive of pg_dump"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_bad_syntax_gets_a_position_and_a_message(text, message):
    code, output, errors = run_sql("compile", "-", "--skip-unserved", text=text)
    assert (code, output) == (1, "")
    assert errors.startswith(f"kevy-cli sql: -: {message}")


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["compile"],
        ["explain", SHOP],
        ["plan", SHOP, "--apply"],
        ["compile", SHOP, "--url", "127.0.0.1:1"],
        ["compile", SHOP, "--dialect", "cobol"],
        ["compile", SHOP.parent],
        ["compile", SHOP.with_name("missing.sql")],
    ],
)
def test_wrong_usage_fails(words):
    code, output, errors = run_sql(*words)
    assert (code, output) == (1, "") and errors.startswith("kevy-cli sql: ")


def test_a_url_without_a_port_fails():
    code, output, errors = run_sql("compile", SHOP, "--apply", "--url", "127.0.0.1")
    assert (code, output) == (1, "") and "host:port" in errors
