"""What the text jobs make of bytes that are not plain ASCII lines."""

import bz2
import gzip
import lzma
import random
import re
import subprocess
import zlib

import pytest
from harness import reference

TEXT = "".join(f"{n} {'error' if n % 3 == 0 else 'fine'} disk\n" for n in range(200))
ERRORS = [line for line in TEXT.splitlines() if "error" in line]


def grep(cluster, source, pattern, *options, status=0):
    return cluster.submit("grep", source, "-D", f"pattern={pattern}", *options, status=status)


NOT_TEXT = {
    "lzma": lzma.compress(TEXT.encode(), lzma.FORMAT_ALONE),
    "zlib": zlib.compress(TEXT.encode()),
    "UTF-16LE": TEXT.encode("utf-16-le"),
    "UTF-16BE": "磁盘错误\n正常\n网络错误\n".encode("utf-16-be"),
    "UTF-32LE": TEXT.encode("utf-32-le"),
    "not text": random.Random(1).randbytes(5000),
}


@pytest.mark.parametrize("name", NOT_TEXT)
def test_every_job_names_what_it_cannot_read(cluster, name):
    source = cluster.write("data", NOT_TEXT[name])
    stream = ("stream", "-input", source, "-output", "out", "-mapper", "cat")
    for failed in (grep(cluster, source, "error", status=1), cluster(*stream, status=1)):
        for part in (str(source), name, "--as-text"):
            assert part in failed.stderr


def test_grep_takes_large_splits_only_where_it_is_quick(cluster):
    text = TEXT.encode() * 1000
    for name in "ab":
        cluster.write(f"plain/{name}", text)
        cluster.write(f"packed/{name}.gz", gzip.compress(text, 0))
    for source, pattern, maps in (
        ("plain", "7 e", 1),
        ("plain", r"^\S\S\S", 2),
        ("packed", "7 e", 2),
    ):
        assert len(list(grep(cluster, source, pattern).output.glob("part-*"))) == maps


def test_as_text_reads_any_bytes(cluster):
    source = cluster.write("data", NOT_TEXT["not text"] + b"\nthe needle\n")
    assert grep(cluster, source, "needle", "--as-text").lines == ["the needle"]


@pytest.mark.parametrize(
    "odd", [b"\x1b[31mred\x1b[0m", b"a\0b", b"\0" * 4096, "磁盘".encode("gbk"), b"a\x01b\x02c"]
)
def test_a_log_with_odd_bytes_is_text(cluster, odd):
    source = cluster.write("log", odd + b"\n" + TEXT.encode())
    assert grep(cluster, source, "error").lines == ERRORS


@pytest.mark.parametrize(("suffix", "pack"), [(".gz", gzip.compress), (".bz2", bz2.compress)])
@pytest.mark.parametrize("tail", [b"\0" * 512, b"a signature\n"])
def test_bytes_after_an_archive_are_left_out(cluster, suffix, pack, tail):
    source = cluster.write("in" + suffix, pack(TEXT.encode()) + tail)
    assert grep(cluster, source, "error").lines == ERRORS


def test_reads_zstd_with_a_long_window(cluster):
    command = ["zstd", "--long=28", "-c"]
    packed = subprocess.run(command, input=TEXT.encode(), capture_output=True, check=True).stdout
    assert grep(cluster, cluster.write("in.zstd", packed), "error").lines == ERRORS


def test_lines_may_end_in_a_lone_cr(cluster):
    source = cluster.write("in.txt", TEXT.replace("\n", "\r").encode())
    assert grep(cluster, source, r"^\d+ error", "--split-size", 500).lines == ERRORS
    assert cluster.submit("sort", source).lines == sorted(TEXT.splitlines())


@pytest.mark.parametrize(
    "pattern",
    [
        r"\bété\b",
        r"\Bté",
        r"(?i)\bÉ\w{2}\b",
        r"^\w+$",
        r"^[^\w-]\W*[\w-]{2,3}\b",
        r"(?P<x>да|t)\b.\b(?:中|\x61)",
        r"é\b[] .]+\w",
        r"a.t",
        r"^[^a]*$",
    ],
)
def test_grep_agrees_with_python(cluster, pattern):
    rng = random.Random(pattern)
    pieces = ["été", "É", "a", "t", "да", "中", "_", "7", " ", " ", "-", "—", ".", "\udce9"]
    lines = ["".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(5000)]
    source = cluster.write("in.txt", "\n".join(lines).encode(errors="surrogateescape"))
    wanted = "".join(line + "\n" for line in lines if re.search(pattern, line))
    assert wanted
    output = grep(cluster, source, pattern).output
    written = b"".join(part.read_bytes() for part in sorted(output.glob("part-*")))
    assert written == wanted.encode(errors="surrogateescape")


@pytest.mark.parametrize("reducers", [1, 3])
def test_wordcount_adds_up_short_and_long_words_from_many_maps(cluster, reducers):
    rng = random.Random(reducers)
    words = [str(n).ljust(rng.choice([1, 8, 15, 16, 40]), "\x01") for n in range(80_000)]
    text = "".join(" ".join(rng.choices(words, k=20)) + "\n" for _ in range(12_000))
    flags = ["--reducers", reducers, "--split-size", "1MiB"]
    job = cluster.submit("wordcount", cluster.write("in", text), *flags)
    assert sorted(job.lines) == reference.wordcount(text)
    for part in job.parts.values():
        written = [line.split("\t")[0] for line in part.splitlines()]
        assert written == sorted(written)


@pytest.mark.parametrize("last", ["", "\n", "\r\n\r\n", "x\r"])
def test_wordcount_counts_each_line_once_whatever_ends_it(cluster, last):
    rng = random.Random(len(last))
    text = "".join(rng.choices(["a", "b ", "\n", "\r\n", "\n\n", "\t"], k=1_500_000)) + "\nc" + last
    job = cluster.submit("wordcount", cluster.write("in", text), "--split-size", "300KiB")
    assert sorted(job.lines) == reference.wordcount(text)
