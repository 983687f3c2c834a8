"""Turns a plan into the files and the arguments with which mrctl submits it."""

import marshal
import os
import sys
from typing import IO, Any

from millrace import _engine, arguments
from millrace.cluster import PrivateCluster, Settings
from millrace.mrctl import file_of, path_of
from millrace.plan import Files, Plan, Stored

_TASK_FOLDER = os.path.join(os.path.dirname(__file__), "task")
_PYTHON_VERSION = "{}.{}".format(*sys.version_info)


class Submission:
    """mrctl must inherit `files`. Close this once it has started."""

    def __init__(self, plan: Plan, settings: Settings, private: PrivateCluster | None) -> None:
        is_private = private is not None
        self.arguments = [os.path.join(_TASK_FOLDER, "launch.sh")]
        self.files: list[IO[bytes]] = []
        self.renamed: dict[str, str] = {}  # What the user knows the paths of some inputs as.
        self._made: list[IO[bytes]] = []
        self._add_inputs(plan)
        self._add_settings(plan, settings, is_private)

        pythons = (
            [settings.python] if settings.python else [sys.executable, f"python{_PYTHON_VERSION}"]
        )
        description = _describe(plan, shares_path=is_private and not settings.python)
        description["variables"] = private.changed_variables() if private else {}
        for shuffle in description["shuffles"]:
            shuffle["partitions"] = shuffle["partitions"] or settings.reducers or 0
        contents = {
            "pythons": [os.fsencode(f"{python}\n") for python in pythons],
            "plan": [marshal.dumps(description, 4)],
            "blobs": plan.blobs,
        }
        for name, parts in contents.items():
            self.files.append(self._make_file(parts))
            self.arguments.append(f"--side-file={name}={path_of(self.files[-1])}")
        self.arguments.append(f"--side-file=start.py={os.path.join(_TASK_FOLDER, 'start.py')}")

    def close(self) -> None:
        for file in self._made:
            file.close()

    def _make_file(self, contents: list[bytes]) -> IO[bytes]:
        self._made.append(file_of(contents))
        return self._made[-1]

    def _add_inputs(self, plan: Plan) -> None:
        for name, origin in plan.inputs.items():
            if isinstance(origin, Files):
                self._add_files(name, origin)
            elif isinstance(origin.place, str):
                self.arguments.append(f"--kept-input={name}={origin.place}")
                self.renamed[origin.place] = "cache()"
            elif isinstance(origin.place, bytes):
                self._add_open_file(name, self._make_file([origin.place]), "from_items")
            else:
                self._add_open_file(name, origin.place, "from_items")

    def _add_open_file(self, name: str, file: IO[bytes], shown: str) -> None:
        self.files.append(file)
        self.arguments.append(f"--named-input={name}={path_of(file)}")
        self.renamed[path_of(file)] = shown

    def _add_files(self, name: str, files: Files) -> None:
        # A path stays relative if it can, since the folder's own name must not be read as a glob.
        folder = "" if files.folder == os.getcwd() else files.folder
        for path in files.paths:
            if path in files.copies:
                self._add_open_file(
                    name, files.copies[path], "standard input" if path == "-" else path
                )
            else:
                whole = path if arguments.is_url(path) else os.path.join(folder, path)
                self.arguments.append(f"--named-input={name}={whole}")

    def _add_settings(self, plan: Plan, settings: Settings, is_private: bool) -> None:
        files = [origin for origin in plan.inputs.values() if not isinstance(origin, Stored)]
        bad_records = min(sum(each.max_bad_records for each in files), 2**62)
        flags = ["--quiet", f"--max-bad-records={bad_records}", *settings.job_flags]
        if not any(flag.startswith("--name=") for flag in flags):
            script = getattr(sys.modules.get("__main__"), "__file__", None) or "python"
            flags.append(f"--name={os.path.basename(script)}")
        if any(each.recursive for each in files):
            flags.append("--recursive")
        if any(each.table for each in files):
            flags.append("--surveys")
        # A private cluster's logs end with it, so what functions print is shown here.
        self.arguments += flags + (["--logs"] if is_private else settings.standing_flags)


def _describe(plan: Plan, shares_path: bool) -> dict[str, Any]:
    """What task/start.py reads. A task that shares this process's path needs no module sent."""
    modules = {}
    if not shares_path:
        from millrace import own_modules

        for name, module in own_modules.find(plan.needs).items():
            code = module.code and plan.add_blob(marshal.dumps(module.code))
            modules[name] = (module.file, code, module.folders)
    return plan.description | {
        "python": _PYTHON_VERSION,
        "millrace": _engine.VERSION,
        "path": [os.path.abspath(entry) for entry in sys.path] if shares_path else None,
        "modules": modules,
        "folder": os.getcwd(),
    }
