"""Keeps the processes of one test apart from the user's, and finds those that it left."""

import os
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

# Only a failing test waits this long, so it allows for a very busy machine.
PATIENCE_SECONDS = 120.0


def wait_until(condition: Callable[[], T], what: str, seconds: float = PATIENCE_SECONDS) -> T:
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + seconds
    pause = 0.005
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


def private_environment(root: Path) -> dict[str, str]:
    """Ours, with HOME and TMPDIR under `root`, and no trace of the user's own cluster or S3."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("MR_", "AWS_")) and name != "XDG_STATE_HOME"
    }
    # No call can be made to such an address, so a test that names no server reaches none.
    environment |= {"AWS_ENDPOINT_URL": "none", "AWS_EC2_METADATA_DISABLED": "true"}
    for name, folder in (("HOME", root / "home"), ("TMPDIR", root / "tmp")):
        folder.mkdir(parents=True, exist_ok=True)
        environment[name] = str(folder)
    return environment


def processes_under(root: Path) -> dict[int, str]:
    """The command line of each live process whose HOME, folder or arguments lie under `root`."""
    mark = f"{root}/"
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            command = os.fsdecode((entry / "cmdline").read_bytes()).replace("\0", " ")
            environment = os.fsdecode((entry / "environ").read_bytes())
            folder = f"{os.readlink(entry / 'cwd')}/"
            if mark in command or f"HOME={mark}" in environment or folder.startswith(mark):
                found[int(entry.name)] = command
    return found


def assert_no_process(root: Path) -> None:
    with suppress(AssertionError):
        wait_until(lambda: not processes_under(root), "processes to end", seconds=30)
    assert processes_under(root) == {}
