"""Settings that change while the server runs: CONFIG REWRITE, SIGHUP, and what tools set."""

import signal
import stat
import tomllib

import pytest

from harness.children import client_on
from harness.resp import Error
from harness.server import Server, wait_until

FILE = """# Notes stay.
[server]
maxclients = 100  # and so do these
routers = 2
"""


@pytest.fixture
def server(start_server):
    return start_server(config=FILE)


def value(client, name):
    return client("CONFIG", "GET", name)[1].decode()


def reload(server, text, outcome="reloaded the settings"):
    before = server.log().count(outcome)
    server.config_file.write_text(text)
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: server.log().count(outcome) > before)


def test_a_rewrite_keeps_the_changes_and_the_comments(server):
    client_on(server, 0)("CONFIG", "SET", "maxclients", 200, "maxmemory", "1gb")
    assert client_on(server, 1)("CONFIG", "REWRITE") == "OK"
    assert server.config_file.read_text() == (
        FILE.replace("100", "200") + "\n[memory]\nmaxmemory = 1073741824\n"
    )
    server.restart()
    assert value(server.client(), "maxclients") == "200"


def test_a_rewrite_hides_a_password_from_other_users(server, client):
    server.config_file.chmod(0o644)
    client("CONFIG", "SET", "requirepass", 'a "b" \\ é')
    assert client("CONFIG", "REWRITE") == "OK"
    assert tomllib.loads(server.config_file.read_text())["server"]["requirepass"] == 'a "b" \\ é'
    assert stat.S_IMODE(server.config_file.stat().st_mode) == 0o640


def test_a_password_from_the_environment_stays_out_of_the_file(start_server):
    server = start_server(config=FILE, env={"KEVY_REQUIREPASS": "hunter2"})
    assert server.client().pipeline([["AUTH", "hunter2"], ["CONFIG", "REWRITE"]]) == ["OK", "OK"]
    assert server.config_file.read_text() == FILE


def test_a_rewrite_leaves_a_broken_file_alone(server, client):
    server.config_file.write_text("[server\n")
    client("CONFIG", "SET", "timeout", 100)
    assert "kevy.toml:1" in client("CONFIG", "REWRITE")
    assert server.config_file.read_text() == "[server\n"


def test_a_rewrite_needs_a_file(own):
    server = own(Server())
    del server.argv[1:3]
    server.config_file.unlink()
    server.start()
    assert server.client()("CONFIG", "REWRITE") == Error(
        "ERR The server is running without a config file"
    )


def test_a_reload_applies_what_was_edited(server, client):
    client("CONFIG", "SET", "timeout", 100)
    reload(server, "server.routers = 3\nmemory.maxmemory = 1")

    names = ["maxclients", "timeout", "routers"]
    assert [value(client, name) for name in names] == ["10000", "100", "2"]
    assert "routers changes only with a restart" in server.log()
    assert client("SET", "k", "v").startswith("OOM")


def test_a_flag_still_wins_after_a_reload(start_server):
    server = start_server("--maxclients=300", config=FILE)
    reload(server, FILE.replace("100", "200"))
    assert value(server.client(), "maxclients") == "300"


def test_a_reload_changes_the_password_and_does_not_log_it(server):
    reload(server, FILE + 'requirepass = "hunter2"')
    client = server.client()
    assert client("GET", "k").startswith("NOAUTH") and client("AUTH", "hunter2") == "OK"
    reload(server, FILE)
    assert server.client()("GET", "k") is None and "hunter2" not in server.log()


def test_a_bad_or_missing_file_changes_nothing(server, client):
    reload(server, "[server]\nmaxclients = 5\ntimeout = -1", "keeping the settings as they are")
    assert "kevy.toml:3" in server.log()
    server.config_file.unlink()
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "is not there" in server.log())
    assert value(client, "maxclients") == "100"


def test_a_reload_opens_the_log_again(start_server):
    server = start_server("--log-output=kevy.log", "--log-level=debug")
    log = server.root / "kevy.log"
    rotated = log.rename(server.root / "kevy.log.1")
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: log.exists() and "reloaded" in log.read_text())
    server.client()("PING")
    size = rotated.stat().st_size
    server.stop()
    assert rotated.stat().st_size == size


def test_a_save_rule_starts_a_checkpoint(client):
    assert client("CONFIG", "SET", "save", "3600 1 1 3") == "OK"
    client.pipeline(["SET", key, 1] for key in "abc")
    wait_until(lambda: client.info()["rdb_changes_since_last_save"] == "0")
    assert client.info()["rdb_saves"] == "1"


def test_rough_trimming_follows_the_size_of_a_batch(client):
    client("CONFIG", "SET", "stream-node-max-entries", 10)
    client.pipeline([["XADD", "s", "*", "f", "v"]] * 35)
    assert client("XTRIM", "s", "MAXLEN", "~", 12) == 20


def test_every_value_that_is_shown_can_be_set(client):
    words = client("CONFIG", "GET", "*")
    for name, shown in zip(words[::2], words[1::2]):
        reply = client("CONFIG", "SET", name, shown)
        assert reply == "OK" or reply.endswith("protected config"), name
    assert client("CONFIG", "GET", "*") == words


def test_a_tuning_is_remembered_under_both_of_its_names(server):
    assert client_on(server, 0)("CONFIG", "SET", "zset-max-ziplist-entries", 0) == "OK"
    assert value(client_on(server, 1), "zset-max-listpack-entries") == "0"


@pytest.mark.parametrize(
    "name, wish",
    [
        ("appendonly", "no"),
        ("databases", 32),
        ("dir", "/tmp"),
        ("maxmemory-clients", "1mb"),
        ("proto-max-bulk-len", "1mb"),
        ("stop-writes-on-bgsave-error", "yes"),
    ],
)
def test_a_setting_that_matters_is_never_ignored(client, name, wish):
    before = value(client, name)
    assert client("CONFIG", "SET", name, wish).startswith("ERR CONFIG SET failed")
    assert value(client, name) == before


def test_the_two_names_of_the_subscribers_hard_limit_agree_after_a_rewrite(start_server):
    server = start_server(config='[server]\nsubscriber_output_limit = "2mb"\n')
    client = server.client()
    assert "pubsub 2097152 8388608 60" in value(client, "client-output-buffer-limit")

    for name, setting, limit in [
        ("client-output-buffer-limit", "pubsub 3000 0 0", "3000"),
        ("subscriber-output-limit", "4000", "4000"),
    ]:
        assert client("CONFIG", "SET", name, setting) == "OK"
        assert client("CONFIG", "REWRITE") == "OK"
        server.restart()
        client = server.client()
        assert value(client, "subscriber-output-limit") == limit
        assert f"pubsub {limit} 0 0" in value(client, "client-output-buffer-limit")
