"""The flowsort and flowsum jobs on a real cluster."""

import csv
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


def test_asks_if_words_that_could_name_each_column_are_a_title(cluster):
    source = cluster.write("in.txt", "Download usage report\n13800000001 1 2\n")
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
    text = '0138,"1,000",007,\n+86 138,2,3,5\n138,3,2,6\n'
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
        ("phone,up (KB),down (MB)\n138,1,2\n", "KB in the up column", "convert"),
        ("phone,up,down\n,[kB],[bytes]\n138,1,2\n", "bytes in the down column", "convert"),
        ("phone,up (KB),down\n138,1,2\n", "names no unit", "-D byte-unit=KB"),
        ("phone,date,bytes\n138,20240101,400\n", '"bytes"', "-D up=COLUMN -D down=COLUMN"),
        ("phone,up,duration\n138,1,400\n", '"duration"', "-D down="),
        ("phone,tx_packets,rx_packets\n138,1,2\n", '"tx_packets"', "-D up="),
        ("Phone Number Download Upload\n138 1 2\n", "no column", "-D up="),
        ("phone;up;down\n138;1.234;2.000\n", "1.234", "-D decimal="),
        ("1,13470253144,180,200\n", "column 1, 3 or 4", "-D up=COLUMN -D down=COLUMN"),
        ("138,3,1,2\n139,12,5,7\n137,1,0,1\n", "most stated totals", "-D up=COLUMN"),
        ("4,2,2,4\n3,1,2\n2,1,2\n", "want 4 cells", "-D ragged=true"),
        ("138,1,2\nEvery line,1,2\n", "Every line", "-D phones=any"),
        ("138,1,2\n25 lines,1,2\n", "25 lines", "-D phones=any"),
        ("13800000001.0,1,2\n", "as a number", "save its column as text"),
        ("138,1,2\n#139,1,2\n", "a row or a comment", "in quotes"),
        ("0,1,2\n13800000001,100,200\n", "0,1,2", "numbers the columns"),
        ("13800000001,100,200\n0,179,821\n", "line 2", "-D phones=any"),
        ("phone,month,up,down\n138,Jan,1,2\n138,Total,1,2\n", "line 3", "-D row-labels=false"),
        ("phone,up,down,unit\n138,1,2,KB\n138,1,2,MB\n", "MB", "convert"),
        ("phone,up,down,Units\n138,1,2,GB\n138,1,2,MB\n", "GB", "convert"),
        ("# unit: KB\nphone,up,down\n138,1,2\n# unit: MB\n138,1,2\n", "MB", "convert"),
        ("138,1,2\n#N/A,500,700\n", "#N/A", "want a phone"),
    ],
)
def test_names_the_cause_and_the_remedy(cluster, text, cause, remedy):
    failed = cluster.submit("flowsort", cluster.write("in.txt", text), status=1)
    assert cause in failed.stderr
    assert remedy in failed.stderr


@pytest.mark.parametrize(
    ("text", "setting", "rows"),
    [
        ("phone,DL,UL\n138,1,2\n", "", ["138 2 1 3"]),
        ("Phone No.,Bytes Sent,rx_bytes,Total (B)\n138,1,2,3\n", "", ["138 1 2 3"]),
        ("手机号码,下行流量(KB),上行流量(kB)\n138,1,2\n", "", ["138 2 1 3"]),
        ("Download usage report\n138,1,2\n", "", ["138 1 2 3"]),
        ('"phone" "up" "down"\n"1" 138 1 2\n"2" 139 1 1\n', "", ["138 1 2 3", "139 1 1 2"]),
        ("phone,up (KB),down\n138,1,2\n", "byte-unit=KB", ["138 1 2 3"]),
        ("138,1,2\nSummer,1,1\n", "phones=any", ["138 1 2 3", "Summer 1 1 2"]),
        ("phone,region,up,down\n138,GB,1,2\n139,MO,1,1\n", "", ["138 1 2 3", "139 1 1 2"]),
        ("phone,plan,up,down\n138,Total Mobile,1,2\n", "", ["138 1 2 3"]),
        ("phone,plan,up,down\n138,Total,1,2\n", "row-labels=false", ["138 1 2 3"]),
        ("3,2,2,4\n2,1,2\n", "ragged=true", ["3 2 2 4", "2 1 2 3"]),
    ],
)
def test_reads_other_forms(cluster, text, setting, rows):
    options = ["-D", setting] if setting else []
    job = cluster.submit("flowsort", cluster.write("in.txt", text), *options)
    assert [line.replace("\t", " ") for line in job.lines] == rows


@pytest.mark.parametrize("header", ["", "phone,up,down\n"])
def test_says_that_a_chosen_column_is_past_the_last(cluster, header):
    source = cluster.write("in.txt", header + "13800000001,1,2\n13800000002,3,4\n")
    flags = ["--phone", 1, "--up", 9, "--down", 3]
    assert "from 1 to 3" in cluster.submit("flowsort", source, *flags, status=1).stderr


def test_refuses_files_in_different_units(cluster):
    cluster.write("in/a.csv", "phone,up (KB),down (KB)\n138,1,2\n")
    cluster.write("in/b.csv", "Figures in MB\nphone,up,down\n138,1,2\n")
    said = cluster.submit("flowsum", "in", "--split-size", 40, status=1).stderr
    for part in ("KB", "a.csv", "MB", "b.csv", "convert"):
        assert part in said


def test_totals_are_judged_by_the_whole_file_and_not_by_a_split(cluster):
    source = cluster.write("in.txt", "138\t1\t2\t3\n" * 60 + "139\t1\t2\t9\n" * 40)
    assert cluster.submit("flowsum", source, "--split-size", 100).counters["wrong_totals"] == 40
    source = cluster.write("in.txt", "138\t1\t2\t3\n" * 40 + "139\t1\t2\t9\n" * 60)
    assert "most stated" in cluster.submit("flowsum", source, "--split-size", 100, status=1).stderr


def test_odd_phones_are_written_so_that_they_read_back(cluster):
    phones = ["#31#1380", '"9"', "9", "#138", '="7"', "1,2"]
    text = "".join('"{}",1,{}\n'.format(p.replace('"', '""'), n) for n, p in enumerate(phones))
    sums = cluster.submit("flowsum", cluster.write("in.csv", text))
    rows = csv.reader(cluster.submit("flowsort", sums.output).lines, delimiter="\t")
    assert [row[0] for row in rows] == phones[::-1]


def test_never_wraps_a_sum(cluster):
    job = cluster.submit("flowsum", cluster.write("in.txt", f"138\t{LARGEST}\t0\n" * 5), status=1)
    assert "phone 138 does not fit" in job.stderr
