"""A worker and all that it starts stay within --memory."""

import os
import re
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from harness.marks import counts_memory

from faults.trouble import Trouble, add_worker

MIB = 2**20
BUDGET = 64 * MIB
TASK_SHARE = 37 * MIB  # Of that budget, with one slot.

pytestmark = counts_memory


def peak_of(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024


def sum_of_peaks(pid):
    """Over the process and its live descendants."""
    total = 0
    with suppress(OSError, TypeError):
        process = Path(f"/proc/{pid}")
        total = peak_of(pid)
        for children in process.glob("task/*/children"):
            for child in children.read_text().split():
                # Until it has started its own program, a child shows its parent's memory.
                if os.readlink(f"/proc/{child}/exe") != os.readlink(process / "exe"):
                    total += sum_of_peaks(child)
    return total


@contextmanager
def within_budget(cluster, workers, fetch_bytes=0):
    """`fetch_bytes` is what a worker may take from its task's share, to read S3."""
    started = [add_worker(cluster, str(n), "--memory", BUDGET) for n in range(workers)]
    done = threading.Event()
    seen = []

    def watch():
        while not done.wait(0.02):
            seen.extend(sum_of_peaks(worker.pid) for worker in started)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
    own = max(peak_of(worker.pid) for worker in started)
    print(f"peak: {max(seen) / MIB:.1f} MiB with tasks, {own / MIB:.1f} MiB without")
    assert 0 < max(seen) <= BUDGET
    assert own <= BUDGET - TASK_SHARE + fetch_bytes


def test_one_group_that_is_twice_the_budget(make_cluster):
    cluster = make_cluster(workers=0)
    job = Trouble(cluster.mrctl, maps=0, reducers=1)
    for number in range(2):
        job.write_input(number, ["x" * 127] * (BUDGET // 128))
    with within_budget(cluster, workers=2):
        job.start("--max-attempts", 1).succeed()


def test_many_maps_into_one_reducer(make_cluster):
    """MILLRACE_TEST_MAPS=10000 makes it a long test."""
    cluster = make_cluster(workers=0)
    job = Trouble(cluster.mrctl, int(os.environ.get("MILLRACE_TEST_MAPS", 1500)), reducers=1)
    with within_budget(cluster, workers=2):
        job.start("--max-attempts", 1, notes="").succeed()


def test_many_workers_into_one_reducer(make_cluster):
    cluster = make_cluster(workers=0)
    job = Trouble(cluster.mrctl, maps=0, reducers=1)
    for number in range(10):
        job.write_input(number, ["x" * 1023] * 8192)
    with within_budget(cluster, workers=10):
        job.start(hold="map-*").wait_for("map-*", 10)
        job.release()
        job.succeed()


def test_a_side_file_that_is_twice_the_budget(make_cluster):
    cluster = make_cluster(workers=0)
    side_file = cluster.mrctl.write("side", bytes(2 * BUDGET))
    with within_budget(cluster, workers=1):
        Trouble(cluster.mrctl).start("--file", side_file).succeed()


@pytest.mark.parametrize("lines, padding", [(1_500_000, 0), (10_000, 2500)])
def test_total_order_over_many_reducers_in_the_least_memory(mrctl, lines, padding):
    keys = [str(number) + "x" * padding for number in range(lines)]
    source = mrctl.write("in.txt", "\n".join(keys))
    job = mrctl.run("sort", source, "--reducers", 257, "--memory", "43MiB", "--max-attempts", 1)
    assert job.lines == sorted(keys)
    assert max(map(len, job.parts.values())) < 4 * len(job.text) / 257


def test_a_leak_fails_only_its_attempt_and_says_why(make_cluster):
    cluster = make_cluster(workers=0)
    with within_budget(cluster, workers=1):
        said = Trouble(cluster.mrctl).start("--max-attempts", 1, leak="map-1.*").fail()
        Trouble(cluster.mrctl).start(leak="reduce-1.0@*").succeed()
    assert "of memory, past its share" in said


@pytest.mark.parametrize("shape", ["distinct keys", "one group", "hot left", "hot right"])
def test_the_table_jobs(make_cluster, shape):
    cluster = make_cluster(workers=0)
    client, rows = cluster.mrctl, 500_000
    client.write("large.csv", "k,v\n" + "".join(f"hot,{n:x<120}\n" for n in range(rows)))
    # Its empty lines keep it from being given to every mapper.
    client.write("small.csv", "k,w\nhot,1\nhot,2\n" + "\n" * 3 * MIB)
    words, written = {
        "distinct keys": ("group large.csv --by v --count", rows),
        "one group": ("group large.csv --by k --distinct v", 1),
        "hot left": ("join large.csv small.csv --on k", 2 * rows),
        "hot right": ("join small.csv large.csv --on k", 2 * rows),
    }[shape]
    with within_budget(cluster, workers=2):
        job = client("submit", *words.split(), "--output", "out", "--max-attempts", 1)
    assert job.counters["output_records"] == written
