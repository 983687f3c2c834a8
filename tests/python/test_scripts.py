"""Whole scripts: their modules, their ends, their memory, and standing clusters."""

import os
import signal
import subprocess
import sys

import pytest
from harness import PATIENCE_SECONDS, processes_under, wait_until

STUCK = """
    import os, time
    import millrace as mr

    def stuck(n):
        open("started", "w").close()
        time.sleep(1000)

    try:
        mr.from_items([1]).map(stuck).write("out")
    except KeyboardInterrupt:
        print(mr.from_items([1]).count())
"""


def on(cluster):
    return {"MR_MASTER": cluster.address, "MR_TOKEN": cluster.token}


def start_stuck(scripts, env=None):
    default_interrupt = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    script = scripts.start(STUCK, env, start_new_session=True, preexec_fn=default_interrupt)
    wait_until((scripts.folder / "started").exists, "the task")
    return script


def test_ctrl_c_cancels_the_job_and_the_script_can_go_on(scripts):
    script = start_stuck(scripts)
    assert "% (0/1)" in script.stderr.readline()
    os.killpg(script.pid, signal.SIGINT)
    assert script.communicate(timeout=PATIENCE_SECONDS)[0] == "1\n"
    assert sorted(os.listdir(scripts.folder)) == ["script.py", "started"]


def test_a_script_that_is_killed_leaves_nothing(scripts):
    script = start_stuck(scripts)
    script.kill()
    script.communicate()
    scripts.assert_nothing_left()
    assert not (scripts.folder / "out").exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_either_cancels_the_job_on_a_standing_cluster(scripts, make_cluster, how):
    cluster = make_cluster(master_flags=["--scratch-dir", scripts.folder / "scratch"])
    script = start_stuck(scripts, on(cluster))
    os.killpg(script.pid, how)
    script.communicate(timeout=PATIENCE_SECONDS)
    cluster.mrctl.wait_for_job(cluster.mrctl.json("jobs")[0]["id"], "cancelled")


def test_the_death_of_a_private_master_is_an_error_and_the_next_job_has_a_new_one(scripts):
    script = scripts.start(
        STUCK.replace("KeyboardInterrupt:", "mr.JobError as e:\n        print(e)")
    )
    wait_until((scripts.folder / "started").exists, "the task")
    [master] = [pid for pid, line in processes_under(scripts.root).items() if "mr-master " in line]
    os.kill(master, signal.SIGKILL)
    printed = script.communicate(timeout=PATIENCE_SECONDS)[0]
    assert printed == "the private cluster's mr-master was killed by SIGKILL\n1\n"


@pytest.mark.parametrize("is_standing", [False, True])
def test_a_script_brings_its_own_modules_and_classes(scripts, shared_cluster, is_standing):
    scripts.write("lib/shop/__init__.py", "")
    scripts.write("lib/shop/prices.py", "from . import tax\ndef gross(n): return n + tax.rate()")
    scripts.write("lib/shop/tax.py", "def rate():\n    import late\n    return late.RATE")
    scripts.write("late.py", "RATE = 100")
    scripts.write("lazy.py", "ONE = 1")
    script = """
        import dataclasses, enum, functools, shutil, sys
        import millrace as mr
        sys.path.append("lib")
        from shop.prices import gross

        class Size(enum.IntEnum):
            SMALL = 0
            LARGE = 1

        @dataclasses.dataclass
        class Sale:
            size: Size
            price: int

        @functools.cache
        def factorial(n):
            return n * factorial(n - 1) if n else 1

        def sell(n):
            import lazy
            print("selling", n)
            mr.add_to_counter("sold")
            return Sale(Size(n % 2), gross(factorial(n)) + lazy.ONE)

        sales = mr.from_items([2, 3]).map(sell).sort("size", reverse=True).collect()
        assert sales == [Sale(Size.LARGE, 107), Sale(Size.SMALL, 103)], sales
        print(mr.last_job().id)
    """
    done = scripts.run(script, on(shared_cluster) if is_standing else {"PYTHONHASHSEED": "random"})
    if not is_standing:
        assert "selling 3" in done.stderr
        return
    job = shared_cluster.mrctl.json("status", done.job_id)
    assert job["name"] == "script.py" and job["counters"]["sold"] == 2
    assert "selling 3" in shared_cluster.mrctl("logs", done.job_id).stdout


def test_a_worker_that_lacks_something_is_named_with_its_interpreter(scripts, shared_cluster):
    scripts.write("site-packages/rare.py", "def f(n): return n")
    script = """
        import sys
        import millrace as mr
        sys.path.append("site-packages")
        import rare

        for python in (None, "/no/python"):
            mr.connect(python=python)
            try:
                mr.from_items([1]).map(rare.f).collect()
            except mr.JobError as error:
                print(error)
    """
    printed = scripts.run(script, on(shared_cluster)).stdout
    worker = f"the worker on {os.uname().nodename}"
    assert f"{worker} runs {sys.executable}, which lacks the package rare" in printed
    assert f"{worker} has no interpreter /no/python" in printed


def test_standard_input_can_be_read_by_several_jobs(scripts):
    text = """
        import millrace as mr
        lines = mr.read_lines("-")
        print(lines.count(), lines.collect())
        lines.map(int).count()
    """
    printed, errors = scripts.start(text, stdin=subprocess.PIPE).communicate("1\nb\n")
    assert printed == "2 ['1', 'b']\n" and "the record is standard input, line 2: b" in errors


def test_a_loop_keeps_only_the_caches_that_it_still_refers_to(scripts, make_cluster):
    cluster = make_cluster(master_flags=["--scratch-dir", scripts.folder / "scratch"])
    script = """
        import glob
        import millrace as mr

        numbers = mr.from_items([1, 2])
        for turn in range(4):
            numbers = numbers.map(lambda n: mr.add_to_counter("calls") or n * 2).cache()
            assert mr.last_job().counters["calls"] == 2
        print(len(glob.glob("scratch/*/*")), numbers.collect())
    """
    assert scripts.run(script, on(cluster)).stdout == "1 [16, 32]\n"
    assert list(scripts.folder.glob("scratch/*/*")) == []


def test_a_group_far_larger_than_memory_streams_in_order(scripts):
    script = """
        import os
        import millrace as mr

        rows = int(os.environ.get("MILLRACE_GROUP_MB", 250)) * 1000

        def check(key, items):
            return key, all(item[0] == n for n, item in zip(range(rows), items, strict=True))

        mr.connect(workers=2, memory=os.environ.get("MILLRACE_GROUP_MEMORY", "96MiB"))
        made = mr.from_items(range(4)).repartition(4).flat_map(
            lambda part: ((n * 7919 % rows, "x" * 1000) for n in range(part, rows, 4)))
        print(made.group_by(lambda _: "all", order_by=lambda item: item[0]).map(check).collect())
    """
    assert scripts.run(script).stdout == "[('all', True)]\n"
