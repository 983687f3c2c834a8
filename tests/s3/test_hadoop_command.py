"""The `hadoop` command on s3a: paths, alone and under mrjob."""

import os
import sys

import pytest
from harness import generate
from harness.s3_servers import Garage
from stream.test_hadoop_command import Shell, mrjob_example

from s3.jobs import on_both_servers


@pytest.fixture
def shell(client):
    return Shell(client)


@on_both_servers
def test_files_come_and_go(shell, client, bucket):
    d = f"s3a://{bucket.name}/d"
    client.write("local/a b.txt", "one\n")
    shell.fs(f"-mkdir -p {d}/e")
    shell.fs(f"-put local {d}")
    shell.fs(f"-put - {d}/e/two", input="two\n")
    shell.fs(f"-touchz {d}/e/zero")
    shell.fs(f"-cp {d}/e/two {d}/e/copy")
    shell.fs(f"-mv {d}/e/copy {d}")
    files = {key: bucket.get(key) for key in bucket.listing() if not key.endswith("/")}
    two = b"two\n"
    assert files == {"d/copy": two, "d/e/two": two, "d/e/zero": b"", "d/local/a b.txt": b"one\n"}

    listed = [line.split(None, 7) for line in shell.fs(f"-ls {d}/").stdout.splitlines()[1:]]
    assert [(entry[0][0], entry[4], entry[7]) for entry in listed] == [
        ("-", "4", f"{d}/copy"),
        ("d", "0", f"{d}/e"),
        ("d", "0", f"{d}/local"),
    ]
    assert shell.fs(f"-cat {d}/{{e,l*}}/*").stdout == "two\none\n"
    assert shell.fs(f"-count {d}").stdout.split() == ["3", "4", "12", d]
    shell.fs(f"-test -d {d}/copy", status=1)
    for line, cause in [
        (f"-put local/* {d}/copy", "File exists"),
        (f"-cat {d}/cop", "No such file"),
        (f"-mv {d} {d}/e", "into itself"),
        (f"-mv {d} s3a://{bucket.name}//d/old", "into itself"),
        (f"-mv {d}/e {d}/./x/..//e/old", "into itself"),
        (f"-rm -R s3a://{bucket.name}/", "the root cannot be removed"),
        (f"-rm -R {d}/..", "the root cannot be removed"),
        (f"-rm -R {d}/../../other", "climbs out"),
        (f"-put local {d}/copy/in/side", "Not a directory"),
        (f"-mkdir -p {d}/copy/in", "Not a directory"),
        (f"-mv {d}/e/two {d}/copy/two", "Not a directory"),
        (f"-mv {d}/e/two {d}/e/zero/two", "Not a directory"),
        (f"-put local s3a:/{bucket.name}/x", "lacks a slash"),
        (f"-cp {d}/e {d}/copy", "File exists"),
        (f"-getmerge {d}/e {d}/local", "Is a directory"),
        ("-ls s3a://absent/d", "no bucket named absent"),
    ]:
        assert cause in shell.fs(line, status=1).stderr

    with_secret = shell.fs(f"-Dfs.s3a.secret.key=hunter -ls {d}", status=255).stderr
    assert "AWS_ variables" in with_secret and "hunter" not in with_secret

    shell.fs(f"-getmerge -nl {d}/e merged")
    shell.fs(f"-get {d}/e got")
    assert (client.folder / "merged").read_text() == "two\n\n\n"
    assert sorted(os.listdir(client.folder / "got")) == ["two", "zero"]
    bucket.put("d2", "kept")
    shell.fs(f"-rm -R {d}")
    assert [key for key in bucket.listing() if not key.endswith("/")] == ["d2"]


@pytest.mark.parametrize("kind", [Garage])  # The others would tidy the keys themselves.
def test_paths_are_tidied_as_hadoop_does(shell, client, bucket):
    shell.fs(f"-put - {bucket / '/d//in'}", input="x\n")
    places = ["-input", bucket / "./d//", "-output", bucket / "/e/../out"]
    client("stream", *places, "-mapper", "cat", "-numReduceTasks", 0)
    assert bucket.listing() == ["d/in", "out/_SUCCESS", "out/part-00000"]


@pytest.mark.parametrize("kind", [Garage])
def test_a_key_cannot_lead_a_copy_out_of_its_folder(shell, client, bucket):
    bucket.put("d/../escaped", "x")
    assert "no file can have" in shell.fs(f"-get {bucket / 'd'} copy", status=1).stderr
    assert not (client.folder / "escaped").exists()


@pytest.mark.parametrize("kind", [Garage])
def test_a_move_does_not_lose_an_object_that_is_named_as_a_folder(shell, bucket):
    bucket.put("d/odd/", "x")
    assert "has bytes" in shell.fs(f"-mv {bucket / 'd'} {bucket / 'e'}", status=1).stderr
    assert bucket.get("d/odd/") == b"x"


def test_mrjob_keeps_all_its_files_in_s3(shell, client, bucket):
    text = generate.words(seed=3, lines=200) + "the mill mill\n" * 900
    bucket.put("in.txt", text)
    root, example = f"s3a://{bucket.name}", [sys.executable, mrjob_example("mr_next_word_stats")]
    inline = shell(*example, "-r", "inline", client.write("in.txt", text))
    places = ["--hadoop-tmp-dir", f"{root}/tmp", "--output-dir", f"{root}/out", f"{root}/in.txt"]
    shell(*example, "-r", "hadoop", *places)
    lines = "".join(bucket.parts("out").values()).splitlines()
    assert sorted(lines) == sorted(inline.stdout.splitlines()) != []
    assert bucket.listing("tmp") == []
