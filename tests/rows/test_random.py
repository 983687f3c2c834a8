"""Every table job against a plain reference, on awkward cells, in random splits and with spills."""

import csv
import json
import random
from decimal import Decimal

import pytest

from rows import reference

TEXTS = [
    *("", "", "a", "A", "ab", "a b", " a", "a ", "é", "北京", "#x", "NA", "Total", "=1+1", "\\"),
    *("01", "1", "1.0", "12", "123", "12-3", "12a", "123a", "1é", "1234567890", "12345678901x"),
    *("12345678901234567", "123456789012345678", "1234567890123456789012345678:"),
    *("a,b", "a;b", "a\tb", "a|b", '"', '""', '5" nail', '"a"', 'say "hi", ok', "\x01", "1\x02"),
    *("\n", "a\r\nb", "a\rb", '",\n",\n', 'x,1,2\n"y",3,4\n', "k,n,t,note\n", "long " * 60),
]  # fmt: skip
NUMBERS = ["", "0", "-0", "7", "007", "-3", "1.50", "1.5", "-0.25", "9e-05", "1E3", "9" * 25]
HEADER = ["k", "n", "t", "note"]


class Case:
    """A random table in a few files, and random ways to run a job on it."""

    def __init__(self, cluster, seed):
        self.cluster = cluster
        self.rng = rng = random.Random(seed)
        self.format = rng.choice(["csv", "tsv", "jsonl"])
        self.split_sizes = [rng.randint(700, 3000), rng.randint(700, 3000), "1M"]
        keys = rng.sample(TEXTS, rng.choice([2, 8, 30]))
        self.rows = [
            [rng.choice(keys), self.number(), rng.choice(TEXTS + NUMBERS), rng.choice(TEXTS)]
            for _ in range(rng.choice([20, 150, 400]))
        ]
        self.rows = [row for row in self.rows if any(row)]

    def number(self):
        rng = self.rng
        return rng.choice([rng.choice(NUMBERS), str(rng.randint(-999, 99999))])

    def write(self, folder, header, rows):
        rng = self.rng
        cut = rng.choice([len(rows), rng.randint(1, len(rows))])
        is_json = rng.random() < 0.3
        for name, part in (("a", rows[:cut]), ("b", rows[cut:])):
            order = (
                rng.sample(range(len(header)), len(header)) if name == "b" else range(len(header))
            )
            table = [[row[i] for i in order] for row in [header, *part]]
            if is_json:
                objects = [dict(zip(table[0], row, strict=True)) for row in table[1:]]
                lines = [json.dumps(row, ensure_ascii=rng.random() < 0.5) for row in objects]
                text = "".join(line + "\n" for line in lines)
            else:
                quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
                text = reference.to_text(table, rng.choice(",\t;|"), quoting=quoting)
            self.cluster.write(f"{folder}/{name}", text)
        return is_json

    def run(self, job, *words, reducers=True):
        """The rows of each part. It notes their header."""
        rng = self.rng
        options = ["--split-size", rng.choice(self.split_sizes), "--format", self.format]
        options += ["-D", f"millrace.buffer.bytes={rng.choice([2000, 20000])}"]
        options += ["--reducers", rng.randint(1, 3)] if reducers else []
        self.cluster("submit", job, *words, *options, "--output", "out", "--overwrite")
        folder = self.cluster.folder / "out"
        return [self.read(part.read_bytes().decode()) for part in sorted(folder.glob("part-*"))]

    def read(self, text):
        if self.format != "jsonl":
            self.header, *rows = reference.from_text(text, "\t" if self.format == "tsv" else ",")
            return rows
        objects = [
            json.loads(line, parse_int=str, parse_float=str) for line in text.split("\n")[:-1]
        ]
        if objects and set(objects[0]) == set(HEADER):
            objects = [{name: row[name] for name in HEADER} for row in objects]
        self.header = list(objects[0]) if objects else getattr(self, "header", None)
        return [[cell or "" for cell in row.values()] for row in objects]


@pytest.fixture(params=range(12))
def case(request, cluster):
    made = Case(cluster, f"{request.node.originalname} {request.param}")
    made.is_json = made.write("in", HEADER, made.rows)
    return made


def joined(parts):
    return [row for part in parts for row in part]


def test_a_plain_group(case):
    """These questions have a loop of their own."""
    by, sums = case.rng.choice([[0], [0, 3]]), case.rng.choice([[], ["--sum", "n"]])
    parts = case.run("group", "in", "--by", ",".join(HEADER[i] for i in by), "--count", *sums)
    assert sorted(joined(parts)) == sorted(
        [*key, *reference.totals(rows, 1, 2)[: 2 if sums else 1]]
        for key, rows in reference.groups_of(case.rows, by)
    )


@pytest.mark.parametrize("memory", [[], ["-D", "millrace.buffer.bytes=200000"]])
def test_whole_sums_of_many_groups_meet_those_that_are_not(cluster, memory):
    """Short keys with small whole sums have a table of their own, and a key may be in both."""
    rng = random.Random(1)
    keys = [f"{n:x>{rng.choice([1, 14, 15, 16])}}" for n in range(9000)]
    edges = [sign * (2**bits + step) for sign in (1, -1) for bits in (31, 63) for step in (-1, 0)]
    odd = [*map(str, edges), "0.5", "", "-0"]
    rows = [
        [rng.choice(keys), rng.choice(odd) if rng.random() < 0.1 else str(rng.randint(-9, 10**8))]
        for _ in range(40_000)
    ]
    source = cluster.write("in.csv", "k,n\n" + "".join(f"{k},{n}\n" for k, n in rows))
    words = ["--by", "k", "--count", "--sum", "n", "--split-size", "300KiB", "--reducers", "1"]
    lines = cluster.submit("group", source, *words, *memory).lines
    assert [line.split(",") for line in lines[1:]] == [
        [*key, *reference.totals(group, 1, 1)[:2]] for key, group in reference.groups_of(rows, [0])
    ]


def test_group(case):
    by = case.rng.choice([[], [0], [0, 3]])
    words = ["--by", ",".join(HEADER[i] for i in by)] if by else []
    words += ["--count", "--sum", "n", "--min", "n", "--max", "n", "--mean", "n", "--distinct", "t"]
    parts = case.run("group", "in", *words)
    assert case.header[len(by) :] == ["count", "sum_n", "min_n", "max_n", "mean_n", "distinct_t"]
    for part in parts:
        keys = [reference.as_bytes(row[: len(by)]) for row in part]
        assert keys == sorted(keys)
    written = sorted(joined(parts), key=lambda row: reference.as_bytes(row[: len(by)]))
    assert [[*row[:-2], row[-2] and float(row[-2]), row[-1]] for row in written] == [
        [*key, *reference.totals(rows, 1, 2)] for key, rows in reference.groups_of(case.rows, by)
    ]


def test_group_in_order(case):
    names = ["k", "n", "count", "sum_n", "max_n", "distinct_t"]
    by = case.rng.choice([[0], [0, 1]])
    words = ["--by", ",".join(names[i] for i in by), "--count", "--sum", "n", "--max", "n"]
    words += ["--distinct", "t"]
    names = [name for place, name in enumerate(names) if place > 1 or place in by]
    terms = [(place, case.rng.random() < 0.5) for place in case.rng.sample(range(len(names)), 2)]
    order = ",".join(names[place].upper() + (":desc" if down else "") for place, down in terms)
    limit = case.rng.choice([None, 1, 5])
    rows = [
        [*key, *(reference.totals(rows, 1, 2)[i] for i in (0, 1, 3, 5))]
        for key, rows in reference.groups_of(case.rows, by)
    ]
    parts = case.run(
        "group", "in", *words, "--order", order, *(["--limit", limit] if limit else [])
    )
    assert joined(parts) == reference.in_order(rows, terms)[:limit]


def random_order(case):
    terms = [(place, case.rng.random() < 0.5) for place in case.rng.sample(range(3), 2)]
    # Lines of JSON that are kept whole break ties by their bytes, and not cell by cell.
    if case.is_json and case.format == "jsonl":
        case.format = "csv"
    return terms, ",".join(HEADER[i] + (":desc" if down else "") for i, down in terms)


def test_sort(case):
    terms, order = random_order(case)
    assert joined(case.run("sort", "in", "--order", order)) == reference.in_order(case.rows, terms)


def test_top(case):
    terms, order = random_order(case)
    limit = case.rng.randint(1, 5)
    written = joined(case.run("top", "in", "--by", "k", "--order", order, "--limit", limit))
    groups = reference.groups_of(case.rows, [0])
    assert sorted(written, key=lambda row: row[0].encode()) == [
        row for _, rows in groups for row in reference.in_order(rows, terms)[:limit]
    ]


def test_select(case):
    assert joined(case.run("select", "in", reducers=False)) == case.rows
    words = ["--columns", "note,k", "--where", "n>=1.5", "--where", "k!=a"]
    kept = [[note, k] for k, n, _, note in case.rows if n and Decimal(n) >= 1.5 and k != "a"]
    assert joined(case.run("select", "in", *words, reducers=False)) == kept
    distinct = joined(case.run("select", "in", *words, "--distinct"))
    assert sorted(map(tuple, distinct)) == sorted(set(map(tuple, kept)))


def test_what_is_written_reads_back(case):
    case.run("select", "in", reducers=False)
    (case.cluster.folder / "out").rename(case.cluster.folder / "again")
    case.format = "csv"
    assert (
        joined(case.run("select", "again", "--columns", "k,n,t,note", reducers=False)) == case.rows
    )


@pytest.mark.parametrize("how", ["inner", "left", "full", "semi", "anti"])
@pytest.mark.parametrize("seed", range(4))
def test_join(cluster, how, seed):
    case = Case(cluster, f"{how} {seed}")
    rng = case.rng
    left = case.rows[:80]
    keys = [row[0] for row in left[:6]] + TEXTS[:9]
    right = [[rng.choice(keys), rng.choice(TEXTS), str(rng.randint(0, 9))] for _ in range(25)]
    case.write("left", HEADER, left)
    case.write("right", ["id", "note", "size"], right)
    # Empty lines make a side too large to give to every mapper. With both so, the join shuffles.
    for side in ["right", "left"][: seed % 3]:
        cluster.write(f"{side}/c", "\n" * (3 << 20))
        case.split_sizes = ["1M"]
    words = ["--input", "left=left", "--input", "right=right", "--on", "k=id", "--how", how]
    expected = reference.join(left, right, how)
    assert sorted(joined(case.run("join", *words, reducers=seed == 2))) == sorted(expected)
    if how in ("semi", "anti"):
        return
    assert case.header == [*HEADER, "note_right", "size"]
    for condition, holds in {
        "size<5": lambda row: row[5] and int(row[5]) < 5,
        "note_right=": lambda row: not row[4],
        "t!=a": lambda row: row[2] != "a",
        "k~^[aA]": lambda row: row[0][:1] in ("a", "A"),
    }.items():
        written = joined(case.run("join", *words, "--where", condition, reducers=False))
        assert sorted(written) == sorted(filter(holds, expected)), condition
