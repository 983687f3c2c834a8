"""The flowsort and flowsum jobs on a real cluster."""

import random

import pytest
from harness import SAMPLES, generate, reference

SAMPLE = SAMPLES / "flow.input.txt"
LARGEST = 2**63 - 1


@pytest.mark.parametrize("reducers", [1, 4])
def test_keeps_every_row(cluster, reducers):
    job = cluster.submit("flowsort", SAMPLE, "--reducers", reducers)
    assert len(job.lines) == 25
    assert job.lines == reference.flowsort(SAMPLE.read_text())


def test_writes_hadoops_rows(cluster):
    job = cluster.submit("flowsort", SAMPLE, "-D", "distinct=true", "--reducers", 2)
    assert job.text == (SAMPLES / "flow.expected/part-r-00000").read_text()


def test_reports_a_header(cluster):
    source = cluster.write("in.txt", "  手机号  上行  下行  总计\n" + SAMPLE.read_text())
    job = cluster.submit("flowsort", source, "--split-size", 200)
    assert job.lines == reference.flowsort(SAMPLE.read_text())
    assert job.counters["header_rows"] == 1
    assert "手机号" in job.stderr


@pytest.mark.parametrize("separator", [",", " "])
@pytest.mark.parametrize(
    "title", ["Upload and download", "# Upload and download", "Total by phone"]
)
def test_a_title_with_a_word_for_each_column_is_no_header(cluster, title, separator):
    rows = "13800000001\t1\t2\n13900000002\t50\t6\n"
    source = cluster.write("in.txt", title + "\n" + rows.replace("\t", separator))
    assert cluster.submit("flowsort", source).lines == reference.flowsort(rows)


def test_asks_if_words_that_would_move_a_column_are_a_title(cluster):
    source = cluster.write("in.txt", "Download usage report\n13800000001,1,2\n")
    assert "may be a title or a header" in cluster.submit("flowsort", source, status=1).stderr


@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_a_plain_program(cluster, seed):
    rng = random.Random(seed)
    text = generate.flow(seed, rows=3000, phones=200, most=rng.choice([30, 10**12]))
    source = cluster.write("in.txt", text)
    options = ["--reducers", rng.randint(1, 5), "--split-size", rng.randint(15000, 50000)]
    options += ["-D", f"millrace.buffer.bytes={rng.choice([1024, 1 << 20])}"]
    distinct = seed % 2 == 1
    job = cluster.submit("flowsort", source, "-D", f"distinct={distinct}", *options)
    assert job.lines == reference.flowsort(text, distinct)
    assert sorted(cluster.submit("flowsum", source, *options).lines) == reference.flowsum(text)


def test_keeps_phones_as_text_and_writes_numbers_plainly(cluster):
    text = '0138,"1,000",007\n+86 138,2,3,5\n138,3,2,6\n'
    job = cluster.submit("flowsort", cluster.write("in.csv", text))
    assert job.lines == ["0138\t1000\t7\t1007", "+86 138\t2\t3\t5", "138\t3\t2\t5"]
    assert job.counters["wrong_totals"] == 1
    assert "not up + down" in job.stderr


def test_sums_a_raw_log_and_sorts_the_sums(cluster):
    log = cluster.write(
        "log.txt",
        "1\t13736230513\t10.0.0.1\texample.com\t2481\t24681\t200\n"
        "2\t13846544121\t10.0.0.2\t\t\t264\t0\t200\n"
        "3\t13846544121\t10.0.0.3\t30000\t1\t404\n",
    )
    assert "-D up=" in cluster.submit("flowsum", log, status=1).stderr
    sums = cluster.submit("flowsum", log, "-D", "phone=2", "-D", "up=-3", "-D", "down=-2")
    assert sums.counters.get("wrong_totals", 0) == 0
    assert cluster.submit("flowsort", sums.output).lines == [
        "13846544121\t30264\t1\t30265",
        "13736230513\t2481\t24681\t27162",
    ]


def test_rejects_rows_that_would_be_misread(cluster):
    bad = [
        "1347O253144\t18O\t18O\t36O",
        "138\t\t5\t5",
        "\t1\t2\t3",
        "138\t-1\t2\t1",
        "138\t1.5\t2\t3",
        f"138\t{2**64 + 1}\t0\t1",
        f"138\t{LARGEST}\t1\tNA",
        "138\t1\t2\t3139\t4\t5\t9",
        "1.38E+10\t1\t2\t3",
        '"13\t8"\t1\t2\t3',
        "Total\t1\t2\t3",
        "Subtotal\t1\t2\t3",
        "AVERAGE\t1\t2\t3",
        "Total (2 phones)\t1\t2\t3",
        "138 Total\t1\t2\t3",
        "小计\t1\t2\t3",
        "13509468723\t110349\t117684",
        "7335\t110349\t117684",
    ]
    good = f"139\t{LARGEST}\t0\t{LARGEST}\n" + SAMPLE.read_text()
    source = cluster.write("in.txt", generate.text_of(bad) + good)
    job = cluster.submit("flowsort", source, "--max-bad-records", len(bad), "--reducers", 2)
    assert job.counters["bad_records"] == len(bad)
    assert job.lines == reference.flowsort(good)


@pytest.mark.parametrize(
    ("text", "cause", "remedy"),
    [
        ("138\t1\t1\t2\n139\t5\t7\n" + "137\t1\t4\t5\n" * 9, "line 2: want 4 cells", "restore"),
        (
            "phone,up,down,total\n" + "138,1,1,2\n" * 10 + "139,73,11",
            "line 12: want 4 cells",
            "restore",
        ),
        ("138 1 1 2\n139 5 7\n" + "137 1 4 5\n" * 9, "line 2: want 4 cells", "restore"),
        ("phone,up (KB),down (MB)\n138,1,2\n", "up is in KB but down is in MB", "convert"),
        ("phone,up,down\n,[kB],[bytes]\n138,1,2\n", "down is in bytes", "convert"),
        ("phone,date,bytes\n138,20240101,400\n", "no column", "-D down="),
        ("phone,up,duration\n138,1,400\n", "no column", "-D down="),
        ("phone;up;down\n138;1.234;2.000\n", "1.234", "-D decimal="),
        ("1,13470253144,180,200\n", "row number", "-D phone=2 -D up=3 -D down=4"),
    ],
)
def test_names_the_cause_and_the_remedy(cluster, text, cause, remedy):
    failed = cluster.submit("flowsort", cluster.write("in.txt", text), status=1)
    assert cause in failed.stderr
    assert remedy in failed.stderr


@pytest.mark.parametrize(
    ("text", "rows", "warning"),
    [
        ("phone,DL,UL\n138,1,2\n", ["138 2 1 3"], "up=3 down=2"),
        ("phone,a,b\n138,1,2\n", ["138 1 2 3"], "by its place alone"),
        ("phone,up (KB),down (KB)\n138,1,2\n", ["138 1 2 3"], "not converted"),
        ("138\t1\t2\n# 13470253145\t3\t4\n", ["138 1 2 3"], "comment_rows"),
        ("138,1,2\nSummer,1,1\n", ["138 1 2 3", "Summer 1 1 2"], "no digit"),
        ("3,2,2,4\n2,1,2\n1,1,1,2\n", ["3 2 2 4", "2 1 2 3", "1 1 1 2"], "fewer"),
        ("4,2,2,4\n3,1,2\n2,1,1,2\n1,0,1\n", ["4 2 2 4", "3 1 2 3", "2 1 1 2", "1 0 1 1"], "fewer"),
    ],
)
def test_reads_with_a_warning(cluster, text, rows, warning):
    job = cluster.submit("flowsort", cluster.write("in.txt", text))
    assert [line.replace("\t", " ") for line in job.lines] == rows
    assert warning in job.stderr


def test_never_wraps_a_sum(cluster):
    job = cluster.submit("flowsum", cluster.write("in.txt", f"138\t{LARGEST}\t0\n" * 5), status=1)
    assert "phone 138 does not fit" in job.stderr
