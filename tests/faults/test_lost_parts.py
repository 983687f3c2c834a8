"""Finished parts that are deleted or cut short before the job commits them."""

import os
import shutil

import pytest
from harness import wait_until

from faults.trouble import Trouble

DAMAGE = {
    "deleted": lambda part: part.unlink(),
    "cut short": lambda part: os.truncate(part, 10),
    "with its folder": lambda part: shutil.rmtree(part.parent),
}


def finished_part(job, name):
    """The file of the one task that is not held, once that task has won."""
    wait_until(lambda: job.status["reduces"]["done"] == 1, "the first part")
    return max(job.folder.glob(f".out.millrace/attempts-*/*/{name}"))


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_lost_part_is_made_again(cluster, damage):
    job = Trouble(cluster).start(hold="reduce-1.*")
    DAMAGE[damage](finished_part(job, "part-r-00000"))
    job.release()
    job.succeed()
    assert len(job.attempts("reduce-0.*")) == 2
    assert len(job.attempts("reduce-1.*")) == 1


def test_maps_that_differ_the_second_time_have_all_parts_made_again(cluster):
    job = Trouble(cluster).start(hold="reduce-1.*", differ="map-*")
    finished_part(job, "part-r-00000").unlink()
    job.release()
    job.succeed()
    assert len(job.attempts("reduce-1.*")) == 2


def test_a_job_that_keeps_losing_parts_fails(cluster):
    job = Trouble(cluster).start(hold="reduce-1.*", differ="map-*")
    for attempt in range(3):
        job.wait_for(f"reduce-1.{attempt}@*")
        finished_part(job, "part-r-00000").unlink()
        job.release(f"reduce-1.{attempt}@*")
    said = job.fail()
    assert "part-r-00000 was written with" in said
    assert "lost 3 times" in said
    assert not job.output.exists()
