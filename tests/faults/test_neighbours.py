"""Workers that share a disk, and so read each other's runs in place."""

import pytest
from harness import wait_until

from faults.test_disks import empty, flip_a_bit
from faults.trouble import Trouble, add_worker, scratch_of, wait_for_log

IN_PLACE = {"MR_SHUFFLE": ""}


def large_job(cluster):
    job = Trouble(cluster.mrctl, maps=0)
    for number in range(2):
        job.write_input(number, [f"{number} {n:01000}" for n in range(200)])
    return job


def hand_over(cluster, hold):
    """Worker a makes both maps, and b is to reduce all. The second map is held."""
    a = add_worker(cluster, "a")
    job = large_job(cluster).start("--max-attempts", 1, hold=hold)
    job.wait_for("map-1.*")
    a.process.terminate()
    wait_for_log(a, "draining")
    return job, a, add_worker(cluster, "b")


def files(worker, kind):
    return list(worker.folder.glob(f"*/{kind}-*"))


def test_runs_are_linked_and_not_copied(make_cluster):
    job, a, b = hand_over(make_cluster(workers=0, env=IN_PLACE), "@(map-1.*|reduce-*)")
    job.release("map-*")
    job.wait_for("reduce-*@b")
    linked = {path.stat().st_ino for path in files(b, "linked")}
    assert linked == {path.stat().st_ino for path in files(a, "runs")}
    assert (len(linked), files(b, "fetched")) == (2, [])
    job.release()
    job.succeed()
    wait_until(lambda: not scratch_of(b), "the job's files to go")


def test_the_tests_clusters_copy_unless_told_otherwise(make_cluster):
    job, _, b = hand_over(make_cluster(workers=0), "map-1.*")
    wait_until(lambda: files(b, "fetched"), "the prefetch")
    assert files(b, "linked") == []
    job.release()
    job.succeed()


def test_a_reducer_outlives_the_worker_whose_runs_it_reads(make_cluster):
    job, a, b = hand_over(make_cluster(workers=0, env=IN_PLACE), "@(map-1.*|reduce-*)")
    job.release("map-*")
    job.wait_for("reduce-0.*@b")
    [old_folder] = a.folder.iterdir()
    a.restart()
    wait_until(lambda: not old_folder.exists(), "the dead worker's folder to be cleared")
    assert [path.stat().st_nlink for path in files(b, "linked")][:1] == [1]
    job.release()
    job.succeed()
    assert job.attempts("reduce-0.*") == ["reduce-0.0@b"]


@pytest.mark.parametrize("damage", [flip_a_bit, empty])
def test_a_run_that_is_damaged_once_linked_is_made_again(make_cluster, damage):
    cluster = make_cluster(workers=0, env=IN_PLACE)
    job, a, b = hand_over(cluster, "map-1.*")
    [link] = wait_until(lambda: files(b, "linked"), "the prefetch")
    [original] = (path for path in files(a, "runs") if path.samefile(link))
    damage(original)
    job.release()
    job.succeed()
    assert (len(job.attempts("map-0.*")), len(job.attempts("map-1.*"))) == (2, 1)
    assert "the output of map-0 could not be had" in cluster.master.log


def test_runs_are_copied_from_a_folder_that_is_out_of_sight(make_spread_cluster):
    cluster = make_spread_cluster(workers=0, env=IN_PLACE)
    a = add_worker(cluster, "a")
    job = large_job(cluster).start("--max-attempts", 1, hold="@(map-*|reduce-*)")
    job.wait_for("map-0.*")
    b = add_worker(cluster, "b")
    job.wait_for("map-1.*@b")
    cluster.harm(cluster.hosts[1].hide(a.folder))
    job.release("map-*")
    job.wait_for("reduce-*@b")
    assert (files(b, "linked"), len(files(b, "fetched")) > 0) == ([], True)
    job.release()
    job.succeed()
    assert len(job.attempts("map-*")) == 2
