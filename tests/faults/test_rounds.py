"""A job of many rounds is exact whatever dies, loses little time, and holds little disk."""

import tempfile
from pathlib import Path

import pytest
from harness import Job, generate, program, wait_until
from harness.marks import counts_memory

from faults.trouble import add_worker, scratch_of

NODES = 100


class Loop:
    """The job of rounds.cc, which waits in each turn of `holds` until it is released."""

    def __init__(self, cluster, *flags, turns=10, holds=()):
        self.mrctl, self.turns = cluster.mrctl, turns
        self.mrctl.write("in", generate.text_of(map(str, range(NODES))))
        self.hold = cluster.root / "hold"
        for turn in holds:
            self.hold.with_name(f"hold-{turn}").touch()
        self.client = self.mrctl.start(
            *("submit", program("rounds"), "in", "--output", "out", "--no-backups", *flags),
            *("--reducers", 4, "--split-size", 100, "--turns", turns, "--hold", self.hold),
        )
        self.client.wait_for_note("submitted job")
        self.id = self.mrctl.json("jobs")[-1]["id"]

    def reach(self, turn):
        wait_until(self.hold.with_name(f"hold-{turn}-reached").exists, f"turn {turn}")

    def release(self, turn):
        self.hold.with_name(f"hold-{turn}").unlink()

    def copies(self):
        return list(self.mrctl.folder.glob(".out.millrace/*/saved-*/*"))

    def wins(self, stage):
        attempts = self.mrctl.json("status", self.id, "--attempts")["attempts"]
        return sum(
            a["outcome"] == "succeeded" and a["task"].startswith(f"{stage}-") for a in attempts
        )

    def succeed(self):
        job = Job(**vars(self.client.finish()), output=self.mrctl.folder / "out")
        rows = sorted(tuple(map(int, line.split("\t"))) for line in job.lines)
        weighed = sum(row[1] for row in rows)
        assert [(row[0], row[2]) for row in rows] == [(node, weighed) for node in range(NODES)]
        totals = self.mrctl.json("status", self.id)["totals"]
        assert totals == {"moved": self.turns * NODES, "weighed": weighed}
        assert (job.counters["map_input_records"], job.counters["output_records"]) == (NODES, NODES)
        assert {path.name for path in self.mrctl.folder.iterdir()} == {"in", "out"}
        return job


@pytest.fixture
def pair(make_cluster):
    cluster = make_cluster(workers=0)
    for name in "ab":
        add_worker(cluster, name)
    return cluster


def lose_every_run(cluster, job, turn):
    for worker in cluster.workers:
        worker.kill()
    job.release(turn)
    for worker in cluster.workers:
        worker.start()


@pytest.mark.parametrize("fickle", [False, True])
def test_lost_rounds_are_made_again_from_the_input(pair, fickle):
    job = Loop(pair, "--fickle", fickle, "-D", "millrace.save.ms=999999", holds=[7])
    job.reach(7)
    pair.workers[0].restart()
    job.release(7)
    job.succeed()
    assert job.wins("map3") > 4


@pytest.mark.parametrize("master_dies", [False, True])
def test_a_saved_round_spares_all_those_before_it(pair, master_dies):
    job = Loop(pair, "--fickle", "-D", "millrace.save.ms=0", holds=[7])
    job.reach(7)
    if master_dies:
        pair.master.restart()
    lose_every_run(pair, job, 7)
    job.succeed()
    # Turn 7 makes round 11, from rounds 10 and 2.
    assert [job.wins(stage) for stage in ("map", "map2", "map3", "map9", "map10")] == [
        3,
        8,
        4,
        4,
        8,
    ]


@pytest.mark.parametrize("apart", [False, True])
def test_a_round_is_copied_only_between_file_systems(make_cluster, apart):
    cluster = make_cluster(workers=0)
    with tempfile.TemporaryDirectory(dir="/dev/shm" if apart else cluster.root) as disks:
        for name in "ab":
            add_worker(cluster, name, "--work-dir", f"{disks}/{name}")
        job = Loop(cluster, "-D", "millrace.save.ms=0", holds=[3])
        job.reach(3)
        wait_until(lambda: len(job.copies()) == 8, "only the copies that are needed")
        for copy in job.copies():
            assert copy.stat().st_mode & 0o777 == copy.parent.stat().st_mode & 0o666
        is_one_disk = Path(disks).stat().st_dev == cluster.root.stat().st_dev
        assert any(copy.stat().st_nlink > 1 for copy in job.copies()) == is_one_disk
        lose_every_run(cluster, job, 3)
        job.succeed()
        assert job.wins("map") == 3
        for worker in cluster.workers:
            worker.kill()


@pytest.mark.parametrize("harm", ["remove", "cut", "flip"])
def test_a_damaged_copy_is_passed_over(pair, harm):
    job = Loop(pair, "--fickle", "-D", "millrace.save.ms=0", holds=[3])
    job.reach(3)
    wait_until(lambda: len(job.copies()) == 8, "only the copies that are needed")
    for copy in job.copies():
        data = copy.read_bytes()
        copy.write_bytes(
            data[:-1] if harm == "cut" else data[:20] + bytes([data[20] ^ 1]) + data[21:]
        )
        if harm == "remove":
            copy.unlink()
    lose_every_run(pair, job, 3)
    job.succeed()
    assert job.wins("map") >= 6


def test_a_task_dies_while_it_saves(make_cluster, tmp_path):
    cluster = make_cluster(worker_env={"MR_CRASH_AT": f"save-midway:{tmp_path / 'reached'}"})
    Loop(cluster, "-D", "millrace.save.ms=0").succeed()
    assert (tmp_path / "reached").exists()


def test_a_restarted_master_repeats_no_round(pair):
    job = Loop(pair, "--fickle", holds=[2, 6])
    for turn in (2, 6):
        job.reach(turn)
        pair.master.restart()
        pair.wait_for_workers(2)
        job.release(turn)
    job.succeed()
    assert {job.wins(f"map{number}") for number in range(2, 14)} == {4}


def test_disk_holds_only_the_rounds_that_are_needed(pair):
    job = Loop(pair, "-D", "millrace.save.ms=0", turns=40, holds=[39])
    job.reach(39)

    def files(kind):
        return sum(name.startswith(kind) for w in pair.workers for name in scratch_of(w))

    # The kept round and the last turn's have four maps each.
    wait_until(lambda: files("runs") <= 10 and len(job.copies()) == 8, "old rounds to go")
    assert files("fetched") <= 16
    job.release(39)
    job.succeed()
    wait_until(lambda: files("") == 0, "scratch files to go")


def test_a_crash_in_a_later_round_names_it_and_can_be_replayed(pair):
    job = Loop(pair, "--crash", 2, "--max-attempts", 1)
    error = job.client.finish(1).stderr
    assert "(round turns) failed" in error and "SIGABRT" in error
    assert [path.name for path in pair.mrctl.folder.iterdir()] == ["in"]
    task = error.split("mrctl replay ")[1].split()[0]
    assert task.startswith("map6-") and task in pair.mrctl("logs", job.id, "--task", task).stdout
    replay = ("replay", task, program("rounds"), "in", "--reducers", 4, "--debugger", "env")
    assert "SIGABRT" in pair.mrctl(*replay, "--crash", 2, status=1).stderr
    assert "the attempt succeeded" in pair.mrctl(*replay).stderr


@counts_memory
def test_records_up_to_the_limit_fit_in_a_task_between_rounds(make_cluster):
    client = make_cluster(worker_flags=["--slots", 1, "--memory", "128MiB"]).mrctl
    limit = 91 * 2**20 // 16

    def run(size, status):
        loads = ["x" * (size if node % 9000 == 0 else 900) for node in range(60_000)]
        client.write("in", generate.text_of(f"{node}\t{load}" for node, load in enumerate(loads)))
        flags = ("--nodes", len(loads), "--turns", 1, "--max-attempts", 1, "--reducers", 1)
        return client.submit(program("rounds"), "in", *flags, status=status), loads

    job, loads = run(limit - 100, 0)
    assert [int(line.split("\t")[3]) for line in job.lines] == list(map(len, loads))
    assert "raise --memory" in run(limit + 2**20, 1)[0].stderr
