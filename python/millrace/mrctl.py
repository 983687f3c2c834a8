"""A run of mrctl, through which the package does all that concerns a cluster."""

import json
import os
import re
import select
import subprocess
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from typing import IO, Any

from millrace import programs


class Mrctl:
    """It reports on a pipe, and ends when that has no reader, so it outlives no kind of exit.

    It is in a session of its own, where a Ctrl-C that the interpreter survives cannot reach it.
    """

    def __init__(
        self,
        command: str,
        arguments: Sequence[str],
        environment: Mapping[str, str] | None = None,
        files: Sequence[IO[bytes]] = (),
    ) -> None:
        """`arguments` may name each of `files` by path_of."""
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._errors_read = 0
        self._unread = b""
        reading, writing = os.pipe()
        self.reports = os.fdopen(reading, "rb", buffering=0)
        words = [*arguments, f"--status-fd={writing}"]
        with open(writing, "wb"), file_of([os.fsencode(w) + b"\0" for w in words]) as listed:
            self._process = subprocess.Popen(
                [programs.path_of("mrctl"), command, path_of(listed)],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                bufsize=0,
                pass_fds=[writing, *(file.fileno() for file in (listed, *files))],
                start_new_session=True,
            )
        # Ends it, and waits for that. It is also called when this is freed, and at exit.
        self.stop = weakref.finalize(
            self, _stop, self._process, os.getpid(), self.reports, self._errors
        )

    def next_report(self, seconds: float | None = None, also: "Mrctl | None" = None) -> Any:
        """None if there is none in that time. Raises EOFError if this or `also` has ended."""
        while b"\n" not in self._unread:
            ready = _readable([self.reports, *([also.reports] if also else [])], seconds)
            if not ready:
                return None
            if self.reports.fileno() not in ready or not (more := self.reports.read(1 << 16)):
                raise EOFError
            self._unread += more
        line, _, self._unread = self._unread.partition(b"\n")
        return json.loads(line)

    def has_ended(self) -> bool:
        """For one that has sent its last report."""
        return self.reports.closed or bool(_readable([self.reports], 0))

    def read_output(self) -> bytes:
        """The next of its standard output. Empty at the end."""
        assert self._process.stdout is not None
        return self._process.stdout.read(1 << 20)

    def wait(self) -> int:
        return self._process.wait()

    def take_errors(self) -> str:
        """What is new on its standard error."""
        size = os.fstat(self._errors.fileno()).st_size - self._errors_read
        printed = os.pread(self._errors.fileno(), size, self._errors_read)
        self._errors_read += len(printed)
        return printed.decode(errors="replace")

    def explain_end(self) -> str:
        """For one that has ended too soon."""
        status = self.wait()
        said = re.sub(r"\Amrctl[ \w-]*: | \(see mrctl .*\)\Z", "", self.take_errors().strip())
        return said or f"mrctl has ended with status {status}"


def file_of(contents: Sequence[bytes]) -> IO[bytes]:
    """A file that has no name, and so cannot be left behind."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    file.writelines(contents)
    file.flush()
    return file


def path_of(file: IO[bytes]) -> str:
    return f"/dev/fd/{file.fileno()}"


def _readable(pipes: Sequence[IO[bytes]], seconds: float | None) -> list[int]:
    poll = select.poll()
    for pipe in pipes:
        poll.register(pipe, select.POLLIN)
    return [fd for fd, _ in poll.poll(None if seconds is None else seconds * 1000)]


def _stop(process: "subprocess.Popen[bytes]", owner: int, *files: IO[bytes]) -> None:
    for file in (*files, process.stdout):
        assert file is not None
        file.close()
    if os.getpid() == owner:  # A child of fork must leave its parent's alone.
        process.terminate()
        process.wait()
