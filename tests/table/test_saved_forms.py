"""The samples, saved again in seeded mixtures of the forms that people use, give the same rows.

A folder holds many such files, so one job reads them all, and keeps every row of each.
"""

import bz2
import gzip
import random
from datetime import datetime

import pytest
from harness import SAMPLES, reference

FILES = 40
DATES = [
    "{0:%Y-%m-%d %H:%M:%S}",
    "{0:%Y-%m-%dT%H:%M:%S}",
    "{0:%Y-%m-%dT%H:%M:%S}.000Z",
    "{0.year}/{0.month}/{0.day} {0.hour}:{0:%M:%S}",
    "{0:%Y%m%d%H%M%S}",
    "{0.year}年{0.month}月{0.day}日 {0:%H:%M:%S}",
    "{0:%d.%m.%Y %H:%M:%S}",
    "{0:%d-%b-%Y %I:%M:%S %p}",
]
TEMPERATURES = ["{}c", "{}C", "{} °C", "{}℃", "{}", "{:+}", "{}.0", "{},0", "{},00 °C"]
WEATHER_HEADERS = [
    ["date", "temperature"],
    ["DATE", "TEMP"],
    ["Datum", "Temperatur"],
    ["日期", "温度"],
    ["ДАТА", "Температура"],
    ["päivä", "lämpötila"],
]
FLOW_HEADERS = [
    ["phone", "up", "down", "total"],
    ["PHONE", "upFlow", "downFlow", "sumFlow"],
    ["手机号", "上行", "下行", "总计"],
    ["Telefon", "Gesendet", "Empfangen", "Summe"],
]


def save(client, number, rng, header, rows, reorders_without_header):
    """Writes the rows as a file of the folder `in`, and returns each one's line."""
    separator = rng.choice(["\t", ",", ";", "|", " ", "   "])
    has_header = rng.random() < 0.7
    order = list(range(len(header)))
    if has_header or reorders_without_header:
        rng.shuffle(order)
    quotes_all, padding = rng.random() < 0.3, rng.choice(["", "", " "])

    def line_of(cells):
        def typed(cell):
            return f'"{cell}"' if quotes_all or (separator == "," and "," in cell) else cell

        return separator.join(padding + typed(cells[i]) + padding for i in order)

    lines = [line_of(row) for row in rows]
    titles = rng.choice([[], ["Export of 2024-01-05"], ["Report", ""], ["# By hand"]])
    saved = [*titles, line_of(header)] if has_header else []
    for line in lines:
        saved += [line, *rng.choice([[]] * 6 + [[""], ["  "], [separator * (len(header) - 1)]])]
    end = rng.choice(["\n", "\r\n", "\r"])
    data = (rng.choice(["", "\ufeff"]) + end.join(saved) + rng.choice(["", end])).encode()

    suffix = rng.choice([""] * 6 + [".gz", ".bz2"])
    pack = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress}[suffix]
    client.write(f"in/{number}.txt{suffix}", pack(data[:50]) + pack(data[50:]))
    return lines


@pytest.mark.parametrize("split_size", [300, 1111, 1 << 20])
def test_weather(cluster, split_size):
    rng = random.Random(split_size)
    sample = [line.split("\t") for line in (SAMPLES / "weather.input.txt").read_text().splitlines()]
    ranked = []
    for number in range(FILES):
        readings = [(datetime.fromisoformat(when), int(c[:-1]) - number) for when, c in sample]
        date, temperature = rng.choice(DATES), rng.choice(TEMPERATURES)
        rows = [[date.format(when), temperature.format(degrees)] for when, degrees in readings]
        lines = save(cluster, number, rng, rng.choice(WEATHER_HEADERS), rows, True)
        for (when, degrees), line in zip(readings, lines, strict=True):
            ranked.append((when.year, when.month, -degrees, when, line))

    options = ["--split-size", split_size, "-D", "top=1000", "-D", "date-order=dmy"]
    job = cluster.submit("weather", "in", *options)
    assert job.lines == [line for *_, line in sorted(ranked)]


@pytest.mark.parametrize("split_size", [500, 2222, 1 << 20])
def test_flowsort(cluster, split_size):
    rng = random.Random(split_size)
    text = (SAMPLES / "flow.input.txt").read_text()
    sample = [line.split("\t") for line in text.splitlines()]
    for number in range(FILES):
        width, count = rng.choice([3, 4]), rng.choice(["{}", "{}", "{:06}", "{}.0", "{:+}"])
        rows = [[row[0], *(count.format(int(n)) for n in row[1:width])] for row in sample]
        save(cluster, number, rng, rng.choice(FLOW_HEADERS)[:width], rows, False)

    job = cluster.submit("flowsort", "in", "--split-size", split_size, "--reducers", 2)
    assert job.lines == reference.flowsort(text * FILES)
    assert job.counters.get("wrong_totals", 0) == 0
