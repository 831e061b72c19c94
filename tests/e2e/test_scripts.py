"""EVAL and SCRIPT on several shards. Replies and errors are compared with Valkey's in peers/."""

import hashlib
import os
import random
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from faults.plan import Blow
from faults.server import key_on
from harness.children import client_on, frozen, pid_of
from harness.resp import Error, Push
from harness.server import wait_until

A, B, C = SHARDS = range(3)
INCR = "return redis.call('INCR', KEYS[1])"
INCR_ALL = """local counts = {redis.call('INCR', KEYS[1])}
for i, key in ipairs(ARGV) do counts[i + 1] = redis.call('INCR', key) end
return counts"""
PUBLISH = "redis.call('SET', KEYS[1], ARGV[1]) return redis.call('PUBLISH', 'news', ARGV[1])"


def sha_of(script):
    return hashlib.sha1(script.encode()).hexdigest().encode()


@pytest.fixture
def server(start_server):
    return start_server(shards=3)


def kill(server, child):
    pid = pid_of(server, child)
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: pid not in server.pids())


def test_keys_that_a_script_makes_up_are_found_on_any_shard(client):
    keys = [key_on(shard) for shard in SHARDS]
    for number, key in enumerate(keys):
        client("SET", key, 10 * number)
        assert client("EVAL", "return redis.call('GET', ARGV[1])", 0, key) == b"%d" % (10 * number)
    for turn in (1, 2):
        assert client("EVAL", INCR_ALL, 1, *keys) == [turn, 10 + turn, 20 + turn]


def test_commands_of_several_keys_and_of_all_shards_work(client):
    script = """redis.call('MSET', ARGV[1], 'a', ARGV[2], 'b')
    redis.call('RENAME', ARGV[1], ARGV[3])
    local seen = {redis.call('MGET', unpack(ARGV)), redis.call('DBSIZE')}
    redis.call('FLUSHALL')
    return {seen, redis.call('KEYS', '*'), redis.call('BLPOP', ARGV[1], ARGV[2], 0)}"""
    keys = [key_on(shard) for shard in SHARDS]
    assert client("EVAL", script, 0, *keys) == [[[None, b"b", b"a"], 2], [], None]


def test_a_pipeline_runs_in_order_whatever_its_scripts_reach(client):
    rng = random.Random(9)
    counts = dict.fromkeys((key_on(shard, n) for shard in SHARDS for n in range(2)), 0)
    commands, expected = [], []
    for _ in range(1500):
        keys = rng.sample(list(counts), rng.choices([1, 2, 3], [20, 1, 1])[0])
        script = f"{INCR_ALL} -- {rng.randrange(60)}"
        is_plain = len(keys) == 1 and rng.random() < 0.3
        commands.append(("INCR", *keys) if is_plain else ("EVAL", script, 1, *keys))
        for key in keys:
            counts[key] += 1
        expected.append(counts[keys[0]] if is_plain else [counts[key] for key in keys])
    assert client.pipeline(commands) == expected


def test_scripts_are_atomic_across_shards_and_routers(start_server):
    server = start_server("--routers", 2, shards=3)
    accounts = [key_on(shard, n) for shard in SHARDS for n in range(2)]
    transfer = "redis.call('DECRBY', KEYS[1], 7) redis.call('INCRBY', ARGV[1], 7)"

    def work(seed):
        rng, client, totals = random.Random(seed), client_on(server, seed % 2), set()
        for _ in range(60):
            moves = [("EVAL", f"{transfer} --{rng.randrange(30)}", 1, *rng.sample(accounts, 2))]
            *done, balances = client.pipeline(4 * moves + [("MGET", *accounts)])
            assert done == 4 * [None]
            totals.add(sum(int(balance or 0) for balance in balances))
        return totals

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == 4 * [{0}]


def test_a_script_on_one_shard_needs_no_other(server, client):
    with frozen(pid_of(server, "shard0")), frozen(pid_of(server, "shard2")):
        assert client.pipeline(3 * [("EVAL", INCR, 1, key_on(B))]) == [1, 2, 3]


def test_a_script_that_roams_does_so_only_for_keys_without_a_tag(server, client):
    script = "return redis.call('INCR', KEYS[1] .. ARGV[1])"
    assert client.pipeline(("EVAL", script, 1, "plain", n) for n in range(20)) == 20 * [1]
    with frozen(pid_of(server, "shard0")):
        assert client("EVAL", script, 1, key_on(B), "more") == 1


def test_effects_are_logged_and_not_the_source(server, client):
    script = """redis.call('SADD', KEYS[1], unpack(ARGV))
    redis.call('SPOP', KEYS[1], 20)
    redis.call('SET', 'drawn', table.concat(redis.call('TIME')) .. math.random())
    return redis.call('XADD', 'stream', '*', 'a', 1)"""
    client("EVAL", script, 1, "set", *range(40))
    digest = client("PREFIX.DIGEST", "")
    server.kill()
    server.start()
    assert server.client()("PREFIX.DIGEST", "") == digest and digest[0] == 3


def test_an_error_keeps_the_writes_before_it(server, client):
    script = "redis.call('SET', KEYS[1], 1) redis.call('SET', ARGV[1], 2) error('late')"
    assert client("EVAL", script, 1, key_on(A), key_on(B)).startswith("ERR user_script:1: late")
    server.restart()
    assert server.client()("MGET", key_on(A), key_on(B)) == [b"1", b"2"]


@pytest.mark.parametrize(
    "ending",
    ["", "error('later')", "while true do end", "return ('x'):rep(1e9)", "redis.call('DBSIZE')"],
)
def test_an_error_on_another_shard_stops_a_script_that_wants_no_reply(client, ending):
    keys = [key_on(shard) for shard in SHARDS]
    script = f"""local call = redis.call
    for _, key in ipairs(KEYS) do call('INCR', key) end
    call('INCR', KEYS[1]) {ending}"""
    neighbour = ("EVAL", "redis.call('INCR', KEYS[2])", 2, keys[A], key_on(B, "other"))
    client("SET", keys[B], "text")
    replies = client.pipeline([neighbour, ("EVAL", script, 3, *keys), neighbour])
    failure = Error("ERR value is not an integer or out of range script: on @user_script:2.")
    assert replies == [None, failure, None]
    assert client("MGET", *keys, key_on(B, "other")) == [b"1", b"text", None, b"2"]


def test_calls_that_want_no_reply_keep_their_order_and_share_a_round_trip(start_faulty):
    server = start_faulty()
    client, keys = server.client(), [key_on(A), key_on(B)]
    script = """for i = 1, 50 do redis.call('RPUSH', KEYS[2], i) end
    redis.call('RPOPLPUSH', KEYS[2], KEYS[1])
    for i = 51, 99 do redis.call('RPUSH', KEYS[2], i) end"""
    trap = server.plan.trap("hold.errands", Blow.KILL_PROCESS, 8)
    assert client("EVAL", script, 2, *keys) is None
    assert not trap.is_spent
    lists = client.pipeline(("LRANGE", key, 0, -1) for key in keys)
    assert [list(map(int, each)) for each in lists] == [[50], [*range(1, 50), *range(51, 100)]]


def test_a_watched_transaction_runs_though_its_script_fails_on_another_shard(client):
    client("SET", key_on(B), "text")
    script = ("EVAL", "redis.call('INCR', KEYS[2])", 2, key_on(A), key_on(B))
    replies = client.pipeline([("WATCH", key_on(A)), ("MULTI",), script, ("EXEC",)])
    assert replies[-1][0].startswith("ERR value is not an integer")


@pytest.mark.parametrize("step", ["hold.errands", "hold.deciding", "hold.committed"])
def test_a_script_runs_once_though_a_shard_dies_in_it(start_faulty, step):
    server = start_faulty()
    client = server.client()
    sha = client("SCRIPT", "LOAD", INCR_ALL)
    keys = [key_on(shard) for shard in SHARDS]
    for turn, reached in enumerate([keys, keys, keys[:1]], 1):
        trap = server.plan.trap(step, Blow.KILL_PROCESS, 1)
        assert client("EVALSHA", sha, 1, *reached) == len(reached) * [turn]
        assert trap.is_spent or (step == "hold.errands" and len(reached) == 1)


def test_every_shard_knows_a_script_for_as_long_as_kevyd_runs(server, client):
    other = INCR + " "
    assert client("SCRIPT", "LOAD", INCR) == sha_of(INCR)
    first_uses = [("EVAL", "return", 1, key_on(A)), ("EVAL", other, 1, key_on(B, "first"))]
    first_uses += [("EVALSHA", sha_of(other), 1, key_on(shard, "first")) for shard in (A, C)]
    assert client.pipeline(first_uses) == [None, 1, 1, 1]
    for child in ("shard0", "shard1", "shard2"):
        kill(server, child)
    kill(server, "router0")
    uses = [
        ("EVALSHA", sha_of(body), 1, key_on(shard)) for body in (INCR, other) for shard in SHARDS
    ]
    client = server.client()
    assert client.pipeline(uses) == [1, 1, 1, 2, 2, 2]
    replies = client.pipeline([*uses, ("SCRIPT", "FLUSH"), *uses])
    assert replies == [3, 3, 3, 4, 4, 4, "OK"] + 6 * [Error("NOSCRIPT No matching script.")]


def test_only_the_latest_bodies_of_eval_are_kept(client):
    scripts = [f"return {number}" for number in range(6000)]
    client("SCRIPT", "LOAD", scripts[0])
    replies = client.pipeline(("EVAL", script, 1, script) for script in scripts)
    assert replies == list(range(6000))
    kept = client("SCRIPT", "EXISTS", *map(sha_of, scripts))
    assert kept[0] == 1 and sum(kept) == 501 and sum(kept[:5000]) == 1
    figures = client.info("all")
    assert figures["number_of_cached_scripts"] == "501" and int(figures["evicted_scripts"]) >= 5499
    assert int(figures["used_memory_lua"]) < 8 << 20


def test_scripts_run_in_transactions(client):
    keys = [key_on(shard) for shard in SHARDS]
    queued = [
        ("SCRIPT", "LOAD", INCR_ALL),
        ("SELECT", 1),
        ("INCR", keys[0]),
        ("EVALSHA", sha_of(INCR_ALL), 1, *keys),
        ("EVAL", "error('x', 0)", 0),
        ("INCR", keys[0]),
    ]
    replies = client.pipeline([("WATCH", keys[0]), ("MULTI",), *queued, ("EXEC",)])[-1]
    failure = Error("ERR x script: on @user_script:1.")
    assert replies == [sha_of(INCR_ALL), "OK", 1, [2, 1, 1], failure, 3]


def test_a_script_wakes_waiters_and_fails_watches(server, client):
    waiter, watcher = server.client(), server.client()
    waiter.send("BLPOP", key_on(B), 0)
    wait_until(lambda: client.info("clients")["blocked_clients"] == "1")
    watcher("WATCH", key_on(B))
    assert (
        client("EVAL", "return redis.call('RPUSH', ARGV[1], 'job')", 1, key_on(A), key_on(B)) == 1
    )
    assert waiter.read() == [key_on(B), b"job"]
    assert watcher.pipeline([("MULTI",), ("PING",), ("EXEC",)])[-1] is None


def test_index_queries_see_the_writes_before_them(client):
    declaration = "ON PREFIX u: FIELD age TYPE i64 KIND range".split()
    client("IDX.CREATE", "age", *declaration)
    client("IDX.CREATE", "spread", *declaration, "PARTITION", "global")
    script = """for i = 1, 9 do redis.call('HSET', 'u:' .. i, 'age', i) end
    return redis.call('IDX.COUNT', ARGV[1], 'RANGE', 3, 7)"""
    assert client("EVAL", script, 0, "age") == 5
    assert isinstance(client("EVAL", script, 0, "spread"), Error)
    assert "not allowed from script" in client("EVAL", "redis.call('IDX.DROP', 'age')", 0)
    wait_until(lambda: client("IDX.COUNT", "spread", "RANGE", 3, 7) == 5)


def test_messages_are_counted_and_leave_once_and_in_order(start_server):
    server = start_server("--routers", 2, shards=3)
    listeners = [client_on(server, router) for router in (0, 1)]
    client = server.client()
    assert client("EVAL", PUBLISH, 1, key_on(A), "unheard") == 0
    listeners[0]("SUBSCRIBE", "news")
    listeners[1]("PSUBSCRIBE", "n*")
    roaming = PUBLISH.replace("return", "local n =") + " redis.call('DEL', ARGV[2]) return n"
    sends = [("EVAL", PUBLISH, 1, key_on(number % 3), number) for number in range(30)]
    sends += [("EVAL", roaming, 1, key_on(A), 30, key_on(B)), ("PUBLISH", "news", 31)]
    assert client.pipeline(sends) == 32 * [2]
    assert [int(listeners[0].read()[-1]) for _ in range(31)] == list(range(31))
    assert sorted(int(listeners[1].read()[-1]) for _ in range(32)) == list(range(32))
    counting = "return {redis.call('PUBSUB', 'NUMSUB', 'news'), redis.call('PUBSUB', 'NUMPAT')}"
    assert client("EVAL", counting, 0) == [[b"news", 1], 1]


def test_a_client_hears_its_own_script_after_the_reply(server):
    client = server.client(protocol=3)
    client("SSUBSCRIBE", "news")
    assert client("EVAL", "return redis.call('SPUBLISH', 'news', 'x')", 0) == 1
    assert client.read() == Push([b"smessage", b"news", b"x"])


def test_every_command_is_known_to_scripts(client):
    for name, *_ in client("COMMAND"):
        assert "Unknown command" not in str(client("EVAL", "return redis.pcall(ARGV[1])", 0, name))
    assert b"run_id:" in client("EVAL", "return redis.call('INFO', 'server')", 0)
    assert "too large" in client("EVAL", "return redis.call('INFO', ARGV[1])", 0, "x" * 200_000)


def test_the_dialect_is_that_of_redis(client):
    assert client("EVAL", "return 'id' .. cjson.decode('{\"n\":101}').n", 0) == b"id101"
    assert client("EVAL", "return {unpack({1, 2})}", 0) == [1, 2]
    assert client("EVAL", "return redis.call('INCRBY', 'n', 100000000)", 0) == 100000000
    assert client("EVAL", r"return 'a\.b\x41' .. [[\.]] --[[ ' 1LL ]]", 0) == rb"a.bx41\."


def test_equal_tables_are_encoded_alike_on_every_shard(client):
    script = """local job = {}
    for _, name in ipairs(ARGV) do job[name] = true end
    return {cjson.encode(job), cmsgpack.pack(job)}"""
    rng, names = random.Random(1), [f"field{number}" for number in range(20)]
    replies = client.pipeline(("EVAL", script, 1, key, *rng.sample(names, 20)) for key in range(12))
    assert replies == 12 * replies[:1] and len(replies[0]) == 2


def test_rules_bind_a_script_wherever_and_whenever_it_runs(server, client):
    client("IDX.CREATE", "age", *"ON PREFIX u: FIELD age TYPE i64 KIND range".split())
    client("ACL", "SETUSER", "ada", "on", "nopass", "+@all", "~*")
    ada = server.client()
    ada("AUTH", "ada", "")
    peek = "return redis.call('GET', KEYS[1] .. ':secret')"
    peeks = [("EVAL", peek, 1, key_on(shard)) for shard in SHARDS]
    denied = Error(
        "ERR ACL failure in script: No permissions to access a key script: on @user_script:1."
    )
    assert ada.pipeline([("MULTI",), *peeks]) == ["OK"] + 3 * ["QUEUED"]
    client("ACL", "SETUSER", "ada", "resetkeys", "~*key")
    assert ada("EXEC") == ada.pipeline(peeks) == 3 * [denied]
    assert ada("EVAL", "redis.call('IDX.COUNT', 'age', 'EQ', 1)", 0).startswith("NOPERM")
    entry = client("ACL", "LOG")[-1]
    assert b"lua" in entry and b"cmd=eval" in entry[entry.index(b"client-info") + 1]
    ada.pipeline([("MULTI",), ("EVAL", "return 1", 0)])
    client("ACL", "SETUSER", "ada", "-eval")
    assert ada("EXEC")[0].startswith("NOPERM")


@pytest.mark.parametrize("shards", [1, 3])
def test_a_unique_index_binds_scripts(start_server, shards):
    server = start_server(shards=shards)
    client, listener = server.client(), server.client()
    client("IDX.CREATE", "mail", *"ON PREFIX u: FIELD mail TYPE str KIND unique ENFORCE".split())
    listener("SUBSCRIBE", "news")
    join = """redis.call('HSET', KEYS[1], 'mail', ARGV[1])
    redis.call('PUBLISH', 'news', KEYS[1])
    return redis.call('INCR', 'joined')"""
    claim = "return redis.call('HSET', KEYS[1], 'mail', ARGV[1])"
    assert client("EVAL", join, 1, "u:first", "ada") == 1
    rivals = [("EVAL", script, 1, f"u:{n}", "ada") for script in (claim, join) for n in range(6)]
    for rival in rivals[:3]:
        assert "duplicate value" in client("EVAL", f"{claim} -- {rival}", *rival[2:])
    assert all("duplicate value" in reply for reply in client.pipeline(rivals))
    assert client("EVAL", join, 1, "u:last", "bob") == 2
    assert [listener.read()[-1] for _ in range(2)] == [b"u:first", b"u:last"]
    assert client("DBSIZE") == 3


def test_operators_see_scripts_and_their_commands(server, client):
    monitor = server.client()
    client("SET", key_on(B), "text")
    client("CONFIG", "SET", "slowlog-log-slower-than", 0)
    client("CONFIG", "RESETSTAT")
    monitor("MONITOR")
    assert client("EVAL", INCR, 1, key_on(B)).startswith("ERR value is not")
    assert client("EVAL_RO", "redis.pcall('INCR', KEYS[1])", 1, key_on(B)) is None
    assert '"EVAL"' in monitor.read() and ' lua] "INCR"' in monitor.read()
    figures = client.info("everything")
    assert figures["errorstat_ERR"] == "count=2"
    for name, rejected, failed in [("eval", 0, 1), ("eval_ro", 0, 0), ("incr", 1, 1)]:
        counts = dict(pair.split("=") for pair in figures[f"cmdstat_{name}"].split(","))
        assert (counts["calls"], counts["rejected_calls"]) == ("1", str(rejected))
        assert counts["failed_calls"] == str(failed)
    slow = [entry[3][1:] for entry in client("SLOWLOG", "GET")]
    assert [INCR.encode(), b"1", key_on(B)] in slow


def test_a_monitor_sees_the_commands_that_need_no_key(server, client):
    monitor = server.client()
    monitor("MONITOR")
    client("EVAL", "redis.call('PUBLISH', 'news', 'x')", 0)
    assert '"EVAL"' in monitor.read() and ' lua] "PUBLISH" "news" "x"' in monitor.read()


def test_a_pause_of_writes_lets_only_scripts_through_that_cannot_write(server, client):
    reader = "#!lua flags=no-writes\nreturn 1"
    registration = (
        "{function_name = 'read', callback = function() return 1 end, flags = {'no-writes'}}"
    )
    client("SCRIPT", "LOAD", reader)
    client("FUNCTION", "LOAD", f"#!lua name=library\nredis.register_function{registration}")
    writer = server.client()
    client("CLIENT", "PAUSE", 60_000, "WRITE")
    writer.send("EVAL", INCR, 1, "count")
    reads = [
        ("EVAL", reader),
        ("EVALSHA", sha_of(reader)),
        ("FCALL", "read"),
        ("EVAL_RO", "return 1"),
    ]
    assert client.pipeline((*words, 0) for words in reads) == 4 * [1]
    assert client("GET", "count") is None
    client("CLIENT", "UNPAUSE")
    assert writer.read() == 1


def test_a_cache_hears_of_what_its_script_has_read(server, client):
    cache = server.client(protocol=3)
    cache("CLIENT", "TRACKING", "ON")
    cache("EVAL", "return redis.call('GET', ARGV[1])", 1, key_on(A), key_on(B))
    client("EVAL", INCR, 1, key_on(B))
    assert cache.read() == Push([b"invalidate", [key_on(B)]])
