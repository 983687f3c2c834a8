"""Finds the modules of the user's own that a job needs, so that they can travel with it."""

import dis
import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, SourceFileLoader
from importlib.util import find_spec
from types import CodeType

from millrace.pickling import Needs


@dataclass(frozen=True)
class Module:
    file: str | None  # A namespace package has neither this nor code.
    code: CodeType | None
    folders: list[str] | None  # Only a package has these.


def find(needs: Needs) -> dict[str, Module]:
    """By name. A package goes whole, and with it whatever of the user's own it imports."""
    # Its pickles name its own functions, so a worker's copy might not read them.
    found = dict(_whole(_spec_of("cloudpickle")))
    seen = {"__main__", "cloudpickle", "millrace"}
    wanted = [*needs.modules, *_imports(needs.code)]
    while wanted:
        name = wanted.pop().partition(".")[0]
        if name in seen:
            continue
        seen.add(name)
        spec = _spec_of(name)
        if spec is not None and _is_own(spec):
            modules = dict(_whole(spec))
            found |= modules
            wanted += _imports(module.code for module in modules.values() if module.code)
    return found


def _spec_of(name: str) -> ModuleSpec | None:
    try:
        return find_spec(name)
    except (ImportError, ValueError):
        return None


def _imports(codes: Iterable[object]) -> Iterator[str]:
    for code in codes:
        if isinstance(code, CodeType):
            for instruction in dis.get_instructions(code):
                if instruction.opname == "IMPORT_NAME" and instruction.argval:
                    yield instruction.argval
            yield from _imports(code.co_consts)


def _is_own(spec: ModuleSpec) -> bool:
    """Whether it is neither installed nor compiled, which is how a worker must have any other."""
    if spec.name in sys.stdlib_module_names:
        return False
    places = list(spec.submodule_search_locations or [spec.origin or ""])
    for place in places:
        is_installed = {"site-packages", "dist-packages"} & set(place.split(os.sep))
        if is_installed or place.startswith(sysconfig.get_path("stdlib") + os.sep):
            return False
    if spec.submodule_search_locations is None:
        return places[0].endswith(".py")
    names = (name for place in places for _, _, files in os.walk(place) for name in files)
    return not any(name.endswith(tuple(EXTENSION_SUFFIXES[:-1])) for name in names)


def _whole(spec: ModuleSpec | None) -> Iterator[tuple[str, Module]]:
    if spec is not None and spec.submodule_search_locations is not None:
        yield from _package(spec.name, list(spec.submodule_search_locations))
    elif spec is not None and spec.origin is not None:
        yield from _compiled(spec.name, spec.origin, None)


def _package(name: str, folders: list[str]) -> Iterator[tuple[str, Module]]:
    yield name, Module(None, None, folders)
    for entry in (entry for folder in folders for entry in os.scandir(folder)):
        stem = entry.name.removesuffix(".py")
        if entry.name == "__init__.py":
            yield from _compiled(name, entry.path, folders)
        elif not stem.isidentifier() or stem == "__pycache__":
            continue
        elif entry.is_dir(follow_symlinks=False):
            yield from _package(f"{name}.{stem}", [entry.path])
        elif stem != entry.name:
            yield from _compiled(f"{name}.{stem}", entry.path, None)


def _compiled(name: str, file: str, folders: list[str] | None) -> Iterator[tuple[str, Module]]:
    """Nothing for a file that the script could not import either."""
    try:
        yield name, Module(file, SourceFileLoader(name, file).get_code(name), folders)
    except (OSError, SyntaxError, ValueError):
        return
