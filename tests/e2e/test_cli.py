"""kevy-cli against a real server: one command, lines of input, and the prompt."""

import json
import os
import pty
import select
import signal
import subprocess

import pytest

from harness.paths import CLI
from harness.server import PATIENCE_SECONDS, Server, clean_environment, wait_until

CTRL_C, CTRL_D, UP = "\x03", "\x04", "\x1b[A"


def run(*words, stdin="", env=None):
    """The exit code, stdout and stderr."""
    done = subprocess.run(
        [CLI, *map(str, words)],
        input=stdin,
        env=clean_environment() | (env or {}),
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE_SECONDS,
    )
    return done.returncode, done.stdout, done.stderr


@pytest.fixture
def cli(server):
    return lambda *words, **options: run("-p", server.port, *words, **options)


class Terminal:
    """kevy-cli on a pseudo-terminal."""

    def __init__(self, port, home):
        self.fd, their_end = pty.openpty()
        self.unread = b""
        self.process = subprocess.Popen(
            ["setsid", "--ctty", CLI, "-p", str(port)],
            stdin=their_end,
            stdout=their_end,
            stderr=their_end,
            env=clean_environment() | {"HOME": str(home), "TERM": "xterm", "LC_ALL": "C"},
        )
        os.close(their_end)
        self.expect("> ")

    def expect(self, text):
        """Reads up to the end of `text`."""
        while text.encode() not in self.unread:
            assert select.select([self.fd], [], [], PATIENCE_SECONDS)[0], self.unread
            self.unread += os.read(self.fd, 4096)
        self.unread = self.unread.split(text.encode(), 1)[1]

    def is_waiting(self):
        """Until it reads, the terminal or a signal may act on a key in its place."""
        with open(f"/proc/{self.process.pid}/stat") as stat:
            return stat.read().rsplit(")", 1)[1].split()[0] == "S"

    def type(self, keys, *expected):
        wait_until(self.is_waiting)
        os.write(self.fd, keys.encode())
        for text in expected:
            self.expect(text)

    def leave(self, keys=CTRL_D):
        self.type(keys)
        assert self.process.wait(PATIENCE_SECONDS) == 0

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)


@pytest.fixture
def open_terminal(request, tmp_path):
    def start(server):
        terminal = Terminal(server.port, tmp_path)
        request.addfinalizer(terminal.close)
        return terminal

    return start


def test_one_command_prints_its_reply(cli):
    assert cli("SET", "名前", "a b") == (0, "OK\n", "")
    assert cli("INCRBY", "n", "-5") == (0, "(integer) -5\n", "")
    assert cli("MGET", "名前", "none") == (0, '1) "a b"\n2) (nil)\n', "")
    assert cli("HGETALL", "none") == (0, "(empty array)\n", "")
    assert cli("HSET", "h", "--raw", "é") == (0, "(integer) 1\n", "")
    assert cli("HSCAN", "h", 0) == (0, '1) "0"\n2) 1) "--raw"\n   2) "é"\n', "")


def test_element_numbers_are_not_padded(cli):
    assert cli("MGET", *range(10))[1].splitlines() == [f"{n}) (nil)" for n in range(1, 11)]


def test_an_error_reply_goes_to_stdout_and_exits_1(cli):
    assert cli("GET") == (1, "(error) ERR wrong number of arguments for 'get' command\n", "")


def test_info_prints_as_lines(cli):
    assert "# Server" in cli("INFO")[1].splitlines()


def test_other_forms_and_protocols(cli, client):
    client("HSET", "h", "k", "v\n")
    assert cli("--raw", "HGET", "h", "k")[1] == "v\n\n"
    assert cli("-3", "HGETALL", "h")[1] == '1# "k" => "v\\n"\n'
    assert json.loads(cli("--json", "HGETALL", "h")[1]) == {"k": "v\n"}
    assert json.loads(cli("-2", "--json", "HGETALL", "h")[1]) == ["k", "v\n"]


def test_a_printed_string_can_be_typed_back(cli, client):
    value = bytes(range(256)) * 4000 + "é日😀".encode()
    client("SET", "a", value)
    assert cli(stdin="SET b " + cli("GET", "a")[1]) == (0, "OK\n", "")
    assert client("GET", "b") == value


def test_n_chooses_the_database_or_nothing_runs(cli):
    assert cli("-n", 3, "SET", "k", "v")[0] == 0
    assert cli("-n", 3, "GET", "k")[1] == '"v"\n'
    code, out, err = cli("-n", 16, "SET", "k", "v")
    assert (code, out) == (1, "") and "out of range" in err
    assert cli("GET", "k")[1] == "(nil)\n"


def test_lines_of_input_share_one_connection(cli):
    lines = "\ufeff# it's a comment\r\nSELECT 2\r\n\r\nSET 'a b' #1\r\nGET \"a\\x20b\""
    assert cli(stdin=lines) == (0, 'OK\nOK\n"#1"\n', "")
    assert cli("-n", 2, "DBSIZE")[1] == "(integer) 1\n"


def test_input_goes_on_after_an_error_reply_and_ends_at_quit(cli):
    code, out, err = cli(stdin="GET\nPING\nQUIT\nPING\n")
    assert (code, out.splitlines()[1:], err) == (1, ["PONG", "OK"], "")


def test_input_stops_at_an_unclosed_quote(cli):
    code, out, err = cli(stdin="PING\nSET a 'b\nPING\n")
    assert (code, out) == (1, "PONG\n") and "line 2: unbalanced quotes" in err


def test_each_way_to_give_the_password(start_server, tmp_path):
    port = start_server("--requirepass", "s3 cret").port
    (tmp_path / "password").write_bytes(b"s3 cret\r\n")
    pong = (0, "PONG\n", "")
    assert run("-p", port, "-a", "s3 cret", "PING", env={"KEVY_CLI_AUTH": "other"}) == pong
    assert run("-p", port, "--pass-file", tmp_path / "password", "-3", "PING") == pong
    assert run("-p", port, "PING", env={"KEVY_CLI_AUTH": "s3 cret"}) == pong
    code, out, err = run("-p", port, "-a", "mistaken", "PING")
    assert (code, out) == (1, "") and "WRONGPASS" in err and "mistaken" not in err


def test_a_unix_socket_serves_too(own):
    server = own(Server("--unixsocket", "socket"))
    server.start()
    assert run("-s", server.root / "socket", "PING") == (0, "PONG\n", "")


def test_a_failed_connection_names_the_server_and_exits_1(own):
    port = own(Server()).port
    message = f"kevy-cli: cannot connect to 127.0.0.1:{port}: Connection refused\n"
    assert run("-p", port, "PING") == (1, "", message)


def test_shutdown_succeeds_without_a_reply(cli, server):
    assert cli("SHUTDOWN") == (0, "", "")
    assert server.wait() == 0


def test_lost_output_exits_1(server):
    with open("/dev/full", "w") as full:
        argv = [CLI, "-p", str(server.port), "PING"]
        assert subprocess.run(argv, stdout=full, env=clean_environment()).returncode == 1


@pytest.mark.parametrize(
    "words, message",
    [
        (["--password=x"], "unknown option --password;"),
        (["-z"], "unknown option -z;"),
        (["-p"], "-p needs a value"),
        (["-p", "70000"], "from 1 to 65535"),
        (["-a", "x", "--pass-file", "y"], "only once"),
    ],
)
def test_wrong_usage_exits_2(words, message, tmp_path):
    code, out, err = run("-s", tmp_path / "none", *words)
    assert (code, out) == (2, "") and message in err


def test_help_and_version_need_no_server():
    assert run("--help")[1].startswith("Usage: kevy-cli")
    assert run("--version")[1].startswith("kevy-cli ")


def test_the_prompt_completes_and_follows_the_database(open_terminal, server):
    terminal = open_terminal(server)
    terminal.type("SELE\t2\n", "OK", f"127.0.0.1:{server.port}[2]> ")
    terminal.type("config g\tdatabases\n", '"16"', "> ")
    terminal.type("GET half" + CTRL_C, "> ")
    terminal.type("ECHO 日本\n", '"日本"', "> ")
    terminal.leave("exit\n")


def test_history_is_private_and_holds_no_password(open_terminal, start_server, tmp_path):
    server = start_server("--requirepass", "hunter2")
    history = tmp_path / ".kevy_cli_history"
    history.touch(0o644)
    first = open_terminal(server)
    first.type("AUTH hunter2\n", "OK", "> ")
    first.type("INCRBYF\tn 1.5\n", '"1.5"', "> ")
    first.type("AUHT hunter2\n", "(error)", "> ")
    first.type("HELLO 2 AUTH default hunter2\n", "proto", "> ")
    first.type("CONFIG SET requirepass hunter2\n", "OK", "> ")
    first.leave()
    assert "hunter2" not in history.read_text()
    assert history.stat().st_mode & 0o777 == 0o600

    second = open_terminal(server)
    second.type("AUTH hunter2\n", "OK", "> ")
    second.type(UP + "\n", '"3"', "> ")
    second.leave()


def test_the_prompt_connects_again_after_a_restart(open_terminal, server):
    terminal = open_terminal(server)
    server.restart()
    terminal.type("PING\n", "closed the connection", "not connected> ")
    terminal.type("PING\n", "PONG", f"{server.port}> ")
    terminal.leave()


def test_ctrl_c_stops_the_wait_for_a_reply(open_terminal, server):
    terminal = open_terminal(server)
    os.killpg(server.process.pid, signal.SIGSTOP)
    terminal.type("PING\n", "\n")
    terminal.type(CTRL_C, "the command may have run", "not connected> ")
    terminal.leave()
