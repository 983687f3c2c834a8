"""The `hadoop` command, alone and under mrjob and Luigi as PyPI has them."""

import os
import re
import subprocess
import sys
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import pytest
from harness import PATIENCE_SECONDS, Outcome, generate, read_parts

LUIGI_TASK = """
import luigi
import luigi.contrib.hadoop
import luigi.contrib.hdfs

class Text(luigi.Task):
    def output(self):
        return luigi.contrib.hdfs.HdfsTarget("/books/one.txt")

    def run(self):
        with self.output().open("w") as out:
            out.write("b a b\\nc b\\n")

class Words(luigi.contrib.hadoop.JobTask):
    n_reduce_tasks = 2

    def requires(self):
        return Text()

    def output(self):
        return luigi.contrib.hdfs.HdfsTarget("/counts")

    def mapper(self, line):
        for word in line.split():
            yield word, 1

    def reducer(self, word, counts):
        yield word, sum(counts)
"""


class Shell:
    """Has `hadoop` on its PATH, as the manual says to."""

    def __init__(self, mrctl):
        self.folder = mrctl.folder
        self.root = mrctl.folder / "h[d]fs"
        self.root.mkdir()
        folders = [mrctl("hadoop", "--bin-dir").stdout.strip(), os.path.dirname(sys.executable)]
        self.env = {name: text for name, text in mrctl.env.items() if "HADOOP" not in name}
        self.env |= {"PATH": ":".join([*folders, self.env["PATH"]]), "MR_HDFS_ROOT": str(self.root)}
        self.env["TMPDIR"] = str(self.folder)  # Both tools leave files there.

    def __call__(self, *words, status=0, input=""):
        done = subprocess.run(
            [str(word) for word in words],
            cwd=self.folder,
            env=self.env,
            input=input,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == status, done.stderr
        return Outcome(done.returncode, done.stdout, done.stderr)

    def fs(self, line, **options):
        return self("hadoop", "fs", *line.split(), **options)


@pytest.fixture
def shell(mrctl):
    return Shell(mrctl)


def mrjob_example(name):
    return Path(find_spec("mrjob").origin).parent / f"examples/{name}.py"


def counters_of(log):
    return sorted(re.findall(r"^\t\t(.+=\d+)$", log, re.M))


@pytest.mark.parametrize(
    "example", ["mr_word_freq_count", "mr_most_used_word", "mr_next_word_stats", "mr_wc"]
)
def test_mrjobs_examples_give_what_they_give_inline(shell, mrctl, example):
    text = mrctl.write("in.txt", generate.words(seed=3, lines=200) + "the mill mill\n" * 900)
    inline = shell(sys.executable, mrjob_example(example), "-r", "inline", text)
    hadoop = shell(sys.executable, mrjob_example(example), "-r", "hadoop", text)

    # As under Hadoop, a line that has no tab gains one at its end.
    lines = sorted(line.removesuffix("\t") for line in hadoop.stdout.splitlines())
    assert lines == sorted(inline.stdout.splitlines()) != []
    assert "map_input_records=1100" in counters_of(hadoop.stderr)
    assert "No counters found" not in hadoop.stderr
    assert [path for path in shell.root.rglob("*") if path.is_file()] == []


def test_mrjob_finds_a_jobs_own_counters_and_its_failure(shell, mrctl):
    text = mrctl.write("in.txt", "a\nb\nc\n")
    mrctl.write(
        "job.py",
        "from mrjob.job import MRJob\n"
        "class Job(MRJob):\n"
        "    def mapper(self, _, line):\n"
        "        self.increment_counter('letters', 'seen', 2)\n"
        "        yield line, 1\n"
        "if __name__ == '__main__': Job.run()\n",
    )
    assert "\tletters\n\t\tseen=6\n" in shell(sys.executable, "job.py", "-r", "hadoop", text).stderr
    failed = shell(sys.executable, mrjob_example("mr_boom"), "-r", "hadoop", text, status=1)
    assert "Exception: BOOM" in failed.stderr and "Step 1 of 1 failed" in failed.stderr


def test_a_luigi_task_runs(shell, mrctl):
    mrctl.write("words.py", LUIGI_TASK)
    mrctl.write("luigi.cfg", "[hadoop]\nstreaming-jar=hadoop-streaming.jar\n")
    command = [sys.executable, "-m", "luigi", "--module", "words", "Words", "--local-scheduler"]

    assert "2 ran successfully" in shell(*command).stderr
    lines = "".join(read_parts(shell.root / "counts").values()).splitlines()
    assert Counter(lines) == Counter(["a\t1", "b\t3", "c\t1"])
    assert "Did not run any tasks" in shell(*command).stderr


def test_files_come_and_go(shell, mrctl):
    mrctl.write("local/a b.txt", "one\n")
    shell.fs("-mkdir -p hdfs:///d/e /empty")
    shell.fs("-put local hdfs://namenode:8020/d")
    shell.fs("-put - /d/e/two", input="two\n")
    shell.fs("-touchz /d/e/zero")
    shell.fs("-cp /d/e/two /d/e/copy")
    shell.fs("-mv /d/e/copy /d")

    listed = [line.split(None, 7) for line in shell.fs("-ls -R hdfs:///d").stdout.splitlines()]
    assert [(entry[0][0], entry[4], entry[7].removeprefix("hdfs:///d/")) for entry in listed] == [
        ("-", "4", "copy"),
        ("d", "0", "e"),
        ("-", "4", "e/two"),
        ("-", "0", "e/zero"),
        ("d", "0", "local"),
        ("-", "4", "local/a b.txt"),
    ]
    assert shell.fs("-ls /d").stdout.startswith("Found 3 items\n")
    assert shell.fs("-cat /d/{e,local}/*").stdout == "two\none\n"
    assert shell.fs("-du hdfs:///*/e").stdout == "4  4  hdfs:///d/e/two\n0  0  hdfs:///d/e/zero\n"
    assert shell.fs("-count /d").stdout.split() == ["3", "4", "12", "/d"]
    assert shell.fs("-stat %n,%b /d/co?y").stdout == "copy,4\n"
    shell.fs("-test -z /d/e/zero")
    shell.fs("-test -d /d/copy", status=1)

    shell.fs("-getmerge -nl /d/e merged")
    shell.fs("-copyToLocal /d/e got")
    assert (mrctl.folder / "merged").read_text() == "two\n\n\n"
    assert sorted(os.listdir(mrctl.folder / "got")) == ["two", "zero"]
    shell.fs("-rm -R -f -skipTrash /d /absent")
    assert os.listdir(shell.root) == ["empty"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-ls /absent", "ls: `/absent': No such file or directory"),
        ("-stat /absent*", "No such file or directory"),
        ("-put secret /f", "put: `/f': File exists"),
        ("-mv /d /f", "File exists"),
        ("-cp /d /d/inner", "into itself"),
        ("-mkdir /d", "File exists"),
        ("-touchz /f", "Not a zero-length file"),
        ("-rm /d", "Is a directory"),
        ("-rm -R /d/..", "the root cannot be removed"),
        ("-cat hdfs:///../secret", "climbs out of HDFS"),
        ("-cat /d/*/../../../secret", "climbs out of HDFS"),
        ("-cat /d/link", "a link leads out"),
        ("-cat /d/l*", "a link leads out"),
        ("-get /d copy", "a link leads out"),
        ("-cat gs://bucket/key", "only hdfs:, s3a: and file: paths"),
    ],
)
def test_what_would_lose_a_file_or_leave_the_root_is_refused(shell, mrctl, line, message):
    secret = mrctl.write("secret", "outside")
    (shell.root / "f").write_text("kept")
    (shell.root / "d").mkdir()
    (shell.root / "d/link").symlink_to(secret)

    refused = shell.fs(line, status=1)

    assert message in refused.stderr and refused.stdout == ""
    assert (shell.root / "f").read_text() == "kept" and (shell.root / "d").is_dir()


def test_help_has_every_command_that_fs_knows(shell):
    known = shell.fs("-chmod", status=255).stderr.partition("there are ")[2].strip().split(", ")
    usage = shell.fs("-usage").stdout.splitlines()
    assert [line.split()[2] for line in usage] + ["-help", "-usage"] == known
    assert shell.fs("-help").stdout.splitlines()[::2] == usage

    line, about = shell.fs("-help mkdir").stdout.splitlines()
    assert line == "hadoop fs -mkdir [-p] PATH..." and "parents" in about
    assert "chmod: Unknown command" in shell.fs("-help chmod", status=255).stderr


def test_hdfs_needs_a_root_and_a_job_stays_within_it(shell):
    job = ["hadoop", "jar", "hadoop-streaming.jar", "-mapper", "cat", "-output"]
    assert "climbs out" in shell(*job, "hdfs:///../out", "-input", "/", status=5).stderr
    assert "only hadoop-streaming.jar" in shell("hadoop", "jar", "mine.jar", status=1).stderr
    del shell.env["MR_HDFS_ROOT"]
    assert "set MR_HDFS_ROOT" in shell.fs("-ls hdfs:///", status=1).stderr
    shell.fs("-put - in", input="a\n")
    assert (
        f"Output directory: file://{shell.folder}/out" in shell(*job, "out", "-input", "in").stderr
    )
