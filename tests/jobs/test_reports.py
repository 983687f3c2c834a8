"""What the built-in jobs report to their worker, which these tests stand in for."""

import lzma
import os
import struct
import subprocess

import pytest
from faults import wire
from harness import BUILD

FAILURE = wire.message("Failure")


def map_task(folder, source, params=()):
    stat = source.stat()
    task = wire.message("Task", protocol=1, reducers=1, maps=1, scratch_dir=bytes(folder))
    task.unpacker = bytes(BUILD / "libexec/mr-unpack")
    for name, value in params:
        task.settings.params.add(name=name.encode(), value=value.encode())
    task.map.runs_path = bytes(folder / "map-runs")
    task.map.pieces.add(
        path=bytes(source),
        length=stat.st_size,
        file_bytes=stat.st_size,
        modified_ns=stat.st_mtime_ns,
    )
    return task


def reports(folder, job, task):
    (folder / "task").write_bytes(task.SerializeToString())
    ours, theirs = os.pipe()
    command = [BUILD / "libexec/millrace" / job, "--task", "task", "--report-fd", str(theirs)]
    with subprocess.Popen(command, cwd=folder, pass_fds=[theirs]), open(ours, "rb") as pipe:
        os.close(theirs)
        while header := pipe.read(4):
            yield wire.message("Report").FromString(pipe.read(*struct.unpack("<I", header)))


def test_an_input_that_vanishes_under_the_unpacker_is_blamed_on_the_machine(tmp_path):
    source = tmp_path / "in.xz"
    source.write_bytes(lzma.compress(b"a\n"))
    task = map_task(tmp_path, source)
    unpacker = tmp_path / "unpacker"
    unpacker.write_text(f'#!/bin/sh\nrm "$1"\nexec "{task.unpacker.decode()}" "$@"\n')
    unpacker.chmod(0o755)
    task.unpacker = bytes(unpacker)
    *_, last = reports(tmp_path, "wordcount", task)
    assert last.failure.kind == FAILURE.KIND_MACHINE
    assert b"has vanished" in last.failure.message


def test_a_script_that_counts_and_then_sleeps_has_its_counters_reported(tmp_path):
    source = tmp_path / "in"
    source.write_text("a\nb\n")
    (tmp_path / "mapper").write_text(
        "cat; echo reporter:counter:g,n,5 >&2\n"
        "for _ in $(seq 600); do [ -e seen ] && break; sleep 0.1; done\n"
    )
    task = map_task(tmp_path, source, [("millrace.stream.mapper", "sh mapper")])
    for report in reports(tmp_path, "stream", task):
        counters = {counter.name: counter.value for counter in report.progress.counters}
        if counters == {b"g,n": 5, b"map_input_records": 2}:
            (tmp_path / "seen").touch()
    assert (tmp_path / "seen").exists()


@pytest.mark.parametrize("combiner", ["cat", "aggregate"])
def test_a_streaming_map_has_one_digest_in_any_memory(tmp_path, combiner):
    def digest(rows, buffer_bytes):
        source = tmp_path / "in"
        source.write_text("".join(f"LongValueSum:{row % 50}\t1\n" for row in range(rows)))
        role = "reducer" if combiner == "aggregate" else "combiner"
        params = [
            ("millrace.stream.mapper", "cat"),
            (f"millrace.stream.{role}", combiner),
            ("millrace.buffer.bytes", str(buffer_bytes)),
        ]
        *_, last = reports(tmp_path, "stream", map_task(tmp_path, source, params))
        assert last.HasField("result"), last.failure.message
        return last.result.digest

    assert digest(2000, 40_000) == digest(2000, 2**30) != digest(2001, 2**30)
