"""Bad code and bad input are named, and leave nothing."""

import contextlib
import os
import threading
from pathlib import Path

import pytest


def test_an_exception_has_the_users_traceback_and_the_records_place(mr):
    Path("in.txt").write_text("1\n" * 5000 + "oops\n2\n")
    mr.connect(split_size=3000, max_attempts=2)

    def parse(line):
        return int(line)

    with pytest.raises(mr.JobError) as caught:
        mr.read_lines("in.txt", max_bad_records=9).map(parse).count_by_value().write("made/out")

    message = str(caught.value)
    assert f'File "{__file__}", line {parse.__code__.co_firstlineno + 1}, in parse' in message
    assert "return int(line)" in message and "ValueError: invalid literal" in message
    assert "in.txt, line 5001: oops" in message and "millrace/task" not in message
    assert os.listdir() == ["in.txt"]


def test_bad_records_are_skipped_up_to_their_own_sources_limit(mr, capsys):
    Path("a.csv").write_text("k,n\nx,1\ny,two\nz\nw,-4\nv,1.5\n")
    Path("b.txt").write_bytes(b"ok\n\xe9\n")

    def positive(row):
        if row["n"] < 0:
            raise mr.BadRecord("it is negative")
        return row["k"]

    def rows(limit):
        return mr.read_rows("a.csv", types={"n": int}, max_bad_records=limit).map(positive)

    assert rows(4).collect() == ["x"]
    assert mr.last_job().counters["bad_records"] == 4
    assert "a.csv, line 5: it is negative: w,-4" in capsys.readouterr().err
    with pytest.raises(mr.JobError, match=r"(?s)line 6: n is '1.5'.*argument max_bad_records"):
        rows(3).collect()
    with pytest.raises(mr.JobError, match="b.txt, line 2: want UTF-8"):
        rows(100).union(mr.read_lines("b.txt")).collect()


@pytest.mark.parametrize(
    ("chain", "message"),
    [
        (lambda d: d.sort(lambda n: [n]), "a key of type list cannot be ordered"),
        (lambda d: d.group_by(lambda n: (1, object())).map(max), "a key of type object cannot"),
        (lambda d: d.map(lambda n: {}).count_by_value(), "a key of type dict"),
        (lambda d: d.top(1, lambda n: float("nan")), "the key nan cannot be ordered"),
        (lambda d: d.top(1, lambda n: n or None), "None where another has a number"),
        (lambda d: d.sort(lambda n: (n % 2, "a" if n else 1)), "a str where another has a number"),
        (lambda d: d.sort("n"), "the key 'n' names a column, but the item 0 is no dict"),
        (lambda d: d.map(lambda n: {"n": n}).distinct().sort("m"), "no item has the column 'm'"),
        (lambda d: d.reduce_by_key(max), "wants pairs of a key and a value, not 0"),
        (lambda d: d.flat_map(print), "print has returned None"),
        (lambda d: d.map(lambda n: threading.Lock()), "the item <unlocked .* cannot be pickled"),
        (lambda d: d.group_by(abs).map(lambda k, items: items), "cannot be pickled"),
        (lambda d: d.group_by(abs).map(lambda k, _: 1 / k), "(?s)ZeroDivisionError.*the key is 0"),
        (lambda d: d.map(lambda n: next(iter(()))).map_partitions(list), "raised StopIteration"),
        (lambda d: d.map(__import__("sys").exit), "SystemExit"),
        (lambda d: d.map(lambda n: os.abort()), "SIGABRT"),
    ],
)
def test_a_mistake_is_named(mr, chain, message):
    with pytest.raises(mr.JobError, match=message):
        chain(mr.from_items(range(4))).collect()


def test_a_group_cannot_be_read_after_its_turn(mr):
    groups = mr.from_items(range(4)).group_by(abs).map(lambda _, items: items)
    with pytest.raises(mr.JobError, match="can only be read while their function runs"):
        groups.map_partitions(list).map(list).collect()


def test_a_function_cannot_hide_that_the_input_is_bad(mr):
    Path("in.txt").write_bytes(b"ok\n\xe9\nlost\n")

    def forgiving(lines):
        with contextlib.suppress(BaseException):
            yield from lines

    with pytest.raises(mr.JobError, match="line 2: want UTF-8"):
        mr.read_lines("in.txt").map_partitions(forgiving).collect()


def test_a_function_that_cannot_be_pickled_is_refused_by_name(mr):
    lock, numbers = threading.Lock(), mr.from_items([1])

    def guarded(n):
        with lock:
            return n

    with pytest.raises(mr.JobError, match="function .*guarded .* because it uses `lock`"):
        numbers.map(guarded)
    with pytest.raises(mr.JobError, match="`numbers`: a Dataset cannot be used within a function"):
        numbers.map(lambda n: numbers.count())


def test_an_output_is_replaced_only_on_request_and_only_by_a_job_that_succeeds(mr):
    mr.from_items(["old"]).write("out")
    with pytest.raises(mr.JobError, match="argument overwrite of write"):
        mr.from_items(["new"]).write("out")
    with pytest.raises(mr.JobError, match="no text of its own"):
        mr.from_items(["new", object()]).write("out", overwrite=True)
    assert mr.read_lines("out").collect() == ["old"]
    mr.from_items(["new"]).write("out", overwrite=True)
    assert mr.read_lines("out").collect() == ["new"]


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({}, {}, "matches nothing"),
        ({"a.t": "x,x\n1,2\n"}, {}, "two columns are named 'x'"),
        ({"a.t": "x,y\n1,2\n"}, {"types": {"z": int}}, "no column is named .z.; it has x, y"),
        ({"a.t": '{"x": 1}\n'}, {"columns": ["z"]}, "no item has the column 'z'"),
        ({"a.t": '{"x": 1}\n{"x": \n'}, {}, "a.t, line 2: want a JSON object"),
        ({"a.t": '{"x": 1}\n', "b.t": "x,y\n1,2\n"}, {}, "some of the files are JSON Lines"),
        ({"a.t": 'x,y\n"1,234",2\n'}, {"types": {"x": float}}, "argument decimal of read_rows"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(mr, files, options, message):
    for name, content in files.items():
        Path(name).write_text(content)
    with pytest.raises(mr.JobError, match=message):
        mr.read_rows("*.t", **options).collect()


def test_collect_has_a_limit_that_iteration_lacks(mr):
    halves = mr.from_items([5_000_001, 5_000_000]).repartition(2).flat_map(bytes)
    with pytest.raises(mr.JobError, match=r"10,000,000 items or 1 GiB; write\(\) it, or iterate"):
        halves.collect()
    assert sum(1 for _ in halves) == 10_000_001
    endless = mr.from_items([0]).flat_map(__import__("itertools").repeat)
    with pytest.raises(mr.JobError, match="10,000,000 items"):
        endless.collect()
