#!/usr/bin/env python3
"""Compares the cost of a GB at --mb and at ten times that, with the same memory.

--dir should be on a disk, with room for fifty times --mb. It holds 4 GiB of memory during each run.
"""

import argparse
import mmap
import tempfile
import time
from pathlib import Path

from measure import parse_options, take_turns
from workloads import WORKLOADS

JOBS = ["sort", "group", "join", "pagerank"]


def hold_cheap_pages() -> mmap.mmap:
    """Makes both sizes pay for fresh pages.

    A virtual machine may give free pages back to its host, and they then cost far more to touch.
    It keeps some, which would be enough for the small run and not for the large.
    """
    time.sleep(10)
    return mmap.mmap(-1, 4 << 30, flags=mmap.MAP_PRIVATE | mmap.MAP_POPULATE)


def compare(job: str, options: argparse.Namespace, folder: Path) -> None:
    workload = WORKLOADS[job]
    commands, gigabytes = {}, {}
    for megabytes in (options.mb, 10 * options.mb):
        sources = workload.write_inputs(megabytes, folder)
        size = sum(source.stat().st_size for source in sources) / 1e9
        case = f"{1000 * size:.0f} MB"
        commands[case] = [*workload.ours(sources), "--memory", options.memory]
        gigabytes[case] = size
    costs = take_turns(commands, folder, options.runs, around=hold_cheap_pages)
    rates = {
        case: (cost.cpu_seconds / gigabytes[case], cost.seconds / gigabytes[case])
        for case, cost in costs.items()
    }
    first_cpu, first_wall = next(iter(rates.values()))
    for case, (cpu, wall) in rates.items():
        print(
            f"{job:<9} {case:>9} {cpu:7.2f} CPU s/GB ({cpu / first_cpu:.2f}x)"
            f" {wall:7.2f} s/GB ({wall / first_wall:.2f}x)",
            flush=True,
        )


def main() -> None:
    own = argparse.ArgumentParser(add_help=False)
    own.add_argument("--memory", default="128MiB", help="of each worker (default: %(default)s)")
    options = parse_options(__doc__, JOBS, own, mb=500, runs=1, dir="/var/tmp")
    for job in options.names:
        with tempfile.TemporaryDirectory(dir=options.dir) as folder:
            compare(job, options, Path(folder))


if __name__ == "__main__":
    main()
