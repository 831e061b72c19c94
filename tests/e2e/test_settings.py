"""Settings on a real server: where they come from, what stops a start, and CONFIG."""

import os
import signal
import subprocess

import pytest

from harness.paths import KEVYD, SOURCE_DIR
from harness.server import Server, wait_until


def config(client, *patterns):
    words = [word.decode() for word in client("CONFIG", "GET", *patterns)]
    return dict(zip(words[::2], words[1::2]))


def test_flags_win_over_variables_and_those_over_the_file(start_server):
    server = start_server(
        "--maxclients=300",
        env={"KEVY_MAXCLIENTS": "200", "KEVY_APPENDFSYNC": "no", "KEVY_CLI_AUTH": "ignored"},
        config="server.maxclients = 100\npersistence.appendfsync = 'always'\nlog.level = 'error'",
    )
    assert config(server.client(), "maxclients", "appendfsync", "loglevel") == {
        "maxclients": "300",
        "appendfsync": "no",
        "loglevel": "error",
    }


def test_the_file_in_the_working_directory_is_found(own):
    server = own(Server(shards=None, config="[server]\nthreads = 3"))
    server.argv.remove("--config")
    server.argv.remove(server.config_file)
    server.start()
    assert len(server.pids("kevy-shardd")) == 3


def test_the_example_starts_a_server(start_server):
    server = start_server(config=(SOURCE_DIR / "docs/examples/kevy.toml").read_text())
    assert server.client()("SET", "k", "v") == "OK"


@pytest.mark.parametrize(
    "flags, options, message",
    [
        ([], {"config": "[server]\nprot = 1"}, "kevy.toml:2: unknown key 'prot' in [server]; did"),
        ([], {"config": "[server]\nrequirepass = hunter2"}, "kevy.toml:2: expected"),
        ([], {"env": {"KEVY_ROUTERS": "0"}}, "KEVY_ROUTERS must be an integer from 1 to 16"),
        (["--requirepas=hunter2"], {}, "did you mean --requirepass?"),
    ],
)
def test_a_bad_setting_stops_the_start_and_leaves_no_trace(own, flags, options, message):
    server = own(Server(*flags, **options))
    server.spawn()
    assert server.wait() != 0
    assert message in server.log() and "hunter2" not in server.log()
    assert not server.data_dir.exists()


def test_help_lists_the_flags():
    text = subprocess.run([KEVYD, "--help"], capture_output=True, text=True, check=True).stdout
    assert "--checkpoint-log-size SIZE  (default 256mb)" in text


def test_messages_go_to_the_chosen_file_without_the_password(start_server):
    server = start_server("--log-output=kevy.log", "--log-level=debug", "--requirepass=hunter2")
    client = server.client()
    assert client("AUTH", "hunter2") == "OK"
    assert client("CONFIG", "SET", "requirepass", "hunter3") == "OK"
    assert server.stop() == 0
    messages = (server.root / "kevy.log").read_text()
    assert messages and "hunter" not in messages + server.log()


def test_config_get_has_what_redis_tools_ask_for(client):
    wanted = {"databases": "16", "save": "", "maxmemory": "0", "appendonly": "yes", "timeout": "0"}
    assert wanted.items() <= config(client, "*").items()


def test_config_set_takes_all_or_nothing(client):
    before = config(client, "*")
    assert "protected config" in client("CONFIG", "SET", "maxclients", 50, "dir", "elsewhere")
    assert "must be between" in client("CONFIG", "SET", "maxclients", 50, "hang-timeout-ms", 1)
    assert config(client, "*") == before


def test_a_new_password_holds_on_every_router_and_outlives_them(start_server):
    server = start_server("--routers", 2)
    assert server.client()("CONFIG", "SET", "requirepass", "hunter2") == "OK"
    assert all(server.client()("DBSIZE").startswith("NOAUTH") for _ in range(20))

    old_routers = set(server.pids("kevy-router"))
    for pid in old_routers:
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not old_routers & set(server.pids()))
    assert server.client()("DBSIZE").startswith("NOAUTH")


def test_config_set_lasts_until_the_server_stops(server, client):
    assert client("CONFIG", "SET", "checkpoint_log_size", "1mb") == "OK"
    assert config(client, "checkpoint*") == {"checkpoint-log-size": str(1 << 20)}
    server.restart()
    assert config(server.client(), "checkpoint*") == {"checkpoint-log-size": str(256 << 20)}
