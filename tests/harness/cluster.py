"""A standing cluster of real processes on free loopback ports."""

import secrets
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from harness.mrctl import Environment, Mrctl
from harness.places import program
from harness.processes import PATIENCE_SECONDS, assert_no_process, private_environment, wait_until


class Server:
    """A master or a worker. `folder` is its --state-dir or --work-dir."""

    def __init__(self, command: Sequence[object], folder: Path, env: dict[str, str]) -> None:
        self.command = [str(word) for word in command]
        self.folder = folder
        self.env = env
        self.start()

    @property
    def pid(self) -> int:
        return self.process.pid

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    @property
    def log(self) -> str:
        """Its standard error, over all its starts."""
        return self.folder.with_suffix(".log").read_text(errors="replace")

    @property
    def printed(self) -> str:
        """Its standard output, since its last start."""
        return self.folder.with_suffix(".out").read_text(errors="replace")

    def start(self) -> None:
        with (
            self.folder.with_suffix(".out").open("wb") as stdout,
            self.folder.with_suffix(".log").open("ab") as stderr,
        ):
            self.process = subprocess.Popen(
                self.command, env=self.env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            )

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> int:
        """Asks it to end, with SIGTERM, and returns its exit status."""
        self.process.terminate()
        self.thaw()
        try:
            return self.process.wait(PATIENCE_SECONDS)
        finally:
            self.kill()

    def freeze(self) -> None:
        """Stops the server alone: its tasks carry on."""
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    def restart(self) -> None:
        """Kills it if it lives, and starts it with the same folder and flags."""
        self.kill()
        self.start()


class Master(Server):
    """Listens once started, and keeps its port over restarts."""

    def start(self) -> None:
        super().start()
        wait_until(lambda: "\n" in self.printed or not self.alive, "the master to listen")
        assert "\n" in self.printed, self.log
        self.address = self.printed.splitlines()[0].split()[-1]
        self.command[self.command.index("--listen") + 1] = self.address


def _with_defaults(flags: Sequence[object], defaults: dict[str, object]) -> list[object]:
    return [*flags, *(word for pair in defaults.items() if pair[0] not in flags for word in pair)]


class Cluster:
    """Ready for jobs once made. `mrctl` is a client that works in `root`/data.

    Flags replace the defaults below, and `env` reaches every server and the client. `prefix` is the
    command through which the master and the clients run. close() stops the servers,
    and checks that no process outlives them.

    Workers send each other all their runs, as on separate machines. With `env={"MR_SHUFFLE": ""}`
    they read large ones in place.
    """

    def __init__(
        self,
        root: Path,
        *,
        workers: int = 1,
        master_flags: Sequence[object] = (),
        worker_flags: Sequence[object] = (),
        env: Environment = None,
        master_env: Environment = None,
        worker_env: Environment = None,
        prefix: Sequence[str] = (),
    ) -> None:
        self._prefix = prefix
        self.root = root
        self.token = secrets.token_hex(16)
        self.workers: list[Server] = []
        self._worker_flags = worker_flags
        self._worker_env = dict(worker_env or {})
        self._shared_env = {"MR_TOKEN": self.token, "MR_SHUFFLE": "network", **(env or {})}
        self.env = private_environment(root) | self._shared_env

        defaults: dict[str, object] = {
            "--listen": "127.0.0.1:0",
            "--http": "127.0.0.1:0",
            "--state-dir": root / "master",
            "--worker-timeout": "60s",  # A busy machine must not look like a lost worker.
        }
        command = [*prefix, program("mr-master"), *_with_defaults(master_flags, defaults)]
        self.master = Master(command, root / "master", self.env | dict(master_env or {}))
        (root / "data").mkdir(exist_ok=True)
        self.mrctl = self.client(root / "data")
        try:
            for _ in range(workers):
                self.add_worker()
            self.wait_for_workers(workers)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def address(self) -> str:
        return self.master.address

    def client(self, folder: Path) -> Mrctl:
        """Another client, which the caller closes."""
        return Mrctl(folder, self._shared_env | {"MR_MASTER": self.address}, self._prefix)

    def worker_prefix(self) -> Sequence[str]:
        """The command through which the next worker is to run."""
        return self._prefix

    def add_worker(self, *flags: object, env: Environment = None) -> Server:
        """Starts one, with `flags` instead of the cluster's, and does not wait for it."""
        folder = self.root / f"worker-{len(self.workers)}"
        defaults = {
            "--master": self.address,
            "--work-dir": folder,
            "--slots": 2,
            "--memory": "512M",
        }
        command = [
            *self.worker_prefix(),
            program("mr-worker"),
            *_with_defaults(flags or self._worker_flags, defaults),
        ]
        self.workers.append(Server(command, folder, self.env | self._worker_env | dict(env or {})))
        return self.workers[-1]

    def wait_for_workers(self, count: int) -> None:
        """Until the master lists exactly that many that are not lost."""
        wait_until(lambda: len(self.mrctl.json("workers", "--live")) == count, f"{count} workers")

    def close(self) -> None:
        try:
            self.mrctl.close()
        finally:
            self.master.thaw()
            for server in (*self.workers, self.master):
                server.stop()
                print(f"--- {server.folder.name} ---\n{server.log[-4000:]}")  # Shown on failure.
        assert_no_process(self.root)
