"""Pickles the items that the engine has no encoding of its own for.

A class of the user's script cannot be imported by a task, so cloudpickle would put the whole class
into every item. Instead the script numbers such classes, sends each once with the job, and an item
has only the number. That also brings collected items back as instances of the script's own class.
"""

from __future__ import annotations

import io

from millrace.errors import JobError, shown
from millrace.task import loading

TYPE_CHECKING = False
if TYPE_CHECKING:
    import pickle
    from typing import Any
else:
    import _pickle as pickle  # The same, without the import of `re`.

classes: dict[int, type] = {}
numbers: dict[type, int] = {}

# A bare object() is nothing but its identity, so all of a task's copies of one must be the same.
_markers: dict[int, object] = {}
_marker_numbers: dict[object, int] = {}


def marker_numbered(number: int) -> object:
    marker = _markers.setdefault(number, object())
    _marker_numbers[marker] = number
    return marker


def reduce_marker(marker: object, is_script: bool) -> Any:
    if is_script:
        _markers[_marker_numbers.setdefault(marker, id(marker))] = marker
    number = _marker_numbers.get(marker)
    return NotImplemented if number is None else (marker_numbered, (number,))


def add_classes(numbered: dict[int, type]) -> None:
    classes.update(numbered)
    numbers.update((cls, number) for number, cls in numbered.items())


def class_numbered(number: int) -> type:
    if number not in classes:
        loading.load_class(number)
    return classes[number]


def _is_standard(item: Any) -> bool:
    """Whether plain pickle will do, which spares a task the import of cloudpickle."""
    module = type(item).__module__
    if module == "datetime":
        return type(getattr(item, "tzinfo", None)).__module__ in ("builtins", "datetime")
    return module == "decimal" or type(item) is int


def dumps(item: object) -> bytes:
    if _is_standard(item):
        return pickle.dumps(item, 5)
    import millrace.pickling

    try:
        return millrace.pickling.dump_item(item)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise JobError(
            f"the item {shown(item)} cannot be pickled ({error}); turn it into plain data first, "
            "as list() does for an iterator"
        ) from None


def loads(pickled: bytes) -> object:
    loading.use_site_packages()
    return pickle.loads(pickled)


def load_with_classes(pickled: bytes) -> object:
    """Loads what pickling.dump_function has made, and learns the numbers of its classes."""
    loading.use_site_packages()
    unpickler = pickle.Unpickler(io.BytesIO(pickled))
    value = unpickler.load()
    add_classes(unpickler.load())
    return value
