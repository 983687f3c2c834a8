"""compose.yaml's cluster on the real Docker engine, in a checkout and under names of its own."""

import json
import os
import secrets
import shutil
import subprocess
from pathlib import Path
from typing import Any

from harness import BUILD, PROJECT, Mrctl, Outcome, wait_until
from harness.processes import free_ports

BASE_IMAGE = "millrace-base"  # Kept between runs, as a pulled image would be.


def run(*command: object, status: int | None = 0, **options: Any) -> Outcome:
    words = [str(word) for word in command]
    done = subprocess.run(
        words, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=900, **options
    )
    assert status in (None, done.returncode), f"{words}\n{done.stdout}\n{done.stderr}"
    return Outcome(done.returncode, done.stdout, done.stderr)


def _works(*command: str) -> bool:
    return shutil.which(command[0]) is not None and run(*command, status=None).status == 0


def find_compose() -> list[str]:
    """The command of either generation of Compose. Empty if there is none, or no engine."""
    candidates = (["docker", "compose"], ["docker-compose"]) if _works("docker", "info") else ()
    return next((words for words in candidates if _works(*words, "version")), [])


def inspect(container: str) -> Any:
    return json.loads(run("docker", "inspect", container).stdout)[0]


class Stack:
    """`host` is the build's mrctl at the checkout's root, which is told only the port."""

    def __init__(self, checkout: Path, compose: list[str]) -> None:
        self.checkout = checkout
        self.data = checkout / "data"
        self.name = f"millrace-test-{secrets.token_hex(4)}"
        self.port, self.http_port = free_ports(2)
        self.host = Mrctl(checkout, {"MR_MASTER": f"127.0.0.1:{self.port}"})
        self._compose = [*compose, "--project-name", self.name]
        self._env = {
            k: v for k, v in os.environ.items() if not k.startswith(("MR_", "COMPOSE_", "AWS_"))
        }
        self._env |= {
            "MR_BASE": BASE_IMAGE,
            "MR_DEB": "millrace.deb",
            "MR_IMAGE": self.name,
            "MR_PORT": str(self.port),
            "MR_HTTP_PORT": str(self.http_port),
        }
        # Any id but root's and the image's own shows that the cluster takes on the user's.
        self.user = os.getuid() or 4321

    def start(self) -> None:
        if not _works("docker", "image", "inspect", BASE_IMAGE):
            run(PROJECT / "scripts/base-image", BASE_IMAGE)
        for name in ("compose.yaml", ".dockerignore"):
            shutil.copy(PROJECT / name, self.checkout)
        for name in ("deploy", "scripts"):
            shutil.copytree(PROJECT / name, self.checkout / name)
        os.chown(self.checkout / "compose.yaml", self.user, -1)

        packages = self.checkout / "packages"
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", packages)
        next(packages.glob("millrace_*.deb")).rename(self.checkout / "millrace.deb")
        # The classic builder leaves this stage behind as an image. With a name, it can be removed.
        stage = ["--target", "package", "--tag", f"{self.name}:package"]
        arguments = [f"--build-arg={name}={self._env[f'MR_{name}']}" for name in ("BASE", "DEB")]
        run(
            "docker", "build", "-f", "deploy/Dockerfile", *stage, *arguments, ".", cwd=self.checkout
        )
        self.compose("up", "--detach")
        self.wait_for_workers(3)

    def close(self) -> None:
        try:
            print(self.compose("logs", "--tail", 40, status=None).stdout)  # Shown on failure.
            self.compose("down", "--volumes", "--timeout", 0)
            run("docker", "image", "rm", self.name, f"{self.name}:package", status=None)
        finally:
            self.host.close()

    def compose(self, *arguments: object, status: int | None = 0) -> Outcome:
        return run(*self._compose, *arguments, status=status, cwd=self.checkout, env=self._env)

    def restart_with(self, variables: dict[str, str]) -> None:
        self._env |= variables
        self.compose("stop", "--timeout", 0)
        self.compose("rm", "--force")
        self.compose("up", "--detach")
        self.wait_for_workers(3)

    def boxed(self, *arguments: object, status: int = 0) -> Outcome:
        """mrctl in a container."""
        return self.compose("run", "--rm", "-T", "mrctl", *arguments, status=status)

    def containers(self, service: str) -> list[str]:
        return self.compose("ps", "-q", service).stdout.split()

    def workers(self) -> list[Any]:
        """Empty while the master is away."""
        return json.loads(self.host("workers", "--live", "--json", status=None).stdout or "[]")

    def wait_for_workers(self, count: int) -> None:
        wait_until(lambda: len(self.workers()) == count, f"{count} workers")
