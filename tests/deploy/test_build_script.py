"""scripts/build on a system that has no apt, with a small project in the real one's place."""

import shutil
import subprocess

import pytest
from harness import PROJECT


@pytest.fixture
def build(tmp_path):
    shutil.copytree(PROJECT / "scripts", tmp_path / "scripts")
    (tmp_path / "bin").mkdir()

    def run(lists, tools=("cmake", "ninja", "c++")):
        for tool in ("bash", "dirname", "fold", "nproc", *tools):
            (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
        start = "cmake_minimum_required(VERSION 3.25)\nproject(Small NONE)\n"
        (tmp_path / "CMakeLists.txt").write_text(start + lists)
        path = {"PATH": str(tmp_path / "bin")}
        return subprocess.run(tmp_path / "scripts/build", env=path, capture_output=True, text=True)

    return run


def test_it_goes_on_if_all_is_there(build, tmp_path):
    done = build("add_custom_target(programs COMMAND cmake -E touch made)\n")
    assert (done.returncode, done.stderr) == (0, "")
    assert (tmp_path / "build/made").exists()


def test_it_names_a_missing_library_and_all_that_is_needed(build):
    done = build("find_package(Mill CONFIG REQUIRED)\n")
    assert done.returncode == 1
    assert '"Mill"' in done.stderr and "libgrpc++-dev" in done.stderr


def test_it_names_the_missing_tools(build):
    done = build("", tools=["cmake"])
    assert done.returncode == 1
    assert "cannot find: ninja c++\n" in done.stderr
