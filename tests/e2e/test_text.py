"""Text indexes and MATCH."""

import itertools
import random

import pytest

from harness.indexes import once_built
from harness.resp import Error
from harness.server import wait_until
from index_model.text import TextIndex, tokens_of
from index_model.writes import TEXTS, read_rows

ODD_WORDS = "Straße STRASSE école écoles Ｒｕｓｔ rust 7up x 東京都 京都の天気 東 都 한국어".encode().split()
PLAIN_WORDS = [
    bytes(word) for size in (2, 3, 4) for word in itertools.product(b"abcd", repeat=size)
]


@pytest.fixture(params=[1, 3])
def server(request, start_server):
    return start_server(shards=request.param)


def declare(client, *options):
    words = "IDX.CREATE t ON PREFIX r: TYPE str KIND text".split()
    assert client(*words, *(options or ("FIELD", "b"))) == "OK"


def put(client, *texts):
    client.pipeline(("HSET", f"r:{number}", "b", text) for number, text in enumerate(texts))


def match(client, *words):
    return once_built(client, "IDX.QUERY", "t", "MATCH", *words)


def found(client, *words):
    return sorted(int(hit[0][2:]) for hit in match(client, *words))


def figures(client, name="t"):
    reply = once_built(client, "IDX.VERIFY", name)
    return {label.decode(): int(value) for label, value in zip(reply[::2], reply[1::2])}


class Writer:
    """A few words are in most rows, and most words in few."""

    def __init__(self, seed, row_count):
        self.rng, self.row_count = random.Random(seed), row_count
        self.words = self.rng.sample(PLAIN_WORDS + ODD_WORDS, len(PLAIN_WORDS + ODD_WORDS))
        self.odds = list(
            itertools.accumulate(rank**-1.2 for rank in range(1, len(self.words) + 1))
        )

    def some_words(self, count):
        return self.rng.choices(self.words, cum_weights=self.odds, k=count)

    def text(self):
        blank = self.rng.choice([b" ", b", ", b"_", b" \xff "])
        return blank.join(self.some_words(self.rng.choice([0, 1, 2, 3, 5, 8, 30])))

    def row(self, number):
        stored = [word for name in TEXTS for word in (name, self.rng.choice(TEXTS[name]))]
        texts = [word for name in "hbc" for word in (name, self.text())]
        return ("HSET", f"r:{number}", *stored, *texts)

    def fill(self):
        return [self.row(number) for number in range(self.row_count)]

    def change(self):
        number = self.rng.randrange(self.row_count)
        key = f"r:{number}"
        changes = [("DEL", key), ("HDEL", key, "b"), ("HSET", key, "g", "red")]
        return self.rng.choice([self.row(number), *changes])

    def churn(self):
        return [self.change() for _ in range(self.row_count)]


def test_answers_are_those_of_bm25_over_every_row(client):
    writer = Writer(1, 700)
    words = writer.some_words(60) + ODD_WORDS
    indexes = [
        TextIndex("plain", {"b": 1}, words),
        TextIndex("rich", {"h": 3, "b": 1, "c": 0.5}, words, has_positions=True),
    ]
    client.pipeline(writer.fill())
    assert client.pipeline(index.declarations()[0] for index in indexes) == ["OK", "OK"]
    for _ in range(2):
        client.pipeline(writer.churn())
        rows = read_rows(client)
        for index in indexes:
            judges = [
                index.probe(writer.rng, lambda *words: once_built(client, *words))
                for _ in range(40)
            ]
            assert sum(judge(rows) for judge in judges) > 1000
            bags = [
                {token for name in index.weights for token in tokens_of(row.get(name, b""))}
                for row in rows.values()
            ]
            assert figures(client, index.name) | {"bytes": 0} == {
                "docs": sum(map(bool, bags)),
                "bytes": 0,
                "postings": sum(map(len, bags)),
                "tokens": len(set().union(*bags)),
            }


@pytest.mark.parametrize("fields", [["b"], ["h", "b", "c", "WEIGHTS", 2, 1, 0.3]])
def test_pruning_changes_no_answer(client, fields):
    """A FACET has every match scored."""
    writer = Writer(2, 8000)
    rng = writer.rng
    declare(client, "FIELDS", *fields, *"WITH POSITIONS VALUES g n TYPES str i64".split())
    client.pipeline(writer.fill() + writer.churn())
    clauses = [
        ["ALL"],
        ["TYPO", 1],
        ["IN", "b"],
        ["OFFSET", 9],
        ["DISTINCT", "n"],
        ["FILTER", "n", "EQ", 7],
    ]
    for _ in range(300):
        words = writer.some_words(rng.choice([1, 2, 3, 4, 12]))
        words += rng.choice([[], [], [], [b"ab*"], [b'"%s %s"' % tuple(writer.some_words(2))]])
        query = [b" ".join(words), "LIMIT", rng.choice([1, 10, 50])]
        query += [word for clause in clauses if rng.random() < 0.15 for word in clause]
        assert match(client, *query) == match(client, *query, "FACET", "g")[:-1], query


def test_ranking_does_not_depend_on_the_shard_count(start_server):
    writer = Writer(3, 1000)
    clients = [start_server(shards=count).client() for count in (1, 8)]
    queries = [b" ".join(writer.some_words(3)) + tail for tail in (b"", b" c*") for _ in range(20)]
    for client in clients:
        declare(client)
    for writes in (writer.fill(), writer.churn()):
        answers = []
        for client in clients:
            client.pipeline(writes)
            answers.append([match(client, query, "LIMIT", 30) for query in queries])
        assert answers[0] == answers[1] and all(answers[0])


def test_memory_stays_level_when_every_row_is_rewritten(client):
    writer = Writer(4, 1000)
    declare(client, "FIELD", "b", "WITH", "POSITIONS")
    sizes = []
    for round_number in range(25):
        fresh = [b" only%02dx%03d" % (round_number, number) for number in range(1000)]
        put(client, *(b" ".join(writer.some_words(20)) + word for word in fresh))
        client.pipeline(("DEL", f"r:{writer.rng.randrange(1000)}") for _ in range(100))
        sizes.append(figures(client)["bytes"])
    assert max(sizes[15:]) < 1.1 * max(sizes[:5])
    client.pipeline(("DEL", f"r:{number}") for number in range(1000))
    assert figures(client) == {
        "docs": 0,
        "bytes": pytest.approx(0, abs=sizes[0] / 2),
        "postings": 0,
        "tokens": 0,
    }


def test_a_dropped_index_gives_its_memory_back(client):
    def used():
        return int(client.info("memory")["used_memory"])

    rng = random.Random(5)
    put(client, *(" ".join(f"w{rng.randrange(9000)}" for _ in range(300)) for _ in range(3000)))
    declare(client)
    size, before = figures(client)["bytes"], used()
    assert client("IDX.DROP", "t") == 1
    wait_until(lambda: used() < before - size / 2)


def test_ties_go_by_key_however_many_they_are(client):
    declare(client)
    put(client, *["same words"] * 15_000)
    keys = sorted(b"r:%d" % number for number in range(15_000))
    assert [hit[0] for hit in match(client, "same")] == keys[:10]
    assert [hit[0] for hit in match(client, "words", "OFFSET", 14_997)] == keys[-3:]


def test_a_prefix_may_stand_for_thousands_of_tokens(client):
    declare(client)
    put(client, *(f"w{number % 4001} " * (1 + number % 1000 // 999) for number in range(20_005)))
    assert found(client, "w*", "LIMIT", 20) == list(range(999, 20_000, 1000))
    assert len(found(client, "w*", "OFFSET", 20_000)) == 5


def test_a_repeated_prefix_or_typo_counts_once(client):
    declare(client)
    put(client, "red shoes", "rod", "redder 東京", "shoes")
    for text, clauses in [("red red* 東", []), ("red sh*", ["ALL"]), ('"red" red', ["TYPO", 1])]:
        once = match(client, text, *clauses)
        assert once and match(client, f"{text} " * 100, *clauses) == once
    assert found(client, '"red" red', "TYPO", 1) == [0, 1]
    assert found(client, "red* red", "ALL") == [0]


def test_a_filter_acts_before_the_cut(client):
    declare(client, "FIELD", "b", "VALUES", "n", "TYPES", "i64")
    client.pipeline(
        ("HSET", f"r:{number}", "b", "word" + " padding" * (number % 100), "n", number % 100)
        for number in range(1000)
    )
    assert found(client, "word", "FILTER", "n", "EQ", 99) == list(range(99, 1000, 100))


@pytest.mark.parametrize("text", ["京都", "天気", "rust", "東", "気", "門", "ＲＵＳＴ", '"天気 rust 入門"'])
def test_documents_and_queries_are_split_alike(client, text):
    declare(client, "FIELD", "b", "WITH", "POSITIONS")
    put(client, "大阪 other", "東京都の天気Rust入門")
    assert found(client, text) == [1]


def test_invalid_bytes_are_indexed_around(client):
    declare(client)
    put(client, b"red\xff\xfeshoes\0caf\xc3\xa9\xe6\x9d")
    spans = b"b 0 3 5 10 11 16".split()
    assert match(client, b"\x80shoes\xc0red CAF\xc3\x89", "ALL", "HIGHLIGHT")[0][2] == [spans]


def test_quotes_and_stars(client):
    declare(client, "FIELD", "b", "WITH", "POSITIONS")
    put(client, "red shoes", "shoes red", "redder", "red a shoes")
    assert found(client, '"red shoes"') == [0, 3]
    assert found(client, '"red shoes') == [0, 1, 3]
    assert found(client, "r*") == [0, 1, 2, 3]
    assert found(client, '* "" r') == []
    assert match(client, 'shoes sh* "red shoes"')[0] == match(client, "red shoes")[0]


def test_a_row_may_be_long_and_so_may_a_word(client):
    word = "z" * 100_000
    declare(client, "FIELD", "b", "WITH", "POSITIONS")
    put(client, "the " * 70_000 + "end", *[word] * 9)
    assert found(client, '"the the end"') == [0]
    assert found(client, "y" + word + "y", "TYPO", 2) == list(range(1, 10))
    assert list(figures(client).values())[2:] == [11, 3]


def test_an_index_may_have_the_most_fields(client):
    names = [f"f{number}" for number in range(64)]
    declare(client, "FIELDS", *names, "WEIGHTS", *[1000] * 64)
    client.pipeline(("HSET", f"r:{number}", name, "word") for number, name in enumerate(names))
    client("HSET", "r:64", *(word for name in names for word in (name, "word " * 300)))
    assert found(client, "word", "IN", "f63", "f7") == [7, 63, 64]
    assert figures(client).keys() == {"docs", "bytes", "postings", "tokens"}


def test_a_query_in_a_transaction_sees_the_writes_before_it(client):
    declare(client)
    commands = [
        ("MULTI",),
        ("HSET", "r:1", "b", "word"),
        ("IDX.QUERY", "t", "MATCH", "word"),
        ("EXEC",),
    ]
    assert client.pipeline(commands)[-1] == [1, [[b"r:1", b"0.2877"]]]
    listed = client("IDX.LIST")[0]
    assert listed[listed.index(b"hits") + 1] == b"1"


def test_refusals_name_their_cause(client):
    declare(client)
    put(client, "red shoes")
    for words, cause in [
        ([], "MATCH"),
        (['"red shoes"'], "WITH POSITIONS"),
        (["red", "IN", "h"], "'h'"),
        (["red", "HIGHLIGHT", "h"], "'h'"),
        (["red", "SORT", "n", "ASC"], "'n'"),
        (["red", "LIMIT", 1001], "at most 1000"),
        (["red", "TYPO", 3], "TYPO"),
        (["red", "REV"], "REV"),
        (["red " * 1025], "at most 1024 words"),
        ([" ".join(f"r{number}*" for number in range(65))], "at most 64 prefixes"),
        (['"red shoes" ' * 33], "at most 64 words in phrases"),
    ]:
        reply = match(client, *words)
        assert isinstance(reply, Error) and reply.startswith("ERR") and cause in reply
    assert "KIND text" in client("IDX.QUERY", "t", "EQ", "red")
    assert found(client, "r* " * 64 + "red " * 960, "ALL") == [0]
