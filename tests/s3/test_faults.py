"""A job rides out a server's bad moments, and never mixes two versions of an object."""

import threading
import time

import pytest
from faults.test_chaos import play
from faults.test_memory import within_budget
from faults.test_rounds import NODES
from faults.trouble import add_worker
from harness import generate, program, reference, wait_until
from harness.marks import counts_memory
from harness.s3_proxy import FAULTS, at_random

from s3.jobs import S3Trouble, on_both_servers, put_old_output


@on_both_servers
@pytest.mark.parametrize("fault", FAULTS)
def test_every_call_fails_once(client, bucket, proxy, fault):
    seen, lock = set(), threading.Lock()

    def fail_the_first_try(call):
        name = repr((call.kind, call.key, call.query, call.headers.get("range")))
        with lock:
            is_first = name not in seen
            seen.add(name)
        return fault if is_first else None

    proxy.rule = fail_the_first_try
    put_old_output(bucket)
    job = S3Trouble(client, bucket).start("--overwrite", "--max-attempts", 1, command="run")
    job.succeed()
    assert proxy.faults[fault] >= 2 and len(job.attempts()) == 6


def test_a_third_of_all_calls_fail(client, bucket, proxy):
    text = generate.flow(1, 200_000)
    proxy.rule = at_random(seed=1, share=1 / 3)
    flags = ["--split-size", "500K", "--reducers", 5, "--max-attempts", 1]
    client("run", "flowsort", bucket.put("in", text), *flags, "--output", bucket / "out")
    assert "".join(bucket.parts("out").values()).splitlines() == reference.flowsort(text)
    assert proxy.faults.total() > 50
    bucket.assert_nothing_left()


def test_the_server_is_gone_for_half_a_minute(make_cluster, bucket, proxy):
    """One job is about to read, one to upload, and one is in its commit."""
    cluster = make_cluster(env=proxy.env, worker_flags=["--slots", 4])
    buckets = [bucket, bucket.server.bucket(), bucket.server.bucket()]
    reading, writing, committing = (S3Trouble(cluster.mrctl, each, reducers=1) for each in buckets)
    writing.start("--max-attempts", 1, hold="reduce-*").wait_for("reduce-*")
    reading.start("--max-attempts", 1, hold="map-0*")
    reading.wait_for("map-0*")
    killed = threading.Event()

    def kill_at_the_commit(call):
        if call.kind == "complete" and not killed.is_set():
            bucket.server.server.kill()
            killed.set()

    proxy.rule = kill_at_the_commit
    try:
        committing.start()
        assert killed.wait(60)
        for job in (reading, writing):
            job.release()
        time.sleep(30)
    finally:
        bucket.server.server.restart()
    for job in (reading, writing, committing):
        job.client.finish()
    wait_until(bucket.server.is_ready, "the server")
    for job in (reading, writing, committing):
        job.succeed()
    assert "still trying" in cluster.master.log


@on_both_servers
@pytest.mark.parametrize("change", ["replace", "remove"])
def test_an_input_that_changes_fails_the_job_by_name(client, bucket, proxy, change):
    url = bucket.put("in", "old\n" * 100_000)
    changed = threading.Lock()

    def change_before_a_later_range(call):
        if call.headers.get("range", "bytes=0-")[6] != "0" and changed.acquire(blocking=False):
            bucket.put("in", "new\n" * 100_000) if change == "replace" else bucket.remove("in")

    proxy.rule = change_before_a_later_range
    flags = ["--split-size", "100K", "--max-attempts", 1, "--output", bucket / "out"]
    said = client("run", "wordcount", url, *flags, status=1).stderr
    assert f"the input {url} was replaced or removed" in said
    assert bucket.listing("out") == []


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [(b'ETag: "', b'ETag: "0', "was replaced"), (b"bytes 0-", b"bytes 1-", "is not the range")],
)
def test_other_bytes_than_were_asked_for_are_not_taken(client, bucket, proxy, old, new, cause):
    proxy.edit_answer = lambda head: head.replace(old, new) if b" 206 " in head else head
    flags = ["--split-size", "100K", "--max-attempts", 1]
    assert cause in client.run("sort", bucket.put("in", "a\n" * 200_000), *flags, status=1).stderr


@on_both_servers
def test_rounds_are_saved_in_s3_and_restored_from_there(make_cluster, bucket):
    cluster = make_cluster(workers=0, env=bucket.env)
    workers = [add_worker(cluster, name) for name in "ab"]
    hold = cluster.mrctl.write("hold-7", "")
    job = cluster.mrctl.start(
        *("submit", program("rounds"), bucket.put("in", generate.text_of(map(str, range(NODES))))),
        *("--output", bucket / "out", "--reducers", 4, "--hold", hold.with_name("hold")),
        *("-D", "millrace.save.ms=0", "--no-backups"),
    )
    wait_until(hold.with_name("hold-7-reached").exists, "turn 7")
    wait_until(
        lambda: len(bucket.listing("out/.millrace/attempts-")) == 8, "only the needed copies"
    )
    for worker in workers:
        worker.kill()
    hold.unlink()
    for worker in workers:
        worker.start()

    attempts = cluster.mrctl.json("status", job.finish().job_id, "--attempts")["attempts"]
    assert sum(attempt["task"].startswith("map3-") for attempt in attempts) == 4
    lines = "".join(bucket.parts("out").values()).splitlines()
    assert sorted(lines) == sorted(f"{node}\t1\t{NODES}\t0" for node in range(NODES))
    bucket.assert_nothing_left()


def test_a_few_rounds_of_chaos_are_exact(server_of):
    play(5, "--s3")


@counts_memory
def test_the_buffers_are_within_the_workers_memory(make_cluster, bucket):
    cluster = make_cluster(workers=0, env=bucket.env)
    text = generate.text_of(f"{number * 7919 % 10**6:06}{'.' * 93}" for number in range(10**6))
    url = bucket.put("in", text)
    with within_budget(cluster, workers=1, fetch_bytes=6 * 2**20):
        flags = ["--split-size", "50M", "--reducers", 1, "--output", bucket / "out"]
        cluster.mrctl("submit", "sort", url, *flags)
    assert bucket.parts("out")["part-r-00000"] == generate.text_of(sorted(text.splitlines()))
