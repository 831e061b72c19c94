"""What the soak's servers are told once: users, functions, and indexes of every kind.

Keys under `lane:` have a model (lane.py). Those under `loose:` have none, since they expire.
"""

from __future__ import annotations

from harness.resp import Client, Error

PASSWORD = "sesame"
LANES = 3

# Its arguments are commands, each behind its length. It declares none of their keys.
BATCH = """
local replies, at = {}, 1
while at <= #ARGV do
    local last = at + tonumber(ARGV[at])
    replies[#replies + 1] = redis.pcall(unpack(ARGV, at + 1, last))
    at = last + 1
end
return replies
"""
LIBRARY = f"#!lua name=soak\nredis.register_function('batch', function(KEYS, ARGV) {BATCH} end)"

DECLARATIONS = [
    line.split()
    for line in (
        "IDX.CREATE age ON PREFIX lane: FIELD age TYPE i64 KIND range VALUES team",
        "IDX.CREATE team ON PREFIX lane: FIELD team TYPE str KIND range",
        "IDX.CREATE spread ON PREFIX lane: FIELD team TYPE str KIND range VALUES age"
        " PARTITION global",
        "IDX.CREATE mail ON PREFIX lane:0: FIELD mail TYPE str KIND unique ENFORCE",
        "IDX.CREATE ages ON PREFIX lane: FIELD age TYPE i64 KIND agg GROUPBY team",
        "IDX.CREATE words ON PREFIX lane: FIELD note TYPE str KIND text WITH POSITIONS",
        "IDX.CREATE near ON PREFIX lane: FIELD place TYPE vector KIND ann DIM 3 DISTANCE l2 EF 16",
        "IDX.CREATE keys ON PREFIX lane:1: KIND key",
        "TABLE.DECLARE staff PREFIX lane: PK mail COLUMN mail str COLUMN team str COLUMN age i64"
        " INDEX mail unique GLOBAL ORDERPATH seniors ON team THEN age DESC",
        "TABLE.DECLARE recent PREFIX lane: PK age COLUMN age i64 COLUMN note str"
        " INDEX age range VALUES note WINDOW age SPAN 20 BUCKET 10",
        "VIEW.CREATE young QUERY ( AND age RANGE 0 40 team RANGE 0 2 ) ORDER BY age",
        "VIEW.CREATE eldest QUERY team RANGE 0 9 ORDER BY age DESC MODE materialized TOPK 10"
        " VIA {key}",
        "IDX.CREATE loose_age ON PREFIX loose: FIELD age TYPE i64 KIND range",
        "IDX.CREATE loose_spread ON PREFIX loose: FIELD age TYPE i64 KIND range PARTITION global",
        "IDX.CREATE loose_words ON PREFIX loose: FIELD note TYPE str KIND text",
        "IDX.CREATE loose_near ON PREFIX loose: FIELD place TYPE vector KIND ann DIM 3 M 4 EF 16",
        "VIEW.CREATE loose_young QUERY loose_age RANGE 0 40 ORDER BY loose_age MODE materialized",
    )
]

# Their answers depend on the lanes' keys alone, and not on the shard count.
QUERIES = [
    line.split()
    for line in (
        "IDX.QUERY age RANGE 10 60 FACET team LIMIT 1000",
        "IDX.QUERY spread RANGE 0 9 LIMIT 1000 FIELDS age",
        "IDX.QUERY mail RANGE 0 9 LIMIT 1000",
        "IDX.QUERY ages GROUPS BY sum",
        "IDX.QUERY words MATCH word1* HIGHLIGHT",
        "IDX.QUERY near KNN csv:40,50,60",
        "IDX.QUERY HYBRID words MATCH word7 near KNN csv:1,2,3",
        "IDX.QUERY keys PREFIX lane:1: LIMIT 1000",
        "IDX.QUERY COMPOSE AND age RANGE 20 70 team EQ 1-1",
        "IDX.QUERY staff.mail RANGE 0 9 LIMIT 1000",
        "IDX.QUERY staff.seniors WHERE team EQ 2-1",
        "IDX.QUERY recent.age RANGE 0 100 LIMIT 1000",
        "VIEW.QUERY young LIMIT 1000",
        "VIEW.QUERY eldest LIMIT 10 FIELDS mail",
        "TS.MRANGE - + AGGREGATION sum 1000 FILTER kind=level",
    )
]


def run(client: Client, *commands: list[str]) -> None:
    for command, reply in zip(commands, client.pipeline(commands)):
        assert not isinstance(reply, Error), f"{command} gave {reply!r}"


def declare(client: Client) -> None:
    users = [f"lane{n} ~lane:{n}:* %R~lane:* +@all -@admin" for n in range(LANES)]
    for user in (*users, "replica +psync +replconf"):
        run(client, ["ACL", "SETUSER", *user.split(), "on", f">{PASSWORD}"])
    run(client, ["FUNCTION", "LOAD", LIBRARY], *DECLARATIONS)


def declare_again(client: Client, declaration: list[str]) -> None:
    family, name = declaration[0].split(".")[0], declaration[1]
    run(client, [f"{family}.DROP", name], declaration)
