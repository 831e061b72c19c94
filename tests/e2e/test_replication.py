"""A replica serves what its primary has. test_replication_faults.py breaks the link."""

from pathlib import Path

import pytest

from faults.bank import AUDIT, Bank, check_audit
from faults.workload import on_the_wire
from harness import sample
from harness.children import client_on, frozen, is_sanitized, pid_of
from harness.cli import try_tool
from harness.cold import let_cool
from harness.replication import Cable, catch_up, digest, link, link_error, offset, point, syncs
from harness.resp import Error
from harness.server import wait_until
from harness.tls import TlsServer

READONLY = Error("READONLY You can't write against a read only replica.")
NOREPLICAS = Error("NOREPLICAS Not enough good replicas to write.")
LIBRARY = """#!lua name={0}
redis.register_function{{function_name = '{0}', flags = {{'no-writes'}},
    callback = function(keys) return redis.call('GET', keys[1]) .. '{1}' end}}"""


@pytest.fixture
def replica(start_server, server):
    """Has three shards, and follows `server`."""
    replica = start_server(shards=3)
    link(replica, server)
    return replica


@pytest.mark.parametrize("shards", [(1, 3), (3, 2), (2, 1)], ids=str)
def test_a_full_sync_and_the_stream_both_give_all_data_and_declarations(start_server, shards):
    primary = start_server(shards=shards[0])
    early, late = (start_server(shards=shards[1]) for _ in range(2))
    late.client().pipeline([("SET", "own", 1), sample.DECLARATIONS[0].replace("age", "x").split()])
    link(early, primary)
    sample.fill(primary)
    link(late, primary)
    catch_up(primary, early, late)

    expected = sample.summary(primary)
    assert sample.summary(early) == expected
    assert sample.summary(late) == expected
    assert late.client()("IDX.QUERY", "by_x", "EQ", 1) == Error("ERR no such index 'by_x'")
    late.restart()
    assert sample.summary(late) == expected
    assert try_tool(early, "doctor").code == 0


def test_cold_values_are_copied_and_changed(start_server):
    primary, replica = (start_server("--tiering-budget", "1kb") for _ in range(2))
    sample.fill(primary)
    let_cool(primary.client())
    link(replica, primary)
    let_cool(replica.client())
    primary.client().pipeline(("HSET", f"user:{n}", "age", n % 7) for n in range(100))
    catch_up(primary, replica)
    assert sample.summary(replica) == sample.summary(primary)


def test_neither_end_of_the_link_keeps_the_memory_of_a_large_write(server, client, replica):
    def resident_mib(of):
        status = Path(f"/proc/{pid_of(of, 'router0')}/status").read_text()
        return int(status.split("RssAnon:")[1].split()[0]) // 1024

    assert client.pipeline([["SET", "k", bytes(40 << 20)], ["WAIT", 1, 0]]) == ["OK", 1]
    assert replica.client()("STRLEN", "k") == 40 << 20
    if not is_sanitized(server):  # it holds freed memory back
        wait_until(lambda: resident_mib(server) < 20 and resident_mib(replica) < 20)


def test_declarations_are_replaced_and_dropped(server, client, replica):
    def catalog(of):
        indexes, *rest = of.client().pipeline([["IDX.LIST"], ["TABLE.LIST"], ["VIEW.LIST"]])
        return [index[:6] for index in indexes], rest

    table = "users PREFIX user: PK id COLUMN id i64 COLUMN age i64"
    for line in [
        *sample.DECLARATIONS,
        f"TABLE.REPLACE {table} INDEX age range GLOBAL SPLIT AT 5",
        "IDX.DROP by_age",
        "VIEW.DROP young",
        "IDX.DROP spread",
        "TABLE.DROP recent",
        sample.DECLARATIONS[1],
        "TABLE.DROP users",
    ]:
        assert not isinstance(client(*line.split()), Error)
        catch_up(server, replica)
        assert catalog(replica) == catalog(server), line


def test_only_the_primary_declares_a_path_by_itself(server, client, replica):
    client(*"TABLE.DECLARE t PREFIX t: PK id COLUMN id i64 COLUMN n i64 AUTODECLARE 1".split())
    client("HSET", "t:1", "id", 1, "n", 5)
    catch_up(server, replica)
    query, reader = ("IDX.QUERY", "t.n", "EQ", 5), replica.client()
    assert all(isinstance(reader(*query), Error) for _ in range(40))
    wait_until(lambda: not isinstance(client(*query), Error))
    wait_until(lambda: reader(*query) == client(*query))
    assert client("IDX.DROP", "t.n") == 1
    wait_until(lambda: reader("IDX.LIST") == [])


def test_documents_and_constraints_arrive_and_hold_after_a_promotion(
    start_server, server, client, replica
):
    client(*"IDX.CREATE mails ON PREFIX u: FIELD $.mail TYPE str KIND unique ENFORCE".split())
    client.pipeline(("JSON.SET", f"u:{n}", "$", f'{{"mail":"{n}","a":[]}}') for n in range(20))
    swap = [("JSON.SET", "u:1", "$.mail", '"2"'), ("JSON.MERGE", "u:2", "$", '{"mail":"1"}')]
    client.pipeline([["MULTI"], *swap, ("JSON.ARRAPPEND", "u:3", "$.a", 1), ["EXEC"]])
    client("JSON.DEL", "u:4", "$.mail")
    duplicate = ("JSON.SET", "u:5", "$.mail", '"6"')
    refusal = client(*duplicate)
    late = start_server(shards=3)
    link(late, server)
    catch_up(server, replica, late)
    for each in (replica, late):
        writer, query = each.client(), ("IDX.QUERY", "mails", "RANGE", 0, 9)
        assert digest(each) == digest(server)
        wait_until(lambda: writer(*query) == client(*query))
        writer("REPLICAOF", "NO", "ONE")
        assert writer(*duplicate) == refusal and isinstance(refusal, Error)


def test_functions_arrive_and_scripts_only_read(start_server, server, client, replica):
    late = start_server()
    late.client()("FUNCTION", "LOAD", LIBRARY.format("own", ""))
    for name, ending in [("kept", "?"), ("gone", ""), ("kept", "!")]:
        client("FUNCTION", "LOAD", "REPLACE", LIBRARY.format(name, ending))
    client("FUNCTION", "DELETE", "gone")
    client("EVAL", "for n = 0, 9 do redis.call('SET', n, redis.call('TIME')[2]) end", 0)
    link(late, server)
    catch_up(server, replica, late)
    for reader in (replica.client(), late.client()):
        assert reader("FUNCTION", "LIST", "WITHCODE") == client("FUNCTION", "LIST", "WITHCODE")
        for key in range(10):
            assert reader("FCALL", "kept", 1, key) == client("GET", key) + b"!"
        assert reader("EVAL", "return redis.call('DBSIZE')", 0) == 10
        assert reader("EVAL", "return redis.call('DEL', 1)", 0).startswith(READONLY[:-1])
        assert reader("EVAL", "#!lua\nreturn 1", 0).startswith("READONLY")


def test_series_and_edges_arrive_and_rules_work_after_a_promotion(
    start_server, server, client, replica
):
    def add(writer, ms):
        writer.pipeline(("TS.ADD", f"in{n}", ms, n) for n in range(8))
        return writer("TS.MRANGE", "-", "+", "FILTER", "kind=sum")

    for n in range(8):
        client.pipeline(
            [("TS.CREATE", f"in{n}"), ("TS.CREATE", f"out{n}", "LABELS", "kind", "sum")]
        )
        client("TS.CREATERULE", f"in{n}", f"out{n}", "AGGREGATION", "sum", 10)
        client("EDGE.ADD", f"v{n}", "feeds", f"v{n + 1}")
    for ms in (1, 2, 11, 12):
        add(client, ms)
    client("TS.DEL", "in0", 1, 1)
    late = start_server(shards=3)
    link(late, server)
    catch_up(server, replica, late)
    for each in (replica, late):
        each.client()("REPLICAOF", "NO", "ONE")
    expected, walk = add(client, 21), "EDGE.WALK v0 LABELS feeds DEPTH 5".split()
    assert len(client(*walk)) == 5
    for each in (replica, late):
        assert add(each.client(), 21) == expected and len(expected[0][2]) == 2
        assert each.client()(*walk) == client(*walk) and digest(each) == digest(server)


def test_a_flush_or_swap_in_a_transaction_happens_once_and_in_its_place(server, client, replica):
    def fill(value):
        return ("MSET", *(word for n in range(20) for word in (f"{value}{n}", value)))

    steps = [fill("a"), ("SWAPDB", 0, 1), fill("b"), ("FLUSHDB",), fill("c"), ("SWAPDB", 0, 2)]
    client.pipeline([("MULTI",), *steps, fill("d"), ("EXEC",)])
    catch_up(server, replica)
    assert sample.summary(replica, []) == sample.summary(server, [])
    assert len(replica.info("keyspace")) == 3


def test_half_a_transaction_is_never_shown(start_server):
    primary, replica = start_server(shards=3), start_server("--routers", 2)
    bank = Bank(primary, "replica")
    link(replica, primary)
    readers, requests = [client_on(replica, router) for router in (0, 1)], on_the_wire(AUDIT)

    def audit():
        for reader in readers * 3:
            check_audit(reader.pipeline(requests)[-1])

    for _ in range(40):
        bank.run(audit)
    catch_up(primary, replica)
    assert digest(replica) == digest(primary)


def test_every_write_is_refused(client, server, replica):
    client("SET", "k", "v")
    catch_up(server, replica)
    reader = replica.client()
    for name in reader("COMMAND", "LIST", "FILTERBY", "ACLCAT", "write"):
        words = name.split(b"|")
        arity = abs(reader("COMMAND", "INFO", name)[0][1])
        assert reader(*words, *["1"] * (arity - len(words))) == READONLY, name
    replies = reader.pipeline([["MULTI"], ["GET", "k"], ["DEL", "k"], ["EXEC"], ["GET", "k"]])
    assert replies[1:3] == ["QUEUED", READONLY] and replies[3].startswith("EXECABORT")
    assert replies[4] == b"v"
    assert reader.pipeline([["MULTI"], ["MGET", "k", "l"], ["EXEC"]])[-1] == [[b"v", None]]
    assert reader("WAIT", 1, 0).startswith("ERR WAIT cannot be used with replica")


def test_becoming_a_replica_ends_the_writes_that_wait(start_server, server):
    other = start_server("--routers", 2)
    popper, waiter, queuer = client_on(other, 1), client_on(other, 0), other.client()
    popper.send("BLPOP", "queue", 0)
    waiter.send("WAIT", 1, 0)
    queuer.pipeline([["MULTI"], ["SET", "k", 1]])
    wait_until(lambda: other.info("clients")["blocked_clients"] == "2")
    link(other, server)
    assert popper.read() == READONLY
    assert waiter.read().startswith("UNBLOCKED")
    assert "READONLY" in queuer("EXEC")


@pytest.mark.parametrize("router", [0, 1])
def test_a_promoted_replica_takes_the_very_next_write(start_server, server, client, router):
    replica = start_server("--routers", 2)
    client("SET", "n", 1)
    link(replica, server)
    before, writer = offset(replica), client_on(replica, router)
    assert writer.pipeline([["REPLICAOF", "no", "one"], ["INCR", "n"]]) == ["OK", 2]
    assert writer("ROLE") == [b"master", offset(replica), []] and offset(replica) > before
    assert writer("REPLICAOF", "NO", "ONE") == "OK"
    wait_until(lambda: server.info("replication")["connected_slaves"] == "0")


def test_role_and_info_describe_both_ends(server, client, replica):
    client("SET", "k", 1)
    assert client("WAIT", 1, 0) == 1
    at, reader = offset(server), replica.client(protocol=3)
    assert client("ROLE") == [b"master", at, [[b"127.0.0.1", b"%d" % replica.port, b"%d" % at]]]
    assert reader("ROLE") == [b"slave", b"127.0.0.1", server.port, b"connected", at]
    assert reader("HELLO")[b"role"] == b"replica"
    assert reader("SLAVEOF", "127.0.0.1", server.port) == "OK Already connected to specified master"
    assert reader("CONFIG", "GET", "replicaof") == {b"replicaof": b"127.0.0.1 %d" % server.port}
    ours, theirs = replica.info(), server.info()
    assert theirs["slave0"].startswith(
        f"ip=127.0.0.1,port={replica.port},state=online,offset={at},"
    )
    assert (ours["role"], ours["master_port"]) == ("slave", str(server.port))
    assert (ours["slave_repl_offset"], ours["slave_priority"]) == (str(at), "100")
    assert ours["master_replid"] == theirs["master_replid"] and len(ours["master_replid"]) == 40


@pytest.mark.parametrize(
    "command, error",
    [
        ("REPLICAOF 127.0.0.1 port", "ERR Invalid master port"),
        ("REPLICAOF 127.0.0.1 65536", "ERR Invalid master port"),
        ("REPLICAOF a,b=c 1", "ERR Invalid master host"),
        ("WAIT x 0", "ERR value is not an integer"),
        ("WAIT 1 -1", "ERR timeout is negative"),
        ("WAITAOF 2 0 0", "ERR value is out of range"),
        ("PSYNC ? -1", "ERR only a kevy"),
        ("REPLCONF listening-port", "ERR syntax error"),
        ("REPLCONF ip-address a,b", "ERR REPLCONF ip-address"),
    ],
)
def test_bad_arguments_change_nothing(client, command, error):
    assert client(*command.split()).startswith(error)
    assert client("ROLE") == [b"master", 0, []]


def test_wait_counts_the_replicas_whose_slowest_shard_has_the_write(start_server):
    primary = start_server("--routers", 2)
    clients = [client_on(primary, router) for router in (0, 1)]
    quick, slow = (start_server("--replicaof", "127.0.0.1", primary.port) for _ in range(2))
    assert [client("WAIT", 2, 0) for client in clients] == [2, 2]
    with frozen(pid_of(slow, "shard1")):
        clients[0]("MSET", *range(40))
        assert [client("WAIT", 1, 0) for client in clients] == [1, 1]
        assert clients[0].pipeline([["WAIT", 2, 50], ["PING"]]) == [1, "PONG"]
        assert clients[0].pipeline([["MULTI"], ["WAIT", 2, 0], ["EXEC"]])[-1] == [1]
        clients[1].send("WAIT", 2, 0)
    assert clients[1].read() == 2
    assert digest(quick) == digest(slow) == digest(primary)


def test_a_client_that_leaves_in_a_wait_is_forgotten(server, client):
    client.send("WAIT", 1, 0)
    wait_until(lambda: server.info("clients")["blocked_clients"] == "1")
    client.close()
    wait_until(lambda: server.info("clients")["blocked_clients"] == "0")


def test_a_replica_without_a_disk_counts_only_for_wait(start_server, server, client, replica):
    diskless = start_server("--aof", "false")
    assert diskless.client()("WAITAOF", 1, 0, 0).startswith("ERR WAITAOF cannot be used when")
    link(diskless, server)
    assert client.pipeline([["SET", "k", 1], ["WAIT", 2, 0]]) == ["OK", 2]
    assert client("WAITAOF", 1, 1, 0) == [1, 1]
    assert client("WAITAOF", 1, 2, 50) == [1, 1]
    point(replica, diskless)
    assert "a primary needs aof = true" in link_error(replica)


def on_timed_parts(verb, field_verb, *time):
    yield from ((verb, key, *time) for key in ("text", "row:whole"))
    yield (field_verb, "row:small", *time, "FIELDS", 1, "note")
    yield (field_verb, "row:large", *time, "FIELDS", 1, "n")


def view_of_timed_parts(reader):
    queries = [f"IDX.QUERY {name} RANGE 0 9" for name in ("spread", "local")]
    queries += ["IDX.QUERY local RANGE 0 9 FILTER note EQ x", "VIEW.QUERY all"]
    queries += ["IDX.COUNT keys PREFIX row:"]
    lines = ["GET text", "HKEYS row:small", "HLEN row:large", "EXISTS row:whole", *queries]
    wait_until(lambda: "INDEXBUILDING" not in str(reader(*queries[0].split())))
    replies = reader.pipeline(line.split() for line in lines)
    return [*replies[:4], *(rows[::2] for _, rows in replies[4:-1]), replies[-1]]


@pytest.mark.parametrize("ending", ["lifted", "promoted"])
def test_what_is_due_is_hidden_until_its_fate_is_known(start_server, server, client, ending):
    rows, index = [b"row:small", b"row:large", b"row:whole"], "ON PREFIX row: FIELD n TYPE i64"
    client(*f"IDX.CREATE local {index} KIND range VALUES note".split())
    client(*f"IDX.CREATE spread {index} KIND range PARTITION global".split())
    client(*"IDX.CREATE keys ON PREFIX row: KIND key".split())
    client(*"VIEW.CREATE all QUERY local RANGE 0 9 ORDER BY local MODE materialized".split())
    client.pipeline(("HSET", row, "n", n, "note", "x") for n, row in enumerate(rows))
    client.pipeline([("SET", "text", 1), ("HSET", "row:large", *range(400))])
    replica = start_server("--maxmemory-policy", "allkeys-lru", shards=3)
    reader, hidden = replica.client(), [None, [b"n"], 201, 0, rows[:1], rows[:1], [], rows[:1], 2]
    with Cable(server) as cable:
        link(replica, cable)
        whole = view_of_timed_parts(reader)
        client.pipeline(on_timed_parts("PEXPIRE", "HPEXPIRE", 1000))
        assert client("WAIT", 1, 0) == 1
        cable.budget = 0
        assert client.pipeline(on_timed_parts("PERSIST", "HPERSIST")) == [1, 1, [1], [1]]
        wait_until(lambda: view_of_timed_parts(reader) == hidden)
        assert reader("DBSIZE") == 4 and replica.info("stats")["expired_keys"] == "0"
        assert reader("KEYS", "row:w*") == [] and "DRIFT" not in try_tool(replica, "doctor").output
        if ending == "lifted":
            cable.budget = None
            catch_up(server, replica)
            assert view_of_timed_parts(reader) == whole and syncs(server) == (1, 0)
        else:
            reader("REPLICAOF", "NO", "ONE")
            wait_until(lambda: reader("DBSIZE") == 2)
            assert view_of_timed_parts(reader) == hidden
        assert "DRIFT" not in try_tool(replica, "doctor").output


def test_only_the_primary_expires_and_evicts(start_server, server, client):
    replica = start_server("--maxmemory", "1mb", "--maxmemory-policy", "allkeys-random")
    link(replica, server)
    client.pipeline(("SET", n, "x" * 4000, *["PX", 20] * (n % 2)) for n in range(1000))
    wait_until(lambda: client("DBSIZE") == 500)
    catch_up(server, replica)
    assert replica.client()("DBSIZE") == 500 and offset(replica) == offset(server)


def test_watches_readers_subscribers_and_the_feed_hear_of_writes(start_server, server, client):
    replica = start_server("--notify-keyspace-events", "KA", "--feed-enabled", shards=1)
    link(replica, server)
    watcher, reader, subscriber = (replica.client() for _ in range(3))
    cursor = watcher("FEED.TAIL", 0)
    watcher.pipeline([["WATCH", "k"], ["MULTI"], ["GET", "k"]])
    subscriber("SUBSCRIBE", "__keyspace@0__:k")
    reader.send("XREAD", "BLOCK", 0, "STREAMS", "s", 0)
    client.pipeline([["RPUSH", "k", "a"], ["LPOP", "k"], ["XADD", "s", "1-1", "f", "v"]])
    assert reader.read() == [[b"s", [[b"1-1", [b"f", b"v"]]]]]
    assert [subscriber.read()[2] for _ in range(3)] == [b"rpush", b"lpop", b"del"]
    assert watcher("EXEC") is None
    frames = watcher("FEED.READ", 0, *cursor)[2]
    assert [words[0] for _, words in frames] == [b"RPUSH", b"LPOP", b"XADD"]


@pytest.mark.parametrize("router", [0, 1])
def test_what_is_published_reaches_replicas_behind_the_writes_before_it(start_server, router):
    primary, middle, last = (start_server("--routers", 2) for _ in range(3))
    link(middle, primary)
    link(last, middle)
    for server in (primary, middle):
        wait_until(lambda: "state=online" in server.info("replication")["slave0"])
    writer, listener, reader = client_on(primary, router), client_on(last, router), last.client()
    listener.pipeline([["SUBSCRIBE", "news"], ["SSUBSCRIBE", "news"]])
    for n, text in enumerate([b"", b"x" * 3_000_000, *[b"\0\r\n"] * 20], 1):
        assert writer.pipeline([["INCR", "n"], ["PUBLISH", "news", text]]) == [n, 0]
        assert listener.read() == [b"message", b"news", text]
        assert reader("GET", "n") == b"%d" % n
    writer.pipeline(("SPUBLISH", "news", n) for n in range(5000))
    assert all(listener.read() == [b"smessage", b"news", b"%d" % n] for n in range(5000))
    assert syncs(primary) == syncs(middle) == (1, 0)


def test_a_replica_can_have_replicas(start_server, server, client, replica):
    last, other = start_server(), start_server()
    link(last, replica)
    client("MSET", *range(100))
    wait_until(lambda: digest(last) == digest(server))
    other.client()("SET", "other", 1)
    link(replica, other)
    wait_until(lambda: digest(last) == digest(other))
    assert syncs(replica)[0] == 2


def test_no_server_follows_itself(server, client, replica):
    client("SET", "k", 1)
    catch_up(server, replica)
    point(server, replica)
    wait_until(lambda: all("NOMASTERLINK" in link_error(each) for each in (server, replica)))
    point(server, server)
    wait_until(lambda: "its own replica" in link_error(server))
    assert client("GET", "k") == b"1"


def test_operators_see_and_end_the_link(server, client, replica):
    reader = replica.client()
    assert b" flags=S " in client("CLIENT", "LIST", "TYPE", "replica")
    assert b" addr=127.0.0.1:%d " % server.port in reader("CLIENT", "LIST", "TYPE", "master")
    client("SET", "k", 1)
    catch_up(server, replica)
    for resumed, (asker, kind) in enumerate([(client, "replica"), (reader, "master")], 1):
        asker("CLIENT", "KILL", "TYPE", "normal")
        assert asker("CLIENT", "KILL", "TYPE", kind) == 1
        wait_until(lambda: syncs(server) == (1, resumed))
        assert client.pipeline([["INCR", "k"], ["WAIT", 1, 0]]) == [resumed + 1, 1]


def test_a_paused_replica_stands_still(client, replica):
    reader = replica.client()
    reader("CLIENT", "PAUSE", 100000, "WRITE")
    assert client.pipeline([["SET", "k", 1], ["WAIT", 1, 100]]) == ["OK", 0]
    client("CLIENT", "PAUSE", 100000, "WRITE")
    assert reader.pipeline([["GET", "k"], ["CLIENT", "UNPAUSE"]]) == [None, "OK"]
    assert client("WAIT", 1, 0) == 1


def test_the_role_can_be_written_to_the_file(server, replica):
    assert replica.client()("CONFIG", "REWRITE") == "OK"
    assert f'replicaof = "127.0.0.1 {server.port}"' in replica.config_file.read_text()
    replica.restart()
    catch_up(server, replica)
    replica.client()("REPLICAOF", "NO", "ONE")
    replica.restart()
    assert replica.info("replication")["role"] == "master"


def test_a_primary_with_too_few_replicas_refuses_writes(start_server):
    primary = start_server("--min-replicas-to-write", 1, "--min-replicas-max-lag", 1)
    client, replica = primary.client(), start_server()
    assert client.pipeline([["SET", "k", 1], ["GET", "k"]]) == [NOREPLICAS, None]
    assert client("EVAL", "return redis.call('SET', 'k', 1)", 0).startswith("NOREPLICAS")
    assert "writes are refused" in try_tool(primary, "doctor").output
    with Cable(primary) as cable:
        link(replica, cable)
        wait_until(lambda: client("SET", "k", 1) == "OK")
        with frozen(pid_of(replica, "router0")):
            wait_until(lambda: client("MSET", "k", 2, "l", 2) == NOREPLICAS)
            wait_until(lambda: "lags by" in try_tool(primary, "doctor").output)
        wait_until(lambda: client("SET", "k", 3) == "OK")
    wait_until(lambda: client("SET", "k", 4) == NOREPLICAS)
    outcome = try_tool(replica, "doctor")
    assert outcome.code == 1 and "the link to the primary is down" in outcome.output


def test_the_primary_wants_its_password(start_server):
    primary, replica = start_server("--requirepass", "sesame"), start_server()
    point(replica, primary)
    assert "NOAUTH" in link_error(replica)
    replica.client()("CONFIG", "SET", "masterauth", "salami")
    wait_until(lambda: "WRONGPASS" in link_error(replica))
    replica.client()("CONFIG", "SET", "masterauth", "sesame")
    writes = [["AUTH", "sesame"], ["SET", "k", 1], ["WAIT", 1, 0]]
    assert primary.client().pipeline(writes)[-1] == 1
    assert replica.client()("GET", "k") == b"1"
    assert "sesame" not in replica.log() and "salami" not in replica.log()


def test_the_link_needs_two_commands_there_and_no_rights_here(start_server, server, client):
    client(*"ACL SETUSER copier on >sesame +replconf".split())
    replica = start_server("--masteruser", "copier", "--masterauth", "sesame")
    point(replica, server)
    assert "NOPERM" in link_error(replica)
    client(*"ACL SETUSER copier +psync".split())
    reader = replica.client()
    assert client.pipeline([["SET", "k", 1], ["WAIT", 1, 0]]) == ["OK", 1]
    reader(*"ACL SETUSER default -@write resetkeys %R~k".split())
    assert client.pipeline([["MSET", "k", 2, "l", 2], ["WAIT", 1, 0]]) == ["OK", 1]
    assert reader("GET", "k") == b"2" and syncs(server) == (1, 0)


def test_the_link_speaks_tls_and_checks_both_certificates(own, start_server, authority):
    trust = ["--tls-ca-cert-file", authority.cert]
    primary = own(TlsServer(authority, *trust))
    primary.start()
    primary.client().pipeline(("SET", n, "x" * 5000) for n in range(300))
    flags = ["--tls-replication", "--replicaof", f"127.0.0.1:{primary.tls_port}"]
    identity = ["--tls-cert-file", authority.client.cert, "--tls-key-file", authority.client.key]
    assert "TLS failed" in link_error(start_server(*flags, *identity))
    assert link_error(start_server(*flags, *trust))
    replica = start_server(*flags, *trust, *identity)
    assert primary.client().pipeline([["SET", "k", 1], ["WAIT", 1, 0]]) == ["OK", 1]
    assert digest(replica) == digest(primary) and syncs(primary) == (1, 0)
