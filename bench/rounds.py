#!/usr/bin/python3
"""Measures what rounds cost: each one's delay, what a hundred hold, and a late death of a worker.

The job is the PageRank example, on a standing cluster of two one-slot workers.
"""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from harness import Cluster, program  # noqa: E402
from measure import generate, parse_options  # noqa: E402

ROUNDS = 100
KILL_AT_ROUND = 95


def pagerank(
    cluster: Cluster, source: Path, rounds: int, watch: Callable[[int], None] | None = None
) -> Any:
    """The job's status at its end. `watch` is told now and then how many rounds are done."""
    words = ("submit", program("pagerank"), source, "--output", "out", "--overwrite")
    job = cluster.mrctl(*words, "--rounds", rounds, "--detach").job_id
    while watch and (status := cluster.mrctl.json("status", job))["state"] in ("queued", "running"):
        watch(sum(each["state"] == "done" for each in status["rounds"]))
        time.sleep(0.25)
    cluster.mrctl("wait", job)
    return cluster.mrctl.json("status", job)


def delay(cluster: Cluster, _megabytes: float, runs: int) -> str:
    source = cluster.mrctl.write("pair", "1\t2\n")
    fixed = statistics.median(
        pagerank(cluster, source, ROUNDS)["seconds"] - pagerank(cluster, source, 0)["seconds"]
        for _ in range(runs)
    )
    path = cluster.mrctl.write("path", "".join(f"{n}\t{n + 1}\n" for n in range(ROUNDS)))
    jobs = (cluster.mrctl.submit(program("components"), path).job_id for _ in range(runs))
    ended = [cluster.mrctl.json("status", job) for job in jobs]
    tested = statistics.median(job["seconds"] / len(job["rounds"]) for job in ended)
    return f"a round adds {1000 * fixed / ROUNDS:.1f} ms, and with a test {1000 * tested:.1f} ms"


def bytes_under(*folders: Path) -> int:
    total = 0
    for folder in folders:
        for path in folder.glob("*"):
            try:
                total += bytes_under(path) if path.is_dir() else path.stat().st_size
            except FileNotFoundError:
                continue
    return total


def death(cluster: Cluster, megabytes: float, _runs: int) -> str:
    source = generate("pagerank", megabytes / 4, cluster.mrctl.folder)
    peaks: dict[int, list[int]] = {}

    def note_use(done: int) -> None:
        pages = int(Path(f"/proc/{cluster.master.pid}/statm").read_text().split()[1])
        scratch = bytes_under(*(worker.folder for worker in cluster.workers))
        saved = bytes_under(*cluster.mrctl.folder.glob(".out.millrace/*/saved-*"))
        now = [scratch, saved, 4096 * pages]
        peaks[done // 20] = [
            max(pair) for pair in zip(peaks.get(done // 20, now), now, strict=True)
        ]

    calm = pagerank(cluster, source, ROUNDS, note_use)["seconds"]
    expected = shutil.move(cluster.mrctl.folder / "out", cluster.root / "expected")
    kills: list[float] = []

    def kill_late(done: int) -> None:
        if done >= KILL_AT_ROUND and not kills:
            kills.append(time.monotonic())
            cluster.workers[0].kill()

    harmed = pagerank(cluster, source, ROUNDS, kill_late)
    after_kill = time.monotonic() - kills[0]
    cluster.workers[0].start()
    for part in Path(expected).iterdir():
        if part.read_bytes() != (cluster.mrctl.folder / "out" / part.name).read_bytes():
            sys.exit(f"{part.name} differs after the kill")
    lines = [
        f"rounds {20 * step} on: at most {scratch >> 20} MiB of scratch, {saved >> 20} MiB saved, "
        f"and a master of {master / 2**20:.1f} MiB"
        for step, (scratch, saved, master) in sorted(peaks.items())
    ]
    lines.append(
        f"no fault: {calm:.1f} s; with a worker killed at round {KILL_AT_ROUND}, and not replaced: "
        f"{harmed['seconds']:.1f} s ({harmed['seconds'] / calm - 1:+.0%}), "
        f"of which {after_kill:.1f} s came after the kill"
    )
    return "\n".join(lines)


def main() -> None:
    cases = {"delay": delay, "death": death}
    options = parse_options(__doc__, list(cases))
    flags = ["--slots", 1, "--memory", "2GiB"]
    for name in options.names:
        with (
            tempfile.TemporaryDirectory(dir=options.dir) as root,
            redirect_stdout(None),  # A cluster prints its logs as it closes.
            Cluster(Path(root), workers=2, worker_flags=flags) as cluster,
        ):
            report = cases[name](cluster, options.mb, options.runs)
        print(report, flush=True)


if __name__ == "__main__":
    main()
