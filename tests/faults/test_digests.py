"""A map that is made again with other memory does not undo the reducers that have finished."""

import pytest

from faults.trouble import Trouble, add_worker


@pytest.mark.parametrize("first, second", [("48MiB", "512MiB"), ("512MiB", "48MiB")])
def test_workers_of_different_memory(make_spread_cluster, first, second):
    cluster = make_spread_cluster(workers=0)
    a = add_worker(cluster, "a", "--memory", first)
    job = Trouble(cluster.mrctl, maps=0)
    # To sort these takes over 24 MiB, so the smaller worker spills and the larger does not.
    job.write_input(0, [f"line {number % 1000}" for number in range(600_000)])
    job.start("--split-size", "1GiB", hold="reduce-1.*@a").wait_for("reduce-1.*")
    add_worker(cluster, "b", "--memory", second)
    a.kill()
    job.succeed()
    assert job.attempts("map-*") == ["map-0.0@a", "map-0.1@b"]
    assert job.attempts("reduce-0.*") == ["reduce-0.0@a"]
