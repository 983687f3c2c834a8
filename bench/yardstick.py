#!/usr/bin/env python3
"""Times mrctl beside DuckDB, Polars and GNU sort, and fails unless all give the same answer."""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

import tables
from measure import (
    BUILD,
    CACHE,
    HERE,
    MRCTL,
    Command,
    generate,
    mrctl_run,
    parse_options,
    take_turns,
)

WORKLOADS = ["weather", "flowsort", "sort", "wordcount", "stream", "pagerank"]
ORDERED = {"flowsort", "sort", "stream"}


def peer_python() -> Path:
    python = CACHE / "peers/bin/python"
    if not python.exists():
        packages = ["python=3.12", "python-duckdb", "polars"]
        create = ["micromamba", "create", "-yq", "-c", "conda-forge", "-p", str(CACHE / "peers")]
        subprocess.run([*create, *packages], check=True)
    return python


def systems(workload: str, source: Path) -> dict[str, Command]:
    if workload == "stream":
        stream = [MRCTL, "stream", "--workers", 2, "-input", source, "-output", "output"]
        gnu = 'mkdir output && LC_ALL=C sort -S 8G -o output/part-0 "$0"'
        return {
            "mrctl": [*stream, "-mapper", "cat", "-reducer", "cat"],
            "GNU sort": ["sh", "-c", gnu, source],
        }
    # The makers' own Polars is newer than conda-forge's, and over twice as fast at PageRank.
    python = tables.peer_python() if workload == "pagerank" else peer_python()
    peers: dict[str, Command] = {
        peer: [python, HERE / "peers.py", peer, workload, source, "output", "."]
        for peer in ("duckdb", "polars")
    }
    job = BUILD / "examples/pagerank" if workload == "pagerank" else workload
    return {"mrctl": mrctl_run(job, source), **peers}


def digest(workload: str, output: Path) -> str:
    parts = sorted(output.glob("part-*"))
    total = hashlib.sha1()
    if workload == "pagerank":
        # The last digits of a sum depend on its order.
        rows = (line.split() for part in parts for line in part.read_bytes().splitlines())
        ranks = sorted((int(node), float(rank)) for node, rank in rows)
        return f"{len(ranks)} {sum(rank * (node % 1000) for node, rank in ranks):.9g}"
    if workload in ORDERED:
        for part in parts:
            with part.open("rb") as stream:
                while block := stream.read(1 << 22):
                    total.update(block)
    else:
        lines = sorted(line for part in parts for line in part.read_bytes().splitlines())
        total.update(b"\n".join(lines))
    return total.hexdigest()[:12]


def compare(workload: str, megabytes: float, runs: int, folder: Path) -> str:
    answers: dict[str, str] = {}

    def check(system: str, output: Path) -> None:
        answers[system] = digest(workload, output)
        if len(set(answers.values())) > 1:
            sys.exit(f"{workload}: the answers differ: {answers}")

    megabytes /= 4 if workload == "pagerank" else 1  # The peers hold it all in memory, many times.
    source = generate("sort" if workload == "stream" else workload, megabytes, folder)
    costs = take_turns(systems(workload, source), folder, runs, check)
    ours = costs.pop("mrctl").seconds
    peers = (f"{name} {c.seconds:.2f} s ({c.seconds / ours:.1f}x)" for name, c in costs.items())
    return " | ".join([f"{workload:<10} mrctl {ours:.2f} s", *peers])


def main() -> None:
    options = parse_options(__doc__, WORKLOADS)
    for workload in options.names:
        with tempfile.TemporaryDirectory(dir=options.dir) as folder:
            print(compare(workload, options.mb, options.runs, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
