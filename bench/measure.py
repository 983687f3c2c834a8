"""What the benchmarks share: their inputs, and the timing of whole processes.

MILLRACE_BUILD names another build folder, and YARDSTICK_CACHE another place for the peers.
"""

import argparse
import os
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("MILLRACE_BUILD", HERE.parent / "build")).resolve()
MRCTL = BUILD / "bin/mrctl"
CACHE = Path(os.environ.get("YARDSTICK_CACHE", Path.home() / ".cache/yardstick"))
SUFFIXES = {"orders": ".csv", "hot-orders": ".csv", "customers": ".csv", "events": ".jsonl"}

Command = Sequence[object]


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float


def parse_options(
    description: str | None,
    names: Sequence[str],
    *more: argparse.ArgumentParser,
    **defaults: object,
) -> argparse.Namespace:
    """`more` holds a benchmark's own options, and `defaults` its own values of the common ones."""
    parser = argparse.ArgumentParser(description=description, parents=more)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(names)}")
    parser.add_argument("--mb", type=float, default=1000, help="input size (default: %(default)s)")
    parser.add_argument("--runs", type=int, default=3, help="of each (default: %(default)s)")
    parser.add_argument("--dir", default="/dev/shm", help="for all files (default: %(default)s)")
    parser.set_defaults(**defaults)
    options = parser.parse_args()
    if unknown := set(options.names) - set(names):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    options.names = options.names or list(names)
    options.dir = os.path.abspath(options.dir)  # Commands run in a folder below it.
    return options


def generate(kind: str, megabytes: float, folder: Path) -> Path:
    program = BUILD / "generate"
    if not program.exists() or program.stat().st_mtime < (HERE / "generate.cc").stat().st_mtime:
        subprocess.run(["g++", "-O2", "-o", program, HERE / "generate.cc"], check=True)
    path = folder / f"{kind}-{megabytes:g}{SUFFIXES.get(kind, '.txt')}"
    with path.open("wb") as out:
        subprocess.run([program, kind, str(int(megabytes * 1e6)), "1"], stdout=out, check=True)
    return path


def mrctl_run(job: object, source: Path, *flags: object) -> Command:
    workers = [] if "--workers" in flags else ["--workers", 2]
    return [MRCTL, "run", job, "--input", source, "--output", "output", *workers, *flags]


@cache
def millrace_python() -> Command:
    """Starts YARDSTICK_PYTHON, which has the wheel, or else a Python that imports the build."""
    if chosen := os.environ.get("YARDSTICK_PYTHON"):
        return [os.path.abspath(chosen)]
    python = subprocess.check_output([HERE.parent / "scripts/test-python"], text=True).strip()
    return ["env", f"PYTHONPATH={BUILD}/lib/python3/dist-packages", python]


def timed(command: Command, folder: Path) -> Cost:
    """Runs a command in `folder`, which takes its scratch files too."""
    words = [str(word) for word in command]
    unwanted = ("MR_MASTER", "PYTHONUNBUFFERED")
    env = {name: value for name, value in os.environ.items() if name not in unwanted}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.perf_counter()
    done = subprocess.run(words, env=env | {"TMPDIR": str(folder)}, cwd=folder, capture_output=True)
    seconds = time.perf_counter() - start
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != 0:
        sys.exit(f"{done.stderr[-2000:].decode(errors='replace')}\nfailed: {shlex.join(words)}")
    return Cost(seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def take_turns(
    commands: Mapping[str, Command],
    folder: Path,
    runs: int,
    check: Callable[[str, Path], None] | None = None,
    around: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> dict[str, Cost]:
    """The median cost of each command. Each writes `output`, which `check` is shown."""
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            with around():
                costs[name].append(timed(command, folder))
            if check is not None:
                check(name, folder / "output")
            shutil.rmtree(folder / "output")
    return {
        name: Cost(
            statistics.median(cost.seconds for cost in turns),
            statistics.median(cost.cpu_seconds for cost in turns),
        )
        for name, turns in costs.items()
    }
