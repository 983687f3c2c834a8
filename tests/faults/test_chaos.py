"""A few rounds of scripts/chaos."""

import subprocess
import sys

from harness import PROJECT


def play(rounds, *flags):
    command = [sys.executable, PROJECT / "scripts/chaos", "--rounds", str(rounds), *flags]
    chaos = subprocess.run([*command, "--seed", "1"], capture_output=True, text=True)
    assert chaos.returncode == 0, chaos.stdout + chaos.stderr
    assert f"{rounds} rounds were exact" in chaos.stdout


def test_a_few_rounds_are_exact():
    play(10)
