#!/usr/bin/python3
"""Measures what rounds cost: each one's delay, what a hundred hold, and a late death of a worker.

The job is the PageRank example, on a standing cluster of two one-slot workers.
"""

import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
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


def use_of(cluster: Cluster) -> list[int]:
    """Bytes of the workers' scratch, of saved rounds, and of the master's memory."""
    pages = int(Path(f"/proc/{cluster.master.pid}/statm").read_text().split()[1])
    scratch = bytes_under(*(worker.folder for worker in cluster.workers))
    saved = bytes_under(*cluster.mrctl.folder.glob(".out.millrace/*/saved-*"))
    return [scratch, saved, 4096 * pages]


def death(cluster: Cluster, megabytes: float, _runs: int) -> str:
    source = generate("links", megabytes / 4, cluster.mrctl.folder)
    uses: defaultdict[int, list[list[int]]] = defaultdict(list)

    def run(kills: bool) -> tuple[float, float]:
        """The job's seconds, and those that came after the round of the kill."""
        reached: list[float] = []

        def watch(done: int) -> None:
            if not kills:
                uses[min(done, ROUNDS - 1) // 20].append(use_of(cluster))
            if done >= KILL_AT_ROUND and not reached:
                reached.append(time.monotonic())
                if kills:
                    cluster.workers[0].kill()

        return pagerank(cluster, source, ROUNDS, watch)["seconds"], time.monotonic() - reached[0]

    calm, calm_end = run(kills=False)
    expected = shutil.move(cluster.mrctl.folder / "out", cluster.root / "expected")
    harmed, harmed_end = run(kills=True)
    cluster.workers[0].start()
    for part in Path(expected).iterdir():
        if part.read_bytes() != (cluster.mrctl.folder / "out" / part.name).read_bytes():
            sys.exit(f"{part.name} differs after the kill")
    lines = []
    for step, samples in sorted(uses.items()):
        scratch, saved, master = (max(column) / 2**20 for column in zip(*samples, strict=True))
        lines.append(
            f"rounds {20 * step} on: at most {scratch:.0f} MiB of scratch, {saved:.0f} MiB saved, "
            f"and a master of {master:.1f} MiB"
        )
    # The runs are alike until the kill, so a difference before it is only the machine's noise.
    lines.append(
        f"no fault: {calm:.1f} s, {calm_end:.1f} s of them from round {KILL_AT_ROUND} on; with a "
        f"worker killed there and not replaced: {harmed:.1f} s and {harmed_end:.1f} s, which adds "
        f"{(harmed_end - calm_end) / calm:.0%}"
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
