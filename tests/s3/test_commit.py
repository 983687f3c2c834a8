"""An output in S3 is whole once it has _SUCCESS, and a job leaves nothing else, whatever dies."""

import re
import threading
from email.utils import formatdate
from time import time

import pytest
from faults.test_crash_points import S3_MASTER_POINTS, S3_WORKER_POINTS, crash_at
from faults.trouble import add_worker
from harness import wait_until
from harness.s3_proxy import error
from harness.s3_servers import Garage, SeaweedFS

from s3.jobs import (
    OLD_OUTPUT,
    S3Trouble,
    on_both_servers,
    on_every_server,
    put_old_output,
    visible_files,
)


def read_output(mrctl, bucket, glob="", status=0):
    return mrctl("run", "wordcount", bucket / f"out{glob}", status=status).stderr


@on_both_servers
@pytest.mark.parametrize("point", S3_MASTER_POINTS)
def test_the_master_dies(make_cluster, client, bucket, tmp_path, point):
    cluster = make_cluster(env=bucket.env, master_env=crash_at(point, tmp_path / "reached"))
    put_old_output(bucket)
    job = S3Trouble(cluster.mrctl, bucket).start("--overwrite")
    wait_until(lambda: not cluster.master.alive, "the crash")
    if S3_MASTER_POINTS[point] == "old":
        assert visible_files(bucket) == OLD_OUTPUT
    elif S3_MASTER_POINTS[point] == "new":
        job.assert_exact_output()
    else:
        assert "_SUCCESS" not in visible_files(bucket)
        for glob in ("", "/part-*"):
            assert "unfinished output" in read_output(client, bucket, glob, status=2)

    cluster.master.start()
    job.succeed()
    has_spoilt_a_part = "InvalidPart" in cluster.master.log  # MinIO may, if it dies midway.
    assert len(job.attempts()) == (12 if has_spoilt_a_part else 6)
    assert len(cluster.mrctl.json("jobs")) == 1


@pytest.mark.parametrize("point", ["commit-midway", "commit-after-success", "release-before-note"])
def test_the_master_dies_with_small_parts_in_its_hands(make_cluster, bucket, tmp_path, point):
    cluster = make_cluster(env=bucket.env, master_env=crash_at(point, tmp_path / "reached"))
    job = S3Trouble(cluster.mrctl, bucket, is_small=True).start()
    wait_until(lambda: not cluster.master.alive, "the crash")
    cluster.workers[0].kill()
    cluster.master.start()
    job.succeed()


@on_both_servers
@pytest.mark.parametrize("point", S3_WORKER_POINTS)
def test_a_worker_dies_with_an_upload_begun(make_cluster, bucket, tmp_path, point):
    dying = crash_at(point, tmp_path / "reached")
    cluster = make_cluster(workers=2, env=bucket.env, worker_env=dying)
    S3Trouble(cluster.mrctl, bucket).start().succeed()
    assert sum(not worker.alive for worker in cluster.workers) == 1


@on_every_server
def test_success_comes_last_and_the_old_output_stays_until_the_commit(client, bucket, proxy):
    put_old_output(bucket)
    job = S3Trouble(client, bucket).start(
        "--overwrite", "--workers", 2, command="run", hold="reduce-1*"
    )
    wait_until(lambda: any(call.kind == "part" for call in proxy.calls), "a part to be sent")
    assert visible_files(bucket) == OLD_OUTPUT
    job.release()
    job.succeed()

    writes = [call for call in proxy.calls if call.kind in ("put", "complete", "delete")]
    changes = [(call.kind, call.key) for call in writes if ".millrace" not in call.key]
    assert changes[0] == ("delete", "out/_SUCCESS")
    assert changes[-2:] == [("delete", "out/part-old"), ("put", "out/_SUCCESS")]


@on_both_servers
def test_a_losing_attempts_part_is_never_seen(make_cluster, bucket, proxy):
    cluster = make_cluster(workers=0, env=proxy.env)
    for name in "ab":
        add_worker(cluster, name)
    first_part, job_ended = threading.Lock(), threading.Event()

    def hold_the_first_part(call):
        if call.kind == "part" and first_part.acquire(blocking=False):
            job_ended.wait()

    proxy.rule = hold_the_first_part
    job = S3Trouble(cluster.mrctl, bucket, reducers=1).start(backups=True)
    job.succeed()
    job_ended.set()
    kinds = [call.kind for call in proxy.calls]
    assert [kinds.count(kind) for kind in ("begin", "complete", "abort")] == [2, 1, 1]


@on_both_servers
@pytest.mark.parametrize("end", ["cancel", "crash", "repeated name"])
def test_a_job_that_does_not_succeed_leaves_the_old_output(make_cluster, bucket, end):
    cluster = make_cluster(env=bucket.env)
    put_old_output(bucket)
    params = {"crash": {"crash": "reduce-1*"}, "repeated name": {"file": "same"}}.get(end, {})
    job = S3Trouble(cluster.mrctl, bucket)
    job.start("--overwrite", "--max-attempts", 1, hold="reduce-1*", **params)
    wait_until(bucket.uploads, "an upload")
    cluster.mrctl("cancel", job.id) if end == "cancel" else job.release()
    said = job.fail()
    assert {"cancel": "cancelled", "crash": "SIGABRT", "repeated name": "two files"}[end] in said
    assert bucket.files("out") == OLD_OUTPUT


@on_both_servers
def test_a_part_whose_upload_is_aborted_is_made_again(make_cluster, bucket):
    cluster = make_cluster(env=bucket.env)
    job = S3Trouble(cluster.mrctl, bucket).start(hold="reduce-1*")
    wait_until(lambda: job.status["reduces"]["done"] == 1, "a reducer to win")
    abort_uploads(bucket, "out/part-r-00000")
    job.release()
    job.succeed()
    assert len(job.attempts("reduce-0*")) == 2


def abort_uploads(bucket, key):
    for listed, upload in bucket.uploads():
        if listed == key:
            bucket.client.abort_multipart_upload(Bucket=bucket.name, Key=key, UploadId=upload)


@on_both_servers
@pytest.mark.parametrize("answer", [None, error(400, "InvalidPart")], ids=["gone", "spoilt"])
def test_a_part_that_is_lost_in_the_commit_is_made_again(client, bucket, proxy, answer):
    """MinIO spoils an upload if the connection ends while it is being completed."""
    first = threading.Lock()

    def lose_one(call):
        if (call.kind, call.key) != ("complete", "out/part-r-00001") or not first.acquire(False):
            return None
        wait_until(lambda: len(bucket.uploads()) == 1, "the other part to appear")
        return answer or abort_uploads(bucket, call.key)

    proxy.rule = lose_one
    put_old_output(bucket)
    S3Trouble(client, bucket).start("--overwrite", command="run").succeed()
    assert sum(call.kind == "begin" for call in proxy.calls) >= 4


@on_both_servers
@pytest.mark.parametrize("point", ["commit-before-mark", "commit-after-mark"])
def test_a_part_that_is_lost_while_the_master_is_down(make_cluster, bucket, tmp_path, point):
    cluster = make_cluster(env=bucket.env, master_env=crash_at(point, tmp_path / "reached"))
    put_old_output(bucket)
    job = S3Trouble(cluster.mrctl, bucket).start("--overwrite")
    wait_until(lambda: not cluster.master.alive, "the crash")
    abort_uploads(bucket, "out/part-r-00001")
    cluster.workers[0].kill()
    cluster.master.start()
    wait_until(lambda: "making 1 of its parts again" in cluster.master.log, "the loss to be found")
    assert visible_files(bucket) == OLD_OUTPUT

    cluster.master.kill()
    cluster.master.start()
    cluster.workers[0].start()
    job.succeed()


@pytest.mark.parametrize("has_old", [False, True])
def test_a_commit_that_is_refused_midway_leaves_nothing_to_misread(client, bucket, proxy, has_old):
    def refuse_one(call):
        is_it = (call.kind, call.key) == ("complete", "out/part-r-00001")
        return error(403, "AccessDenied") if is_it else None

    proxy.rule = refuse_one
    if has_old:
        put_old_output(bucket)
    job = S3Trouble(client, bucket).start("--overwrite", command="run")
    if has_old:
        assert "only some of its parts" in job.client.finish(1).stderr
        assert "unfinished output" in read_output(client, bucket, status=2)
        assert bucket.uploads() == []
    else:
        assert "AccessDenied" in job.fail()
    proxy.rule = lambda call: None
    job.start("--overwrite", command="run").succeed()


@on_every_server
def test_what_may_not_be_replaced_is_refused_and_left_alone(client, bucket, proxy):
    put_old_output(bucket)
    bucket.put_all({"in": "a\n", "photos/cat": "meow"})
    for source, output, flags, cause in [
        ("in", "out", [], "already exists"),
        ("in", "in", [], "already exists"),
        ("in", "in", ["--overwrite"], "not a folder"),
        ("in", "photos", ["--overwrite"], "has no _SUCCESS"),
        ("out/part-old", "out/", ["--overwrite"], "holds the input"),
        ("in", "in/deep/er", [], "is an object and not a folder"),
        ("in", "out/_SUCCESS/x", [], "is an object and not a folder"),
        ("in", "out/_SUCCESS", [], "already exists"),
        ("in", "", ["--overwrite"], "a whole bucket"),
        ("in", "k" * 1030, [], "at most 1024 bytes"),
    ]:
        words = ["run", "sort", bucket / source, "--output", bucket / output, *flags]
        assert cause in client(*words, status=2).stderr
    assert {call.method for call in proxy.calls} == {"GET", "HEAD"}


@on_every_server
@pytest.mark.parametrize("spelling", ["/out/", "out//", "./out/", "x/../out/"])
def test_no_other_spelling_lets_an_output_replace_its_input(client, bucket, spelling):
    put_old_output(bucket)
    for source, output in [(f"{spelling}part-old", "out"), ("out/part-old", f"{spelling}.")]:
        client("run", "sort", bucket / source, "--output", bucket / output, "--overwrite", status=2)
        assert visible_files(bucket) == OLD_OUTPUT


@on_every_server
def test_a_claim_keeps_other_jobs_out(make_cluster, client, bucket):
    cluster = make_cluster(env=bucket.env)
    job = S3Trouble(cluster.mrctl, bucket)
    job.output = bucket / "out/a"
    job.start(hold="map-*").wait_for("map-*")
    for output, relation in [("out/a", "is"), ("out/a/b/c", "is inside"), ("out", "holds another")]:
        words = ["run", "sort", job.input, "--overwrite", "--output", bucket / output]
        said = client(*words, status=2).stderr
        assert f"{bucket / output} {relation}" in said and f"claimed by job {job.id}" in said

    (claim,) = bucket.listing("out/")
    bucket.remove(claim)
    job.release()
    assert "claim on its output, was removed" in job.fail()


@on_every_server
def test_of_jobs_that_claim_at_the_same_moment_one_wins(client, bucket, proxy):
    claiming = threading.Barrier(3)

    def hold_claims_until_all_have_come(call):
        if call.kind == "put" and "/lease-" in call.key:
            claiming.wait(60)

    proxy.rule = hold_claims_until_all_have_come
    texts = [f"{number}\n" for number in range(claiming.parties)]
    runs = [
        client.start("run", "sort", client.write(text.strip(), text), "--output", bucket / "out")
        for text in texts
    ]
    statuses = [run.finish(None).status for run in runs]
    assert sorted(statuses) == [0, 2, 2]
    assert bucket.parts("out") == {"part-r-00000": texts[statuses.index(0)]}
    bucket.assert_nothing_left()


@pytest.mark.parametrize("kind", [SeaweedFS, Garage])  # MinIO cannot list a folder's uploads.
def test_the_next_job_clears_what_a_dead_run_has_left(client, bucket, proxy, tmp_path):
    client.env |= crash_at("commit-after-mark", tmp_path / "reached")
    job = S3Trouble(client, bucket)
    job.start(command="run").client.finish(1)
    assert len(bucket.uploads()) == 2
    assert "lapses within a minute" in job.start(command="run").client.finish(2).stderr

    later = f"Date: {formatdate(time() + 90, usegmt=True)}".encode()
    proxy.edit_answer = lambda head: re.sub(rb"(?i)date: [^\r]+", later, head)
    job.start(command="run").succeed()


def test_a_run_renews_its_claim(client, bucket, proxy):
    job = S3Trouble(client, bucket).start(command="run", hold="map-*")
    wait_until(lambda: sum(call.kind == "put" for call in proxy.calls) == 2, "a renewal")
    job.release()
    job.succeed()
