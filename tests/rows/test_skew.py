"""Joins in which one key has most rows: the answer is the same, and the reducers share the work."""

import collections
import csv
import gzip
import random

import pytest

from rows import reference

PAD = "x" * 200  # So that few rows make a side too large to give to every mapper.


def rows_of(rng, count, hot_share, side):
    keys = ["hot" if rng.random() < hot_share else str(rng.randrange(20_000)) for _ in range(count)]
    return [[key, f"{side}{i}{PAD}", str(i % 10)] for i, key in enumerate(keys)]


def expected_rows(left, right, how):
    """The plain reference, a key at a time."""
    sides = collections.defaultdict(lambda: ([], []))
    for place, rows in enumerate((left, right)):
        for row in rows:
            sides[row[0]][place].append(row)
    absent = ["absent", "", ""]  # The reference takes the width from a left row.
    rows = [
        row for one, other in sides.values() for row in reference.join([absent, *one], other, how)
    ]
    return sorted(row for row in rows if row[0] != "absent")


def join(cluster, how, *words):
    """The rows of each part."""
    options = ["--on", "k", "--how", how, "--reducers", "4", "--split-size", "1M", *words]
    sides = ["--input", "left=left", "--input", "right=right"]
    cluster("submit", "join", *sides, *options, "--output", "out", "--overwrite")
    parts = sorted((cluster.folder / "out").glob("part-*"))
    return [list(csv.reader(part.read_text().splitlines()))[1:] for part in parts]


def write(cluster, left, right):
    cluster.write("left/a.csv", reference.to_text([["k", "a", "m"], *left], ","))
    cluster.write("right/b.csv", reference.to_text([["k", "b", "n"], *right], ","))


@pytest.mark.parametrize("hot_side", [0, 1])
@pytest.mark.parametrize("others", [0, 2])
def test_a_hot_key_is_shared_out(cluster, hot_side, others):
    rng = random.Random(f"{hot_side} {others}")
    sides = [rows_of(rng, 11_000, 0, "l"), rows_of(rng, 11_000, 0, "r")]
    sides[hot_side] = rows_of(rng, 11_000, 0.9, "h")
    sides[1 - hot_side] += [["hot", f"other{i}", str(9 * i)] for i in range(others)]
    write(cluster, *sides)
    for how in ("inner", "left", "full", "semi", "anti"):
        parts = join(cluster, how)
        rows = sorted(row for part in parts for row in part)
        assert rows == expected_rows(*sides, how), how
        if sum(row[0] == "hot" for row in rows) > 1000:
            assert max(map(len, parts)) < 0.4 * len(rows), how
    for column, place in (("m", 2), ("n", 4)):
        rows = sorted(
            row for part in join(cluster, "full", "--where", f"{column}!=9") for row in part
        )
        assert rows == [row for row in expected_rows(*sides, "full") if row[place] != "9"]


def test_a_key_that_the_sample_misses_and_memory_cannot_hold(cluster):
    """A compressed file shows only its start, so its reducer has to sort that key's bucket."""
    rng = random.Random(1)
    left = rows_of(rng, 11_000, 0, "l") + [["hot", "one", "1"]]
    right = rows_of(rng, 3000, 0, "r") + rows_of(rng, 17_000, 0.99, "h")
    write(cluster, left, right)
    plain = cluster.folder / "right/b.csv"
    plain.with_suffix(".csv.gz").write_bytes(gzip.compress(plain.read_bytes(), 1))
    plain.unlink()
    parts = join(cluster, "full")
    assert sorted(row for part in parts for row in part) == expected_rows(left, right, "full")
    assert join(cluster, "full", "-D", "millrace.buffer.bytes=100000") == parts


def test_rows_with_no_key_are_shared_out(cluster):
    left = [["", f"{i}{PAD}", "1"] for i in range(11_000)]
    write(cluster, left, [["k", "b", "1"]])
    parts = join(cluster, "full")
    assert sum(map(len, parts)) == 11_001
    assert max(map(len, parts)) < 4000


def test_a_key_that_is_hot_only_within_quotes(cluster):
    """A piece of the sample starts within a cell, whose lines look like rows that have a match."""
    left = [[str(i), "\n".join(["hot,a,1"] * 15_000), "1"] for i in range(20)]
    write(cluster, left, [["hot", "b", "2"]])
    options = ["--input", "left=left", "--input", "right=right", "--on", "k", "--how", "full"]
    cluster("submit", "join", *options, "--output", "out")
    text = (cluster.folder / "out/part-r-00000").read_text()
    assert (text.count("hot,,,b,2\n"), text.count('",1,,\n')) == (1, 20)
