"""Plain words, parameters as flags, pipes and terminals."""

import glob
import json
import os
import pty
import signal
import subprocess
import tty

import pytest
from harness import wait_until

SALES = "store,amount\nb,1\na,2\nb,3\n"
TOTALS = "store,sum_amount\na,2\nb,4\n"
GROUP = ("--by", "store", "--sum", "amount")


def shell(client, script):
    env = client.env | {"PATH": f"{client.executable.parent}:{os.environ['PATH']}"}
    command = ["bash", "-o", "pipefail", "-c", script]
    return subprocess.run(command, cwd=client.folder, env=env, capture_output=True, text=True)


@pytest.fixture(params=["run", "submit"])
def either(request, shared_cluster):
    """A client, and its command for a private cluster or a standing one. It must clean up."""
    before = set(shared_cluster.root.glob("scratch/*/*"))
    yield request.getfixturevalue("mrctl" if request.param == "run" else "cluster"), request.param
    assert set(shared_cluster.root.glob("scratch/*/*")) == before


def test_jobs_make_a_pipeline(either):
    client, command = either
    client.write("a.csv", SALES)
    done = shell(
        client,
        f"gzip <a.csv | mrctl {command} group - <(cat a.csv) a.csv --by store --count"
        f" | mrctl {command} top - --order count:desc --limit=1",
    )
    assert (done.returncode, done.stdout) == (0, "store,count\nb,6\n"), done.stderr


def test_a_closed_pipe_ends_it_quietly(either):
    client, command = either
    done = shell(client, f"seq 500000 | mrctl {command} sort - --keys -n --quiet | head -1")
    assert (done.returncode, done.stdout, done.stderr) == (0, "1\n", "")


def test_help_is_quiet_in_a_closed_pipe_but_not_on_a_full_disk(mrctl):
    # The signal would end it before that, but is blocked by the time a job's parameters are listed.
    closed = shell(mrctl, "trap '' PIPE; exec 3> >(true); wait $!; mrctl run join --help >&3")
    assert (closed.returncode, closed.stderr) == (0, "")
    full = shell(mrctl, "mrctl run join --help >/dev/full")
    assert full.returncode == 1 and "No space left" in full.stderr


def test_a_pipe_has_its_own_name_and_may_be_both_sides(mrctl):
    failed = shell(mrctl, r"printf 'v\n1\nx\n' | mrctl run group - --sum v")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "standard input, line 3" in failed.stderr
    joined = shell(mrctl, r"printf 'k,v\n1,a\n' | mrctl run join - - --on k")
    assert joined.stdout == "k,v,v_right\n1,a,a\n"


@pytest.mark.parametrize("blocked", ["stdin", "stdout"])
def test_an_interrupt_ends_a_wait_on_a_pipe(mrctl, blocked):
    source = "-" if blocked == "stdin" else mrctl.write("in", "line\n" * 100_000)
    running = mrctl.start("run", "sort", source, **{blocked: subprocess.PIPE})
    if blocked == "stdin":
        # Unlike Path.glob, this passes over a folder that vanishes under it.
        copies = f"{mrctl.root}/tmp/**/pipe-*"
        wait_until(lambda: glob.glob(copies, recursive=True), "the copy to start")
    else:
        running.process.stdout.read(1)
    running.process.send_signal(signal.SIGINT)
    running.finish(status=1)


def test_parts_are_printed_under_one_header_and_each_keeps_it(cluster):
    source = cluster.write("a.csv", SALES)
    printed = cluster("submit", "sort", source, "--order", "amount", "--reducers", 5)
    assert printed.stdout == "store,amount\nb,1\na,2\nb,3\n"
    parts = cluster.submit("group", source, *GROUP, "--reducers", 5, "--compress", "gzip").parts
    assert [text.split("\n")[0] for text in parts.values()] == ["store,sum_amount"] * 5


def test_a_terminal_gets_aligned_columns_and_no_control_characters(mrctl):
    source = mrctl.write("a.csv", 'name,n\n北京,5\n"a\n\x1b""",1200\n')
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    mrctl("run", "select", source, stdout=theirs)
    assert os.read(ours, 1000).decode().lower().split("\n") == [
        "name         n",
        "北京         5",
        'a\\n\\x1b"  1200',
        "",
    ]


def test_a_standing_master_needs_a_scratch_folder(make_cluster):
    client = make_cluster().mrctl
    source = client.write("a.csv", SALES)
    assert "--scratch-dir" in client("submit", "group", source, *GROUP, status=2).stderr
    assert client.submit("group", source, *GROUP).text == TOTALS


def test_json_gives_the_final_status(cluster):
    job = cluster.submit("group", cluster.write("a.csv", SALES), *GROUP, "--json")
    assert json.loads(job.stdout) == cluster.json("status", job.job_id)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("group a.csv --count --json", "--json needs --output"),
        ("group a.csv --cuont", "--count"),
        ("group a.csv --by", "--by needs a value"),
        ("group --count", "no input"),
        ("group a.csv", "--sum amount"),
        ("group a.csv --count --where amount", "COLUMN=TEXT"),
        ("group a.csv --count --encoding klingon", "iconv -l"),
        ("group a.csv --count --encoding latin1//IGNORE", "iconv -l"),
        ("join a.csv --on store", "--input right=PATH"),
        ("sort a.csv --format csv", "--order"),
    ],
)
def test_mistakes(mrctl, words, complaint):
    mrctl.write("a.csv", SALES)
    assert complaint in mrctl("run", *words.split(), status=2).stderr


def test_a_path_that_exists_is_never_a_named_input(cluster):
    cluster.write("left=a.csv", SALES)
    cluster.write("b.csv", "store\na\n")
    job = cluster("submit", "join", "left=a.csv", "b.csv", "--on", "store")
    assert job.stdout == "store,amount\na,2\n"


def test_stream_gives_each_mapper_the_header_and_whole_records(cluster):
    rows = "".join(f'{n};"id;note\n{n};x"\n' for n in range(50))
    source = cluster.write("a.csv", "id;note\n" + rows)
    script = "import csv, sys\nfor r in csv.DictReader(sys.stdin, delimiter=';'):\n"
    cluster.write("m.py", script + "    print(r['id'], repr(r['note']))\n")
    words = ["-files", "m.py", "-mapper", "python3 m.py", "-numReduceTasks", 0, "--split-size", 200]
    job = cluster("stream", *words, "--csv", "-input", source, "-output", "-")
    assert sorted(job.stdout.splitlines()) == sorted(f"{n} 'id;note\\n{n};x'\t" for n in range(50))


def test_stream_takes_the_advice_of_its_error_about_quotes(cluster):
    source = cluster.write("a.csv", 'id,size\n1,"5\n2,7\n')
    words = ["-mapper", "cat", "-numReduceTasks", 0, "--csv", "-input", source, "-output", "-"]
    assert "--quotes false" in cluster("stream", *words, status=1).stderr
    job = cluster("stream", *words, "--quotes", "false")
    assert job.stdout.split() == ["id,size", '1,"5', "2,7"]
