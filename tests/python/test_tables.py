"""read_rows, join and write, against Python's own modules, pyarrow and the table jobs."""

import csv
import gzip
import io
import json
import random
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import SAMPLES, read_parts

CLEAN = [{"user": "ann", "n": 1200, "price": 2.5}, {"user": "bó", "n": None, "price": -1.0}]


def parts(folder):
    return read_parts(Path(folder))


@pytest.mark.parametrize(
    "content",
    [
        "user,n,price\nann,1200,2.5\nbó,,-1\n",
        "\ufeffUser;N;PRICE\r\nann;1200;2,5\r\n;;\r\nbó;;-1,0\r\n",
        "Sales in March\n\nprice\tuser\tn\n2.5\tann\t1200.0\n-1\tbó\t\n",
        '{"user": "ann", "n": "1200", "price": 2.5}\n\n{"user": "b\\u00f3", "n": null, "price":-1}',
    ],
)
def test_a_table_reads_alike_however_it_was_saved(mr, content):
    Path("t").write_bytes(content.encode())
    rows = mr.read_rows("t", types={"user": str, "n": int, "price": float}).collect()
    assert rows == CLEAN and type(rows[1]["price"]) is float


def test_rows_equal_those_of_the_csv_and_json_modules(mr):
    mr.connect(split_size=500)
    with (SAMPLES / "sales.csv").open(newline="", encoding="utf-8-sig") as file:
        expected = [row for row in csv.DictReader(file) if any(row.values())]
    assert mr.read_rows(SAMPLES / "sales.csv").collect() == expected

    lines = (SAMPLES / "clicks.jsonl").read_text().splitlines()
    lines += [
        '{"id": 123456789012345678901234567890, "new": [1.5e3, {"a": true}, 18446744073709551615]}'
    ]
    Path("c.jsonl.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    assert mr.read_rows("*.gz").collect() == [json.loads(line) for line in lines]


def test_a_column_that_comes_late_is_no_error_for_take(mr):
    Path("t.jsonl").write_text('{"a": 1}\n' * 3 + '{"a": 1, "b": "2"}\n')
    rows = mr.read_rows("t.jsonl", types={"b": int})
    assert rows.take(2) == [{"a": 1}] * 2 and rows.collect()[-1] == {"a": 1, "b": 2}


def test_a_json_number_keeps_its_digits_and_may_be_nan(mr):
    Path("t.jsonl").write_text('{"a": 1.123456789012345678, "b": 12345678901234567891.0, "c": NaN}')
    [row] = mr.read_rows("t.jsonl", types={"a": Decimal, "b": int}).collect()
    assert (
        repr(row) == "{'a': Decimal('1.123456789012345678'), 'b': 12345678901234567891, 'c': nan}"
    )


@pytest.mark.parametrize("cell", ["red;blue", "a|b", "New York", "1;2"])
def test_one_column_is_not_taken_for_a_title_above_two(mr, cell):
    Path("t.csv").write_text(f"tags\n{cell}\n{cell}1\n{cell}2\n")
    expected = [{"tags": cell + end} for end in ("", "1", "2")]
    for header in (None, True):
        try:
            assert mr.read_rows("t.csv", header=header).collect() == expected
        except mr.JobError as error:
            assert "argument separator" in str(error)
    assert mr.read_rows("t.csv", separator=",").collect() == expected


@pytest.mark.parametrize(
    "rows",
    [
        [{"tags": "red;blue"}, {"tags": "green;pink"}, {"tags": "black;white"}, {"tags": ""}],
        [{"a": "x", "b": "y"}, {"a": "", "b": ""}, {"a": "a", "b": "b"}],
    ],
)
def test_rows_that_look_like_something_else_read_back(mr, rows):
    mr.from_items(rows).write("out", "csv")
    assert mr.read_rows("out").collect() == rows


def test_an_array_is_written_whole(mr):
    array = pd.Series(range(2000)).to_numpy() / 3
    mr.from_items([(1, array)]).write("out")
    assert json.loads(parts("out")["part-m-00000"].split("\t")[1]) == array.tolist()


def test_a_join_of_text_with_numbers_warns(mr, capsys):
    assert mr.from_items([{"id": 1}]).join(mr.from_items([{"id": "1"}]), on="id").count() == 0
    assert "'id' has text on one side and numbers on the other" in capsys.readouterr().err


def test_parquet_keeps_nanoseconds_and_the_columns_of_its_folders(mr):
    times = [pd.Timestamp(1700000000123456789 + n) for n in (1, 0)]
    rows = [{"t": time, "in": {"all": [time]}, "year": f"2/{n}"} for n, time in enumerate(times)]
    kinds = {"t": pa.timestamp("ns"), "in": pa.struct({"all": pa.list_(pa.timestamp("ns"))})}
    table = pa.Table.from_pylist(rows, pa.schema(kinds | {"year": pa.string()}))
    pq.write_to_dataset(table, "run=1/t", partition_cols=["year"])

    mr.read_rows("run=1/t", recursive=True).sort("t").write("out", "parquet")

    assert pq.read_table("out").to_pylist() == rows[::-1]


def test_a_header_is_presumed_unless_the_first_row_is_plainly_none(mr):
    Path("words").write_text("user,name\nu1,Ann\n")
    Path("numbers").write_text("ann,3\nbo,4\n")
    assert mr.read_rows("words").collect() == [{"user": "u1", "name": "Ann"}]
    assert mr.read_rows("words", header=False).count() == 2
    assert mr.read_rows("numbers", types={"2": int}).take(1) == [{"1": "ann", "2": 3}]


def test_each_source_has_its_own_encoding_types_and_columns(mr):
    Path("a.csv").write_bytes("Name,Ok,Day,Cost,x\nZoë,FALSE,2026-03-01,0.10,1\n".encode("cp1252"))
    Path("b.jsonl").write_text('{"name": "Zoë", "geo": {"city": "Oslo"}, "y": 2}\n')
    types = {"ok": bool, "day": date, "cost": Decimal}
    left = mr.read_rows("a.csv", encoding="cp1252", columns=["name", *types], types=types)
    right = mr.read_rows("b.jsonl", columns=["name", "geo.city"])
    assert left.join(right, on="NAME").collect() == [
        {
            "name": "Zoë",
            "ok": False,
            "day": date(2026, 3, 1),
            "cost": Decimal("0.10"),
            "geo.city": "Oslo",
        }
    ]


@pytest.mark.parametrize("how", ["inner", "left", "full", "semi", "anti"])
def test_a_join_writes_what_the_join_job_does(mr, mrctl, how):
    rng = random.Random(how)
    left = "".join(f"{n},k{rng.randrange(30)},a{n},b{n}\n" for n in range(60))
    right = "".join(f"c{n},k{rng.randrange(15, 45)},d{n},e{n}\n" for n in range(40))
    mrctl.write("left.csv", "id,customer,Name,name_right\n" + left)
    mrctl.write("right.csv", "name,key,id,city\n" + right)
    mr.connect(reducers=3)

    joined = mr.read_rows("left.csv").join(mr.read_rows("right.csv"), "customer", how, "key")
    joined.write("out", format="csv")

    job = mrctl("run", "join", "left.csv", "right.csv", "--on", "customer=key", "--how", how)
    header, *rows = job.stdout.splitlines()
    written = [text.splitlines() for text in parts("out").values()]
    assert {lines[0] for lines in written} == {header}
    assert sorted(line for lines in written for line in lines[1:]) == sorted(rows)


def test_one_keys_right_items_may_outgrow_memory(mr):
    rights = mr.from_items([3000]).flat_map(range).map(lambda n: (0, n, "x" * 4000))
    pairs = mr.from_items([(0, 1), (0, 2)]).join(rights, on=lambda item: item[0])
    got = pairs.map(lambda pair: (pair[0][1], pair[1][1])).collect()
    assert got == [(left, right) for left in (1, 2) for right in range(3000)]


def test_write_with_no_format(mr):
    items = ["a\tb", ("w", 2, 0.1), (("x", None), 'a\t"b"', True), {"é": date(2026, 1, 2)}, [1], 7]
    mr.from_items(items).write("out")
    assert parts("out") == {
        "part-m-00000": 'a\tb\nw\t2\t0.1\nx\t\t"a\t""b"""\tTrue\n{"é": "2026-01-02"}\n[1]\n7\n'
    }
    assert mr.last_job().counters["output_records"] == 6


@pytest.mark.parametrize("format", ["csv", "tsv"])
def test_a_table_has_every_column_in_every_part_and_reads_back(mr, format):
    rows = [{"n": str(n), "text": 'a,\t"\r' * (n % 3)} for n in range(300)]
    rows[-1]["late"] = "x\ny"
    mr.connect(split_size=1500, reducers=3)
    mr.from_items(rows).write("out", format=format, compress="gzip")

    expected = [{"late": "", **row} for row in rows]
    delimiter = "," if format == "csv" else "\t"
    files = (io.StringIO(text, newline="") for text in parts("out").values())
    assert [row for file in files for row in csv.DictReader(file, delimiter=delimiter)] == expected
    assert mr.read_rows("out").collect() == expected
    assert sorted(parts("out")) == [f"part-r-0000{n}.{format}.gz" for n in range(3)]


def test_write_by_a_key_makes_a_file_of_each_and_keeps_its_name_a_name(mr):
    items = [("../up", 1), ("eu", 2), ("../up", 3)]
    mr.from_items(items).write("out", "csv", by=lambda item: item[0], columns=["to", "n"])
    assert parts("out") == {
        "part-..%2Fup.csv": "to,n\n../up,1\n../up,3\n",
        "part-eu.csv": "to,n\neu,2\n",
    }


def test_parquet_is_split_by_row_groups_and_only_the_asked_columns_are_read(mr):
    rows = [{"n": n, "word": f"w{n * 7919 % 5000}", "geo": {"x": [n]}} for n in range(5000)]
    pq.write_table(pa.Table.from_pylist(rows), "t.parquet", row_group_size=400)
    mr.connect(split_size=30_000, reducers=3)

    table = mr.read_rows("t.parquet")
    assert table.collect() == rows
    assert len(table.map_partitions(lambda _: [0]).collect()) > 2
    table.sort("word").write("sorted", format="jsonl")
    written = [[*map(json.loads, text.splitlines())] for text in parts("sorted").values()]
    assert all(written) and sum(written, []) == sorted(rows, key=lambda row: row["word"])

    chunk = pq.ParquetFile("t.parquet").metadata.row_group(0).column(1)
    with open("t.parquet", "r+b") as file:
        file.seek(chunk.dictionary_page_offset)
        file.write(b"\xff" * chunk.total_compressed_size)
    assert mr.read_rows("t.parquet", columns=["N"]).collect() == [{"N": n} for n in range(5000)]
    with pytest.raises(mr.JobError, match="t.parquet cannot be read as Parquet"):
        table.count()


def test_parquet_parts_share_a_schema_that_fits_every_item(mr):
    rows = [{"n": n, "when": None, "tags": []} for n in range(600)]
    rows.append({"n": 0.5, "when": datetime(2026, 1, 1, 9), "tags": ["a"], "late": True})
    mr.connect(split_size=3000, reducers=3)
    mr.from_items(rows).write("out", format="parquet")

    files = sorted(Path("out").glob("*.parquet"))
    assert len(files) == 3 and len({str(pq.read_schema(file)) for file in files}) == 1
    assert pq.read_table("out").to_pylist() == [{"late": None, **row} for row in rows]
    assert mr.last_job().counters["output_records"] == len(rows)


@pytest.mark.parametrize(
    ("items", "schema", "message"),
    [
        ([{"n": 1}, {"n": "a"}], None, "cannot be written as one Parquet table.* n "),
        ([{"n": 1.5}], {"n": pa.int64()}, "the column 'n' cannot be written"),
        ([{"n": [1.5]}], {"n": pa.list_(pa.int64())}, "the column 'n' cannot be written"),
        ([{"n": {"a": 1, "b": 2}}], {"n": pa.struct({"a": pa.int64()})}, "the column 'n' cannot"),
        ([{"n": 1, "m": 2}], {"n": pa.int64()}, r"has \['m'\], which the columns"),
        ([{"d": date.max}] * 2 + [{"d": datetime.max}], None, "mixes dates"),
    ],
)
def test_parquet_refuses_what_it_would_change(mr, items, schema, message):
    with pytest.raises(mr.JobError, match=message):
        mr.from_items(items).write("out", "parquet", schema=schema and pa.schema(schema))
    assert not Path("out").exists()


def test_mrctl_points_to_python_for_parquet(mrctl):
    pq.write_table(pa.table({"n": [1]}), mrctl.folder / "t.parquet")
    assert "millrace.read_rows" in mrctl("run", "select", "t.parquet", status=1).stderr
