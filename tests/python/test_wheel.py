"""The wheel, built as the manual says and installed in a fresh venv."""

import shutil
import subprocess
import sys

from harness import PROJECT, SAMPLES, read_parts, reference


def test_pip_install_gives_the_programs_and_the_package(scripts, tmp_path):
    def run(*command, **options):
        return subprocess.run(command, check=True, stdout=-1, text=True, **options).stdout

    wheel = PROJECT / run(PROJECT / "scripts/wheel").strip()
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", "--quiet", wheel)
    shutil.copy(SAMPLES / "weather.input.txt", tmp_path / "in")
    env = {name: text for name, text in scripts.env.items() if name != "PYTHONPATH"}

    run("venv/bin/mrctl", "run", "weather", "in", "--output", "one", cwd=tmp_path, env=env)
    run(
        "venv/bin/python",
        PROJECT / "python/examples/weather.py",
        "in",
        "two",
        cwd=tmp_path,
        env=env,
    )

    # The wheel has another nanobind than the build, so an exception takes another way too.
    code = "import millrace; millrace.read_lines('in').map(lambda line: 1 / 0).count()"
    failed = subprocess.run(["venv/bin/python", "-c", code], cwd=tmp_path, env=env, stderr=-1)
    assert b"in <lambda>\nZeroDivisionError: division by zero\nthe record is" in failed.stderr

    expected = reference.weather((tmp_path / "in").read_text())
    assert read_parts(tmp_path / "one") == read_parts(tmp_path / "two") == expected
    assert "-cp311-abi3-manylinux" in wheel.name
