"""Job code that crashes, hangs, lags or differs, and jobs that share a cluster."""

import time

import pytest
from harness import wait_until

from faults.trouble import Trouble, add_worker, wait_for_log

REASONS = {"crash": "SIGABRT", "throw": "thrown to order", "exit": "before it had finished"}


@pytest.mark.parametrize("fault", REASONS)
def test_a_failed_attempt_is_tried_again(cluster, fault):
    job = Trouble(cluster).start(**{fault: "*-1.[01]@*"})
    job.succeed()
    assert len(job.attempts("*-1.*")) == 6
    assert cluster("logs", job.id).stdout.count(REASONS[fault]) >= 4


@pytest.mark.parametrize("fault", REASONS)
def test_max_attempts_fails_the_job_with_the_reason_and_the_split(cluster, fault):
    job = Trouble(cluster).start("--max-attempts", 3, **{fault: "map-2.*"})
    said = job.fail()
    assert f"map-2 ({job.input}/00002" in said
    assert "failed 3 times" in said
    assert REASONS[fault] in said
    assert len(job.attempts("map-2.*")) == 3
    assert not job.output.exists()


def test_task_timeout_ends_a_hung_attempt_but_not_one_that_moves(cluster):
    job = Trouble(cluster, maps=2).start(
        "--task-timeout", "1s", "--max-attempts", 20, hang="map-0.[01]@*", hold="map-1.*"
    )
    job.wait_for("map-0.2@*")
    job.release()
    job.succeed()
    assert len(job.attempts("map-1.*")) == 1
    assert "no progress for 1s" in cluster("logs", job.id).stdout


def test_timeout_cancels_the_job(cluster):
    assert "--timeout of 200ms" in Trouble(cluster).start("--timeout", "200ms", hang="*").fail()


@pytest.mark.parametrize("task", ["map-1", "reduce-1"])
def test_a_backup_overtakes_a_slow_attempt(cluster, task):
    job = Trouble(cluster).start(backups=True, hold=f"{task}.0@*")
    job.succeed()
    assert job.attempts(f"{task}.1@*")
    wait_until(lambda: not any(w["running"] for w in cluster.json("workers")), "the loser's end")


def test_no_backups_leaves_a_slow_attempt_alone(cluster):
    job = Trouble(cluster).start(backups=False, hold="map-1.*")
    job.wait_for("map-*", 4)
    time.sleep(1.5)  # A backup would start after one second.
    job.release()
    job.succeed()
    assert len(job.attempts()) == 6


def test_a_worker_that_fails_what_others_finish_is_rested(make_cluster):
    cluster = make_cluster(workers=0)
    add_worker(cluster, "bad")
    add_worker(cluster, "good")
    job = Trouble(cluster.mrctl, maps=8).start("--max-attempts", 2, crash="*@bad", hold="*@good")
    job.wait_for("*@bad", 3)
    job.release()
    job.succeed()
    wait_for_log(cluster.master, "resting worker")
    assert sorted(w["state"] for w in cluster.mrctl.json("workers")) == ["ready", "resting"]
    later = Trouble(cluster.mrctl).start()
    later.succeed()
    assert later.attempts("*@bad") == []


@pytest.mark.parametrize(("differ", "reduces"), [("map-*", 2), ("", 1)])
def test_a_finished_reducer_runs_again_only_if_a_map_differs(make_cluster, differ, reduces):
    cluster = make_cluster(workers=0)
    a = add_worker(cluster, "a")
    job = Trouble(cluster.mrctl).start(differ=differ, hold="reduce-1.0@*")
    job.wait_for("reduce-1.*")
    add_worker(cluster, "b")
    a.kill()
    job.succeed()
    assert len(job.attempts("reduce-0.*")) == reduces


@pytest.mark.parametrize("differ", ["map-*", ""])
def test_reduced_runs_leave_the_disk_and_are_made_again_if_needed(make_cluster, differ):
    cluster = make_cluster(workers=0)
    a, b = (add_worker(cluster, name) for name in "ab")
    job = Trouble(cluster.mrctl, maps=0, reducers=5)
    for number in range(2):
        job.write_input(number, [f"{number} {i} ".ljust(10_000, "x") for i in range(2_000)])
    job.start("--split-size", "64MiB", differ=differ, hold="@(map-*.0@*|reduce-[34].0@*)")
    job.wait_for("map-*", 2)
    job.release("map-*")
    job.wait_for("reduce-[34].*", 2)

    def largest_runs():
        return max(path.stat().st_size for w in (a, b) for path in w.folder.glob("*/runs-*"))

    wait_until(lambda: largest_runs() < 10_000_000, "three fifths of the runs to go")
    a.kill()
    job.release()
    job.succeed()
    assert len(job.attempts("map-*")) == (4 if differ else 3)


def test_runs_that_were_fetched_from_a_map_that_then_differs_are_dropped(make_cluster):
    cluster = make_cluster(workers=0)
    a, b, _ = (add_worker(cluster, name) for name in "abc")
    job = Trouble(cluster.mrctl, maps=3, reducers=3).start(differ="map-*", hold="map-*")
    job.wait_for("map-*", 3)
    job.release("*@a")
    wait_until(lambda: list(b.folder.glob("*/fetched-*")), "the prefetch")
    a.kill()
    job.release()
    job.succeed()


def test_a_small_job_behind_a_large_one_gets_the_next_free_slot(make_cluster):
    cluster = make_cluster(worker_flags=["--slots", 2])
    large = Trouble(cluster.mrctl, maps=20).start(hold="*")
    large.wait_for("map-*", 2)
    small = Trouble(cluster.mrctl).start()
    small.client.wait_for_note("a free slot")
    large.release("map-0.*")
    small.succeed()
    assert len(large.attempts()) <= 3
    large.release()
    large.succeed()


def test_a_job_with_no_worker_says_so_and_runs_when_one_comes(make_cluster):
    cluster = make_cluster(workers=0)
    job = Trouble(cluster.mrctl).start()
    job.client.wait_for_note("none is attached; start mr-worker")
    assert job.status["state"] == "queued"
    cluster.add_worker()
    job.succeed()
