"""A process dies by SIGKILL at an exact step. The output is whole or absent, and then exact."""

import re

import pytest
from harness import PROJECT, wait_until

from faults.trouble import Trouble, add_worker, is_old_output, make_old_output

# What the output's name holds when the master dies there, in a job with --overwrite.
MASTER_POINTS = {
    "submit-before-claim": "old",
    "claim-before-note": "old",
    "submit-after-claim": "old",
    "submit-after-store": "old",
    "gather-midway": "old",
    "commit-before-intent": "old",
    "commit-before-rename": "old",
    "overwrite-after-set-aside": "nothing",
    "commit-after-rename": "new",
    "release-before-note": "new",
    "end-before-reply": "new",
}
WORKER_POINTS = ["map-before-ended", "serve", "fetch", "reduce-before-ended"]
TASK_POINTS = ["spill", "map-before-report", "output-before-sync"]
ROUND_POINTS = ["save-midway"]  # In test_rounds.py.
# In tests/s3. The output's folder may also hold some parts, and then no _SUCCESS.
S3_MASTER_POINTS = {
    "submit-before-claim": "old",
    "submit-after-claim": "old",
    "submit-after-store": "old",
    "upload-before-store": "old",
    "commit-before-intent": "old",
    "commit-before-mark": "old",
    "commit-after-mark": "old",
    "commit-midway": "some",
    "commit-before-success": "some",
    "commit-after-success": "new",
    "release-after-abort": "new",
    "release-before-note": "new",
    "end-before-reply": "new",
}
S3_WORKER_POINTS = ["upload-midway", "reduce-before-ended"]


def crash_at(point, marker):
    return {"MR_CRASH_AT": f"{point}:{marker}"}


def test_every_point_in_the_source_is_listed_here():
    sources = (
        path
        for top in ("engine", "master", "s3", "worker")
        for path in PROJECT.glob(f"{top}/**/*.cc")
    )
    found = {
        name for path in sources for name in re.findall(r'CrashPoint\("(.+?)"', path.read_text())
    }
    in_s3 = {*S3_MASTER_POINTS, *S3_WORKER_POINTS}
    assert found == {*MASTER_POINTS, *WORKER_POINTS, *TASK_POINTS, *ROUND_POINTS, *in_s3}


@pytest.mark.parametrize("point", MASTER_POINTS)
def test_the_master_dies(make_cluster, tmp_path, point):
    cluster = make_cluster(master_env=crash_at(point, tmp_path / "reached"))
    job = Trouble(cluster.mrctl)
    make_old_output(job.output)
    job.start("--overwrite")
    wait_until(lambda: not cluster.master.alive, "the crash")
    assert (tmp_path / "reached").exists()
    if MASTER_POINTS[point] == "old":
        assert is_old_output(job.output)
    elif MASTER_POINTS[point] == "new":
        job.assert_exact_output()
    else:
        assert not job.output.exists()

    cluster.master.start()
    job.succeed()
    assert len(job.attempts()) == 6
    assert len(cluster.mrctl.json("jobs")) == 1


@pytest.mark.parametrize("point", WORKER_POINTS + TASK_POINTS)
def test_a_worker_or_a_task_dies(make_cluster, tmp_path, point):
    cluster = make_cluster(workers=0, worker_env=crash_at(point, tmp_path / "reached"))
    workers = [add_worker(cluster, name) for name in "ab"]
    job = Trouble(cluster.mrctl).start("-D", "millrace.buffer.bytes=256", hold="map-*")
    job.wait_for("map-*", 2)  # So that runs have to travel.
    job.release()
    job.succeed()
    assert (tmp_path / "reached").exists()
    assert sum(not worker.alive for worker in workers) == (point in WORKER_POINTS)


def test_the_next_job_restores_what_a_dead_run_had_set_aside(mrctl, tmp_path):
    mrctl.env |= crash_at("overwrite-after-set-aside", tmp_path / "reached")
    job = Trouble(mrctl)
    make_old_output(job.output)
    job.start("--overwrite", command="run").client.finish(1)
    assert not job.output.exists()
    assert "already exists" in job.start(command="run").fail(2)
    assert is_old_output(job.output)
    job.start("--overwrite", command="run").succeed()
