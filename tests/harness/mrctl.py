"""Runs mrctl as a user would, and reads what comes back."""

import bz2
import gzip
import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from harness.places import program
from harness.processes import PATIENCE_SECONDS, assert_no_process, private_environment, wait_until

Environment = Mapping[str, str] | None


def _unpack(path: Path) -> bytes:
    if path.suffix == ".zst":
        return subprocess.run(["zstd", "-dcq", path], check=True, capture_output=True).stdout
    unpack = {".gz": gzip.decompress, ".bz2": bz2.decompress}.get(path.suffix, bytes)
    return unpack(path.read_bytes())


def _decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def read_parts(folder: Path) -> dict[str, str]:
    """The text of each file of a finished output, unpacked, in name order."""
    assert (folder / "_SUCCESS").is_file()
    paths = sorted(path for path in folder.iterdir() if path.name != "_SUCCESS")
    return {path.name: _decode(_unpack(path)) for path in paths}


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def counters(self) -> dict[str, int]:
        """Those of the closing summary. The names of totals start with two spaces."""
        return {name: int(n) for name, n in re.findall(r"^(.+)=(-?\d+)$", self.stderr, re.M)}

    @property
    def job_id(self) -> str:
        return re.findall(r"\d{8}-\d{6}-\w+", self.stdout + self.stderr)[0]


@dataclass
class Job(Outcome):
    output: Path

    @property
    def parts(self) -> dict[str, str]:
        return read_parts(self.output)

    @property
    def text(self) -> str:
        """The parts, joined in name order."""
        return "".join(self.parts.values())

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n")[:-1]


class Running:
    """An mrctl that has not been waited for."""

    def __init__(self, command: list[str], files: Path, **popen: Any) -> None:
        self._stdout, self._stderr = files.with_suffix(".out"), files.with_suffix(".err")
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
            self.process = subprocess.Popen(command, **(streams | popen))

    @property
    def stdout(self) -> str:
        """So far."""
        return _decode(self._stdout.read_bytes())

    @property
    def stderr(self) -> str:
        """So far."""
        return _decode(self._stderr.read_bytes())

    def wait_for_note(self, text: str) -> None:
        wait_until(lambda: text in self.stderr or self.process.poll() is not None, repr(text))
        assert text in self.stderr

    def finish(self, status: int | None = 0) -> Outcome:
        """Waits for its end. Its exit status must be `status`, unless that is None."""
        wait_until(lambda: self.process.poll() is not None, f"the end of {self.process.args!r}")
        outcome = Outcome(self.process.returncode, self.stdout, self.stderr)
        assert status in (None, outcome.status), outcome.stderr
        return outcome


class Mrctl:
    """mrctl in `folder`, with a HOME and TMPDIR of its own, which close() checks to be unused."""

    def __init__(self, folder: Path, env: Environment = None, prefix: Sequence[str] = ()) -> None:
        self.folder = folder
        self._prefix = prefix
        self.root = Path(tempfile.mkdtemp(prefix="millrace-test-"))
        self.env = private_environment(self.root) | dict(env or {})
        self.executable = program("mrctl")
        self._started: list[Running] = []
        self._outputs = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __call__(self, *arguments: object, status: int | None = 0, **options: Any) -> Outcome:
        return self.start(*arguments, **options).finish(status)

    def start(self, *arguments: object, env: Environment = None, **popen: Any) -> Running:
        command = [str(word) for word in (*self._prefix, self.executable, *arguments)]
        files = self.root / str(len(self._started))
        environment = self.env | dict(env or {})
        self._started.append(Running(command, files, cwd=self.folder, env=environment, **popen))
        return self._started[-1]

    def json(self, *arguments: object) -> Any:
        return json.loads(self(*arguments, "--json").stdout)

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
        path.write_bytes(data)
        return path

    def run(self, job: object, source: object, *arguments: object, **options: Any) -> Job:
        """`mrctl run JOB --input SOURCE ARGUMENTS`, into `output=` or else a new folder."""
        return self._job("run", job, "--input", source, *arguments, **options)

    def submit(self, job: object, source: object, *arguments: object, **options: Any) -> Job:
        """The same, on the cluster that this client belongs to."""
        assert "MR_MASTER" in self.env
        return self._job("submit", job, "--input", source, *arguments, **options)

    def wait_for_job(self, job_id: str, state: str) -> None:
        wait_until(lambda: self.json("status", job_id)["state"] == state, f"a {state} job")

    def assert_nothing_left(self) -> None:
        """No process of ours lives, and there is no scratch file."""
        assert_no_process(self.root)
        assert list((self.root / "tmp").iterdir()) == []

    def close(self) -> None:
        for running in self._started:
            running.process.terminate()
            try:
                running.process.wait(PATIENCE_SECONDS)
            finally:
                running.process.kill()
        try:
            self.assert_nothing_left()
        finally:
            shutil.rmtree(self.root, ignore_errors=True)

    def _job(self, *arguments: object, output: str | Path = "", **options: Any) -> Job:
        self._outputs += 1
        output = output or f"out-{self._outputs}"
        outcome = self(*arguments, "--output", output, **options)
        return Job(**vars(outcome), output=self.folder / output)
