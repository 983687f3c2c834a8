"""The wheel, built as the manual says and installed in a fresh venv."""

import shutil
import subprocess
import sys

from harness import PROJECT, SAMPLES, read_parts, reference
from harness.processes import free_ports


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

    # The module for S3 is there, and finds its libraries.
    nowhere = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_ports(1)[0]}"}
    command = ["venv/bin/mrctl", "run", "sort", "s3://bucket/"]
    failed = subprocess.run(command, cwd=tmp_path, env=env | nowhere, stderr=-1)
    assert b"Failed to connect to 127.0.0.1" in failed.stderr

    expected = reference.weather((tmp_path / "in").read_text())
    assert read_parts(tmp_path / "one") == read_parts(tmp_path / "two") == expected
    assert "-cp311-abi3-manylinux" in wheel.name
