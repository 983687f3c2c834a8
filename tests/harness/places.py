"""Where the project and its build are."""

import os
import re
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
SAMPLES = PROJECT / "samples"
BUILD = Path(os.environ.get("MILLRACE_BUILD", PROJECT / "build")).resolve()
PYTHON_PACKAGES = BUILD / "lib/python3/dist-packages"


def is_sanitized() -> bool:
    """Whether scripts/sanitize made the build."""
    cache = (BUILD / "CMakeCache.txt").read_text()
    return re.search(r"^MILLRACE_SANITIZE:\w+=.", cache, re.M) is not None


def program(name: str) -> Path:
    """One of the three programs, an example job, or a job built for the tests."""
    for folder in ("bin", "examples", "tests/bin"):
        if (path := BUILD / folder / name).is_file():
            return path
    raise FileNotFoundError(f"{name} is not built under {BUILD}; run scripts/build all")
