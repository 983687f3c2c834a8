"""Says why a task has failed."""

import os
import sys
import traceback

from millrace.errors import JobError

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_MOST_CHARACTERS = 12_000


def explain(error: BaseException) -> tuple[str, bytes]:
    """What is to blame (the job, the machine or the attempt), and the message."""
    if isinstance(error, JobError):
        blame, message = "job", str(error)
    elif isinstance(error, ModuleNotFoundError) and error.name:
        blame = "machine"
        message = (
            f"the worker on {os.uname().nodename} runs {sys.executable}, which lacks the package "
            f"{error.name}; install it there, or name another interpreter with connect(python=...)"
            f"\n{_traceback(error)}"
        )
    else:
        blame, message = "attempt", f"a function raised an exception\n{_traceback(error)}"
    return blame, message.encode(errors="backslashreplace")


def _traceback(error: BaseException) -> str:
    """Without this package's own frames."""
    account = traceback.TracebackException.from_exception(error)
    account.stack[:] = [frame for frame in account.stack if not frame.filename.startswith(_PACKAGE)]
    text = "".join(account.format()).rstrip()
    if len(text) <= _MOST_CHARACTERS:
        return text
    return f"{text[: _MOST_CHARACTERS // 2]}\n...\n{text[-_MOST_CHARACTERS // 2 :]}"
