"""Puts a pickled function together again.

cloudpickle takes the function apart, and would name its own helpers for this. But importing those
takes longer than all the rest of a small task, so pickling.py names these instead.
"""

from __future__ import annotations

import builtins
from types import CellType, FunctionType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def make(*parts: Any) -> FunctionType:
    """A shell, which `fill` completes. The two steps let a function refer to itself."""
    parts[1]["__builtins__"] = builtins
    return FunctionType(*parts)


def fill(function: FunctionType, state: tuple[dict[str, Any], dict[str, Any]]) -> None:
    attributes, slots = state
    vars(function).update(attributes)
    for name, value in slots.items():
        if name == "__globals__":
            function.__globals__.update(value)
        elif name == "__closure__":
            for own, given in zip(function.__closure__ or (), value or (), strict=True):
                if given != CellType():
                    own.cell_contents = given.cell_contents
        elif name.startswith("__"):
            setattr(function, name, value)


def make_cell(*contents: object) -> CellType:
    return CellType(*contents)
