"""Damaged runs, full and read-only disks, inputs that change, and the output's guards."""

import resource
import subprocess
from pathlib import Path

import pytest
from harness import program

from faults.trouble import Trouble, add_worker, is_old_output, make_old_output, wait_for_log


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 4] ^= 1
    path.write_bytes(data)


def zero(path):
    path.write_bytes(bytes(path.stat().st_size))


def empty(path):
    path.write_bytes(b"")


@pytest.mark.parametrize("damage", [flip_a_bit, zero, empty, Path.unlink])
@pytest.mark.parametrize("reader", ["same worker", "another worker"])
def test_a_damaged_run_is_made_again(make_cluster, damage, reader):
    cluster = make_cluster(workers=0)
    a = add_worker(cluster, "a")
    job = Trouble(cluster.mrctl, maps=2).start("--max-attempts", 1, hold="map-1.*")
    job.wait_for("map-1.*")
    damage(min(a.folder.glob("*/runs-*"), key=lambda path: int(path.name.split("-")[1])))
    if reader == "another worker":
        a.process.terminate()
        wait_for_log(a, "draining")
        add_worker(cluster, "b")
    job.release()
    job.succeed()
    assert (len(job.attempts("map-0.*")), len(job.attempts("map-1.*"))) == (2, 1)
    assert "the output of map-0 could not be had" in cluster.master.log


def give_a_disk(mrctl, options):
    """From now on mrctl runs in a mount namespace of its own, with a tmpfs at the returned path."""
    if subprocess.run(["unshare", "-rm", "mount", "-t", "tmpfs", "none", mrctl.folder]).returncode:
        pytest.skip("this machine allows no mount namespace")
    disk = mrctl.folder / "disk"
    disk.mkdir()
    mrctl.executable = mrctl.write(
        "mrctl-with-disk",
        f"""#!/bin/sh
        exec unshare -rm sh -c 'mount -t tmpfs -o {options} none disk && exec "$@"' \\
          sh '{program("mrctl")}' "$@"
        """,
    )
    mrctl.executable.chmod(0o755)
    return disk


def large_job(mrctl, mebibytes):
    job = Trouble(mrctl, maps=0)
    job.write_input(0, [f"{n:01023}" for n in range(mebibytes * 1024)])
    return job


def test_a_full_output_disk_is_named(mrctl):
    job = large_job(mrctl, 1)
    job.output = give_a_disk(mrctl, "size=256k") / "out"
    said = job.start(command="run").fail()
    assert "No space left on device" in said
    assert f"{job.output.parent}/.out.millrace/" in said


def test_a_full_work_disk_is_named(mrctl):
    shipped = program("trouble").stat().st_size // 2**20 + 1
    disk = give_a_disk(mrctl, f"size={shipped + 1}m")
    mrctl.env["TMPDIR"] = str(disk)
    said = large_job(mrctl, 4).start(command="run").fail()
    assert "No space left on device" in said
    assert f"{disk}/" in said


def test_a_read_only_output_disk_is_refused(mrctl):
    job = Trouble(mrctl)
    job.output = give_a_disk(mrctl, "ro") / "out"
    assert f"{job.output.parent}: Read-only file system" in job.start(command="run").fail(2)


def test_a_worker_that_cannot_write_leaves_the_job_to_others(make_cluster):
    cluster = make_cluster(workers=0)
    a = add_worker(cluster, "a")
    resource.prlimit(a.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
    said = Trouble(cluster.mrctl).start().fail()
    assert f"cannot write {a.folder}/" in said
    add_worker(cluster, "b")
    Trouble(cluster.mrctl).start("--max-attempts", 2).succeed()


def test_a_master_that_cannot_write_pauses_and_says_why(make_cluster):
    cluster = make_cluster()
    job = Trouble(cluster.mrctl).start(hold="map-*")
    job.wait_for("map-*", 2)
    size = (cluster.master.folder / "jobs.sqlite-wal").stat().st_size
    before = resource.prlimit(cluster.master.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(cluster.master.pid, resource.RLIMIT_FSIZE, (size, before[1]))
    job.release()
    job.client.wait_for_note(f"{cluster.master.folder}/jobs.sqlite")
    resource.prlimit(cluster.master.pid, resource.RLIMIT_FSIZE, before)
    job.succeed()


def reverse(path):
    path.write_bytes(path.read_bytes()[::-1])


@pytest.mark.parametrize("change", [reverse, empty, Path.unlink])
@pytest.mark.parametrize("name", ["00000", "00003"], ids=["being read", "not yet read"])
def test_an_input_that_changes_fails_the_job_by_name(make_cluster, change, name):
    job = Trouble(make_cluster().mrctl).start(hold="map-*")
    job.wait_for("map-0.*")
    change(job.input / name)
    job.release()
    assert str(job.input / name) in job.fail()


@pytest.mark.parametrize("command", ["submit", "run"])
def test_two_jobs_cannot_claim_one_output(cluster, command):
    first = Trouble(cluster).start(hold="map-0.*")
    first.wait_for("map-0.*")
    second = Trouble(cluster)
    second.output = first.output
    said = second.start("--overwrite", command=command).fail(2)
    assert f"is claimed by job {first.id}" in said
    first.release()
    first.succeed()


@pytest.mark.parametrize("ending", ["fails", "is cancelled", "cannot commit"])
def test_overwrite_keeps_the_old_output_from_a_job_that(cluster, ending):
    job = Trouble(cluster)
    make_old_output(job.output)
    if ending == "fails":
        job.start("--overwrite", "--max-attempts", 1, throw="reduce-1.*")
    elif ending == "cannot commit":
        job.start("--overwrite", file="same")
    else:
        job.start("--overwrite", hold="reduce-1.*").wait_for("reduce-1.*")
        cluster("cancel", job.id)
    job.fail()
    assert is_old_output(job.output)


def test_overwrite_spares_a_folder_that_holds_an_input(cluster):
    job = Trouble(cluster)
    make_old_output(job.output)
    (job.input / "link").symlink_to(job.output / "part-old")
    assert "it holds the input" in job.start("--overwrite").fail(2)
    assert is_old_output(job.output)


def test_overwrite_spares_what_is_no_output_at_submit_and_at_commit(cluster):
    job = Trouble(cluster).start("--overwrite", hold="map-0.*")
    job.wait_for("map-0.*")
    thesis = cluster.write(job.output / "thesis", "years of work")
    job.release()
    assert "has no _SUCCESS" in job.fail(1)
    assert "has no _SUCCESS" in job.start("--overwrite").fail(2)
    assert thesis.read_text() == "years of work"
    thesis.unlink()
    job.start("--overwrite").succeed()
