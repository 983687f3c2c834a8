"""The commands that the wheel installs. Each becomes the program of its name."""

import os
import signal
import sys
from typing import NoReturn

from millrace import _engine


def path_of(program: str) -> str:
    return os.path.join(os.path.dirname(_engine.__file__), "bin", program)


def _become(program: str) -> NoReturn:
    # Python ignores these, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(path_of(program), [program, *sys.argv[1:]])


def mrctl() -> NoReturn:
    _become("mrctl")


def master() -> NoReturn:
    _become("mr-master")


def worker() -> NoReturn:
    _become("mr-worker")
