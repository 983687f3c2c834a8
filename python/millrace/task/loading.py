"""Loads what has come with the job: its functions, the script's classes, and its own modules."""

from __future__ import annotations

import marshal
import posix  # As in start.py.
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

_plan: dict[str, Any] = {}
_blobs = -1
_needs_site = False
_loaded: dict[tuple[int, int], Any] = {}


def start(plan: dict[str, Any]) -> None:
    global _plan, _blobs, _needs_site
    _plan, _blobs, _needs_site = plan, posix.open("blobs", posix.O_RDONLY), plan["path"] is not None
    if plan["modules"]:
        sys.meta_path.insert(0, _SentModules())  # type: ignore[arg-type]
    for name, text in plan["variables"].items():
        import os

        os.environ.pop(name, None) if text is None else os.environ.update({name: text})
    # A relative path then means to a function what it does to the script.
    if posix.access(plan["folder"], posix.X_OK):
        posix.chdir(plan["folder"])


def use_site_packages() -> None:
    """Runs the .pth files, which can take longer than all the rest of a small task."""
    global _needs_site
    if _needs_site:
        import site

        _needs_site = False
        site.main()


def load_function(reference: tuple[Any, ...], notes: object = None) -> Any:
    """`reference` is from plan.py: where a pickle is, or how to make a Builtin."""
    if isinstance(reference[0], str):
        factory, arguments, takes_notes = reference
        module, name = factory.split(".")
        make = getattr(__import__(f"millrace.task.{module}", fromlist=[name]), name)
        return make(notes, *arguments) if takes_notes else make(*arguments)
    place = reference[0], reference[1]
    if place not in _loaded:
        from millrace import pickled_items

        _loaded[place] = pickled_items.load_with_classes(_read(*place))
    return _loaded[place]


def load_class(number: int) -> None:
    load_function(_plan["classes"][number])


def _read(offset: int, size: int) -> bytes:
    return posix.pread(_blobs, size, offset)


class _SentModules:
    """The finder and the loader of the modules that own_modules.py has found."""

    def find_spec(self, name: str, *_: object) -> object:
        if name not in _plan["modules"]:
            return None
        from importlib.machinery import ModuleSpec

        file, _code, folders = _plan["modules"][name]
        spec = ModuleSpec(name, self, origin=file)  # type: ignore[arg-type]
        spec.has_location = file is not None
        spec.submodule_search_locations = folders
        return spec

    def create_module(self, _: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if code := _plan["modules"][module.__name__][1]:
            exec(marshal.loads(_read(*code)), vars(module))
