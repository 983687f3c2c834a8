#!/usr/bin/env python3
"""Times tiny jobs: mrctl from its start to its exit, and the calls of a Python script."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from measure import HERE, MRCTL, Command, millrace_python, mrctl_run, parse_options, take_turns

sys.path.insert(0, str(HERE.parent / "tests"))

from harness import SAMPLES, Cluster  # noqa: E402

SAMPLE = SAMPLES / "weather.input.txt"


def of_mrctl(runs: int, parent: str) -> dict[str, float]:
    with (
        tempfile.TemporaryDirectory(dir=parent) as folder,
        redirect_stdout(None),  # A cluster prints its logs as it closes.
        Cluster(Path(folder), workers=2, worker_flags=["--slots", 1]) as cluster,
    ):
        os.environ["MR_TOKEN"] = cluster.token
        submit = ["submit", "weather", "--master", cluster.address]
        cats = ["-mapper", "cat", "-reducer", "cat"]
        commands: dict[str, Command] = {
            "submit": [MRCTL, *submit, "--input", SAMPLE, "--output", "output"],
            "run": mrctl_run("weather", SAMPLE),
            "stream": [MRCTL, "stream", "-input", SAMPLE, "-output", "output", *cats],
        }
        costs = take_turns(commands, Path(folder), runs)
    return {name: cost.seconds for name, cost in costs.items()}


def of_python(runs: int, parent: str) -> dict[str, float]:
    command = [str(word) for word in (*millrace_python(), HERE / "queries/tiny_jobs.py")]
    env = {name: value for name, value in os.environ.items() if name != "MR_MASTER"}
    env["TMPDIR"] = parent
    turns = [json.loads(subprocess.check_output(command, env=env)) for _ in range(runs)]
    return {name: statistics.median(turn[name] for turn in turns) for name in turns[0]}


def main() -> None:
    callers = {"mrctl": of_mrctl, "python": of_python}
    options = parse_options(__doc__, list(callers), runs=25, dir=tempfile.gettempdir())
    for caller in options.names:
        for name, seconds in callers[caller](options.runs, options.dir).items():
            print(f"{caller:<7} {name:<26} {1000 * seconds:4.0f} ms", flush=True)


if __name__ == "__main__":
    main()
