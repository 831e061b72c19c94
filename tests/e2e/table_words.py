"""What the tests of tables and of advice share."""

from harness.indexes import once_built

BASE = (
    "t PREFIX u: PK id COLUMN id str COLUMN name str COLUMN age i64 COLUMN dept str COLUMN pay f64"
)


def run(client, line):
    return client(*line.split())


def when_built(client, line):
    return once_built(client, *line.split())


def pairs(reply):
    assert isinstance(reply, list), reply
    return {label.decode(): value for label, value in zip(reply[::2], reply[1::2], strict=True)}


def column_of(replies, label):
    return [pairs(reply)[label].decode() for reply in replies]


def index_names(client):
    return column_of(client("IDX.LIST"), "name")
