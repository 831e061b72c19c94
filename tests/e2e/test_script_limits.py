"""The sandbox of scripts, and what stops one that does not end."""

import pytest

from bench.measure import memory_kib
from faults.server import key_on
from harness.replication import catch_up, link, syncs
from harness.resp import Error
from harness.server import wait_until

A, B, C = SHARDS = range(3)
LOOP = "while true do end"
KILLED = "ERR Script killed by user with SCRIPT KILL."


@pytest.fixture
def server(start_server):
    return start_server("--busy-reply-threshold", 20, "--lua-memory-limit", "4mb", shards=3)


def run_away(server, *commands):
    """Returns the connection that has sent them, once the server is busy."""
    runner, other = server.client(), server.client()
    runner.send_all(commands)
    wait_until(lambda: other("PING").startswith("BUSY"))
    return runner


def test_nothing_outside_is_within_reach(client):
    absent = "io os.execute require package debug jit ffi dofile loadfile getfenv setfenv newproxy"
    for name in [*absent.split(), "module", "print", "table.move"]:
        assert isinstance(client("EVAL", f"{name}()", 0), Error)
        assert client("EVAL", f"return {name} ~= nil", 0) != 1
    for literal in ("1LL", "0x1ull", "2i", "1.i", "1e+2I"):
        assert "malformed number" in client("EVAL", f"return {literal}", 0)
        assert client("EVAL", f"return loadstring('#[[\\nreturn {literal} --]]')", 0) is None
    bytecode = client("EVAL", "return string.dump(function() return 1 end)", 0)
    assert client("EVAL", bytecode, 0).startswith("ERR Error compiling script")
    for loader in ("loadstring(ARGV[1])", "load(function() return table.remove(ARGV) end)"):
        assert client("EVAL", f"return {loader}", 0, bytecode) is None


def test_no_state_leaks_from_script_to_script(client):
    attempts = [
        "leak = 1",
        "rawset(_G, 'leak', 1)",
        "table.insert(string, 1)",
        "select(2, pairs(_G)).leak = 1",
        "select(2, pairs(string)).leak = 1",
        "getmetatable('').__index.leak = 1",
        "getmetatable(_G).__index.leak = 1",
        "rawget(_G, 'string').leak = 1",
        "loadstring('leak = 1')()",
        "cjson.encode_max_depth(1) redis.setresp(3) redis.call('SELECT', 1) KEYS.leak = 1",
    ]
    probe = """return {type(rawget(_G, 'leak')), type(string.leak), type(string[1]),
    type(KEYS.leak), cjson.encode({{1}}), type(redis.call('GET', 'no')), redis.call('DBSIZE')}"""
    client("SET", "key", 1)
    for attempt in attempts:
        client("EVAL", attempt, 0)
        assert client("EVAL", probe, 0) == 4 * [b"nil"] + [b"[[1]]", b"boolean", 1], attempt


@pytest.mark.parametrize(
    "script",
    [
        "local t = {} for i = 1, 1e9 do t[i] = string.rep('x', 1000) .. i end",
        "local s = 'x' while true do pcall(function() s = s .. s end) end",
        "local t = {} t[1], t[2] = t, t return t",
        "local t = {} for i = 1, 99 do t[i] = t end return cmsgpack.pack(t)",
        "local t = {1} for i = 1, 99 do t = {t, t} end return cjson.encode(t)",
        "return load(math.random)",
    ],
)
def test_memory_is_capped_and_the_writes_are_undone(client, script):
    reply = client("EVAL", f"redis.call('SET', KEYS[1], 1) {script}", 1, "key")
    assert reply.startswith("ERR Script stopped: it needs more memory")
    assert client("EVAL", "return {redis.call('EXISTS', KEYS[1]), #('x'):rep(1e6)}", 1, "key") == [
        0,
        10**6,
    ]


def test_writes_are_capped_though_they_change_one_key(client):
    script = "local v = ('x'):rep(1e6) while true do redis.call('SETNX', KEYS[1], v) end"
    client("CONFIG", "SET", "busy-reply-threshold", 0)
    assert client("EVAL", script, 1, "key").startswith("ERR Script stopped: its writes would be")
    assert client("EXISTS", "key") == 0


def test_a_loop_on_one_long_value_does_not_copy_it_each_time(server, client):
    value = 16_000 * b"x"
    script = f"""for i = 1, 20000 do redis.call('SETBIT', KEYS[1], i, 1) end
    redis.call('SWAPDB', 0, 1) redis.call('SETBIT', KEYS[1], 0, 1) {LOOP}"""
    client.pipeline(each for db in (1, 0) for each in [("SELECT", db), ("SET", "key", value)])
    before_kib = memory_kib(server)
    client("CONFIG", "SET", "busy-reply-threshold", 500)
    runner = run_away(server, ("EVAL", script, 4, "key", key_on(A), key_on(B), key_on(C)))
    assert memory_kib(server) - before_kib < 50_000
    assert client("SCRIPT", "KILL") == "OK" and runner.read().startswith(KILLED)
    assert client.pipeline([("GET", "key"), ("SELECT", 1), ("GET", "key")]) == [value, "OK", value]


def test_deep_nesting_is_an_error_and_no_crash(server, client):
    client("CONFIG", "SET", "lua-memory-limit", "100mb", "busy-reply-threshold", 0)
    for script in [
        "local function f() return 1 + f() end f()",
        "local function f() string.gsub('a', 'a', f) end f()",
        "local function f() coroutine.wrap(f)() end f()",
        "local function f() table.sort({1, 2}, f) end f()",
        "cjson.decode_max_depth(1e9) cjson.decode(string.rep('[', 1e6))",
        "cjson.encode_max_depth(1e9) local t = {} t.t = t cjson.encode(t)",
        "cmsgpack.unpack(string.rep('\\145', 1e6))",
        "loadstring(string.rep('(', 1e5))()",
    ]:
        assert client("EVAL", script, 0).startswith("ERR "), script
    assert "killed" not in server.log()


def test_a_runaway_script_is_killed_whatever_it_catches(server, client):
    for script in [
        LOOP,
        f"while true do pcall(function() {LOOP} end) end",
        f"local function spin() {LOOP} end while true do xpcall(spin, spin) end",
        f"xpcall(error, function() {LOOP} end)",
        f"while true do coroutine.resume(coroutine.create(function() {LOOP} end)) end",
        "while true do redis.call('GET', ARGV[1]) end",
    ]:
        runner = run_away(server, ("EVAL", script, 1, key_on(B), key_on(C)))
        assert client("FUNCTION", "KILL").startswith("BUSY")
        assert client("SCRIPT", "KILL") == "OK"
        assert runner.read().startswith(KILLED), script
        assert client("SCRIPT", "KILL") == Error("NOTBUSY No scripts in execution right now.")


def test_a_killed_script_is_undone_and_its_neighbours_run_once(server, client):
    listener = server.client()
    listener("SUBSCRIBE", "news")
    incr = "return redis.call('INCR', KEYS[1])"
    writer = f"redis.call('INCR', KEYS[1]) redis.call('PUBLISH', 'news', 'undone') {LOOP}"
    around = [("EVAL", incr, 1, key_on(shard)) for shard in SHARDS]
    commands = [*around, ("EVAL", writer, 1, key_on(B)), *around]
    for turn, sent in enumerate([commands, [("MULTI",), *commands, ("EXEC",)]]):
        runner = run_away(server, *sent)
        assert client("SCRIPT", "KILL") == "OK"
        replies = [runner.read() for _ in sent]
        replies = replies[-1] if turn else replies
        assert replies.pop(3).startswith(KILLED)
        assert replies == 3 * [2 * turn + 1] + 3 * [2 * turn + 2]
    client("PUBLISH", "news", "first")
    assert listener.read()[-1] == b"first"


def test_while_it_is_busy_requests_are_refused_and_nothing_runs(server, client):
    client("CONFIG", "SET", "busy-reply-threshold", 300)
    runner, queued = server.client(), server.client()
    queued.pipeline([("MULTI",), ("INCR", "count")])
    runner.send("EVAL", LOOP, 1, key_on(A))
    wait_until(lambda: isinstance(client("GET", key_on(A)), Error))
    for command in [("INCR", "count"), ("EVAL", "return 1", 0), ("INFO",), ("SHUTDOWN",)]:
        assert client(*command).startswith("BUSY kevy is busy running a script.")
    assert queued("EXEC").startswith("EXECABORT Transaction discarded because of: BUSY")
    assert server.client(protocol=3)("SCRIPT", "KILL") == "OK"
    assert runner.read().startswith(KILLED)
    assert client("GET", "count") is None


def test_a_busy_replica_keeps_its_link(start_server, server, client):
    primary = start_server()
    link(server, primary)
    runner = run_away(server, ("EVAL", LOOP, 1, key_on(A)))
    writes = [("INCR", key_on(shard)) for shard in SHARDS] + [("PUBLISH", "news", 1)]
    primary.client().pipeline([*writes, ("WAIT", 1, 200)])
    assert client("SCRIPT", "KILL") == "OK" and runner.read().startswith(KILLED)
    catch_up(primary, server)
    assert client("MGET", *map(key_on, SHARDS)) == 3 * [b"1"]
    assert syncs(primary) == (1, 0)


def test_a_runaway_script_does_not_keep_the_server_from_stopping(server, client):
    client("SET", "key", "before")
    run_away(server, ("EVAL", f"redis.call('SET', 'key', 'lost') {LOOP}", 0))
    client.send("SHUTDOWN", "NOSAVE")
    assert server.wait() == 0
    server.start()
    assert server.client()("GET", "key") == b"before"


def test_what_a_script_logs_stays_on_one_line(server, client):
    client("EVAL", "redis.log(redis.LOG_WARNING, 'one\\ntwo', 3)", 0)
    assert [line for line in server.log().splitlines() if "script: one" in line and "two 3" in line]
