"""Tables as people save them, and what is said of those that cannot be read."""

import shlex

import pytest

TOTALS = "k,sum_v\na,3.5\nb,1000\n"
SAVED = {
    "title and empty rows": "Sales 2026,\n,\nk,v\na,1\n,\n\na,2.5\nb,1000\n",
    "title that is a wanted name": "k\nk,v\na,1\na,2.5\nb,1000\n",
    "title of several cells": "Sales,,\nMade,2026-01-01,\n,,\nk,v,w\na,1,x\na,2.5,x\nb,1000,x\n",
    "comments": "# made, by, hand\n# k,v\na,1\n# a note\na,2.5\nb,1000\n",
    "padded": "k , v\na , 1\n a,2.5 \nb,  1000\n",
    "spaces": "k  v\na  1\na 2.5\nb\t1000\n".replace("\t", " "),
    "European": "\ufeffk;v\r\na;1\r\na;2,5\r\nb;1.000\r\n",
    "thousands": 'k,v\na,1\na,2.5\nb,"1,000"',
    "old Mac": "k,v\ra,1\ra,2.5\rb,1000\r",
    "old Mac with LF in cells": 'k,v,w\ra,1,"x\n""y"""\ra,2.5,\rb,1000,"\n"\r',
    "a CR in a cell": 'k,v,"w\r\r"\na,1,x\ry\na,2.5,\nb,1000,\n',
    "spare separators": "k,v,,\na,1,,\na,2.5,,\nb,1000,,\n",
    "rows that end in a separator": "k|v\na|1|\na|2.5|\nb|1000|\n",
    "R's row names": '"k","v"\n"1","a",1\n"2","a",2.5\n"3","b",1e+03\n',
    "joined files": "k,v\na,1\n\ufeffk,v\na,2.5\nk,v\nb,1000\n",
    "JSON": '{"k":"a","v":1}\r\n\n {"V":"2.5","k":"\\u0061"}\n{"k":"b","v":1e3,"w":{"v":[1]}}',
}


def run(cluster, command, files, status=0):
    """Whole and in small splits, which must agree."""
    for name, text in files.items():
        cluster.write(name, text)
    words = shlex.split(command)
    whole = cluster("submit", *words, status=status)
    if sum(map(len, files.values())) < 1000:
        assert cluster("submit", *words, "--split-size", 13, status=status).stdout == whole.stdout
    return whole


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_form_gives_the_answer_of_the_clean_one(cluster, form):
    assert run(cluster, "group a --by K --sum v --format csv", {"a": SAVED[form]}).stdout == TOTALS


TIMES = "t\n2026-03-01T09:30:00Z\n2026-03-01 11:00:00Z\n2026-03-01T14:15:00Z\n"
YEARS = '"Source","X",\n\n"Date","2026-01-01",\n\n"Name","Code","2023","2024",\n'
YEARS += '"Norway","NO","5","7",\n"Poland","PL","30","2",\n'
ANSWERS = [
    ("sort a --order t", TIMES, TIMES),
    ("group a --count --where 't>=2026-03-01 12:00'", TIMES, "count\n1\n"),
    ("group a --count --where 't>2026-03-01T10:00'", TIMES, "count\n2\n"),
    ("group a --count --where 't>2026-02' --where t!=NA", "t\n2026-03\nNA\n", "count\n1\n"),
    ("group a --sum 2024", YEARS, "sum_2024\n9\n"),
    ("group a --sum 2", "a,1,2,3\nb,4,5,6\n", "5\n"),
    (
        "sort a --order v",
        "v\n10.0.1904\n01-02-0304\nMarket 12\n",
        "v\n01-02-0304\n10.0.1904\nMarket 12\n",
    ),
    ("select a", "Sales,,\nMade,2026-01-01,\n,,\nk,v,w\na,1,2\n", "k,v,w\na,1,2\n"),
    ("select a", "Sales\nMade,2026-01-01\nk,v,w\na,1,2\n", "k,v,w\na,1,2\n"),
    ("group a --sum '# of items'", "# of items,k\n1,a\n", "sum_# of items\n1\n"),
    ("group a --count --where 'pay=>50K'", "pay\n>50K\n<=50K\n", "count\n1\n"),
    ("select a", "k;v\na;1.234\nb;2,5\nc;7\n", 'k,v\na,"1.234"\nb,"2,5"\nc,7\n'),
    ("group a --sum v", '"k","v"\n"a","1.234"\n', "sum_v\n1.234\n"),
    ("group a --count --sum v", "v\n", "count,sum_v\n0,\n"),
    ("group a --by k --count", "", "k,count\n"),
    ("group a --by 1 --sum -1", "a\t1\nb\t2\na\t3\n", "a\t4\nb\t2\n"),
    ("group a --by 1 --sum 2", "k,v\na,1\n", "k,sum_v\na,1\n"),
    ("group a --by 2 --count --header false", "ann,red\nbob,red\n", "red,2\n"),
    ("group a --by city --count", "city\nNew York\ncity\n", "city,count\nNew York,1\ncity,1\n"),
    ("group a --by k --sum 2024", "k,2023,2024\na,1,2\n", "k,sum_2024\na,2\n"),
    ("group a --by '\"a,b\"' --count", '"a,b",c\n1,2\n', '"a,b",count\n1,1\n'),
    ("group a --by 3 --count --ragged --header no", "x y GET a b\nx y GET\nx y\n", "\t1\nGET\t2\n"),
    ("group a --sum v --where 'v>1' --where v!=NA", "v\nNA\n1\n2\n", "sum_v\n2\n"),
    (
        "group a --mean v",
        "v\n0.1\n0.2\n" + "1" + "0" * 20 + "\n",
        "mean_v\n3.333333333333333e+19\n",
    ),
    (
        "group a --by a.b,t.1 --count",
        '{"a.b":1,"t":[0,{}]}\n{"a":{"b":1},"t":[0,{}]}\n',
        '{"a.b":1,"t.1":{},"count":2}\n',
    ),
    ("group a --by id --count --format csv", '{"id":1,"ID":2}\n{"ID":3}\n', "id,count\n,1\n1,1\n"),
    ("group a --by k --max v", '{"k":1,"v":1.50}\n{"k":"1","v":1}\n', '{"k":"1","max_v":1.50}\n'),
    ("select a --format tsv", "ann,red\nbob,blue\n", "ann\tred\nbob\tblue\n"),
    ("select a --columns b,c", "a,b,c\n1,,\n", 'b,c\n"",\n'),
    ("select a --format csv", '{"a":[1, 2],"b":null}\n{"c":true}\n', 'a,b,c\n"[1, 2]",,\n,,true\n'),
    ("select a --where 'day>=2026-03'", "day\n2026-02-28\n2026-03-01\n", "day\n2026-03-01\n"),
    (
        "sort a --order v:desc",
        '{"v": 1, "x": 0}\n{"y":0}\n{"v":2}\n',
        '{"v":2}\n{"v": 1, "x": 0}\n{"y":0}\n',
    ),
    ("top a --order v:desc --limit 3", "v\nNA\n1e400\n9\n-1e400\n", "v\n1e400\n9\n-1e400\n"),
    ("group a --sum 2", "a,2024\nb,1\na,2\n", "2027\n"),
    ("group a --sum 2 --max-bad-records 1", "a,5\nb,x\nc,1\nd,2\n", "8\n"),
    ("group a --count --header", "k,v\na,some\nb,1\nc,2\n", "count\n3\n"),
    ("group a --count", "k,v\na,some\na,1\nc,2\nd,3\n", "count\n4\n"),
    ("select a", "Report,Sales\nk,v\na,1\nb,2\n", "Report,Sales\nk,v\na,1\nb,2\n"),
    ("sort a --order v:text:desc", "v\n$10\n$9\n10\n9\n", "v\n9\n10\n$9\n$10\n"),
    ("sort a --order v:desc:text", "v\n1/2/2026\n9/9/2025\n", "v\n9/9/2025\n1/2/2026\n"),
    ("sort a --order v", "v\nb\n$5\na\n", "v\n$5\na\nb\n"),
    ("sort a --order v", "v\n1.2.11\n1.2.10\n", "v\n1.2.10\n1.2.11\n"),
    ("sort a --order v", "v\n2026/03/01\n2025/12/31\n", "v\n2025/12/31\n2026/03/01\n"),
    ("group a --count --where 't<12:00'", "t\n09:05\n21:05:30\n", "count\n1\n"),
    ("group a --count --where 'k~ and .*='", "k\na and b=1\nc\n", "count\n1\n"),
    ("join a a --on x,y", "x,y,n\n1,2,a\n1,3,b\n", "x,y,n,n_right\n1,2,a,a\n1,3,b,b\n"),
    (
        "weather a",
        'date,temp,note\n1950-10-02,4c,"x\n1950-10-03,9c,y"\n',
        '1950-10-02,4c,"x\n1950-10-03,9c,y"\n',
    ),
]


@pytest.mark.parametrize(("command", "text", "answer"), ANSWERS)
def test_answers(cluster, command, text, answer):
    assert run(cluster, command, {"a": text}).stdout == answer


def nested(depth):
    return '{"k":1,"x":' + "[" * (depth - 1) + "]" * (depth - 1) + "}\n"


BY_K = "group a --by k --count"
REFUSALS = {
    "word": ("group a --sum v", "v\n1\n12 each\nsome\n", ["/a, line 3", "12 each"]),
    "line after a cell of two": (BY_K, 'k,v\n"a\nb",1\nc\n', ["line 4", "--ragged"]),
    "unknown column": ("group a --by stor --count", "store,v\na,1\n", ["stor", "store, v"]),
    "two columns": (BY_K, "k,k\n1,2\n", ["columns 1 and 2"]),
    "number or heading": ("group a --by 1 --count --header", "0,1\n5,6\n", ["+1"]),
    "header in doubt": ("group a --by 2 --count", "ann,red\nbob,blue\n", ["--header"]),
    "header of years": ("group a --count", "country,2024,2025\nNO,1,2\n", ["--header"]),
    "header of one year": ("group a --sum 2", "country,2024\nNO,1\nSE,3\n", ["--header"]),
    "wide title": ("group a --count", "Report,Sales\nk,v\na,1\nb,2\n", ["tail -n +2"]),
    "title with a year": ("group a --count", "Sales, 2025\nk,v\na,1\nb,2\n", ["tail -n +2"]),
    "two wide titles": ("group a --count", "A,B\nC,D\nk,v\na,1\nb,2\nc,3\nd,4\n", ["tail -n +3"]),
    "two patterns": (BY_K + " --where 'k~a and v>0'", "k,v\na,1\n", ["one --where for each"]),
    "text against numbers": (BY_K + " --where 'k>10k'", "k\n9\n20000\n", ["plain number"]),
    "date against numbers": (BY_K + " --where 'k>2026-01-01'", "k\n20250101\n", ["line 2"]),
    "word among dates": (BY_K + " --where 'k>2026-01-01'", "k\n2026-03-01\nN/A\n", ["line 3"]),
    "year against dates": (BY_K + " --where 'k>=2026'", "k\n2026-03-01\n", ["spell that as"]),
    "titles above years": ("group a --count", YEARS, ["tail -n +5"]),
    "header of months": ("group a --sum 2", "k,1,2,3\na,50,70,10\nb,30,20,10\n", ["--header"]),
    "other date": (BY_K + " --where 'k>2026-01-01'", "k\n2026-02-01\n3/1/2025\n", ["line 3"]),
    "other date mark": (BY_K + " --where 'k>2026-06'", "k\n2026/02/01\n", ["line 2", "2026-06"]),
    "joined date": ("join a a --on k --where 'v_right>2026-01'", "k,v\na,3/1/2025\n", ["line 2"]),
    "joined slip": ("join a a --on k --where 'v_right>1k'", "k,v\na,5\n", ["plain number"]),
    "one odd date": ("sort a --order v", "v\n2026-01-01\n2026-01-02\n1/3/2026\n", ["1/3/2026"]),
    "one odd number": ("top a --order v:desc", "v\n1\n2\nNA\nNA\n$5\n", ["$5", "symbols"]),
    "log": ("group a --by 1", "2026-01-01 10:00:00,123 INFO up\n" * 2, ["--separator space"]),
    "converted thousands": ("group a --sum v", 'k,v,w\na,"1.234",0.5\n', ["--decimal"]),
    "escaped quote": (BY_K, 'k,v\n"a \\"x\\" b",1\n', ["line 2", "sed"]),
    "quotes in where": (BY_K + " --where \"k='a'\"", "k\na\n", ["without quotes"]),
    "two conditions": (BY_K + " --where k=a,v=1", "k,v\na,1\n", ["one --where for each"]),
    "missing word": ("group a --sum v", "v\nNA\n", ["--where 'v!=NA'"]),
    "separator in doubt": ("group a --by 1 --count", "1,a;b\n2,c;d\n", ["--separator"]),
    "words or cells": ("group a --by 1 --header false", "Ann Lee\nBo Ray\n", ["--separator"]),
    "mark in doubt": ("group a --sum v", "k;v\na;1.234\n", ["line 2", "--decimal"]),
    "row above the names": (BY_K, "x,y\n1,2\nk,3\n", ["line 3", "x, y"]),
    "open quote": (BY_K, 'k,n\na,"open\nb,fine\n', ["line 2", "never closed"]),
    "stray quote": (BY_K + " --max-bad-records 9", 'k,n\na,"open\nb,"x"\n', ["line 2", "quote"]),
    "large sum": ("group a --sum v", "v\n" + ("9" * 38 + "\n") + "1\n", ["38 digits"]),
    "columns": (BY_K, "k" + ",c" * 65536 + "\n", ["65536 columns"]),
    "array": (BY_K, '[\n{"k":1}]\n', ["array", "jq"]),
    "cut JSON": (BY_K, '{"k":1}\n{"k":2,"x":{"y":1}', ["line 2", "JSON"]),
    "unread value": (BY_K, '{"k":1}\n{"k":2,"x":NaN}\n', ["line 2", "NaN"]),
    "two objects": (BY_K, '{"k":1}{"k":2}\n', ["line 1"]),
    "repeated key": (BY_K, '{"k":1,"k":2}\n', ["line 1", "not two"]),
    "depth": (BY_K, nested(1000) + nested(1001), ["line 2", "1000 deep"]),
    "absent field": (BY_K, '{"geo":{"c":1}}\n', ['"k"', "geo.c"]),
    "late field": ("select a --format csv", '{"a":1}\n' * 10_001 + '{"b":1}\n', ["10002", '"b"']),
    "not UTF-8": ("select a --format jsonl", "k,v\nK\udcf6ln,1\n", ["line 2", "--encoding"]),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_refusals(cluster, name):
    command, text, words = REFUSALS[name]
    job = run(cluster, command, {"a": text}, status=1)
    assert job.stdout == ""
    assert [word for word in words if word not in job.stderr] == [], job.stderr


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("Title\nk,v\na,1\n", '"Title"'),
        ("k,v\n\udcf6,1\n", "--encoding"),
    ],
)
def test_warnings(cluster, text, warning):
    assert warning in run(cluster, "top a --order v", {"a": text}).stderr


UNSORTABLE = [
    *("$5", "-$1.50", "9%", "1,50 €", "12/01/2024", "1-2-24", "01.12.2024 10:00", "2024/1/5"),
    *("+5.2%", "R$ 100", "USD 20", "(500.00)", "1.2 GB", "95ms", "9am", "01.03.26", "03/2026"),
    *("Dec 2025", "Jan-26", "01MAR2026", "2nd February 2026", "September 3rd, 2026"),
    *("2024-1-15", "5 March 2024", "Mar 5, 2024", "10/Oct/2000:13:55:36 -0700", "05-MAR-24"),
    *("Tue, 5 Mar 2024 10:00:00 GMT", "9:05", "09:05 PM", "2024-01-05 9:05", "2024-01-05 09:05 PM"),
]  # fmt: skip


@pytest.mark.parametrize("cell", UNSORTABLE)
def test_text_whose_bytes_mislead_is_not_ordered_by_them(cluster, cell):
    files = {"a": "k\tv\n" + f"a\t{cell}\n" * 2 + "b\tunknown\n"}
    error = run(cluster, "top a --order v:desc", files, status=1).stderr
    assert cell in error and "v:text" in error
    refused = cluster("submit", "select", "a", "--where", f"v>{cell}", status=2)
    assert "by its bytes" in refused.stderr


@pytest.mark.parametrize("typed", ["v>0 and v<3", "v>0 && k=a", "v>0,v<3", "k>'a'", "v>>1"])
def test_a_slip_after_an_operator_of_order_is_refused(cluster, typed):
    cluster.write("a", "k,v\na,1\n")
    assert "one --where for" in cluster("submit", "select", "a", "--where", typed, status=2).stderr


def test_a_header_may_be_longer_than_the_usual_head(cluster):
    names = [f"gene_{n}" for n in range(20_000)]
    text = ",".join(names) + "\n" + ",".join(map(str, range(20_000))) + "\n"
    assert run(cluster, "group a --sum gene_19999", {"a": text}).stdout.endswith("\n19999\n")


def test_whole_rows_of_other_columns_are_refused(cluster):
    files = {"in/a": "k,v\na,1\n", "in/b": "k,v,w\nb,2,3\n"}
    assert "select --columns" in run(cluster, "sort in --order v", files, status=1).stderr


def test_an_empty_part_does_not_hide_the_header(cluster):
    files = {"in/a": "k,v\n", "in/b": "k,v\na,1\n"}
    assert run(cluster, "group in --by 1 --sum 2", files).stdout == "k,sum_v\na,1\n"


def test_the_first_bad_records_are_shown_whichever_map_finds_them(cluster):
    cluster.write("in/a", "v\n" + "1\n" * 3_000_000 + "first\n")
    for name in "bcd":
        cluster.write(f"in/{name}", "v\n" + "later\n" * 20)
    words = ["submit", "group", "in", "--sum", "v", "--split-size", "6000008"]
    assert "in/a, line 3000002" in cluster(*words, status=1).stderr
    skipped = cluster(*words, "--max-bad-records", 100)
    assert skipped.stdout == "sum_v\n3000000\n"
    assert "in/a, line 3000002" in skipped.stderr.split("bad record: ")[1]


@pytest.mark.parametrize("rows_after", [1, 5000])
@pytest.mark.parametrize(
    "bad", ['{"k":2} {"k":2}', '{"k":\n2}', '{"k":"\n"}', '{"k":2}\udcd4', '{"k":2} {"k', "[{}]"]
)
def test_json_is_judged_line_by_line_though_parsed_in_batches(cluster, bad, rows_after):
    text = '{"k":1}\n' * 5000 + bad + "\n" + '{"k":1}\n' * rows_after
    job = run(cluster, f"{BY_K} --max-bad-records 9", {"a": text})
    assert job.stdout == f'{{"k":1,"count":{5000 + rows_after}}}\n'
    assert job.stderr.count("bad record: ") == 1 + bad.count("\n")
    assert "a, line 5001" in job.stderr


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        ("--by price --count --order price:desc", "10,25 9,5 2"),
        ("--by 2 --count --order Price", "2 9,5 10,25"),
        ("--by shop --max price --order max_price:desc --limit 2", "b a"),
        ("--by shop --mean 2 --order mean_2 --limit 1", "c"),
        ("--by shop --limit 2", "a b"),
    ],
)
def test_group_orders_numbers_as_their_file_spells_them(cluster, flags, wanted):
    cluster.write("in", "shop;price\na;9,5\nb;10,25\nc;2\n")
    printed = cluster("submit", "group", "in", *flags.split(), "--format", "tsv").stdout
    assert [line.split("\t")[0] for line in printed.splitlines()[1:]] == wanted.split()


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        ("--by day --sum count --order count", "it has day, sum_count"),
        ("--by count --count --order count", "could be any of 2 columns"),
        ("--by day --count --order day", "would be ordered by their bytes"),
        ("--count --limit 0", "1 or more"),
    ],
)
def test_group_refuses_an_order_that_it_would_have_to_guess(cluster, flags, wanted):
    cluster.write("in", "day,count\n3/1/2026,1\n12/1/2026,2\n")
    outcome = cluster("submit", "group", "in", *flags.split(), status=None)
    assert outcome.status != 0 and wanted in outcome.stderr and outcome.stdout == ""


def test_a_group_is_not_split_by_an_order_on_which_its_files_differ(cluster):
    files = {"in/a": "v;w\n1,234;a\n0,5;b\n", "in/b": "v\tw\n1,234\tc\n0.5\td\n"}
    command = "group in --by v --count --format tsv --reducers 5 --order"
    assert "the group 1,234 has no one place" in run(cluster, f"{command} v", files, 1).stderr
    assert run(cluster, f"{command} v:text", files).stdout == "v\tcount\n0,5\t1\n0.5\t1\n1,234\t2\n"
