"""The harness handles servers rightly: shown on the peers, where no fault of kevy interferes."""

import pytest


@pytest.mark.parametrize("program", ["valkey-server", "redis-server"])
def test_a_peer_keeps_its_port_and_directory_across_a_restart(start_peer, program):
    peer = start_peer("--appendonly", "yes", program=program)
    first_pids = peer.pids(program)
    assert peer.client()("HSET", "row", "name", "ada") == 1

    peer.restart()

    assert peer.client(protocol=3)("HGETALL", "row") == {b"name": b"ada"}
    assert peer.pids(program) == [int(peer.info()["process_id"])] != first_pids
    peer.kill()
    assert peer.pids() == []
