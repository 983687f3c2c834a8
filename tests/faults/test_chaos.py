"""A few rounds of scripts/chaos."""

import subprocess
import sys

from harness import PROJECT


def test_a_few_rounds_are_exact():
    command = [sys.executable, PROJECT / "scripts/chaos", "--rounds", "10", "--seed", "1"]
    chaos = subprocess.run(command, capture_output=True, text=True)
    assert chaos.returncode == 0, chaos.stdout + chaos.stderr
    assert "10 rounds were exact" in chaos.stdout
