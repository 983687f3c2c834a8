"""Records this build: `cd tests && "$(../scripts/test-python)" -m released.record`.

It adds new names to the lists, which is a step of each release. It makes the other recordings only
if they are absent: when a format gains a version, keep the old ones and their tests beside the new.
"""

import json
import os
import re
import socket
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from faults.wire import message
from google.protobuf import text_format
from harness import Cluster, wait_until

from released import RECORDINGS, old_job
from released.names import LISTS
from released.state import CLAIM, placeholders
from released.tasks import ATTEMPTS, LAYOUT, OLD_JOB, SORT, run_in_order, write_input

MESSAGE_COLUMNS = {
    "hello": "Hello",
    "verdict": "JobStatus",
    "submission": "Submission",
    "input": "PlanWork",
    "result": "Result",
}


def record_names(root: Path) -> None:
    with Cluster(root) as cluster:
        for kind, list_names in LISTS.items():
            path = RECORDINGS / f"{kind}.txt"
            path.touch()
            names = {*path.read_text().splitlines(), *list_names(cluster.mrctl)}
            path.write_text("".join(f"{name}\n" for name in sorted(names)))


def _catch_tasks(root: Path) -> dict[str, Any]:
    """The task files of a real run of `sort`, in order, and one that must fail."""
    caught = root / "caught"
    with Cluster(root, worker_flags=["--slots", 1]) as cluster:
        script = f'#!/bin/sh\ncp "$2" {caught}-$(date +%s%N)\nexec {SORT} "$@"\n'
        (spy := cluster.mrctl.write("sort", script)).chmod(0o755)
        cluster.mrctl.submit(spy, write_input(root), *LAYOUT)
    files = [path.read_bytes() for path in sorted(root.glob("caught-*"))]
    tasks = {old_job.name_of(old_job.Message(f)): message("Task").FromString(f) for f in files}
    tasks["failure"] = message("Task").FromString(tasks["plan-0"].SerializeToString())
    tasks["failure"].settings.params.add(name=b"colour", value=b"red")
    return tasks


def record_attempts(root: Path) -> None:
    lines = ["# `reports` are the bytes that the executable sent, and `says` is the last of them."]
    for name, attempt in run_in_order(_catch_tasks(root), root).items():
        task = attempt.task
        runs = Path(os.fsdecode(task.map.runs_path)).read_bytes() if task.HasField("map") else b""
        given = old_job.given(old_job.Message(task.SerializeToString()))
        parts = ", ".join(f"{part} = {json.dumps(text)}" for part, text in attempt.parts.items())
        lines += [
            f"\n[{name}]",
            f"task = '''\n{task}'''",
            f"given = {json.dumps(given, indent=2)}",
            f'reports = "{attempt.frames.hex()}"',
            f"says = '''\n{attempt.report}'''",
            f'runs = "{runs.hex()}"',
            f"parts = {{{parts}}}",
        ]
    ATTEMPTS.write_text("\n".join(lines).replace(str(root), "@ROOT@") + "\n")


def _sql_value(column: str, value: Any) -> str:
    def quoted(text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    if not isinstance(value, bytes):
        return "NULL" if value is None else str(value)
    if kind := MESSAGE_COLUMNS.get(column):
        text = text_format.MessageToString(message(kind).FromString(value), as_one_line=True)
        return f"proto('{kind}', {quoted(text)})"
    return f"x'{value.hex()}'" if column == "bytes" else f"bytes({quoted(value.decode())})"


def _dump(database: sqlite3.Connection) -> Iterator[str]:
    yield f"PRAGMA user_version = {database.execute('PRAGMA user_version').fetchone()[0]};"
    # Triggers come last, so that loading the rows does not fire them.
    schema = (
        "SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL ORDER BY type = 'trigger'"
    )
    for kind, name, sql in database.execute(schema).fetchall():
        yield f"\n{sql};"
        if kind == "table":
            rows = database.execute(f"SELECT * FROM {name}")
            columns = [column[0] for column in rows.description]
            for row in rows:
                yield f"INSERT INTO {name} VALUES ({', '.join(map(_sql_value, columns, row))});"


def _make_history(cluster: Cluster) -> None:
    """Jobs that succeed, fail and are cancelled, then one that stops in its last reducer."""
    mrctl = cluster.mrctl
    rows = mrctl.write("rows.txt", "1950-10-02\t41c\n1950-10-03\t39c\nno date here\t1c\n")
    mrctl.submit("weather", rows, "--max-bad-records", 1)
    mapper = "sh -c 'echo out of cheese >&2; exit 3'"
    limits = ["-Dmapreduce.map.maxattempts=2", "-Dmapreduce.job.maps=1"]
    mrctl("stream", *limits, "-input", rows, "-output", "no", "-mapper", mapper, status=1)
    cluster.workers[0].stop()
    mrctl("cancel", mrctl.submit("wordcount", rows, "--detach").job_id)
    cluster.workers[0].start()

    flags = ["--file", ATTEMPTS, *LAYOUT, "--detach"]
    job = mrctl.submit(OLD_JOB, write_input(cluster.root), *flags, output="sorted").job_id
    wait_until(lambda: mrctl.json("status", job)["reduces"]["done"] == 1, "the first reducer")
    wait_until(lambda: mrctl.json("workers")[0]["running"] == 1, "the second to start")


def record_state(root: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    flags = ["--slots", 1, "--listen", address]
    with Cluster(root, worker_flags=flags, worker_env={"OLD_JOB_HOLD": "reduce-1"}) as cluster:
        _make_history(cluster)
        jobs = cluster.mrctl.json("jobs")
        cluster.master.kill()
        cluster.workers[0].kill()
    with closing(sqlite3.connect(root / "master/jobs.sqlite")) as database:
        sql = "\n".join(_dump(database))
    files = sorted(path for path in (root / CLAIM).rglob("*") if path.is_file())
    claim = {str(path.relative_to(root / CLAIM)): path.read_text() for path in files}

    texts = {"state.sql": sql, "claim.json": json.dumps(claim, indent=2)}
    for name, text in (texts | {"jobs.json": json.dumps(jobs, indent=2)}).items():
        for placeholder, value in placeholders(root, address).items():
            text = text.replace(value, placeholder)
        text = re.sub(rf"\b{re.escape(socket.gethostname())}\b", "somehost", text)
        (RECORDINGS / name).write_text(text + "\n")


def main() -> None:
    steps = [record_names]
    steps += [] if ATTEMPTS.exists() else [record_attempts]
    steps += [] if (RECORDINGS / "state.sql").exists() else [record_state]
    for step in steps:
        with tempfile.TemporaryDirectory() as root:
            step(Path(root))


if __name__ == "__main__":
    main()
