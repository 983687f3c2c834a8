"""Lines of JSON, sound and damaged, are judged and read as Python's json does."""

import json
import random

import pytest

TEXTS = ["", "plain", 'a "b" \\ /', "\t\n\0", "été", "中文", "😀", "x" * 31, "y" * 70]
NUMBERS = [0, -7, 1.5, -2e-30, 10**25, True, False, None]
DAMAGE = [*'"\\,:{}[] 0-.e\t\x01\udc80\udcc3', "", "\\u12", "\\ud83d", "\\ude00", "NaN"]


def make_line(rng):
    row = {"text": rng.choice(TEXTS), "größe": rng.choice(NUMBERS)}
    if rng.random() < 0.8:
        row["in"] = {"list": rng.choices(TEXTS + NUMBERS + [[], {}], k=rng.randrange(3))}
    items = rng.sample(list(row.items()), len(row)) if rng.random() < 0.2 else row.items()
    separators = rng.choice([(",", ":"), (", ", ": "), (" , ", " : ")])
    line = json.dumps(dict(items), ensure_ascii=rng.random() < 0.5, separators=separators)
    if rng.random() < 0.5:
        return line
    at = rng.randrange(1, len(line))
    return line[:at] + rng.choice(DAMAGE) + line[at + rng.randrange(2) :]


def wanted_of(line):
    """The row's cells, or None if it is bad. Python alone allows NaN, and halves of pairs."""
    try:
        row = json.loads(line.encode(), parse_constant=int)
        json.dumps(row, ensure_ascii=False).encode()
    except ValueError:
        return None
    inner = row.get("in", {}).get("list", [])
    return [row.get("text"), row.get("größe"), inner[1] if len(inner) > 1 else None]


@pytest.mark.parametrize("seed", range(2))
def test_rows_and_bad_records_are_those_of_python(cluster, seed):
    rng = random.Random(seed)
    lines = ['{"text":"","größe":1,"in":{"list":[1,2]}}', *(make_line(rng) for _ in range(5000))]
    source = cluster.write("in.jsonl", "\n".join(lines).encode(errors="surrogateescape"))
    columns = ("--columns", "text,größe,in.list.1")
    job = cluster("submit", "select", source, *columns, "--max-bad-records", len(lines))
    wanted = [cells for cells in map(wanted_of, lines) if cells is not None]
    assert 3000 < len(wanted) < 4000
    assert [list(json.loads(row).values()) for row in job.stdout.split("\n")[:-1]] == wanted
