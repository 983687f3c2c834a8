#!/usr/bin/python3
"""Measures what a slow network adds to a sort of logs.

Each run has a fresh cluster of three workers, which send each other all their runs. Off loopback,
each is on a host of its own, whose sending is limited. It needs what tests/harness/hosts.py does.
"""

import argparse
import hashlib
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from harness import Cluster, SpreadCluster  # noqa: E402
from harness.hosts import sent_bytes  # noqa: E402

LINKS = {"loopback": "", "10 Gbit/s": "10gbit", "1 Gbit/s": "1gbit", "100 Mbit/s": "100mbit"}
AGENTS = [
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/{}.0.0.0 Safari/537.36",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) "
    "Version/{}.1 Safari/605.1.15",
    "Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/{}.0",
    "okhttp/4.{}.0",
]
PAGES = ["/products/{}", "/api/v2/orders/{}", "/static/img/{}.jpg", "/search?page={}", "/users/{}"]


class OwnSessions(Cluster):
    """Linux shares the processor out by sessions, so each worker gets one, as on its own host."""

    def worker_prefix(self) -> Sequence[str]:
        return [*super().worker_prefix(), "setsid"]


class Spread(OwnSessions, SpreadCluster):
    pass


@dataclass
class Run:
    seconds: float
    sent_bytes: int


def log_lines(seed: int) -> Iterator[str]:
    """A web server's, in the combined format, from 50,000 clients of which a few call often."""
    rng = random.Random(seed)
    clients = [
        (".".join(map(str, rng.randbytes(4))), rng.choice(AGENTS).format(rng.randrange(100, 130)))
        for _ in range(50_000)
    ]
    clock = 1.7e9
    while True:
        clock += rng.random()
        when = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(clock))
        for _ in range(10):
            address, agent = clients[int(len(clients) * rng.random() ** 3)]
            method = "GET" if rng.random() < 0.85 else "POST"
            page = rng.choice(PAGES).format(int(100_000 * rng.random() ** 4))
            status = 200 if rng.random() < 0.9 else rng.choice([301, 304, 404, 500])
            size = int(rng.lognormvariate(8, 1.5))
            request = f'"{method} {page} HTTP/1.1" {status} {size}'
            yield f'{address} - - [{when}] {request} "https://shop.example.com/" "{agent}"\n'


def write_logs(path: Path, size: float) -> None:
    with path.open("w") as out:
        for line in log_lines(seed=1):
            size -= out.write(line)
            if size <= 0:
                return


def digest(paths: Iterable[Path]) -> bytes:
    summed = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(2**20):
                summed.update(block)
    return summed.digest()


def measure(rate: str, source: Path, expected: bytes) -> Run:
    """The job's seconds, from its acceptance to its end. Its output must be exact."""
    with (
        tempfile.TemporaryDirectory(dir=source.parent) as root,
        redirect_stdout(None),  # A cluster prints its logs as it closes.
        (Spread if rate else OwnSessions)(Path(root), workers=3) as cluster,
    ):
        if isinstance(cluster, SpreadCluster):
            for host in cluster.hosts:
                cluster.harm(host.throttle(rate))
        job = cluster.mrctl.submit("sort", source)
        assert digest(sorted(job.output.glob("part-*"))) == expected
        sent = sum(sent_bytes(worker.pid) for worker in cluster.workers) if rate else 0
        return Run(float(cluster.mrctl.json("status", job.job_id)["seconds"]), sent)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mb", type=float, default=200, help="input size (default: 200)")
    parser.add_argument("--runs", type=int, default=3, help="on each link (default: 3)")
    parser.add_argument("--dir", default="/var/tmp", help="for all files (default: /var/tmp)")
    options = parser.parse_args()
    runs: dict[str, list[Run]] = {name: [] for name in LINKS}
    with tempfile.TemporaryDirectory(dir=options.dir) as folder:
        source, answer = Path(folder).resolve() / "access.log", Path(folder) / "sorted.log"
        write_logs(source, options.mb * 1e6)
        subprocess.run(["sort", "-o", answer, source], env=os.environ | {"LC_ALL": "C"}, check=True)
        expected = digest([answer])
        answer.unlink()
        for _ in range(options.runs):
            for name, rate in LINKS.items():
                runs[name].append(measure(rate, source, expected))

    print("| Link | Median seconds | Times loopback | MB on the links |\n|---|---|---|---|")
    medians = {name: statistics.median(run.seconds for run in runs[name]) for name in LINKS}
    for name, seconds in medians.items():
        sent = statistics.median(run.sent_bytes for run in runs[name])
        on_links = f"{sent / 1e6:.0f}" if sent else ""
        print(f"| {name} | {seconds:.2f} | {seconds / medians['loopback']:.2f} | {on_links} |")


if __name__ == "__main__":
    main()
