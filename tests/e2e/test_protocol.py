"""What the router makes of the bytes that it is sent, and the order in which it answers."""

import random
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.children import key_on, pid_of, resident_bytes
from harness.resp import Client, Error, encode

MIB = 1 << 20

MALFORMED = {
    b"*x\r\n": "invalid multibulk length",
    b"*2147483648\r\n": "invalid multibulk length",
    b"*1\r\n+PING\r\n": "expected '$', got '+'",
    b"*1\r\n\r\n": "expected '$', got ' '",
    b"*1\r\n$-1\r\n": "invalid bulk length",
    b"*1\r\n$536870913\r\n": "invalid bulk length",
    b"*1\r\n$4\r\nPINGxx": "invalid CRLF in request",
    b'ECHO "a\r\n': "unbalanced quotes in request",
    b"a" * 65537: "too big inline request",
}


def test_a_malformed_request_ends_the_connection_after_the_replies_before_it(server, client):
    for count, (request, reason) in enumerate(MALFORMED.items(), 1):
        sender = server.client()
        sender.write(b"INCR before\r\n" + request + b"INCR after\r\n" * (len(request) < 100))
        assert sender.read() == count
        assert sender.read() == Error(f"ERR Protocol error: {reason}")
        assert sender.is_closed()
    assert client("GET", "after") is None


def test_inline_commands_mix_with_arrays_and_blank_lines_get_no_reply(client):
    client.write(b"\r\n*0\r\nset \"a b\" 'c d'\n*-1\r\n" + encode(["gEt", "a b"]) + b" PING \r\n")
    assert [client.read() for _ in range(3)] == ["OK", b"c d", "PONG"]


def test_a_wrong_command_is_an_error_on_one_line_and_the_connection_goes_on(client):
    assert client.pipeline([["NO\r\nSUCH", "a\nb"], ["GET"], ["CLIENT", "x"], ["PING"]]) == [
        Error("ERR unknown command 'NO  SUCH', with args beginning with: 'a b' "),
        Error("ERR wrong number of arguments for 'get' command"),
        Error("ERR unknown subcommand 'x'. Try CLIENT HELP."),
        "PONG",
    ]


def test_the_body_of_a_web_request_does_not_run(server, client):
    for head in (b"POST / HTTP/1.1\r\n", b"PUT / HTTP/1.1\r\nHost: localhost\r\n"):
        browser = server.client()
        browser.write(head + b"\r\nSET planted 1\r\n")
        assert browser.is_closed()
    assert client("GET", "planted") is None


def test_claimed_sizes_cost_no_memory(server, client):
    router = pid_of(server, "router0")
    before = resident_bytes(router)
    for _ in range(20):
        server.client().write(b"*60000000\r\n$3\r\nDEL\r\n$536870912\r\nabc")
    client("SET", "key", "value")
    assert client("SCAN", 0, "COUNT", 10**12) == [b"0", [b"key"]]
    assert resident_bytes(router) - before < 16 * MIB


def test_a_half_closed_connection_gets_every_reply(server, client):
    count = client.send_all(["INCR", f"key:{number % 2}"] for number in range(5000))
    client.write(encode(["SAVE"], ["PING"]) + b"*3\r\n$3\r\nSET\r\n$10\r\nunfinished\r\n$1\r\n")
    client.socket.shutdown(socket.SHUT_WR)
    assert [client.read() for _ in range(count)] == [number // 2 + 1 for number in range(count)]
    assert [client.read(), client.read()] == ["OK", "PONG"]
    assert client.is_closed()
    assert server.client()("GET", "unfinished") is None


def random_exchange(chance, store):
    """A command for one shard, for several or for the router, and its reply."""
    keys = [f"key:{chance.randrange(40)}" for _ in range(chance.randint(1, 5))]
    value = chance.randbytes(chance.choice([5, 5, 5, 3000]))
    match chance.randrange(6):
        case 0:
            store.update(dict.fromkeys(keys, value))
            return ["MSET", *(word for key in keys for word in (key, value))], "OK"
        case 1:
            return ["MGET", *keys], [store.get(key) for key in keys]
        case 2:
            return ["DEL", *keys], sum(store.pop(key, None) is not None for key in keys)
        case 3:
            return ["ECHO", value], value
        case 4:
            return ["DBSIZE"], len(store)
    return ["GET", keys[0]], store.get(keys[0])


@pytest.mark.parametrize("shards, sync", [(1, "everysec"), (3, "everysec"), (3, "always")])
def test_replies_come_in_the_order_of_the_requests(start_server, shards, sync):
    client = start_server("--appendfsync", sync, shards=shards).client()
    chance, store = random.Random(shards), {}
    commands, replies = zip(*(random_exchange(chance, store) for _ in range(8000)))
    assert client.pipeline(commands) == list(replies)


def test_a_pipelined_switch_of_protocol_or_database_holds_from_its_own_place(server, client):
    keys = [key_on(server, 0), key_on(server, 1)]
    read = ["MGET", *keys]
    replies = client.pipeline_raw([read, ["HELLO", 3], read, ["SELECT", 1], ["SET", keys[0], "v"]])
    assert (replies[0], replies[2]) == (b"*2\r\n$-1\r\n$-1\r\n", b"*2\r\n_\r\n_\r\n")
    assert client.pipeline([read, ["RESET"], read]) == [[b"v", None], "RESET", [None, None]]


def test_large_values_pass_in_fragments_and_through_a_small_socket_buffer(server):
    chance = random.Random(1)
    values = [chance.randbytes(chance.randint(4096, 65536)) for _ in range(512)]
    requests = memoryview(encode(*(["SET", key, value] for key, value in enumerate(values))))
    with Client(server.port) as client:
        client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
        while requests:
            size = chance.choice([1, 7, chance.randint(1, 40000)])
            client.write(requests[:size])
            requests = requests[size:]
        client.send_all(["GET", key] for key in range(len(values)))
        assert [client.read() for _ in values] == ["OK"] * len(values)
        assert all(client.read() == value for value in values)


def test_a_million_commands_can_be_sent_before_any_reply_is_read(client):
    client.write(encode(["SET", "a", 1], ["GET", "b"], ["PING"], ["GET", "a"]) * 250_000)
    expected = b"+OK\r\n$-1\r\n+PONG\r\n$1\r\n1\r\n" * 250_000
    assert client.input.read(len(expected)) == expected


def test_many_connections_that_fill_the_rings_are_all_served(server):
    def exchange(number):
        value = bytes([number]) * 50_000
        with Client(server.port) as client:
            replies = client.pipeline([["SET", number, value], ["GET", number]] * 20)
        return replies == ["OK", value] * 20

    with ThreadPoolExecutor(24) as pool:
        assert all(pool.map(exchange, range(24)))
