"""What an operator sees of jobs, attempts and workers, and how a job gets ahead of others."""

import getpass
import socket

import pytest
from faults.trouble import Trouble, add_worker
from harness import generate, wait_until

TALKER = """#!/bin/sh
echo "first line" >&2
echo "reporter:counter:shop,sold,7" >&2
echo "reporter:status:counting stock" >&2
until [ -e "$1/go-on" ]; do sleep 0.05; done
echo "second line" >&2
until [ -e "$1/finish" ]; do sleep 0.05; done
printf "last words" >&2
cat
"""


def test_status_tells_what_was_submitted_and_by_whom(cluster):
    source = cluster.write("in/a.txt", "one two\n")
    job = cluster.submit("grep", "in", "-D", "pattern=one", "--priority", "high")
    status = cluster.json("status", job.job_id)
    assert status["inputs"] == [str(source.parent)]
    assert (status["input_files"], status["input_bytes"], status["priority"]) == (1, 8, 1)
    assert status["parameters"] == [{"name": "pattern", "value": "one"}]
    assert status["submitter"] == f"{getpass.getuser()}@{socket.gethostname()}"
    text = cluster("status", job.job_id).stdout
    assert all(part in text for part in (str(source.parent), "pattern: one", status["submitter"]))


def test_a_long_parameter_is_shown_cut_between_characters(cluster):
    job = cluster.submit("grep", cluster.write("in", "a\n"), "-D", "pattern=a" + "é" * 300)
    [shown] = cluster.json("status", job.job_id)["parameters"]
    assert shown["value"] == "a" + "é" * 255 + "..."


def test_a_secret_among_the_parameters_is_not_shown(cluster):
    words = ["-input", cluster.write("in", "a\n"), "-output", "out", "-mapper", "cat"]
    secrets = ["-D", "db.Password=hunter1", "-D", "db=pg://ann:hunter2@db", "-cmdenv", "PW=hunter3"]
    job_id = cluster("stream", *secrets, *words).job_id
    for flags in ([], ["--json"]):
        shown = cluster("status", job_id, *flags).stdout
        assert "db.Password" in shown
        assert "hunter" not in shown


def test_a_running_attempt_is_seen_and_followed(cluster):
    script = cluster.write("talk.sh", TALKER)
    words = ["-files", script, "-input", cluster.write("in", "a\n"), "-output", "out"]
    words += ["-mapper", f"talk.sh {cluster.folder}", "--name", "talker"]
    job_id = cluster("stream", "--no-backups", *words, "--detach").job_id

    def told():
        attempts = cluster.json("status", job_id)["attempts"]
        return [a for a in attempts if a["counters"].get("shop,sold") and a["status"] and a["log"]]

    try:
        [attempt] = wait_until(told, "the attempt's news")
        assert (attempt["task"], attempt["status"]) == ("map-0", "counting stock")
        assert attempt["counters"]["shop,sold"] == 7
        assert attempt["log"].startswith("first line")
        text = cluster("status", job_id).stdout
        assert all(part in text for part in ("(talker)", "counting stock", "sold: 7", "first line"))
        assert "first line" in cluster("logs", job_id).stdout

        follower = cluster.start("logs", job_id, "--follow")
        wait_until(lambda: "first line" in follower.stdout, "the log so far")
        cluster.write("go-on", "")
        wait_until(lambda: "second line" in follower.stdout, "the next line")
    finally:
        cluster.write("go-on", "")
        cluster.write("finish", "")
    lines = [line for line in follower.finish().stdout.splitlines() if not line.startswith("==>")]
    assert lines == ["first line", "status: counting stock", "second line", "last words"]


def test_logs_of_one_task(cluster):
    job = Trouble(cluster).start(shout="map-[12].*")
    job.succeed()
    headings = [
        line
        for line in cluster("logs", job.id, "--task", "map-2").stdout.split("\n")
        if "==>" in line
    ]
    assert [line.split(",")[0] for line in headings] == ["==> map-2"]
    assert "no log of map-0" in cluster("logs", job.id, "--task", "map-0").stderr
    for unknown in ("map-99", "map-1-1-7"):
        refused = cluster("logs", job.id, "--task", unknown, status=2)
        assert f"has not run {unknown}" in refused.stderr
    assert "==> map-1," in cluster("logs", job.id, "--task", "map-1-1-0").stdout
    assert "map-3" in cluster("logs", job.id, "--task", "third", status=2).stderr


def test_what_a_job_and_its_attempts_used(cluster):
    source = cluster.write("in", generate.words(seed=1, lines=50_000))
    job = cluster.submit("sort", source, "--reducers", 2, "--split-size", "256K", "--no-backups")
    status = cluster.json("status", job.job_id, "--attempts")
    used = [attempt["usage"] for attempt in status["attempts"]]
    total = status["usage"]
    assert all(each["peak_memory_bytes"] > 2**20 for each in used)
    assert total["peak_memory_bytes"] == max(each["peak_memory_bytes"] for each in used)
    assert total["cpu_seconds"] == pytest.approx(sum(u["cpu_seconds"] for u in used), abs=0.02)
    assert total["cpu_seconds"] > 0
    size = source.stat().st_size
    assert size < total["spilled_bytes"] == total["shuffled_bytes"] < 2 * size
    assert "SHUFFLED" in cluster("status", job.job_id, "--attempts").stdout


def test_stream_skips_bad_records(cluster):
    source = cluster.write("in.csv", 'name,n\nann,1\n"bob \\"b\\" lee",2\ncy,3\n')
    words = ["-input", source, "-mapper", "cat", "-numReduceTasks", 0, "--csv"]
    assert "--max-bad-records" in cluster("stream", *words, "-output", "a", status=1).stderr
    done = cluster("stream", *words, "-output", "b", "--max-bad-records", 1)
    assert done.counters["bad_records"] == 1


def test_jobs_are_filtered_and_limited_and_ids_shortened(make_cluster):
    mrctl = make_cluster().mrctl
    source = mrctl.write("in", "a\n")
    ids = [mrctl.submit("wordcount", source, "--name", n).job_id for n in ("Red", "blue", "red 2")]
    failed = mrctl.submit("weather", source, status=1).job_id

    def listed(*flags):
        return [job["id"] for job in mrctl.json("jobs", *flags)]

    assert listed("--state", "failed,cancelled") == [failed]
    assert listed("--name", "red") == [ids[0], ids[2]]
    assert listed("--state", "succeeded", "--limit", 2) == ids[1:]
    assert listed("--user", getpass.getuser()) == [*ids, failed]
    assert listed("--user", "nobody-at-all") == []
    assert "succeeded" in mrctl("jobs", "--state", "done", status=2).stderr

    assert mrctl.json("status", failed[-11:])["id"] == failed
    assert "4 jobs match" in mrctl("cancel", failed[:4], status=2).stderr
    assert "at least 4" in mrctl("cancel", failed[-1], status=2).stderr


def test_a_lost_worker_stays_in_the_list_with_its_attempts_log(make_cluster):
    cluster = make_cluster(workers=0)
    worker = add_worker(cluster, "a")
    job = Trouble(cluster.mrctl, maps=1).start(say="map-*", hold="map-*@a")
    wait_until(lambda: "at work" in cluster.mrctl("logs", job.id).stdout, "the log so far")
    worker.kill()
    cluster.wait_for_workers(0)
    add_worker(cluster, "b")
    job.succeed()
    cluster.master.restart()
    [lost] = [each for each in cluster.mrctl.json("workers") if each["state"] == "lost"]
    assert lost["trouble"] == "its connection ended"
    assert f"{lost['trouble_time']} its connection ended" in cluster.mrctl("workers").stdout
    assert "map-0.0@a is at work" in cluster.mrctl("logs", job.id).stdout


@pytest.mark.parametrize("flags", [[], ["--priority", "high"]], ids=["small", "urgent"])
def test_a_job_gets_a_slot_on_a_full_cluster_at_the_cost_of_one_attempt(make_cluster, flags):
    mrctl = make_cluster().mrctl
    long = Trouble(mrctl).start("--max-attempts", 1, hold="map-*")
    long.wait_for("map-*", 2)
    source = mrctl.write("in", "a\n" * (20_000_000 if flags else 1))
    assert len(mrctl.submit("wordcount", source, *flags).lines) == 1
    long.release()
    long.succeed()
    assert len(long.attempts("map-*.[1-9]@*")) == 1
