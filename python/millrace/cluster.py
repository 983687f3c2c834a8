"""Where jobs run."""

import os
import threading
from dataclasses import dataclass, field

from millrace import _engine, arguments
from millrace.arguments import PathLike
from millrace.errors import JobError
from millrace.mrctl import Mrctl


class PrivateCluster:
    """A master and workers on this machine, which last for as long as anything refers to this."""

    def __init__(self, flags: list[str]) -> None:
        self.mrctl = Mrctl("python-cluster", flags)
        self._first_variables = dict(os.environ)
        try:
            self._way_in = self.mrctl.next_report()
        except EOFError:
            raise JobError(self.mrctl.explain_end()) from None

    def changed_variables(self) -> dict[str, str | None]:
        """Since the workers inherited them. None is for one that has been removed."""
        now, first = os.environ, self._first_variables
        return {name: now.get(name) for name in {*now, *first} if now.get(name) != first.get(name)}

    def is_usable(self) -> bool:
        """Its servers read S3's settings from their own variables, and no job may carry those."""
        changed = self.changed_variables()
        is_stale = any(name.startswith(("AWS_", "MR_SHARE_AWS_")) for name in changed)
        return not is_stale and not self.mrctl.has_ended()

    def environment(self) -> dict[str, str]:
        """For an mrctl that is to use it."""
        kept = {name: text for name, text in os.environ.items() if not name.startswith("MR_TLS_")}
        return kept | {"MR_MASTER": self._way_in["address"], "MR_TOKEN": self._way_in["token"]}


@dataclass
class Settings:
    """What connect was last given."""

    address: str | None = None
    python: str | None = None
    reducers: int | None = None
    shows_progress: bool = True
    job_flags: list[str] = field(default_factory=list)
    standing_flags: list[str] = field(default_factory=list)
    private_flags: list[str] = field(default_factory=list)


settings = Settings()
_private: PrivateCluster | None = None
_lock = threading.Lock()


def connect(
    address: str | None = None,
    *,
    python: PathLike | None = None,
    token_file: PathLike | None = None,
    tls_ca: PathLike | None = None,
    workers: int | None = None,
    memory: str | int | None = None,
    name: str | None = None,
    priority: str | int | None = None,
    max_attempts: int | None = None,
    task_timeout: str | None = None,
    split_size: str | int | None = None,
    reducers: int | None = None,
    progress: bool = True,
) -> None:
    """Says where, and how, this process's later jobs run. Each call replaces all of the one before.

    Args:
        address: HOST:PORT of a standing cluster's master. By default it is the variable MR_MASTER.
            With neither, the first job starts a private cluster, which ends with this process.
        python: The workers' interpreter, of the same minor version as this one. By default it is
            this one if the worker has its path, and otherwise such as python3.11 on its PATH.
        token_file, tls_ca: For a standing cluster, in place of MR_TOKEN and MR_TLS_CA.
        workers: For a private cluster: how many share the machine's cores. By default, 1.
        memory: For a private cluster: each worker's budget, such as "512MiB". By default they
            share half the machine's.
        name: What lists call the jobs. By default, the script's name.
        priority: "low", "normal", "high", or from -100 to 100.
        max_attempts: Tries for a task that raises, crashes or hangs. By default, 4.
        task_timeout: How long a task may go without reading or giving an item: "10m" by default,
            and "0" for ever.
        split_size: The input for each task, such as "16MiB". By default it follows from the input.
        reducers: The tasks that read each shuffle. By default it follows from the input.
        progress: Whether a long job shows its progress on standard error.
    """
    global settings, _private
    chosen = Settings(
        address=address,
        python=None if python is None else os.fspath(python),
        reducers=None if reducers is None else arguments.partitions("reducers", reducers),
        shows_progress=progress,
        job_flags=_flags(
            name=name,
            priority=priority,
            max_attempts=max_attempts,
            task_timeout=task_timeout,
            split_size=split_size,
        ),
        standing_flags=_flags(master=address, token_file=token_file, tls_ca=tls_ca),
        private_flags=_flags(workers=workers, memory=memory),
    )
    if chosen.python and os.sep in chosen.python:
        chosen.python = os.path.abspath(chosen.python)
    with _lock:
        if chosen.private_flags != settings.private_flags:
            _private = None
        settings = chosen


def private_cluster() -> PrivateCluster | None:
    """The one for the next job, started if need be. None if that job is for a standing cluster."""
    global _private
    if _engine.is_in_task():
        raise JobError(
            "a task has tried to run a job; if one of your modules does that when it is imported, "
            'put it under if __name__ == "__main__"'
        )
    if settings.address or os.environ.get("MR_MASTER"):
        return None
    with _lock:
        if _private is None or not _private.is_usable():
            _private = PrivateCluster(settings.private_flags)
        return _private


def _flags(**values: object) -> list[str]:
    given = {name: value for name, value in values.items() if value is not None}
    return [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]
