"""The manual's examples print what it says they do. harness/manual.py says how to write one."""

import re
import shutil
import subprocess
import tomllib

import pytest

from harness.manual import PAGES, Step, blocks_marked, blocks_of, run_steps, steps_of
from harness.paths import BUILD_DIR, KEVYD, SOURCE_DIR
from harness.server import Server
from harness.tls import TlsServer

# A block with no mark is a diagram or a formula.
TESTED_HERE = {"console", "crontab", "sh", "text", "toml"}
TESTED_ELSEWHERE = {
    "c": "test_embedded.py",
    "conf": "test_sentinel.py",
    "yaml": "test_twemproxy.py",
}
NO_EXAMPLES = {"", "synopsis"}

STARTS_A_SERVER = re.compile(r"(\w+=\S+ )*kevyd\b")
USES_THE_LIBRARY = re.compile(r"cc |\./cache ")

# These build the tree or change the machine, so only the names in them are checked.
ADMINISTERS = re.compile(r"(sudo|make|\./bootstrap|\./configure|\.ci/with-peers) ")


def pages(condition=lambda text: True):
    chosen = [page for page in PAGES if condition(page.read_text())]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


def examples_not_run(text, commands):
    """The lines outside console blocks that call kevy-cli, or are commands for the server."""
    return [
        line
        for mark, block in blocks_of(text)
        if mark not in ("console", "synopsis", "crontab")
        for line in block.replace("\\\n", " ").splitlines()
        if re.search(r"^[^#]*\bkevy-cli\b", line) or line.strip().split(" ")[0] in commands
    ]


@pages(steps_of)
def test_the_examples_print_what_the_page_shows(start_server, tmp_path, page):
    steps = steps_of(page.read_text())
    server = start_server(shards=4, config="[feed]\nenabled = true\n")
    wrong = [
        f"$ {step.command}\n{step.output}--- but it exits with {status}, and prints:\n{output}"
        for step, (output, status) in zip(steps, run_steps(steps, server, tmp_path))
        if not step.allows(output, status)
    ]
    if wrong:
        pytest.fail("\n".join(wrong), pytrace=False)


def test_no_example_is_left_out(client):
    commands = {name.decode().upper() for name in client("COMMAND", "LIST")}
    for page in PAGES:
        left_out = examples_not_run(page.read_text(), commands)
        assert not left_out, f"in {page.name}, mark examples as console and grammar as synopsis"


def test_every_kind_of_example_has_a_test():
    marks = {mark for page in PAGES for mark, _ in blocks_of(page.read_text())}
    assert marks - NO_EXAMPLES == TESTED_HERE | set(TESTED_ELSEWHERE)
    kinds = STARTS_A_SERVER, USES_THE_LIBRARY, ADMINISTERS
    assert [line for line in shell_lines() if not any(kind.match(line) for kind in kinds)] == []


def shell_lines(kind=re.compile("")):
    lines = (
        line.split(" #")[0].strip() for text in blocks_marked("sh") for line in text.splitlines()
    )
    return [line for line in lines if kind.match(line)]


def example_in_man_page(name):
    text = (SOURCE_DIR / "man" / name).read_text()
    return re.search(r"^\.EX\n(.*?)^\.EE", text, re.M | re.S)[1].replace("\\-", "-")


@pytest.mark.parametrize("line", shell_lines(STARTS_A_SERVER))
def test_a_server_starts_as_shown(own, line):
    server = own(Server(config='[server]\nport = 7000\n[log]\nlevel = "debug"\n'))
    if "kevy.toml" in line:
        server.config_file.write_text(
            server.config_file.read_text().replace("7000", str(server.port))
        )
    else:
        server.config_file.unlink()
    words = line.replace("7000", str(server.port)).split()
    server.argv = ["env", *(KEVYD if word == "kevyd" else word for word in words), "--shards", 1]
    server.start()

    assert server.client()("CONFIG", "GET", "loglevel") == [b"loglevel", b"debug"]


@pytest.mark.parametrize(
    "text",
    [*blocks_marked("toml"), example_in_man_page("kevy.toml.5.in")],
    ids=lambda text: "+".join(tomllib.loads(text)),
)
def test_a_server_starts_with_the_settings_shown(own, authority, tmp_path, text):
    """Flags keep it on loopback and on free ports, but the file's own values are still checked."""
    for source, name in zip(
        [*authority.server, authority.cert], ["server.crt", "server.key", "ca.crt"]
    ):
        shutil.copy(source, tmp_path / name)
    flags = ["--bind", "127.0.0.1", "--metrics-port", 0]
    server = own(TlsServer(authority, *flags, config=text.replace("/etc/kevy", str(tmp_path))))
    server.start()

    assert server.stop() == 0


def test_the_library_is_used_as_shown(installation, server, tmp_path):
    (tmp_path / "docs").symlink_to(SOURCE_DIR / "docs")
    env = installation.pkg_config_environment | {"LD_LIBRARY_PATH": str(installation.libdir)}
    script = "\n".join(line + " || exit" for line in shell_lines(USES_THE_LIBRARY))
    server.client()("SET", "motd", "hello")

    command = ["sh", "-c", script.replace("6004", str(server.port))]
    output = subprocess.check_output(command, input="motd\n", cwd=tmp_path, env=env, text=True)

    assert "server hello" in output


@pytest.mark.parametrize(
    "mention, pattern, file",
    [
        (r"\bmake ((?:[a-z-]+ ?)+)", r"^(\S+ )*{}( \S+)*(:| \\$)", BUILD_DIR / "Makefile"),
        (r"\./bootstrap (\w+)", r"^{}\)", SOURCE_DIR / "bootstrap"),
        (r"\./configure --\w+-(\w+)", r"^AC_ARG_ENABLE\(\[{}\]", SOURCE_DIR / "configure.ac"),
        (r"\./([\w-]+)_\*\.deb", r"^Package: {}$", SOURCE_DIR / "debian/control"),
        (r"systemctl enable --now (.*)", r"/{}\b", SOURCE_DIR / "systemd/local.mk"),
    ],
    ids=["targets", "actions", "switches", "packages", "units"],
)
def test_what_an_administrator_types_exists(mention, pattern, file):
    names = " ".join(re.findall(mention, "\n".join(shell_lines(ADMINISTERS)))).split()
    text = file.read_text()

    assert names
    assert [name for name in names if not re.search(pattern.format(name), text, re.M)] == []


def test_the_lines_for_cron_and_in_the_man_page_run(server, tmp_path):
    (crontab,) = blocks_marked("crontab")
    job = crontab.split(maxsplit=5)[5].replace("/usr/bin/", "").replace("/etc/", "")
    (tmp_path / "kevy-doctor.password").write_text("\n")
    lines = [job.strip(), *example_in_man_page("kevy-cli.1").splitlines()]

    results = run_steps([Step(line, "") for line in lines], server, tmp_path)

    assert results[0] == ("", 0), "cron mails whatever is printed"
    assert [status for _, status in results] == [0] * len(lines), results


def test_the_query_card_is_the_compilers(server, tmp_path):
    (card,) = blocks_marked("text")
    compile_it = Step("kevy-cli sql compile docs/examples/shop.sql", "")

    [(output, _)] = run_steps([compile_it], server, tmp_path)

    assert card in output


def test_an_example_outside_a_console_block_is_noticed():
    page = "```sh\nkevy-cli PING\n```\n- Or:\n  ```\n  GET a\n  ```\n"
    assert examples_not_run(page, {"GET"}) == ["kevy-cli PING", "GET a"]


@pytest.mark.parametrize(
    "shown, output, status, is_allowed",
    [
        ("a ... c\n", "a b c\n", 0, True),
        ("a ... c\n", "a \n c\n", 0, False),
        ("a\n...\nd\n", "a\nb\nc\nd\n", 0, True),
        ("a\n", "a\nb\n", 0, False),
        ("", "a\n", 0, False),
        ("...\n", "(error) ERR\n", 1, False),
        ("(error) ...\n", "(error) ERR\n", 1, True),
    ],
)
def test_dots_stand_only_for_what_varies(shown, output, status, is_allowed):
    assert Step("", shown).allows(output, status) == is_allowed


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pages()
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors_of(target)), (name, anchor)


def test_the_recipes_that_messages_cite_exist():
    recipes = re.findall(r"^## (\d+)\. ", (SOURCE_DIR / "docs/cookbook.md").read_text(), re.M)
    sources = "".join(path.read_text() for path in (SOURCE_DIR / "cli").rglob("*.c"))
    assert recipes == [str(number) for number in range(1, len(recipes) + 1)]
    assert set() < set(re.findall(r"§(\d+)", sources)) <= set(recipes)
