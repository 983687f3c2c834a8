"""Names may be added. None may go, or change its type or number."""

import subprocess

import pytest
from harness import PROJECT, is_sanitized

from released import HERE, RECORDINGS
from released.names import LISTS


@pytest.mark.parametrize("kind", LISTS)
def test_every_released_name_remains(cluster, kind):
    if kind == "python" and is_sanitized():
        pytest.skip("such a build has no extension module")
    released = (RECORDINGS / f"{kind}.txt").read_text().splitlines()
    assert released
    assert sorted(set(released) - set(LISTS[kind](cluster))) == []


def test_a_job_that_uses_all_of_the_headers_compiles():
    includes = [f"-I{PROJECT / folder / 'include'}" for folder in ("sdk", "engine")]
    command = ["g++", "-std=c++20", "-fsyntax-only", *includes, HERE / "every_name.cc"]
    compiled = subprocess.run(command, capture_output=True, text=True)
    assert compiled.returncode == 0, compiled.stderr
