"""What is past a limit is refused, in words that name the limit."""

import os

from harness.marks import counts_memory

from faults import wire
from faults.trouble import Trouble

GIB = 2**30


def sparse_file(mrctl, size):
    path = mrctl.write("large", "x" * 2**20)
    os.truncate(path, size)
    return path


@counts_memory
def test_a_huge_file_with_no_newline_fails_by_name(cluster):
    job = Trouble(cluster, maps=0)
    job.input = sparse_file(cluster, 4 * GIB)
    said = job.start().fail()
    assert str(job.input) in said
    assert "longer than" in said
    assert job.attempts("*.1@*") == []  # No attempt had to be stopped and tried again.


def test_an_upload(cluster):
    assert "2GiB" in Trouble(cluster).start("--file", sparse_file(cluster, 2 * GIB + 1)).fail(2)


def test_splits(cluster):
    job = Trouble(cluster, maps=0)
    job.input = sparse_file(cluster, 2_000_000)
    said = job.start("--split-size", 1).fail()
    assert "1000000" in said
    assert "--split-size" in said


def test_reducers(cluster):
    assert "10000" in Trouble(cluster, reducers=10_001).start().fail(2)


def test_counters_of_an_attempt_and_of_a_job(make_spread_cluster):
    cluster = make_spread_cluster(workers=2).mrctl
    counters = Trouble(cluster).start(count="map-*", counters=250).succeed().counters
    assert sum(name.startswith("map-") for name in counters) == 1000
    assert len(Trouble(cluster).start(count="map-0.*", counters=1000).succeed().counters) == 1003
    for maps, each in ((7, 143), (1, 1001)):
        said = Trouble(cluster, maps).start(count="map-*", counters=each).fail()
        assert "1000 counters" in said


def test_an_attempts_log_keeps_its_two_ends(cluster):
    job = Trouble(cluster).start(shout="map-0.*")
    job.succeed()
    log = cluster("logs", job.id).stdout
    assert len(log) < 65 * 1024
    assert all(text in log for text in ("\nfirst\n", "bytes left out", "\nlast\n"))


def test_queued_jobs(make_cluster):
    cluster = make_cluster(workers=0)
    job = Trouble(cluster.mrctl, maps=1)
    with wire.connect_to_master(cluster) as master:
        submission = master.prepare(job.input, job.output)
        for number in range(1000):
            submission.request_id = str(number)
            submission.settings.output = bytes(job.folder / "queue" / str(number))
            last = master.submit(submission)
    assert "1000 jobs queued or running" in job.start().fail(2)
    cluster.mrctl("cancel", last)
    assert job.start().status["state"] == "queued"
