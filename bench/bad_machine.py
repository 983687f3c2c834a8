#!/usr/bin/python3
"""Measures what one half-broken machine adds to a job's time.

Each case is a fresh cluster of three workers on hosts of their own, of which the first is harmed
just before a sort of 30 MB is submitted. It needs what tests/harness/hosts.py does.
"""

import argparse
import random
import statistics
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from harness import SpreadCluster  # noqa: E402

Harm = Callable[[SpreadCluster], object]

# Random, so that compression does not hide a slow link.
RANDOM = random.Random(1)
LINES = [RANDOM.randbytes(50).hex() for _ in range(300_000)]
CASES: dict[str, Harm] = {
    "is not there": lambda cluster: cluster.workers[0].stop(),
    "cannot see the shared folder": lambda c: c.harm(c.hosts[0].hide(c.mrctl.folder)),
    "has a mount that hangs": lambda c: c.harm(c.hosts[0].hang(c.mrctl.folder)),
    "is behind a firewall that resets": lambda c: c.harm(c.hosts[0].firewall()),
    "is behind one that drops": lambda c: c.harm(c.hosts[0].firewall("drop")),
    "sends at 2 Mbit/s": lambda c: c.harm(c.hosts[0].throttle("2mbit")),
    "is frozen": lambda cluster: cluster.workers[0].freeze(),
}


def measure(harm: Harm) -> float:
    """The job's seconds, from its acceptance to its end. Its output must be exact."""
    with (
        tempfile.TemporaryDirectory() as root,
        redirect_stdout(None),  # A cluster prints its logs as it closes.
        SpreadCluster(Path(root), workers=3) as cluster,
    ):
        source = cluster.mrctl.write("lines", "\n".join(LINES) + "\n")
        harm(cluster)
        job = cluster.mrctl.submit("sort", source, "--split-size", "2M", "--reducers", 6)
        assert job.lines == sorted(LINES)
        return float(cluster.mrctl.json("status", job.job_id)["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1, help="of each case")
    runs = parser.parse_args().runs
    print("| One worker of three | Median seconds | Longest |\n|---|---|---|")
    for name, harm in CASES.items():
        times = [measure(harm) for _ in range(runs)]
        print(f"| {name} | {statistics.median(times):.1f} | {max(times):.1f} |", flush=True)


if __name__ == "__main__":
    main()
