"""Three stock Sentinels fail kevy over while a client that asks them goes on writing."""

import re
import threading
from contextlib import contextmanager, suppress
from itertools import count

import pytest
import redis

from harness.manual import blocks_marked
from harness.replication import catch_up, digest, is_linked, link
from harness.server import BaseServer, wait_until

NAME = "main"
HASTY = f"""sentinel monitor {NAME} 127.0.0.1 6004 2
sentinel down-after-milliseconds {NAME} 2000
sentinel failover-timeout {NAME} 5000
"""


class Sentinel(BaseServer):
    def __init__(self, program, primary, lines=HASTY):
        super().__init__()
        settings = self.root / "sentinel.conf"
        lines = re.sub(r"[\d.]+ 6004", f"127.0.0.1 {primary.port}", lines)
        settings.write_text(f"bind 127.0.0.1\nport {self.port}\ndir {self.root}\n{lines}")
        self.argv = [program, settings, "--sentinel"]

    def knows(self, replicas, sentinels):
        return self.info("sentinel")["master0"].endswith(f"slaves={replicas},sentinels={sentinels}")


def has_rejoined(server):
    """A Sentinel drops the clients of a server whose role it changes."""
    with suppress(ConnectionError):
        return is_linked(server)


@contextmanager
def writing(pool):
    """Gives the growing list of the numbers that both replicas, or after a failover one, have."""
    confirmed, needed, is_over = [], [2], threading.Event()

    def write():
        client = pool.master_for(NAME)
        for number in count():
            with suppress(redis.RedisError):
                requests = client.pipeline(transaction=False).sadd("numbers", number)
                requests.mset({f"a{number % 50}": number, f"b{number % 50}": number})
                wanted = needed[0]
                if requests.wait(wanted, 500).execute()[-1] >= wanted:
                    confirmed.append(number)
            if is_over.wait(0.01):
                return

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield confirmed, needed
    finally:
        is_over.set()
        thread.join()


@pytest.mark.parametrize("program", ["redis-server", "valkey-server"])
def test_a_replica_takes_over_and_no_confirmed_write_is_lost(own, start_server, program):
    old, *replicas = (start_server(shards=shards) for shards in (2, 1, 3))
    for replica in replicas:
        link(replica, old)
    sentinels = [own(Sentinel(program, old)) for _ in range(3)]
    for sentinel in sentinels:
        sentinel.start()
    wait_until(lambda: all(sentinel.knows(2, 3) for sentinel in sentinels))
    pool = redis.Sentinel([("127.0.0.1", each.port) for each in sentinels], socket_timeout=5)

    with writing(pool) as (confirmed, needed):
        wait_until(lambda: len(confirmed) > 50)
        old.kill()
        needed[0], before = 1, len(confirmed)
        wait_until(lambda: len(confirmed) > before + 50)
        heir = next(each for each in replicas if each.info()["role"] == "master")
        old.start()
        wait_until(lambda: has_rejoined(old), 120)

    followers = [old, *(each for each in replicas if each is not heir)]
    assert pool.discover_master(NAME) == ("127.0.0.1", heir.port)
    catch_up(heir, *followers)
    assert [digest(each) for each in followers] == [digest(heir)] * 2
    assert set(confirmed) <= set(map(int, heir.client()("SMEMBERS", "numbers")))


def test_a_sentinel_with_the_manuals_lines_logs_in(own, start_server):
    primary = start_server("--requirepass", "sesame")
    sentinel = own(Sentinel("valkey-server", primary, *blocks_marked("conf")))
    sentinel.start()
    client = sentinel.client(protocol=3)

    run_id = wait_until(lambda: client("SENTINEL", "MASTER", NAME)[b"runid"])

    assert len(run_id) == 40
