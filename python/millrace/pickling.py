"""Pickles functions and items with cloudpickle, and notes what a task will need to load them."""

import functools
import importlib
import io
import itertools
import marshal
import types
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from millrace import pickled_items
from millrace.errors import JobError
from millrace.task import functions


@dataclass
class Needs:
    classes: set[int] = field(default_factory=set)  # As pickled_items numbers them.
    modules: set[str] = field(default_factory=set)  # That loading will import.
    code: set[CodeType] = field(default_factory=set)  # That may import more when it runs.

    def add(self, other: "Needs") -> None:
        self.classes |= other.classes
        self.modules |= other.modules
        self.code |= other.code


@dataclass(frozen=True, eq=False)
class Pickled:
    """Two pickles in a row: a value, and then the numbered classes that came with it."""

    data: bytes
    needs: Needs


# Set while from_items stores its items. A task has none, and numbers no class.
needs_of_items: ContextVar[Needs | None] = ContextVar("needs_of_items", default=None)
_class_numbers = itertools.count()
_TYPE_NAMES = {kind: name for name, kind in vars(types).items() if isinstance(kind, type)}
_CachedFunction: Any = type(functools.cache(len))


def _is_importable(function: Any) -> bool:
    return function.__module__ != "__main__" and "<locals>" not in function.__qualname__


def _cache_calls(function: Callable[..., Any], parameters: dict[str, Any]) -> object:
    return functools.lru_cache(**parameters)(function)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Where it can, it makes pickles that load without cloudpickle: see task/functions.py."""

    def __init__(self, needs: Needs | None) -> None:
        self.file = io.BytesIO()
        self.needs = needs
        super().__init__(self.file, protocol=5)

    def reducer_override(self, value: Any) -> Any:
        if type(value) is object:
            return pickled_items.reduce_marker(value, is_script=self.needs is not None)
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)  # cloudpickle would drop its file's name.
        if isinstance(value, CellType):
            return functions.make_cell, () if value == CellType() else (value.cell_contents,)
        if isinstance(value, type) and value in _TYPE_NAMES:
            return getattr, (types, _TYPE_NAMES[value])  # As in an annotation such as list[str].
        if isinstance(value, _CachedFunction) and not _is_importable(value):
            # It would pickle as its name alone, which a task cannot find in the script.
            return _cache_calls, (value.__wrapped__, value.cache_parameters())
        by_value = super().reducer_override(value)
        if self.needs is not None:
            self._note(value, by_value is not NotImplemented, self.needs)
        if isinstance(value, FunctionType) and by_value is not NotImplemented:
            return functions.make, *by_value[1:5], functions.fill
        if isinstance(value, ModuleType) and len(self.dispatch_table[ModuleType](value)[1]) == 1:
            return importlib.import_module, (value.__name__,)  # It travels by its name alone.
        return by_value

    @staticmethod
    def _note(value: object, is_by_value: bool, needs: Needs) -> None:
        if isinstance(value, ModuleType):
            needs.modules.add(value.__name__)
        elif isinstance(value, _CachedFunction):
            needs.modules.add(value.__module__)
        elif not isinstance(value, type | FunctionType) or value.__module__ == "builtins":
            return
        elif not is_by_value:
            needs.modules.add(value.__module__)
        elif isinstance(value, FunctionType):
            needs.code.add(value.__code__)
        else:
            if value not in pickled_items.numbers:
                pickled_items.add_classes({next(_class_numbers): value})
            needs.classes.add(pickled_items.numbers[value])


class _ItemPickler(_Pickler):
    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, type):
            return super().reducer_override(value)
        if value not in pickled_items.numbers:
            reduced = super().reducer_override(value)
            if value not in pickled_items.numbers:
                return reduced
        if self.needs is not None:
            self.needs.classes.add(pickled_items.numbers[value])
        return pickled_items.class_numbered, (pickled_items.numbers[value],)


def dump_item(item: object) -> bytes:
    pickler = _ItemPickler(needs_of_items.get())
    pickler.dump(item)
    return pickler.file.getvalue()


def dump_function(function: object) -> Pickled:
    """Takes a copy of the function, and of all that it refers to, as they are now."""
    needs = Needs()
    pickler = _Pickler(needs)
    try:
        pickler.dump(function)
    except Exception as error:
        raise JobError(_explain(function, error)) from None
    pickler.dump({number: pickled_items.classes[number] for number in needs.classes})
    return Pickled(pickler.file.getvalue(), needs)


def _explain(function: object, error: Exception) -> str:
    name = getattr(function, "__qualname__", None) or repr(function)
    if isinstance(function, FunctionType):
        name += f" ({function.__code__.co_filename}, line {function.__code__.co_firstlineno})"
    culprit = _find_unpicklable(function, set())
    return (
        f"the function {name} cannot be pickled for the workers"
        + (f", because it uses `{culprit}`" if culprit else "")
        + f": {error}. Make such a thing within the function; map_partitions can make it once for "
        "many items"
    )


def _find_unpicklable(function: object, seen: set[object]) -> str | None:
    """The name of a variable that the function, or one that it calls, uses and cannot pickle."""
    import inspect

    if not isinstance(function, FunctionType) or function in seen:
        return None
    seen.add(function)
    variables = inspect.getclosurevars(function)
    for name, value in {**variables.globals, **variables.nonlocals}.items():
        try:
            _Pickler(None).dump(value)
        except Exception:
            return _find_unpicklable(value, seen) or name
    return None
