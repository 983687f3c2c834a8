#!/usr/bin/env python3
"""Times the Python package of the wheel in dist/, beside a pool and PySpark, and on tiny jobs."""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import CACHE, HERE, Command, generate, parse_options, take_turns

SYSTEMS = ["millrace", "pool", "spark"]
RUNS = HERE / "python_runs.py"


def install() -> Path:
    wheels = list((HERE.parent / "dist").glob("millrace-*.whl"))
    if not wheels:
        sys.exit("there is no wheel; run scripts/wheel")
    venv = CACHE / "python"
    pip = [str(venv / "bin/pip"), "install", "--quiet"]
    if not venv.exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([*pip, "pyspark", wheels[0]], check=True)
    subprocess.run([*pip, "--force-reinstall", "--no-deps", wheels[0]], check=True)
    return venv / "bin/python"


def compare_words(python: Path, megabytes: float, runs: int, folder: Path) -> None:
    answers = set()

    def check(system: str, output: Path) -> None:
        lines = (line for part in output.glob("part-*") for line in part.read_bytes().splitlines())
        answers.add(hash(tuple(sorted(lines))))
        if len(answers) > 1:
            sys.exit(f"words: the answer of {system} differs")

    source = generate("wordcount", megabytes, folder)
    commands: dict[str, Command] = {name: [python, RUNS, name, source] for name in SYSTEMS}
    costs = take_turns(commands, folder, runs, check)
    for name, cost in costs.items():
        print(f"{name}: {cost.seconds:.2f} s ({cost.seconds / costs['millrace'].seconds:.1f}x)")


def time_tiny_jobs(python: Path, runs: int) -> None:
    printed = [subprocess.check_output([python, RUNS, "tiny"], text=True) for _ in range(runs)]
    for lines in zip(*(text.splitlines() for text in printed), strict=True):
        seconds = statistics.median(float(line.partition(": ")[2]) for line in lines)
        print(f"{lines[0].partition(': ')[0]}: {seconds:.3f} s")


def main() -> None:
    options = parse_options(__doc__, ["words", "tiny"])
    python = install()
    if "words" in options.names:
        with tempfile.TemporaryDirectory(dir=options.dir) as folder:
            compare_words(python, options.mb / 8, options.runs, Path(folder))
    if "tiny" in options.names:
        time_tiny_jobs(python, options.runs)


if __name__ == "__main__":
    main()
