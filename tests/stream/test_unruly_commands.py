"""Commands that misbehave: none may stall a task, flood its log, or outlive its attempt."""

import re
from pathlib import Path

import pytest
from harness import wait_until

ONE_TRY = ("-D", "mapreduce.map.maxattempts=1")
MANY_LINES = "".join(f"{n:07}\t{'x' * 50}\n" for n in range(60_000))  # Far more than a pipe holds.


@pytest.fixture
def script(stream, cluster):
    """Runs a shell script as the mapper, with one try."""

    def run(code, *properties, **options):
        path = cluster.write("map.sh", code)
        return stream(*ONE_TRY, *properties, "-files", path, "-mapper", path.name, **options)

    return run


def wait_for_ends(pid_file):
    pids = pid_file.read_text().split()
    assert pids
    wait_until(lambda: not any(Path("/proc", pid).exists() for pid in pids), "their end")


def test_a_traceback_reaches_the_screen(stream, cluster):
    path = cluster.write("reduce.py", "print('half')\n{}['absent']\n")
    job = stream("-files", path, "-mapper", "cat", "-reducer", "python3 reduce.py", status=1)
    assert "the reducer (python3 reduce.py) exited with status 1" in job.stderr
    assert "KeyError: 'absent'" in job.stderr
    assert "threw" not in job.stderr


def test_a_crash_is_named_by_its_signal(script):
    assert "killed by signal 11" in script("ulimit -c 0; kill -SEGV $$", status=1).stderr


def test_a_script_with_crlf_is_explained(script):
    assert "ends in CRLF" in script("#!/bin/sh\r\ncat\r\n", status=1).stderr


def test_a_flood_of_standard_error_keeps_only_its_end(script, cluster):
    flood = "yes noise | head -c 20000000; head -c 20000000 /dev/zero | tr '\\0' x; echo; echo last"
    job = script(f"({flood}) >&2; cat", text=MANY_LINES)
    assert job.text == MANY_LINES
    log = cluster("logs", job.job_id).stdout
    assert "\nlast\n" in log
    assert len(log) < 200_000


def test_endless_counter_names_are_refused(script):
    job = script("seq -f reporter:counter:group,name%g,1 5000 >&2", status=1)
    assert "counters" in job.stderr


def test_may_print_before_it_reads(script):
    job = script("yes 'z\tz' | head -n 500000; cat", text=MANY_LINES)
    assert job.text == MANY_LINES + "z\tz\n" * 500_000


def test_may_stop_reading(stream):
    first = MANY_LINES.split("\n")[:2]
    assert stream("-mapper", "head -n 2", text=MANY_LINES).lines == first
    assert stream("-mapper", "cat", "-reducer", "head -n 2", text=MANY_LINES).lines == first


def test_may_close_its_output_and_read_on(script):
    assert script("echo one; exec >&- 2>&-; cat >/dev/null", text=MANY_LINES).lines == ["one\t"]


def test_a_hang_ends_at_the_task_timeout(script, tmp_path):
    hang = f"echo $$ > {tmp_path}/pids; exec sleep 1000"
    job = script(hang, "-D", "mapred.task.timeout=2000", status=1)
    assert "no progress" in job.stderr
    wait_for_ends(tmp_path / "pids")


def test_children_that_hold_its_pipes_are_stopped(script, tmp_path):
    note = f"echo $! >> {tmp_path}/pids"
    job = script(f"sleep 1000 & {note}; setsid sleep 1000 & {note}; cat")
    assert job.lines == ["a\t1", "b\t2"]
    assert "left behind a process" in job.stderr
    wait_for_ends(tmp_path / "pids")


def test_an_idle_child_that_may_yet_print_fails_the_job(script):
    assert ">/dev/null" in script("cat; (sleep 1000; echo late) &", status=1).stderr
    assert script("cat; (sleep 1000; echo late) >/dev/null &").lines == ["a\t1", "b\t2"]


@pytest.mark.parametrize(
    "code",
    [
        "exec > >(sleep 2.5; sort); cat",
        'sleep 1000 & exec > >(all=$(sort); sleep 2.5; echo "$all"); cat',
        "(sleep 2.5; exec sort) <&0 &",
        'all=$(sort); (while ((SECONDS < 3)); do :; done; echo "$all") &',
    ],
    ids=["yet to read", "has read all", "on the command's input", "computing"],
)
def test_waits_for_a_child_that_has_work_left(script, code):
    assert script(f"#!/bin/bash\n{code}\n").lines == ["a\t1", "b\t2"]


def test_a_child_that_reads_on_gets_all_the_input(script):
    assert script("#!/bin/bash\ncat <&0 &\n", text=MANY_LINES).text == MANY_LINES


def test_a_pipeline_that_hangs_after_the_command_ends_at_the_task_timeout(script):
    job = script("#!/bin/bash\nexec > >(sleep 1000); cat\n", "--task-timeout", "3s", status=1)
    assert "no progress for 3s" in job.stderr


def test_output_that_a_child_is_still_printing_is_not_cut_silently(script):
    job = script("while echo more; do sleep 0.01; done | cat &", status=1)
    assert "still printing" in job.stderr


def test_statuses_reach_the_log_and_do_not_flood_it(script, cluster):
    job = script("(echo reporter:status:HELLO; seq -f reporter:status:row-%g 99999) >&2; cat")
    log = cluster("logs", job.job_id).stdout.splitlines()
    assert "status: HELLO" in log
    assert "status: row-99999" in log
    assert len(log) < 1000


def test_python_with_no_interpreter_is_explained(stream, cluster):
    path = cluster.write("map.py", "print('x')\n")
    job = stream(*ONE_TRY, "-files", path, "-mapper", "map.py", status=1)
    assert "map.py has no #! line, so sh ran it" in job.stderr


def test_an_endless_line_fails_the_job(script):
    assert re.search("64 MiB|of memory", script("tr '\\0' x < /dev/zero", status=1).stderr)


def test_long_lines_and_every_line_end_pass(script):
    job = script("head -c 3000000 /dev/zero | tr '\\0' x; printf '\\r\\nb\\ra\\nc'")
    assert job.lines == ["a\t", "b\t", "c\t", "x" * 3_000_000 + "\t"]
