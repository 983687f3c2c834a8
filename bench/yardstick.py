#!/usr/bin/env python3
"""Times Millrace beside its peers on the same inputs, and fails unless all give the same answer."""

import argparse
import json
import os
import re
import sys
import tempfile
from pathlib import Path

from measure import parse_options, take_turns
from peers import PEERS, TITLES
from workloads import WORKLOADS


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}"


def compare(name: str, peers: list[str], options: argparse.Namespace) -> dict[str, float]:
    """The median seconds of each system."""
    workload = WORKLOADS[name]
    answers: dict[str, str] = {}

    def check(system: str, output: Path) -> None:
        answers[system] = workload.digest(output)
        if len(set(answers.values())) > 1:
            sys.exit(f"{name}: the answers differ: {answers}")

    with tempfile.TemporaryDirectory(dir=options.dir) as folder:
        sources = workload.write_inputs(options.mb, Path(folder))
        commands = {"millrace": workload.ours(sources)}
        for system in peers:
            commands[system] = PEERS[system].command(workload.query or name, sources)
        costs = take_turns(commands, Path(folder), options.runs, check)
    return {system: cost.seconds for system, cost in costs.items()}


def read_options() -> argparse.Namespace:
    known = list(PEERS)
    own = argparse.ArgumentParser(add_help=False)
    own.add_argument(
        "--peers",
        type=lambda text: text.split(","),
        default=[system for system in known if system != "spark"],
        help=f"of {','.join(known)} (default: all but spark, which needs a JDK)",
    )
    own.add_argument("--json", action="store_true", help="print a line of JSON for each workload")
    options = parse_options(__doc__, list(WORKLOADS), own, mb=500)
    if unknown := set(options.peers) - set(known):
        sys.exit(f"no such peer: {', '.join(unknown)}; choose from {', '.join(known)}")
    for name in options.names:
        if not set(WORKLOADS[name].peers) & set(options.peers):
            sys.exit(f"{name} needs one of {', '.join(WORKLOADS[name].peers)} among --peers")
    return options


def main() -> None:
    options = read_options()
    if not options.json:
        print(f"{machine()}; --mb {options.mb:g} --runs {options.runs} --dir {options.dir}\n")
        print("| Workload | Millrace | Peers | Times the fastest |\n|---|---|---|---|", flush=True)
    versions: dict[str, str] = {}
    for name in options.names:
        peers = [system for system in WORKLOADS[name].peers if system in options.peers]
        versions |= {system: PEERS[system].version() for system in peers if system not in versions}
        seconds = compare(name, peers, options)
        ratio = min(seconds[system] for system in peers) / seconds["millrace"]
        if options.json:
            setting = {"machine": machine(), "mb": options.mb, "runs": options.runs}
            result = {
                "seconds": seconds,
                "ratio": ratio,
                "versions": {s: versions[s] for s in peers},
            }
            print(json.dumps({"workload": name, **setting, **result}), flush=True)
        else:
            times = ", ".join(f"{TITLES[system]} {seconds[system]:.2f} s" for system in peers)
            print(f"| `{name}` | {seconds['millrace']:.2f} s | {times} | {ratio:.2f} |", flush=True)
    if not options.json:
        print("\n" + ", ".join(f"{TITLES[system]} {text}" for system, text in versions.items()))


if __name__ == "__main__":
    main()
