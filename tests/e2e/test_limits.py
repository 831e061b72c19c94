"""The table of limits is true, and a server with little memory to spare refuses what passes one."""

import re
import resource
from math import prod

import pytest

from harness.children import is_sanitized
from harness.paths import SOURCE_DIR
from harness.resp import Error
from harness.server import Server

UNITS = {"KIB": 1 << 10, "MIB": 1 << 20, "GIB": 1 << 30}
SPARE_BYTES = 96 << 20
OUT_OF_REACH = {"COMMANDS"}


def limits_in_code():
    header = (SOURCE_DIR / "libkevy/base/limits.h").read_text()
    found = {}
    for name, text in re.findall(r"^(?:#define|   ) KEVY_MAX_(\w+) =?([^,/\n]+)", header, re.M):
        terms = re.sub(r"[()]|KEVY_", "", text).replace("1 << 20", "MIB").split("+")
        number = sum(
            prod(UNITS.get(factor.strip()) or int(factor) for factor in term.split("*"))
            for term in terms
        )
        found[name] = number * UNITS.get(name[-3:], 1)
    return found


LIMITS = limits_in_code()


def test_the_table_has_every_limit_at_its_value():
    page = (SOURCE_DIR / "docs/limits.md").read_text()
    rows = re.findall(r"\| ([\d,]+) ?(\w*) \|[^|]*\| `(\w+)` \|$", page, re.M)
    stated = {
        name: int(number.replace(",", "")) * UNITS.get(unit.upper(), 1)
        for number, unit, name in rows
    }
    assert stated == {name: LIMITS[name] for name in LIMITS.keys() - OUT_OF_REACH}


def cap_memory(pid):
    with open(f"/proc/{pid}/status") as status:
        used_bytes = int(re.search(r"VmSize:\s*(\d+)", status.read())[1]) << 10
    resource.prlimit(pid, resource.RLIMIT_AS, (used_bytes + SPARE_BYTES,) * 2)


SETTING = """
    HSET r:1 n 1 t word v csv:1,2
    IDX.CREATE n ON PREFIX r: FIELD n TYPE i64 KIND range VALUES n TYPES i64
    IDX.CREATE t ON PREFIX r: FIELD t TYPE str KIND text WITH POSITIONS
    IDX.CREATE v ON PREFIX r: FIELD v TYPE vector KIND ann DIM 2
    IDX.CREATE g ON PREFIX r: FIELD n TYPE i64 KIND agg GROUPBY t
    JSON.SET j $ 0
    TS.ADD s 0 0
    TS.ADD s 1000000000 0
    SADD set member
    SETRANGE wide 99999 x
"""


@pytest.fixture(scope="module")
def capped():
    """A sanitizer holds freed memory back, so under one there is no cap."""
    with Server() as server:
        for line in SETTING.strip().splitlines():
            assert not isinstance(server.client()(*line.split()), Error), line
        for pid in [] if is_sanitized(server) else server.pids():
            cap_memory(pid)
        pids = server.pids()
        yield server
        assert server.pids() == pids, server.log()


def each(template, count):
    return " ".join(template.format(number) for number in range(count))


def tree(leaves):
    return "n EQ 1" if leaves == 1 else f"( OR {tree(leaves // 2)} {tree(leaves - leaves // 2)} )"


INDEX = "IDX.CREATE new ON PREFIX p: FIELD f"
VECTORS = f"{INDEX} TYPE vector KIND ann DIM"
TABLE = "TABLE.DECLARE new PREFIX p: PK c0"

# For each limit, a request with so many of the thing. A tab is a blank within a word.
REQUESTS = {
    "NAME_BYTES": lambda n: f"IDX.CREATE new ON PREFIX {'p' * n} FIELD f TYPE str KIND range",
    "COLUMNS": lambda n: f"{INDEX} TYPE str KIND range VALUES {each('c{}', n)}",
    "PATH_COLUMNS": lambda n: f"{TABLE} {each('COLUMN c{} i64', 9)} ORDERPATH p ON "
    + each("c{} THEN", n).removesuffix("THEN"),
    "FILTERS": lambda n: f"IDX.QUERY n EQ 1 {each('FILTER n EQ {}', n)}",
    "PAGE_ROWS": lambda n: f"EDGE.WALK a LABELS l LIMIT {n}",
    "TOP_ROWS": lambda n: f"IDX.QUERY g GROUPS LIMIT {n}",
    "TABLE_COLUMNS": lambda n: f"{TABLE} {each('COLUMN c{} i64', n)}",
    "TABLE_PATHS": lambda n: f"{TABLE} COLUMN c0 i64 {each('ORDERPATH p{} ON c0', n)}",
    "VIEW_LEAVES": lambda n: f"VIEW.CREATE new QUERY {tree(n)} ORDER BY n",
    "VIEW_LEVELS": lambda n: "VIEW.CREATE new QUERY "
    + f"{'( OR ' * (n - 1)} n EQ 1 {'n EQ 1 ) ' * (n - 1)} ORDER BY n",
    "WEIGHT": lambda n: f"IDX.CREATE new ON PREFIX p: FIELDS f WEIGHTS {n} TYPE str KIND text",
    "MATCH_ROWS": lambda n: f"IDX.QUERY t MATCH word LIMIT {n}",
    "MATCH_WORDS": lambda n: "IDX.QUERY t MATCH " + "word\t" * n,
    "PHRASE_WORDS": lambda n: 'IDX.QUERY t MATCH "' + "word\t" * n + '"',
    "WIDE_WORDS": lambda n: "IDX.QUERY t MATCH " + each("w{}*", n).replace(" ", "\t"),
    "TYPOS": lambda n: f"IDX.QUERY t MATCH word TYPO {n}",
    "DIMENSIONS": lambda n: f"{VECTORS} {n}",
    "M": lambda n: f"{VECTORS} 2 M {n}",
    "BUILD_EF": lambda n: f"{VECTORS} 2 EF {n}",
    "QUERY_EF": lambda n: f"IDX.QUERY v KNN csv:1,1 EF {n}",
    "DOCUMENT_DEPTH": lambda n: f"JSON.SET new $ {'[' * n}{']' * n}",
    "PATH_BYTES": lambda n: f"JSON.GET j {'$.'.ljust(n, 'a')}",
    "SUM_DIGITS": lambda n: f"JSON.NUMINCRBY j $ {'1' * n}",
    "SUM_DECIMALS": lambda n: f"JSON.NUMINCRBY j $ 0.{'1' * n}",
    "LABELS": lambda n: f"TS.CREATE new LABELS {each('l{} v', n)}",
    "CHUNK_BYTES": lambda n: f"TS.CREATE new CHUNK_SIZE {n}",
    "LISTED_TIMES": lambda n: f"TS.RANGE s - + FILTER_BY_TS {each('{}', n)}",
    "AGGREGATORS": lambda n: f"TS.RANGE s - + AGGREGATION {','.join(['sum'] * n)} 1",
    "EDGE_FIELDS": lambda n: f"EDGE.ADD a l b FIELDS {each('f{} v', n)}",
    "WALK_LABELS": lambda n: f"EDGE.WALK a LABELS {each('l{}', n)}",
    "WALK_DEPTH": lambda n: f"EDGE.WALK a LABELS l DEPTH {n}",
    "DENIALS": lambda n: f"CONFIG SET acllog-max-len {n}",
    "PASSWORD_BITS": lambda n: f"ACL GENPASS {n}",
    "TRACKED_PREFIXES": lambda n: f"CLIENT TRACKING ON BCAST {each('PREFIX {}:', n)}",
}


def words_of(line):
    return [word for word in line.split(" ") if word]


@pytest.mark.parametrize("name", REQUESTS)
def test_a_request_is_served_up_to_its_limit_and_refused_past_it(capped, name):
    client = capped.client(protocol=3)
    for count in (LIMITS[name] + 1, LIMITS[name] + 20_000):
        assert client(*words_of(REQUESTS[name](count))).startswith("ERR ")
    assert not isinstance(client(*words_of(REQUESTS[name](LIMITS[name]))), Error)
    client.pipeline([verb, "new"] for verb in ("DEL", "TABLE.DROP", "IDX.DROP", "VIEW.DROP"))
    client.close()


@pytest.mark.parametrize(
    "line",
    [
        f"SETRANGE new {LIMITS['STRING_BYTES']} x",
        f"SETBIT new {8 * LIMITS['STRING_BYTES']} 1",
        f"BITFIELD new SET u8 {8 * LIMITS['STRING_BYTES']} 1",
        f"SRANDMEMBER set -{LIMITS['SAMPLE_PICKS'] + 1}",
        f"HRANDFIELD r:1 -{2**62}",
        "LCS wide wide",
        "TS.RANGE s - + AGGREGATION sum 1 EMPTY",
        "JSON.NUMINCRBY j $ 1e999999999",
        "JSON.NUMINCRBY j $ 1e-999999999",
        f"ACL SETUSER new ~{'k' * LIMITS['USER_KIB']}",
    ],
    ids=lambda line: line[:40],
)
def test_a_short_request_for_a_huge_result_is_refused(capped, line):
    client = capped.client()
    assert client(*line.split()).startswith("ERR ")
    assert client("EXISTS", "new") == 0


@pytest.mark.parametrize(
    "start",
    [
        b"*%d\r\n" % (LIMITS["ARGUMENTS"] + 1),
        b"*1\r\n$%d\r\n" % (LIMITS["STRING_BYTES"] + 1),
        b"x" * (LIMITS["INLINE_BYTES"] + 1),
    ],
    ids=["arguments", "string", "inline"],
)
def test_a_request_that_claims_too_much_ends_its_connection(capped, start):
    client = capped.client()
    client.write(start)
    assert client.read().startswith("ERR Protocol error")
    assert client.is_closed()


def test_what_is_claimed_within_the_limits_takes_no_addresses_either(capped):
    claim = b"*%d\r\n$%d\r\nabc" % (LIMITS["ARGUMENTS"], LIMITS["STRING_BYTES"])
    claimants = [capped.client() for _ in range(8)]
    for client in claimants:
        client.write(b"PING\r\n" + claim)
    assert [client.read() for client in claimants] == ["PONG"] * 8
    assert capped.client()("SCARD", "set") == 1
