"""An installation has the terms of all that the build links into it."""

import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD
from stack import run


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="the terms are Debian's files")
def test_each_archive_that_is_linked_has_its_terms():
    shipped = {path.read_bytes() for path in (BUILD / "share/doc/millrace/licences").iterdir()}
    commands = run("ninja", "-C", BUILD, "-t", "commands", "programs").stdout
    archives = set(re.findall(r" (/usr/lib/\S+\.a)\b", commands))
    if not archives:
        pytest.skip("this build links shared libraries")
    owners = run("dpkg-query", "--search", *archives).stdout.splitlines()
    packages = {line.split(":")[0] for line in owners}
    assert "libzstd-dev" in packages
    terms = {name: Path("/usr/share/doc", name, "copyright").read_bytes() for name in packages}
    unlisted = [name for name in packages if terms[name] not in shipped]
    assert unlisted == [], "add these to THIRD_PARTY.md"
