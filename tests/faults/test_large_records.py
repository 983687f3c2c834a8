"""A record just under the stated limit works, and within the task's memory."""

import hashlib
from collections import Counter

import pytest
from harness import program
from harness.marks import counts_memory

pytestmark = counts_memory


def fingerprint(lines):
    """Short enough for a failure to show."""
    return len(lines), hashlib.sha256("\n".join(lines).encode()).hexdigest()


# One slot's task gets 91 MiB of the first, and of the second about the least that a task can have.
@pytest.mark.parametrize("memory, limit", [("128MiB", 91 * 2**18), ("43MiB", 16 * 2**18)])
@pytest.mark.parametrize("job", ["wordcount", "sort", "grep", "trouble"])
def test_several_amid_enough_small_ones_to_fill_the_buffers(
    make_spread_cluster, job, memory, limit
):
    client = make_spread_cluster(worker_flags=["--slots", 1, "--memory", memory]).mrctl
    small = [f"x{number}" for number in range(limit // 12)]
    a, b = "x" * (limit - 1), "x" * (limit - 2) + "y"
    lines = [*small, a, b, a, *small]
    client.write("in/1", "\n".join(lines))
    client.write("in/2", b)
    lines.append(b)
    counted = sorted(f"{line}\t{count}" for line, count in Counter(lines).items())
    words, expected = {
        "wordcount": (["wordcount", "in", "--reducers", 1], counted),
        "sort": (["sort", "in", "--reducers", 2], sorted(lines)),
        "grep": (["grep", "in", "--pattern", "xx"], [a, a, b, b]),
        "trouble": ([program("trouble"), "in", "--reducers", 1], counted),
    }[job]
    written = client.submit(*words, "--max-attempts", 1, "--split-size", "1GiB").lines
    if job == "grep":
        written.sort()
    assert fingerprint(written) == fingerprint(expected)
