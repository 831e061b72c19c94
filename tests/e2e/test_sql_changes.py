"""kevy-cli sql on migrations and rare spellings, where a slip would give another meaning."""

import pytest

from harness.sql import compiled, run_sql

POSTGRESQL = "CREATE TABLE t (a int UNIQUE, b int UNIQUE);"
MYSQL = "CREATE TABLE `t` (a int UNIQUE, b int UNIQUE);"
SQLITE = "PRAGMA foreign_keys = off;" + POSTGRESQL
VIEW = "CREATE VIEW v AS SELECT * FROM t WHERE a = 1;"
SWAP = "ALTER TABLE t RENAME COLUMN a TO old; ALTER TABLE t ADD a int UNIQUE;"
REMAKE = "CREATE TABLE n (a int UNIQUE, c int); DROP TABLE t; ALTER TABLE n RENAME TO t;"
PARTS = (
    "CREATE TABLE p (a int) PARTITION BY LIST (a);"
    "CREATE TABLE c PARTITION OF p DEFAULT PARTITION BY LIST (a);"
    "CREATE TABLE d PARTITION OF c DEFAULT;"
)
HEIR = POSTGRESQL + "CREATE TABLE c (LIKE t); ALTER TABLE c INHERIT t;"


def clauses(text):
    """By table, those after PK."""
    lines = [line.split(" ", 6) for line in compiled(text).splitlines()]
    return {words[1]: words[6] for words in lines if words[0] == "TABLE.DECLARE"}


@pytest.mark.parametrize(
    "text, path, fields",
    [
        (POSTGRESQL + VIEW + SWAP, "t.old", "old b"),
        (SQLITE + VIEW + SWAP, "t.old", "old b a"),
        (MYSQL + VIEW + SWAP, "t.a", "a b"),
        (POSTGRESQL + VIEW + "ALTER TABLE t RENAME TO u;" + POSTGRESQL, "u.a", "a b"),
        (MYSQL + VIEW + "CREATE TABLE n LIKE t; RENAME TABLE t TO u, n TO t;", "t.a", "a b"),
        (SQLITE + VIEW + REMAKE, "t.a", "a c"),
        (POSTGRESQL + VIEW + "DROP TABLE t CASCADE;" + POSTGRESQL + VIEW, "t.a", "a b"),
        (POSTGRESQL + "SET LOCAL search_path TO s;" + POSTGRESQL + VIEW, "s_t.a", "a b"),
        (MYSQL + VIEW + "ALTER ALGORITHM=MERGE VIEW v AS SELECT a FROM t WHERE b = 1", "t.b", "a"),
        (MYSQL + VIEW.replace(" v ", " w ") + "RENAME TABLE w TO v;", "t.a", "a b"),
        (
            POSTGRESQL + "CREATE MATERIALIZED VIEW w AS SELECT b FROM t WHERE a = 1;"
            "ALTER MATERIALIZED VIEW w RENAME TO v;",
            "t.a",
            "b",
        ),
        (MYSQL + 'CREATE VIEW "v" AS select "t"."b" AS "b" from "t" where "t"."a" = 1', "t.a", "b"),
    ],
)
def test_a_view_reads_what_it_would_in_its_database(text, path, fields):
    script = compiled(text)
    assert f"\nVIEW.CREATE v QUERY {path} EQ 1 " in script
    assert f"HMGET <key> {fields}\n" in script


@pytest.mark.parametrize(
    "drop", ["DROP TABLE t CASCADE;" + POSTGRESQL, "ALTER TABLE t DROP b CASCADE, ADD b int;"]
)
def test_cascade_takes_the_views_along(drop):
    assert "VIEW" not in compiled(POSTGRESQL + VIEW + drop)


@pytest.mark.parametrize(
    "text, expected",
    [
        (
            POSTGRESQL + "CREATE INDEX ON t (a, b); DROP INDEX t_a_b_idx;"
            "ALTER TABLE t DROP CONSTRAINT t_a_key;",
            {"t": "COLUMN a i64 COLUMN b i64 INDEX b unique"},
        ),
        (
            MYSQL + "ALTER TABLE t RENAME TO u, DROP INDEX a, DROP b;",
            {"u": "COLUMN a i64"},
        ),
        (
            "CREATE TABLE t (a int); CREATE INDEX i ON t (a); ALTER TABLE t DROP a, ADD a text;"
            "CREATE INDEX IF NOT EXISTS i ON t (a);",
            {"t": "COLUMN a str INDEX a range"},
        ),
        (
            'CREATE TABLE t (a int); ALTER TABLE t DROP IF EXISTS "A", ADD IF NOT EXISTS "A" text;',
            {"t": "COLUMN a i64 COLUMN A str"},
        ),
        (
            "CREATE TABLE s.t (a int); CREATE TABLE t (a text); DROP SCHEMA s CASCADE;",
            {"t": "COLUMN a str"},
        ),
        (
            "USE d; CREATE TABLE t (a int); DROP DATABASE d; USE d; CREATE TABLE t (a text);",
            {"t": "COLUMN a str"},
        ),
        (
            "CREATE TABLE p (a text, b int); CREATE TABLE c (n int) INHERITS (p);"
            "CREATE TABLE d () INHERITS (p, c);"
            "ALTER TABLE p ALTER a TYPE int, ADD n int, DROP b; ALTER TABLE p RENAME a TO z;",
            dict.fromkeys("pcd", "COLUMN z i64 COLUMN n i64"),
        ),
        (
            "CREATE DOMAIN x.code int; CREATE DOMAIN y.code text; CREATE TYPE x.money AS (n int);"
            "CREATE TABLE t (a x.code, b y.code, c x.money, d money);",
            {"t": "COLUMN a i64 COLUMN b str COLUMN c str COLUMN d f64"},
        ),
        (
            'CREATE TABLE "t" ("a" "text"); CREATE INDEX "i" ON "t" USING "btree" ("a");',
            {"t": "COLUMN a str INDEX a range"},
        ),
        (
            "CREATE TABLE `t` (a int, s date, e date, PERIOD FOR p (s, e),"
            " UNIQUE KEY a (a, p WITHOUT OVERLAPS));",
            {"t": "COLUMN a i64 COLUMN s str COLUMN e str"},
        ),
        (
            "CREATE TABLE `T` (`a` integer PRIMARY KEY AUTOINCREMENT, `b` text DEFAULT '\\');",
            {"T": "COLUMN a i64 COLUMN b str"},
        ),
        (
            "CREATE TABLE Cars (engine text CHECK (engine = 'v8'));",
            {"cars": "COLUMN engine str"},
        ),
        (
            "CREATE TABLE A (x int COMMENT 'it\\'s'); CREATE TABLE B (y int COMMENT 'it\\'s');",
            {"A": "COLUMN x i64", "B": "COLUMN y i64"},
        ),
        ("CREATE TABLE T (a int NOT NULL # it's a, not b\n);", {"T": "COLUMN a i64"}),
        (
            "/*!50003 SET sql_mode = 'NO_BACKSLASH_ESCAPES' */; CREATE FUNCTION f() RETURN '\\';"
            "/*!50003 SET sql_mode = @saved */; CREATE TABLE t (a text DEFAULT '\\'');",
            {"t": "COLUMN a str"},
        ),
        (
            "SET search_path = s; CREATE OPERATOR `~ (function = f); CREATE TABLE t (a int);"
            "ALTER OPERATOR `~ (int, int) OWNER TO me;",
            {"t": "COLUMN a i64"},
        ),
        (
            "CREATE TABLE `t` (a int, KEY i (a));"
            "ALTER IGNORE TABLE t ADD INDEX i (b), ADD b int, DROP INDEX i;",
            {"t": "COLUMN a i64 COLUMN b i64 INDEX b range"},
        ),
        (
            "CREATE TABLE `t` (a int, KEY f (a), CONSTRAINT f FOREIGN KEY (a) REFERENCES u (a));"
            "ALTER TABLE t DROP CONSTRAINT f;",
            {"t": "COLUMN a i64 INDEX a range"},
        ),
        (
            "CREATE TABLE t (a int); CREATE UNIQUE INDEX i ON t (a);"
            "ALTER TABLE t ADD CONSTRAINT c UNIQUE USING INDEX i; ALTER TABLE t DROP CONSTRAINT c;",
            {"t": "COLUMN a i64"},
        ),
        (
            "\\c one\nCREATE TABLE t (a int);\n\\c two\n\\connect one me\n\\c - you\n"
            "CREATE INDEX ON t (a);",
            {"t": "COLUMN a i64 INDEX a range"},
        ),
        (
            "CREATE TABLE c (a int) INHERITS (s.p); ALTER TABLE c ALTER COLUMN b SET NOT NULL;"
            "CREATE TABLE u AS SELECT * FROM c; CREATE INDEX ON u (z);",
            {"c": "COLUMN a i64 COLUMN b str", "u": "COLUMN z str INDEX z range"},
        ),
        (
            "CREATE TABLE t (a int); CREATE TEMP TABLE t (b int); CREATE INDEX ON t (b);"
            "DROP TABLE t; CREATE INDEX ON t (a);",
            {"t": "COLUMN a i64 INDEX a range"},
        ),
    ],
)
def test_tables_end_as_they_would_in_their_database(text, expected):
    assert clauses(text) == expected


@pytest.mark.parametrize(
    "text, names",
    [
        (PARTS + "DROP TABLE p;", []),
        (PARTS + "ALTER TABLE p DETACH PARTITION c; DROP TABLE p;", ["c", "d"]),
        (PARTS + "DROP TABLE d; CREATE TABLE d (); DROP TABLE p; CREATE INDEX ON d ((1));", ["d"]),
        (HEIR + "DROP TABLE t CASCADE;", []),
        (HEIR + "ALTER TABLE c NO INHERIT t; DROP TABLE t;", ["c"]),
        (MYSQL + "CREATE TABLE Log (a int); DROP TABLES log;", ["t"]),
        (MYSQL + "DROP TABLE IF EXISTS T; DROP TEMPORARY TABLE IF EXISTS t;", ["t"]),
        (POSTGRESQL + "CREATE TEMPORARY TABLE work (a int);" * 2, ["t"]),
        ("CREATE TYPE t AS (a int); DROP TYPE t;" + POSTGRESQL, ["t"]),
        (
            POSTGRESQL + 'CREATE TABLE v (a int); CREATE RULE "_RETURN" AS ON SELECT TO v'
            " DO INSTEAD SELECT a FROM t WHERE a = 1;",
            ["t"],
        ),
    ],
)
def test_the_tables_are_those_that_their_database_would_keep(text, names):
    assert list(clauses(text)) == names


@pytest.mark.parametrize(
    "dialect, change, note",
    [
        ("postgresql", "ALTER TABLE t DROP CONSTRAINT t_pkey", "no primary key"),
        (
            "postgresql",
            "ALTER INDEX t_pkey RENAME TO k; ALTER TABLE t DROP CONSTRAINT k",
            "no prim",
        ),
        ("postgresql", "ALTER TABLE t DROP a", "no primary key"),
        ("postgresql", "ALTER TABLE t ADD PRIMARY KEY (c, b), DROP CONSTRAINT t_pkey", "t:<c>:<b>"),
        ("mysql", "ALTER TABLE t DROP a", "t:<b>:<c>"),
        ("mysql", "DROP INDEX `PRIMARY` ON t", "no primary key"),
    ],
)
def test_a_rows_key_follows_the_primary_key(dialect, change, note):
    text = "CREATE TABLE t (a int, b int, c int, PRIMARY KEY (a, b, c));" + change
    assert note in run_sql("compile", "-", "--dialect", dialect, text=text)[1]


@pytest.mark.parametrize(
    "source, message",
    [
        ("CREATE TYPE t AS (a int);", "'t' is a type or a temporary table"),
        ("CREATE TEMP TABLE t (a int UNIQUE);", "'t' is a type or a temporary table"),
        ("CREATE TABLE t (a int UNIQUE) INHERITS (s.p);", "does not list the columns of 't'"),
    ],
)
def test_a_view_needs_a_table_that_is_declared_in_full(source, message):
    code, _, errors = run_sql("compile", "-", text=source + VIEW)
    assert code == 1 and message in errors


def test_a_negative_number_is_read_as_mysqldump_writes_it():
    view = "CREATE VIEW v AS select `t`.`a` AS `a` from `t` where (`t`.`a` = -(5));"
    assert " QUERY t.a EQ -5 " in compiled(MYSQL + view)


def test_order_by_tells_a_quoted_alias_from_a_column():
    view = 'CREATE VIEW v AS SELECT a AS "B" FROM t WHERE a > 1 AND b > 1 ORDER BY b;'
    assert " ORDER BY t.b\n" in compiled(POSTGRESQL + view)


def test_a_label_from_mysql_gets_the_note_on_letter_case():
    text = "CREATE TABLE `t` (a enum('New') UNIQUE); CREATE VIEW v AS SELECT a FROM t WHERE a='new'"
    assert "letter case and accents count" in compiled(text)


@pytest.mark.parametrize(
    "dialect, kind, where, message",
    [
        ("postgresql", "text COLLATE loose", "a = 'x'", "ignores letter case"),
        ("postgresql", "text COLLATE copied", "a = 'x'", "ignores letter case"),
        ("postgresql", "address", "a = 'x'", "ignores letter case"),
        ("postgresql", "char(3)", "a::char = 'x'", "the cast to char"),
        ("postgresql", "char(3)", "a::text = 'x '", "no blank at its end"),
        ("postgresql", 'text, "user" text', "user = 'x'", "an expression is not"),
        ("mysql", "text COLLATE utf8mb4_bin", "a = 'x '", "no blank at its end"),
        ("mysql", "int", "a = -(5 + 1)", "an expression is not"),
        ("sqlite", "text COLLATE RTRIM", "a = 'x'", "or the like"),
        ("mysql", "decimal(5,2)", "CAST(a AS DECIMAL) = 1", "the cast to decimal"),
        ("mysql", "int", "CAST(a AS UNSIGNED) > 1", "the cast to unsigned"),
        ("mysql", "int", "a = 5--1\n", "expected the end of the query"),
        ("mysql", "year", "a = 24", "a year of four digits"),
    ],
)
def test_a_comparison_that_would_differ_is_refused(dialect, kind, where, message):
    text = (
        "CREATE COLLATION loose (provider = icu, deterministic = false, locale = '@ks=level2');"
        "CREATE COLLATION copied FROM loose; CREATE DOMAIN address AS text COLLATE public.loose;"
        f"CREATE TABLE t (a {kind} UNIQUE); CREATE VIEW v AS SELECT a FROM t WHERE {where};"
    )
    code, _, errors = run_sql("compile", "-", "--dialect", dialect, text=text)
    assert code == 1 and message in errors
