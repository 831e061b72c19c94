"""The other tests are only as sharp as the harness that reads their replies."""

import io

import pytest

from harness.resp import Error, Push, Verbatim, decode
from harness.server import BaseServer

REPLIES = {
    b"+OK\r\n": "OK",
    b"-OK\r\n": Error("OK"),
    b"$2\r\nOK\r\n": b"OK",
    b"=6\r\ntxt:OK\r\n": Verbatim("txt", b"OK"),
    b"$2\r\n\r\n\r\n": b"\r\n",
    b"_\r\n": None,
    b":7\r\n": 7,
    b",1.5\r\n": 1.5,
    b"#t\r\n": True,
    b"*2\r\n:1\r\n$-1\r\n": [1, None],
    b">2\r\n:1\r\n$-1\r\n": Push([1, None]),
    b"~2\r\n:1\r\n$-1\r\n": {1, None},
    b"%1\r\n:1\r\n$-1\r\n": {1: None},
}


@pytest.mark.parametrize("wire", REPLIES)
def test_a_reply_equals_only_its_own_type(wire):
    seen = []
    reply = decode(io.BytesIO(wire + b"+next\r\n"), seen)

    assert [other for other, value in REPLIES.items() if value == reply] == [wire]
    assert b"".join(seen) == wire


def test_a_sanitizer_report_fails_the_test():
    server = BaseServer()
    server.argv = ["echo", "ring.c:1:1: runtime error: signed integer overflow"]
    server.spawn()
    server.wait()

    with pytest.raises(AssertionError, match="sanitizer"):
        server.close()
