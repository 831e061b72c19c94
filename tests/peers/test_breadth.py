"""Every case of the benchmark runs without an error, on tiny data. No figure is judged."""

import pytest

from bench.breadth import Row, at_size, measure, parse_options, read_shapes
from bench.contenders import Cost


@pytest.mark.parametrize("shape", read_shapes(), ids=lambda shape: shape.name)
def test_every_case_runs(shape):
    rows = list(measure(shape, parse_options(["--size", "10", "--seconds", "1e-9", "--free"])))

    assert rows and all(row.growth("kevy") > 0 and row.shape in str(row) for row in rows)


def test_the_size_is_written_out():
    assert at_size("SET k:{N} N/2 NX MIN N00", 50) == "SET k:{50} 25 NX MIN 5000"


def test_a_row_is_judged_at_its_worse_size():
    costs = {
        10: {"kevy": Cost(1, 1), "valkey": Cost(3, 3)},
        100: {"kevy": Cost(10, 10), "valkey": Cost(5, 5)},
    }

    assert Row("shape", "case", "flat", costs).ratio() == 0.5
    assert Row("shape", "case", "flat", costs).faults() == ["SLOWER", "GROWS"]
    assert Row("shape", "case", "linear", costs).faults() == ["SLOWER"]
