"""The benchmarks' figures rest on the load generator sending and counting what it says."""

import re

from bench.measure import respload


def test_counters_and_letters_fill_each_key_once(server, client):
    figures = respload(server, "-c 3 -P 7 -n 100 SET key:{seq:100} {tag}{x:40}")

    assert (figures["ops"], figures["errors"]) == (100, 0)
    assert sorted(client("KEYS", "*")) == [b"key:%03d" % number for number in range(100)]
    assert re.fullmatch(rb"\{tag\}[a-z]{40}", client("GET", "key:099"))


def test_replies_are_counted_however_they_are_cut(server, client):
    client("SET", "big", b"\r\n-" * 100_000)

    figures = respload(server, "-c 2 -P 4 -n 30 MGET big missing:{10} big")

    assert (figures["ops"], figures["nulls"], figures["errors"]) == (30, 30, 0)


def test_commands_between_semicolons_are_one_request(server, client):
    figures = respload(server, "-c 3 -P 7 -n 100 MULTI ; INCR a ; SET b:{seq:100} x ; EXEC")

    assert (figures["ops"], figures["errors"]) == (100, 0)
    assert client.pipeline([("GET", "a"), ("DBSIZE",)]) == [b"100", 101]


def test_a_word_can_come_from_a_file(server, client, tmp_path):
    (tmp_path / "value").write_bytes(b"\0{9}" * 9000)

    respload(server, f"-n 1 SET key {{file:{tmp_path}/value}}")

    assert client("GET", "key") == b"\0{9}" * 9000


def test_errors_are_counted(server):
    assert respload(server, "-n 20 INCR")["errors"] == 20


def test_every_subscribers_messages_are_counted(server):
    figures = respload(server, "-S 5 -c 2 -P 7 -n 100 PUBLISH news {x:3000}")

    assert (figures["ops"], figures["deliveries"]) == (100, 500)
