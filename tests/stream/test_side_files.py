"""-files and -archives."""

import io
import tarfile
import zipfile

import pytest


def write_tar(path, *entries):
    """Each entry is a name, a tarfile type, and a file's text or a link's target."""
    with tarfile.open(path, "w:gz") as archive:
        for name, kind, text in entries:
            info = tarfile.TarInfo(name)
            info.type = kind
            if kind == tarfile.REGTYPE:
                info.size = len(text)
            else:
                info.linkname = text
            archive.addfile(info, io.BytesIO(text.encode()))
    return path


def test_ships_folders_and_aliases(stream, cluster):
    cluster.write("lib/deep/one.txt", "1\n")
    cluster.write("two.txt", "2\n")
    cluster.write("tool.R", "cat lib/deep/one.txt alias\n")
    job = stream("-files", "lib/,two.txt#alias,tool.R", "-mapper", "tool.R")
    assert job.lines == ["1\t", "2\t"]


def test_refuses_a_script_that_was_not_shipped(stream, cluster):
    cluster.write("map.sh", "cat\n")
    assert "ship it with -files" in stream("-mapper", "sh map.sh", status=1).stderr
    assert "ship it with -files" in stream("-mapper", "sh -c 'sh map.sh | cat'", status=1).stderr


def test_runs_programs_and_follows_links_in_an_archive(stream, tmp_path):
    archive = write_tar(
        tmp_path / "env.tgz",
        ("./bin/tool", tarfile.REGTYPE, "#!/bin/sh\nenv/bin/cat\n"),
        ("bin/same", tarfile.LNKTYPE, "bin/tool"),
        ("bin/cat", tarfile.SYMTYPE, "/bin/cat"),
    )
    job = stream(
        "-archives", f"{archive}#env", "-mapper", "env/bin/same", "-reducer", "env/bin/tool"
    )
    assert job.lines == ["a\t1", "b\t2"]


def test_names_in_archives_may_be_in_any_script(stream, tmp_path):
    write_tar(tmp_path / "a.tgz", ("données/水", tarfile.REGTYPE, "tar\n"))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("données/水", "zip\n")
    job = stream(
        *("-D", "millrace.total.order=true", "-archives", "a.tgz,a.zip", "-numReduceTasks", 2),
        *("-mapper", "cat a.tgz/données/水 a.zip/données/水"),
    )
    assert job.lines == ["tar\t", "zip\t"]


@pytest.mark.parametrize("way", ["parent", "absolute", "symlink", "hardlink"])
def test_an_archive_cannot_write_outside_the_task(stream, cluster, way):
    kept = cluster.write("outside/kept", "mine")
    entries = {
        "parent": [("../" * 30 + str(kept), tarfile.REGTYPE, "theirs")],
        "absolute": [(str(kept), tarfile.REGTYPE, "theirs")],
        "symlink": [("up", tarfile.SYMTYPE, str(kept.parent)), ("up/kept", tarfile.REGTYPE, "x")],
        "hardlink": [("same", tarfile.LNKTYPE, str(kept)), ("same", tarfile.REGTYPE, "theirs")],
    }[way]
    job = stream("-archives", write_tar(cluster.folder / "a.tgz", *entries), status=1)
    assert "cannot unpack the archive a.tgz" in job.stderr
    assert [path.read_text() for path in kept.parent.iterdir()] == ["mine"]


def test_a_damaged_archive_fails_the_job_by_name(stream, tmp_path):
    archive = write_tar(tmp_path / "a.tgz", ("a", tarfile.REGTYPE, str(7**4000)))
    archive.write_bytes(archive.read_bytes()[:800])
    assert "cannot unpack the archive a.tgz" in stream("-archives", archive, status=1).stderr
