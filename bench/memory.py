#!/usr/bin/env python3
"""Finds the most memory that any worker held, with its children, under --memory 128MiB."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from measure import BUILD, Command, generate, mrctl_run, parse_options

JOBS = ["flowsort", "wordcount", "group", "distinct", "hot-left", "hot-right", "pagerank"]
DISTINCT_WORDS_PER_MB = 50_000


def children(process: Path) -> list[Path]:
    with suppress(OSError):
        lists = process.glob("task/*/children")
        return [Path("/proc", pid) for listed in lists for pid in listed.read_text().split()]
    return []


def peak_bytes(process: Path) -> int:
    """The sum of each live process's own peak, which is no less than what they hold together."""
    own = 0
    with suppress(OSError, IndexError):
        own = 1024 * int((process / "status").read_text().split("VmHWM:")[1].split()[0])
    return own + sum(peak_bytes(child) for child in children(process))


def make_job(name: str, megabytes: float, folder: Path) -> Command:
    """Writes the input, and gives the command."""
    if name == "flowsort":
        return mrctl_run(name, generate(name, megabytes, folder))
    if name == "pagerank":
        return mrctl_run(BUILD / "examples/pagerank", generate("links", megabytes / 4, folder))
    if name == "wordcount":
        with (folder / "words.txt").open("wb") as out:
            count = int(megabytes * DISTINCT_WORDS_PER_MB)
            subprocess.run(["seq", str(count)], stdout=out, check=True)
        return mrctl_run(name, folder / "words.txt")
    orders = generate("orders", megabytes, folder)
    if name == "group":
        return mrctl_run("group", orders, "--by", "order", "--count", "--sum", "cents")
    if name == "distinct":
        return mrctl_run("group", orders, "--distinct", "order")

    # The key 7 has a thousand rows for each MB on one side, and a hundred on the other.
    with orders.open("a") as out:
        out.writelines(f"{n},7,,1,\n" for n in range(int(megabytes * 1000)))
    customers = generate("customers", megabytes / 10, folder)
    with customers.open("a") as out:
        out.writelines(f"7,{n},\n" for n in range(100))
    left, right = (orders, customers) if name == "hot-left" else (customers, orders)
    return mrctl_run("join", left, "--input", right, "--on", "customer")


def peak_of_run(job: str, words: Command, folder: Path) -> int:
    command = [str(word) for word in (*words, "--memory", "128MiB", "--quiet")]
    most = 0
    with subprocess.Popen(command, cwd=folder, env=os.environ | {"TMPDIR": str(folder)}) as run:
        while run.poll() is None:
            servers = children(Path("/proc", str(run.pid)))
            most = max([most, *map(peak_bytes, servers)])
            time.sleep(0.002)
    if run.returncode != 0:
        sys.exit(f"{job} failed")
    shutil.rmtree(folder / "output")
    return most


def main() -> None:
    options = parse_options(__doc__, JOBS)
    for job in options.names:
        with tempfile.TemporaryDirectory(dir=options.dir) as folder:
            command = make_job(job, options.mb, Path(folder))
            most = max(peak_of_run(job, command, Path(folder)) for _ in range(options.runs))
        print(f"{job:<10} {most / 2**20:.0f} MiB")


if __name__ == "__main__":
    main()
