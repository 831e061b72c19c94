"""Clients on threads that fight over a few keys, while the server's children are killed."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile

from harness.children import kill_child
from harness.server import wait_until
from history.recorder import Recorder, excuse_watches
from history.work import Work

CLIENTS, ROUTERS, BATCHES_PER_ROUND = 5, 2, 20


class Trial:
    """No key may start with one of the `prefixes` yet."""

    def __init__(self, server, prefixes, seed):
        self.server = server
        self.works = [Work(f"{seed}/{number}", prefixes) for number in range(CLIENTS)]
        self.recorders = [Recorder(server, number % ROUTERS) for number in range(CLIENTS)]
        self.outages = []
        self.is_over = threading.Event()

    def keep_busy(self, recorder, work):
        for batch in takewhile(lambda _: not self.is_over.is_set(), work.batches()):
            recorder.run(batch)

    def let_all_advance(self):
        """So no request meets two deaths, for which it would be skipped."""
        goals = [(each, each.batch_count + BATCHES_PER_ROUND) for each in self.recorders]
        wait_until(lambda: all(each.batch_count >= goal for each, goal in goals))

    def kill(self, child):
        start = time.monotonic()
        kill_child(self.server, child)
        if child.startswith("shard"):
            self.outages.append((start, time.monotonic()))

    def run(self, victims):
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = pool.map(self.keep_busy, self.recorders, self.works)
            try:
                for victim in victims:
                    self.let_all_advance()
                    if victim:
                        self.kill(victim)
                self.let_all_advance()
            finally:
                self.is_over.set()
                list(clients)

    def history(self):
        """Ends with what the server holds now."""
        last = Recorder(self.server, 0)
        last.run([self.works[0].read_all()])
        history = [each for recorder in (*self.recorders, last) for each in recorder.connections]
        for operations in history:
            excuse_watches(operations, self.outages)
        return history
