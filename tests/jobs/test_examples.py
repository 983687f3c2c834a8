"""jobs/examples, on a cluster."""

import random
import re
from collections import Counter, defaultdict

import pytest
from harness import PROJECT, SAMPLES, generate, program, reference


@pytest.mark.parametrize("name", ["weather", "flow"])
@pytest.mark.parametrize("options", [[], ["--split-size", 100, "-D", "millrace.buffer.bytes=100"]])
def test_a_port_writes_what_hadoop_wrote(cluster, name, options):
    job = cluster.submit(program(f"hadoop_{name}"), SAMPLES / f"{name}.input.txt", *options)
    expected = (SAMPLES / f"{name}.expected").iterdir()
    assert job.parts == {path.name: path.read_text() for path in expected}


def test_the_weather_port_keeps_three_rows_a_month(cluster):
    text = generate.weather(seed=1, rows=2000)
    job = cluster.submit(program("hadoop_weather"), cluster.write("in", text), "--split-size", "9K")
    assert job.parts == reference.weather(text, modulo=3)


def test_a_comparator_that_groups_needs_a_partitioner_for_more_reducers(cluster):
    source = SAMPLES / "flow.input.txt"
    job = cluster.submit(program("hadoop_flow"), source, "--reducers", 2, status=2)
    assert "PartitionWith" in job.stderr


def test_takings_are_checked_across_all_maps(cluster):
    def takings(text, status=0):
        source = cluster.write("in", "Oslo 5 EUR open\n" * 20 + text)
        return cluster.submit(program("takings"), source, "--split-size", 64, status=status)

    paid = "Oslo 7 NOK paid\n" * 20
    assert takings(paid).lines == ["Oslo\t140"]
    assert "no order has the state paid" in takings("", status=1).stderr
    assert "currencies differ" in takings(paid + "Rome 1 EUR paid\n", status=1).stderr


def test_hottest(cluster):
    text = generate.weather(seed=2, rows=2000)
    options = ("-D", "top=2", "--split-size", "9K", "--reducers", 3)
    job = cluster.submit(program("hottest"), cluster.write("in", text), *options)

    def rewritten(row):
        return f"{int(row[5:7])}\t{int(row[8:10])}\t{row[20:-1]}"

    assert job.parts == {
        name: generate.text_of(map(rewritten, part.splitlines()))
        for name, part in reference.weather(text, top=2).items()
    }
    assert job.counters["frosts"] == text.count("\t-")


def test_join(cluster):
    rng = random.Random(3)
    names = {number: f"Customer {number}" for number in range(0, 60, 2)}
    orders = [
        (rng.randrange(60), f"2027-01-{rng.randint(1, 9):02}", f"item {n}") for n in range(500)
    ]
    cluster.write("in/customers.tsv", generate.text_of(f"{n}\t{names[n]}" for n in names))
    cluster.write("in/orders.tsv", generate.text_of("{}\t{}\t{}".format(*o) for o in orders))
    job = cluster.submit(program("join"), "in", "--split-size", "3K")
    joined = [f"{n}\t{names[n]}\t{date}\t{item}" for n, date, item in sorted(orders) if n in names]
    assert job.lines == joined
    assert job.counters["orders_without_customer"] == len(orders) - len(joined)

    cluster.write("in/customers-2.tsv", "4\tAnother\n")
    assert "two customers have the id 4" in cluster.submit(program("join"), "in", status=1).stderr


def test_inverted_index(cluster):
    postings = defaultdict(list)
    for seed in range(3):
        text = generate.words(seed, lines=200, vocabulary=80) + "shared the\n"
        path = cluster.write(f"books/{seed}.txt", text)
        for word, count in Counter(text.split()).items():
            postings[word].append(f"{path}:{count}")
    del postings["the"]

    stop_words = ("--file", cluster.write("stop.txt", "the\n"), "-D", "stop-words=stop.txt")
    options = ("--split-size", "3K", "--reducers", 2, *stop_words)
    job = cluster.submit(program("inverted_index"), cluster.folder / "books", *options)
    assert sorted(job.lines) == sorted("\t".join([word, *postings[word]]) for word in postings)


def test_max_temperature(cluster):
    rng = random.Random(4)
    readings = [
        (rng.randint(1901, 1905), rng.choice([9999, rng.randint(-400, 20)]), rng.choice("0123459"))
        for _ in range(300)
    ]
    records = (
        f"{0:015}{year}{0:068}{tenths:+05}{quality}+99999" for year, tenths, quality in readings
    )
    source = cluster.write("in", generate.text_of(records))
    job = cluster.submit(program("max_temperature"), source, "--split-size", "8K")

    usable = sorted((y, t) for y, t, quality in readings if t != 9999 and quality not in "23")
    assert job.lines == [f"{year}\t{tenths}" for year, tenths in dict(usable).items()]
    assert job.counters["missing_or_suspect"] == len(readings) - len(usable)


def test_the_table_examples(cluster):
    clicks = cluster.write("clicks", '{"geo":{"country":"a,b"}}\n{}\n{"geo":{"country":"a,b"}}\n')
    job = cluster("submit", program("traffic"), clicks, "--format", "csv")
    assert job.stdout == 'country,clicks\n,1\n"a,b",2\n'
    cluster.write("sales", "date;store;amount\n2026-01-02;a;1,5\n2026-01-03;a;1\n2025-01-04;b;4\n")
    cluster.write("stores", '{"store":"a","country":"NO"}\n')
    job = cluster("submit", program("revenue"), "sales", "stores", "--format", "jsonl")
    assert job.stdout.splitlines() == [
        '{"store":"a","country":"NO","revenue":2.5}',
        '{"store":"b","country":null,"revenue":4}',
    ]
    assert cluster("submit", program("yearly"), "sales").stdout == "2025\t4\n2026\t2.5\n"


@pytest.mark.parametrize("page", ["writing-jobs.md", "rounds.md"])
def test_the_guide_quotes_code_that_is_built(page):
    sources = [*PROJECT.glob("jobs/examples/*.cc"), *PROJECT.glob("client/template/*")]
    code = " ".join(word for path in sources for word in path.read_text().split())
    guide = (PROJECT / "docs" / page).read_text()
    quotes = re.findall(r"```cpp\n(.*?)```", guide, re.S)
    assert quotes
    assert [quote for quote in quotes if " ".join(quote.split()) not in code] == []
