"""Runs the job of trouble.cc, and follows its attempts."""

import fnmatch
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from harness import Cluster, Mrctl, Outcome, Running, Server, program, read_parts, wait_until

LINES_PER_MAP = 50


def add_worker(cluster: Cluster, name: str, *flags: object, **env: str) -> Server:
    """One with a single slot, once it is attached. Its attempts' names end in `@name`."""
    worker = cluster.add_worker("--slots", 1, *flags, env={"TROUBLE_WORKER": name, **env})
    wait_for_log(worker, "attached to the master")
    return worker


def wait_for_log(server: Server, text: str, times: int = 1) -> None:
    wait_until(lambda: server.log.count(text) >= times or not server.alive, repr(text))
    assert server.log.count(text) >= times, server.log


def restart_the_dead_until(cluster: Cluster, *clients: Running) -> None:
    """Does what systemd or Compose would for the workers, until the clients have ended."""

    def have_ended() -> bool:
        ended = all(client.process.poll() is not None for client in clients)
        for worker in cluster.workers:
            if not worker.alive:
                worker.start()
        return ended

    wait_until(have_ended, "the jobs to end")


def scratch_of(worker: Server) -> list[str]:
    """What it has on its disk, but for its lock and its cache of shipped files."""
    names = (path.name for path in worker.folder.glob("*/*"))
    return [name for name in names if name != "lock" and not name.startswith("blob-")]


def make_old_output(folder: Path) -> Path:
    folder.mkdir()
    (folder / "_SUCCESS").touch()
    (folder / "part-old").write_text("old\n")
    return folder


def is_old_output(folder: Path) -> bool:
    return read_parts(folder) == {"part-old": "old\n"}


class Trouble:
    """One job, in a folder of its own. Its input is made at once, and start() submits it."""

    def __init__(self, mrctl: Mrctl, maps: int = 4, reducers: int = 2) -> None:
        self.mrctl = mrctl
        self.reducers = reducers
        self.folder = Path(tempfile.mkdtemp(prefix="job-", dir=mrctl.folder))
        self.input = self.folder / "in"
        self.output = self.folder / "out"
        self.notes = self.folder / "notes"
        self.notes.mkdir()
        self.input.mkdir()
        self.lines: Counter[str] = Counter()
        for number in range(maps):
            self.write_input(number, [f"line {number} {i}" for i in range(LINES_PER_MAP)])

    def write_input(self, number: int, lines: list[str]) -> None:
        self.lines.update(lines)
        (self.input / f"{number:05}").write_text("\n".join(lines) + "\n")

    def start(
        self, *flags: object, command: str = "submit", backups: bool = False, **params: object
    ) -> "Trouble":
        words = ["--input", self.input, "--output", self.output, "--reducers", self.reducers]
        params.setdefault("notes", self.notes)
        for name, value in params.items():
            words += ["-D", f"{name}={value}"]
        if not backups:
            words.append("--no-backups")
        self.client = self.mrctl.start(command, program("trouble"), *words, *flags)
        return self

    @property
    def id(self) -> str:
        self.client.wait_for_note("submitted job")
        return Outcome(0, "", self.client.stderr).job_id

    @property
    def status(self) -> Any:
        return self.mrctl.json("status", self.id)

    def attempts(self, pattern: str = "*") -> list[str]:
        """The names of those that have reached the job's code."""
        return sorted(fnmatch.filter((path.name for path in self.notes.iterdir()), pattern))

    def wait_for(self, pattern: str, count: int = 1) -> None:
        def reached() -> bool:
            return len(self.attempts(pattern)) >= count

        wait_until(lambda: reached() or self.client.process.poll() is not None, pattern)
        assert reached(), self.client.stderr

    def release(self, pattern: str = "*") -> None:
        """Lets the attempts that `hold=` stops go on."""
        with (self.folder / "released").open("a") as released:
            released.write(f"{pattern}\n")

    def assert_exact_output(self) -> None:
        written = "".join(read_parts(self.output).values()).splitlines()
        assert sorted(written) == sorted(f"{line}\t{n}" for line, n in self.lines.items())

    def succeed(self) -> Outcome:
        """Waits for the job's end. Its output and counters must be exact."""
        outcome = self.client.finish()
        self.assert_exact_output()
        assert outcome.counters["map_input_records"] == self.lines.total()
        assert outcome.counters["output_records"] == len(self.lines)
        self._assert_no_claim()
        return outcome

    def fail(self, status: int = 1) -> str:
        """Waits for the job's end, and returns what mrctl said of it."""
        said = self.client.finish(status).stderr
        assert not list(self.output.glob("part-r-*"))
        self._assert_no_claim()
        return said

    def _assert_no_claim(self) -> None:
        assert list(self.folder.glob(".*")) == []
