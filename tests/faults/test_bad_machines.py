"""A machine that stays attached but is half broken. Every server has an address of its own.

--task-timeout is far longer than a test waits, and so is --worker-timeout where a worker falls
silent, so neither can be what saves a job.
"""

import random
import time

import pytest
from harness import generate, reference, wait_until

from faults.trouble import Trouble, restart_the_dead_until, wait_for_log


def count_words(cluster, *flags, lines=2000):
    text = generate.words(seed=1, lines=lines)
    source = cluster.mrctl.folder / "words"
    if not source.exists():
        source.write_text(text)
    job = cluster.mrctl.submit("wordcount", source, "--max-attempts", 1, *flags)
    assert sorted(job.lines) == reference.wordcount(text)
    return job


def states(cluster):
    return [worker["state"] for worker in cluster.mrctl.json("workers")]


def outcomes(cluster, job_id):
    return [
        each["outcome"] for each in cluster.mrctl.json("status", job_id, "--attempts")["attempts"]
    ]


def test_one_that_cannot_see_the_shared_folder(make_spread_cluster):
    cluster = make_spread_cluster(workers=3)
    cluster.harm(cluster.hosts[0].hide(cluster.mrctl.folder))
    first = count_words(cluster)
    assert "failed" in outcomes(cluster, first.job_id)
    later = count_words(cluster, "--split-size", "4K", "--reducers", 5)
    assert "failed" not in outcomes(cluster, later.job_id)
    assert states(cluster) == ["resting", "ready", "ready"]
    [line] = [line for line in cluster.mrctl("workers").stdout.splitlines() if "resting" in line]
    assert "host-0" in line
    assert str(cluster.mrctl.folder / "words") in line


def test_only_one_sees_the_shared_folder(make_spread_cluster):
    cluster = make_spread_cluster(workers=3)
    for host in cluster.hosts[:2]:
        cluster.harm(host.hide(cluster.mrctl.folder))
    count_words(cluster, "--split-size", "4K", "--reducers", 5)
    assert set(cluster.troubles()) == {"host-0", "host-1"}


def test_none_sees_the_shared_folder(make_spread_cluster):
    cluster = make_spread_cluster(workers=2)
    for host in cluster.hosts:
        cluster.harm(host.hide(cluster.mrctl.folder))
    job = Trouble(cluster.mrctl, maps=1).start("--max-attempts", 1)
    assert str(job.input) in job.fail()
    assert cluster.troubles() == {}


@pytest.mark.parametrize("rule", ["resets", "drops", "closed port"])
def test_one_behind_a_firewall(make_spread_cluster, rule):
    cluster = make_spread_cluster(workers=3)
    port = int(cluster.mrctl.json("workers")[2]["address"].split(":")[1])
    options = {"resets": {}, "drops": {"action": "drop"}, "closed port": {"port": port}}[rule]
    cluster.harm(cluster.hosts[2].firewall(**options))
    job = Trouble(cluster.mrctl, maps=15, reducers=6).start("--max-attempts", 1)
    job.succeed()
    assert len(job.attempts("map-*")) <= 2 * 15
    wait_until(lambda: "cannot reach" in cluster.troubles().get("host-2", ""), "the verdict")
    assert states(cluster) == ["ready", "ready", "resting"]
    assert set(cluster.troubles()) == {"host-2"}
    cluster.mend()
    wait_until(lambda: "resting" not in states(cluster), "it to be taken back", seconds=45)


def test_one_of_two_that_has_neither_the_folder_nor_its_peer(make_spread_cluster):
    cluster = make_spread_cluster(workers=2)
    cluster.harm(cluster.hosts[0].hide(cluster.mrctl.folder))
    cluster.harm(cluster.hosts[0].firewall())
    wait_until(lambda: "resting" in states(cluster), "one of them to be cut off")
    count_words(cluster, "--split-size", "4K", "--reducers", 3)
    assert states(cluster) == ["resting", "ready"]
    assert set(cluster.troubles()) == {"host-0"}


def test_only_one_can_be_called(make_spread_cluster):
    cluster = make_spread_cluster(workers=3)
    for host, worker in zip(cluster.hosts[:2], cluster.mrctl.json("workers"), strict=False):
        cluster.harm(host.firewall(port=int(worker["address"].split(":")[1])))
    job = Trouble(cluster.mrctl, maps=6, reducers=6).start("--max-attempts", 1)
    job.succeed()
    assert states(cluster) == ["resting", "resting", "ready"]
    assert set(cluster.troubles()) == {"host-0", "host-1"}


def test_one_that_advertises_the_address_of_another(make_spread_cluster):
    cluster = make_spread_cluster(workers=2)
    cluster.add_worker("--advertise", cluster.mrctl.json("workers")[0]["address"])
    Trouble(cluster.mrctl, maps=12, reducers=6).start("--max-attempts", 1).succeed()
    assert set(cluster.troubles()) == {"host-2"}
    assert "give each its own --advertise" in cluster.troubles()["host-2"]


def test_every_shuffle_connection_is_refused_for_five_seconds(make_spread_cluster):
    cluster = make_spread_cluster(workers=3)
    job = Trouble(cluster.mrctl, maps=6, reducers=6).start("--max-attempts", 1, hold="map-*")
    job.wait_for("map-*", 6)
    for host in cluster.hosts:
        cluster.harm(host.firewall())
    job.release()
    wait_until(lambda: "lost" in outcomes(cluster, job.id), "a reducer to be refused")
    time.sleep(5)
    cluster.mend()
    job.succeed()
    assert len(job.attempts("map-*")) <= 2 * 6
    time.sleep(3)  # The master forgets the links' troubles one by one.
    assert cluster.troubles() == {}


@pytest.mark.parametrize("flags", [[], ["--no-backups"]], ids=["backups", "no backups"])
def test_one_whose_mount_hangs(make_spread_cluster, flags):
    cluster = make_spread_cluster(workers=3)
    cluster.harm(cluster.hosts[0].hang(cluster.mrctl.folder))
    count_words(cluster, *flags)
    assert states(cluster) == ["resting", "ready", "ready"]
    assert f"does not answer for {cluster.mrctl.folder}/words" in cluster.troubles()["host-0"]
    cluster.mend()
    wait_until(lambda: "resting" not in states(cluster), "it to be taken back", seconds=45)


def test_one_whose_writes_stay_on_it(make_spread_cluster, tmp_path):
    cluster = make_spread_cluster(workers=3)
    cluster.harm(cluster.hosts[0].keep_writes(cluster.mrctl.folder, tmp_path))
    count_words(cluster, "--split-size", "4K", "--reducers", 6)
    assert states(cluster) == ["resting", "ready", "ready"]
    assert "did not find what it wrote" in cluster.troubles()["host-0"]


@pytest.mark.parametrize("reducers", [1, 6])
def test_only_the_writes_of_one_are_shared(make_spread_cluster, tmp_path_factory, reducers):
    cluster = make_spread_cluster(workers=5)
    for host in cluster.hosts[:4]:
        cluster.harm(host.keep_writes(cluster.mrctl.folder, tmp_path_factory.mktemp("layer")))
    count_words(cluster, "--split-size", "4K", "--reducers", reducers)
    assert set(cluster.troubles()) == {"host-0", "host-1", "host-2", "host-3"}


def test_one_that_may_run_nothing_from_its_disk(make_spread_cluster):
    cluster = make_spread_cluster(workers=2)
    worker = cluster.workers[0]
    worker.kill()
    cluster.hosts[0].shell(f"mount -t tmpfs -o noexec none '{worker.folder}'")
    worker.start()
    wait_for_log(worker, "attached to the master", 2)
    count_words(cluster, "--split-size", "4K")
    assert any("noexec" in each["trouble"] for each in cluster.mrctl.json("workers"))


@pytest.mark.parametrize("stage", ["plan", "reduce"])
def test_one_that_freezes(make_spread_cluster, stage):
    cluster = make_spread_cluster(workers=3, master_flags=["--worker-timeout", "1h"])
    job = Trouble(cluster.mrctl, maps=6, reducers=6)
    if stage == "reduce":
        job.start("--max-attempts", 1, hold="reduce-*").wait_for("reduce-*", 6)
    cluster.workers[0].freeze()
    job.release()
    (job if stage == "reduce" else job.start("--max-attempts", 1)).succeed()
    assert list(cluster.troubles()) == ["host-0"]
    assert "fallen silent" in cluster.troubles()["host-0"]


def test_all_but_one_freeze(make_spread_cluster):
    cluster = make_spread_cluster(workers=3, master_flags=["--worker-timeout", "1h"])
    job = Trouble(cluster.mrctl, maps=6, reducers=6)
    job.start("--max-attempts", 1, hold="reduce-*").wait_for("reduce-*", 6)
    for worker in cluster.workers[:2]:
        worker.freeze()
    job.release()
    job.succeed()
    assert states(cluster) == ["resting", "resting", "ready"]
    assert set(cluster.troubles()) == {"host-0", "host-1"}


# At the larger size the first orders arrive, and it is the job's executable that does not.
@pytest.mark.parametrize("size", [150, 1400])
def test_one_that_only_small_packets_reach(make_spread_cluster, size):
    cluster = make_spread_cluster(workers=3, master_flags=["--worker-timeout", "1h"])
    cluster.harm(cluster.hosts[0].drop_packets_over(size))
    count_words(cluster, "--no-backups")
    assert "orders do not reach it" in cluster.troubles()["host-0"]


def test_one_that_hangs_up_for_want_of_orders_is_listed_with_that_cause(make_spread_cluster):
    cluster = make_spread_cluster(workers=2, master_flags=["--worker-timeout", "4s"])
    cluster.harm(cluster.hosts[0].drop_packets_over(1400))
    count_words(cluster)
    wait_until(lambda: "lost" in states(cluster), "it to give the master up")
    [lost] = [each for each in cluster.mrctl.json("workers") if each["state"] == "lost"]
    assert "orders do not reach it" in lost["trouble"]


def test_a_lone_task_that_is_stuck_gets_a_backup(make_spread_cluster):
    cluster = make_spread_cluster(workers=2)
    Trouble(cluster.mrctl, maps=1).start(backups=True, hang="map-0.0@*").succeed()
    assert "showed no progress" in cluster.troubles()["host-0"]


def test_one_that_sends_at_two_megabits(make_spread_cluster):
    cluster = make_spread_cluster(workers=3)
    cluster.harm(cluster.hosts[0].throttle("2mbit"))
    rng = random.Random(1)  # Lines that compress well would cross even this link in time.
    lines = [rng.randbytes(50).hex() for _ in range(300_000)]
    source = cluster.mrctl.write("lines", "\n".join(lines) + "\n")
    job = cluster.mrctl.submit("sort", source, "--split-size", "2M", "--reducers", 6)
    assert job.lines == sorted(lines)
    assert states(cluster) == ["resting", "ready", "ready"]
    assert "too slowly" in cluster.troubles()["host-0"]


@pytest.mark.parametrize("workers", [1, 3])
def test_a_task_that_kills_its_workers_fails_its_own_job_alone(make_spread_cluster, workers):
    cluster = make_spread_cluster(workers=workers)
    innocent = Trouble(cluster.mrctl, maps=1).start("--max-attempts", 1, hold="map-*")
    innocent.wait_for("map-*")
    killer = Trouble(cluster.mrctl).start("--max-attempts", 2, kill="map-2.*")
    restart_the_dead_until(cluster, killer.client)
    said = killer.fail()
    assert "map-2" in said
    assert "seems to kill its workers" in said
    assert states(cluster).count("lost") == 3
    innocent.release()
    innocent.succeed()


def test_a_machine_that_dies_under_any_task_fails_no_job(make_spread_cluster):
    cluster = make_spread_cluster(workers=0)
    for name in ("bad", "good"):
        cluster.add_worker(env={"TROUBLE_WORKER": name})
    job = Trouble(cluster.mrctl, maps=8).start("--max-attempts", 1, kill="*@bad")
    restart_the_dead_until(cluster, job.client)
    job.succeed()
    assert set(cluster.troubles()) == {"host-0"}


def test_a_record_too_long_for_one_workers_memory_goes_to_a_larger(make_spread_cluster):
    cluster = make_spread_cluster(workers=0)
    for memory in ("64M", "512M"):
        cluster.add_worker("--slots", 1, "--memory", memory)
    word = "w" * (18 << 20)
    job = cluster.mrctl.submit("wordcount", cluster.mrctl.write("long", word), "--split-size", "1G")
    assert job.text == f"{word}\t1\n"
    assert "failed" in outcomes(cluster, job.job_id)
    assert cluster.troubles() == {}


def test_many_jobs_ship_scripts_to_a_fresh_worker_at_once(make_spread_cluster):
    cluster = make_spread_cluster(workers=0)
    mrctl = cluster.mrctl
    source = mrctl.write("in", "a\n")
    ids = []
    for number in range(100):
        script = mrctl.write(f"map{number}.sh", f"#!/bin/sh\nexec cat # {number}\n")
        words = ["-files", script, "-input", source, "-output", f"out{number}"]
        words += ["-mapper", script.name, "-numReduceTasks", 0, "--max-attempts", 1, "--detach"]
        ids.append(mrctl("stream", *words).job_id)
    cluster.add_worker("--slots", 50, "--memory", "4G")
    for job_id in ids:
        mrctl("wait", job_id)
