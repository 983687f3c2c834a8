"""Runs one job through mrctl, and reports on it."""

import linecache
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from millrace import cluster
from millrace.errors import JobError
from millrace.mrctl import Mrctl
from millrace.plan import Plan
from millrace.progress import Progress
from millrace.submission import Submission

# The cluster's messages name the options of mrctl. These are the calls that take them here.
_OPTIONS = {
    "read_lines and read_rows": ("max-bad-records", "encoding", "recursive"),
    "read_rows": ("header", "separator", "decimal", "quotes", "ragged", "columns"),
    "write": ("overwrite",),
    "connect": ("memory", "workers", "task-timeout", "max-attempts", "token-file", "tls-ca"),
}
_HINTS = {
    "--scratch-dir": "from_items and every result but write need that folder",
    "--master": "the address is that of connect, or MR_MASTER; with neither, no master is needed",
}


@dataclass(frozen=True)
class JobSummary:
    """What last_job gives."""

    id: str
    seconds: float
    counters: dict[str, int]  # Those of add_to_counter, and the engine's, such as bad_records.
    rounds: list[str]  # Their names. Empty unless the job has several.
    output: str


_last: JobSummary | None = None


def last_job() -> JobSummary:
    """The id, seconds, counters and rounds of the last job that this process has seen succeed."""
    if _last is None:
        raise JobError("no job has succeeded yet")
    return _last


class Job:
    """One that has succeeded: making it runs it. An interrupt meanwhile cancels it.

    Its output, unless that is a folder of the user's, lasts until this is closed or freed.
    """

    def __init__(self, plan: Plan, flags: Sequence[str] = ()) -> None:
        global _last
        self._private = cluster.private_cluster()
        self._mrctl = self._submit(plan, flags)
        progress = Progress(cluster.settings.shows_progress)
        try:
            job = self._follow(progress)
            if job["state"] != "succeeded":
                why = self._in_users_names(job["error"].strip())
                raise _error(why or f"the job {job['id']} was {job['state']}")
            progress.note(self._mrctl.take_errors())
        except BaseException:
            self._mrctl.stop()
            raise
        finally:
            progress.clear()
        rounds = [each["name"] for each in job["rounds"]]
        self.summary = JobSummary(job["id"], job["seconds"], job["counters"], rounds, job["output"])
        _last = self.summary

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, *_: object) -> None:
        self._mrctl.stop()

    def output(self) -> Iterator[bytes]:
        """Whole lines, some at a time."""
        unended: list[bytes] = []
        while chunk := self._mrctl.read_output():
            lines, end, rest = chunk.rpartition(b"\n")
            if end:
                yield b"".join([*unended, lines, end])
                unended.clear()
            unended.append(rest)
        if self._mrctl.wait() != 0:
            raise _error(f"cannot read the job's result: {self._mrctl.explain_end()}")

    def _submit(self, plan: Plan, flags: Sequence[str]) -> Mrctl:
        with closing(Submission(plan, cluster.settings, self._private)) as submission:
            self._renamed = submission.renamed
            environment = self._private.environment() if self._private else None
            return Mrctl(
                "python-job", [*submission.arguments, *flags], environment, submission.files
            )

    def _in_users_names(self, message: str) -> str:
        for path, name in self._renamed.items():
            message = name.join(re.split(rf"{re.escape(path)}(?!\d)", message))
        return message

    def _follow(self, progress: Progress) -> Any:
        """Returns the job's last status."""
        servers = self._private.mrctl if self._private else None
        line = ""
        while True:
            try:
                report = self._mrctl.next_report(0.25, also=servers)
            except EOFError:
                culprit = servers if servers and servers.has_ended() else self._mrctl
                raise _error(culprit.explain_end()) from None
            if report is not None:
                for remark in report["remarks"]:
                    progress.note(self._in_users_names(remark))
                if report["job"]["state"] not in ("queued", "running"):
                    return report["job"]
                line = report["progress"]
            progress.update(line)


def _error(message: str) -> JobError:
    for calls, options in _OPTIONS.items():
        for option in options:
            if re.search(rf"(--|-D ){option}\b", message):
                keyword = option.replace("-", "_")
                message += f"\nIn Python, --{option} is the argument {keyword} of {calls}."
    message += "".join(f"\nIn Python, {hint}." for sign, hint in _HINTS.items() if sign in message)
    return JobError(_with_source_lines(message))


def _with_source_lines(message: str) -> str:
    """Fills in the lines of a traceback that only this process has, as in a notebook."""

    def fill(frame: re.Match[str]) -> str:
        source = linecache.getline(frame[1], int(frame[2])).strip()
        return f"{frame[0]}    {source}\n" if source else frame[0]

    return re.sub(r'^  File "(.+)", line (\d+), in .+\n(?!    )', fill, message, flags=re.M)
