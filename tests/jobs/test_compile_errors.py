"""A mistake in a job is explained by the compiler's first error."""

import subprocess

import pytest
from harness import PROJECT

JOB = """
#include <mr/job.h>
struct Key {{ int year; int month; }};
struct Listed {{ std::map<int, int> days; }};
void Define(mr::Job<{key}>& job) {{ {body}; }}
"""


@pytest.mark.parametrize(
    ("key", "body", "wanted"),
    [
        ("Listed", "job.Reducers(1)", "A key or value must be"),
        ("Key", "job.GroupBy<&Key::month>()", "take the key's first fields"),
        ("int", "job.SortWith(std::less<int>())", "three-way comparison"),
        ("int", 'int n; (void)mr::Scan("", "{} {}", n)', "OnePairOfBracesForEachField"),
        ("int", "job.Map([](std::string_view line) {})", "Map wants"),
        ("int", "job.Reduce([](int key, mr::Output& out) {})", "Reduce wants"),
        ("int", 'job.Then<int>("a", [](int key, auto& out) {})', "Then wants"),
        ("int", 'job.With(job.AddRound<double>("a"))', "must start with fields of the same types"),
        ("int", 'job.With(job).Then<int>("a", [](auto& group, auto& out) {})', "join's Then wants"),
        ("int", 'mr::Repeat(job, 2, [&](auto&) { return job.AddRound<Key>("a"); })', "body wants"),
        ("int", 'job.Total<float>("a")', "int64_t or a double"),
    ],
)
def test_the_first_error_says_what_to_do(key, body, wanted):
    includes = [f"-I{PROJECT / folder / 'include'}" for folder in ("sdk", "engine")]
    command = ["g++", "-std=c++20", "-fsyntax-only", "-fmax-errors=1", *includes, "-xc++", "-"]
    source = JOB.format(key=key, body=body)
    errors = subprocess.run(command, input=source, capture_output=True, text=True).stderr
    assert wanted in errors[errors.index("error:") :].splitlines()[0]
    assert errors.count("\n") < 25
