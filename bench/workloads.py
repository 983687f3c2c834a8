"""What the yardstick measures: each workload's inputs, command, peers and check."""

import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from answers import by_ranks, in_any_order, in_order
from measure import BUILD, MRCTL, Command, generate, millrace_python
from peers import PATTERN, QUERIES

MakeCommand = Callable[[Sequence[Path]], Command]

ENGINES = ("duckdb", "polars", "clickhouse")


@dataclass
class Workload:
    inputs: Mapping[str, float]  # Kinds of generate.cc, and their shares of the size.
    ours: MakeCommand
    digest: Callable[[Path], str]
    peers: Sequence[str] = ENGINES
    query: str = ""  # The peers' name for it, if that is another.
    gzip: bool = False

    def write_inputs(self, megabytes: float, folder: Path) -> list[Path]:
        paths = [generate(kind, megabytes * share, folder) for kind, share in self.inputs.items()]
        if not self.gzip:
            return paths
        subprocess.run(["gzip", "-4", *paths], check=True)
        return [path.with_name(f"{path.name}.gz") for path in paths]


def run(job: object, flags: str = "", env: Command = ()) -> MakeCommand:
    options = [*flags.split(), "--workers", 2, "--output", "output"]
    return lambda sources: [*env, MRCTL, "run", job, *sources, *options]


def stream(sources: Sequence[Path]) -> Command:
    cats = ["-mapper", "cat", "-reducer", "cat"]
    return [MRCTL, "stream", "--workers", 2, "-input", *sources, "-output", "output", *cats]


def script(sources: Sequence[Path]) -> Command:
    return [*millrace_python(), QUERIES / "on_millrace.py", *sources]


# The chart has these.
HEADLINE = {
    "weather": Workload({"weather": 1}, run("weather"), in_any_order),
    "flowsort": Workload({"flowsort": 1}, run("flowsort"), in_order),
    "sort": Workload({"sort": 1}, run("sort"), in_order),
    "wordcount": Workload({"wordcount": 1}, run("wordcount"), in_any_order),
    "gzip": Workload({"weather": 1}, run("weather"), in_any_order, query="weather", gzip=True),
    "grep": Workload({"events": 1}, run("grep", f"--pattern {PATTERN}"), in_order, ["ripgrep"]),
    "group": Workload(
        {"orders": 1},
        run("group", "--by customer --count --sum cents --format tsv"),
        partial(in_any_order, columns="customer count sum_cents"),
    ),
    "join": Workload(
        {"orders": 0.9, "customers": 0.1},
        run("join", "--on customer --format tsv"),
        partial(in_any_order, columns="order customer day cents note name country"),
    ),
    "jsonl": Workload(
        {"events": 1},
        run("group", "--by geo.country,page --count --sum bytes --format tsv"),
        partial(in_any_order, columns="geo.country page count sum_bytes"),
    ),
    "pagerank": Workload(
        {"links": 0.5}, run(BUILD / "examples/pagerank"), by_ranks, ["duckdb", "polars"]
    ),
    "python": Workload({"wordcount": 0.25}, script, in_any_order, ["pool", "spark"]),
}

WORKLOADS = HEADLINE | {
    # The workers fetch each other's runs through the shuffle RPC, as they do on several machines.
    "sort-rpc": Workload(
        {"sort": 1}, run("sort", env=["env", "MR_SHUFFLE=network"]), in_order, query="sort"
    ),
    "stream": Workload({"sort": 1}, stream, in_order, ["gnu"]),
}
