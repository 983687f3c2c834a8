import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from harness import PATIENCE_SECONDS, PYTHON_PACKAGES, Outcome, is_sanitized
from harness.processes import assert_no_process, private_environment

if is_sanitized():
    collect_ignore_glob = ["test_*.py"]  # Such a build has no extension module.
sys.path.insert(0, str(PYTHON_PACKAGES))


@pytest.fixture
def mr(tmp_path, monkeypatch):
    """The package, in this process and in tmp_path, with a private cluster that tests share."""
    import cloudpickle

    import millrace

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MR_MASTER", raising=False)
    # A test's functions travel as those of a script do.
    for name, module in list(sys.modules.items()):
        if name.startswith("python."):
            cloudpickle.register_pickle_by_value(module)
    millrace.connect(max_attempts=1, progress=False)
    return millrace


class Scripts:
    """Runs scripts in `folder`, with a HOME and a TMPDIR that must be left unused."""

    def __init__(self, folder: Path, root: Path) -> None:
        self.folder = folder
        self.root = root
        self.started = []
        self.env = private_environment(root) | {"PYTHONPATH": str(PYTHON_PACKAGES)}

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(textwrap.dedent(text))

    def start(self, text, env=None, **options):
        self.write("script.py", text)
        script = subprocess.Popen(
            [sys.executable, "script.py"],
            cwd=self.folder,
            env=self.env | (env or {}),
            text=True,
            **{"stdin": subprocess.DEVNULL, "stdout": -1, "stderr": -1, **options},
        )
        self.started.append(script)
        return script

    def run(self, text, env=None, status=0):
        process = self.start(text, env)
        stdout, stderr = process.communicate(timeout=2 * PATIENCE_SECONDS)
        assert process.returncode == status, stderr
        return Outcome(process.returncode, stdout, stderr)

    def assert_nothing_left(self):
        assert_no_process(self.root)
        assert os.listdir(self.root / "tmp") == []


@pytest.fixture
def scripts(tmp_path, tmp_path_factory):
    runner = Scripts(tmp_path, tmp_path_factory.mktemp("home"))
    yield runner
    for script in runner.started:
        script.kill()
    runner.assert_nothing_left()
