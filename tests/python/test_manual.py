"""The examples, and the code that the manual quotes."""

import re
import shutil

import pytest
from harness import PROJECT, SAMPLES, read_parts, reference

EXAMPLES = PROJECT / "python/examples"


def run_example(scripts, name, *inputs):
    shutil.copytree(SAMPLES, scripts.folder / "samples")
    arguments = [name, *(f"samples/{each}" for each in inputs), "out"]
    scripts.run(f"import sys\nsys.argv = {arguments}\n" + (EXAMPLES / name).read_text())
    return read_parts(scripts.folder / "out")


def test_weather(scripts):
    expected = reference.weather((SAMPLES / "weather.input.txt").read_text())
    assert run_example(scripts, "weather.py", "weather.input.txt") == expected


def test_flowsort(scripts):
    [written] = run_example(scripts, "flowsort.py", "flow.input.txt").values()
    assert written.splitlines() == reference.flowsort((SAMPLES / "flow.input.txt").read_text())


def test_sessions(scripts):
    [written] = run_example(scripts, "sessions.py", "visits.jsonl", "users.csv").values()
    assert written == "user,country,took\nu1,NO,300\nu1,NO,60\nu2,JP,1160\n"


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_what_a_page_quotes_is_an_example_or_runs(scripts, page):
    examples = "".join(path.read_text() for path in EXAMPLES.glob("*.py"))
    quotes = re.findall(r"^```python\n(.*?)```", (PROJECT / page).read_text(), re.S | re.M)
    code = "".join(quote for quote in quotes if quote not in examples)
    assert scripts.run(code).stdout == "[('the', 3), ('mill', 2)]\n"


def test_help_shows_every_name(scripts):
    shown = scripts.run("import millrace; help(millrace); print(*millrace.__all__)").stdout
    names = set(shown.splitlines()[-1].split()) - {"__version__"}
    assert {"read_rows", "JobError"} <= names
    assert all(re.search(rf"^    (class )?{name}\(", shown, re.M) for name in names)
