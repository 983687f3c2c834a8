"""Starts a task. It is sent with the job, so it must find this package, and must run far enough on
any version of Python to say that the version is wrong.
"""

import marshal
import posix  # In place of os, whose import would be a tenth of a small task's time.
import sys


def refuse(problem: str, remedy: str) -> None:
    sys.exit(
        f"the worker on {posix.uname().nodename} runs {sys.executable}, which {problem}; {remedy}, "
        "or name another interpreter with connect(python=...)"
    )


class WorkersCopy:
    """Finds the package in the worker's own installation, for an interpreter that lacks it."""

    @staticmethod
    def find_spec(name: str, *_: object) -> object:
        if name not in ("millrace", "nanobind_backend"):
            return None
        import os
        from importlib.machinery import PathFinder

        supervisor = os.readlink(f"/proc/{os.getppid()}/exe")
        prefix = os.path.dirname(os.path.dirname(supervisor))
        # The second is for a wheel, whose package is the installation.
        places = [f"{prefix}/lib/python3/dist-packages", os.path.dirname(prefix)]
        return PathFinder.find_spec(name, places)


def main() -> None:
    with open("plan", "rb") as file:
        plan = marshal.loads(file.read())
    version = "{}.{}".format(*sys.version_info)
    if version != plan["python"]:
        refuse(f"is Python {version}", f"the job needs Python {plan['python']}: install that")
    if plan["path"] is None:
        import site

        if not sys.flags.safe_path:
            del sys.path[0]  # This file's folder.
        site.main()
        sys.meta_path.append(WorkersCopy)  # type: ignore[arg-type]
    else:
        sys.path[:] = plan["path"]
    try:
        import millrace
    except ImportError as error:
        return refuse(f"cannot import the package millrace ({error})", "install it there")
    if millrace.__version__ != plan["millrace"]:
        refuse(f"has millrace {millrace.__version__}", f"install {plan['millrace']} there")

    from millrace import _engine
    from millrace.task import loading

    loading.start(plan)
    words = [word.encode(sys.getfilesystemencoding(), "surrogateescape") for word in sys.argv]
    # Threads that a function has left running must not keep the task from ending.
    posix._exit(_engine.run_task(words, plan))


if __name__ == "__main__":
    main()
