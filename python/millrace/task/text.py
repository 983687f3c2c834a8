"""Writes items as lines: plain ones, or JSON."""

from __future__ import annotations

from millrace import _engine
from millrace.errors import JobError, shown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from millrace.task.writers import Chunk, Writer

_encode_json: Callable[[object], str] | None = None


def writer(_notes: object, is_json: bool) -> Writer:
    def write(items: Iterator[Any]) -> Iterator[Chunk]:
        if is_json:
            items = (to_json(as_dict(item) or item) for item in items)
        while (taken := _engine.take_text_lines(items))[1]:
            yield *taken, None

    return write


def as_dict(item: Any) -> dict[str, Any] | None:
    """The fields of a named tuple or a dataclass."""
    names = getattr(type(item), "_fields", None) or getattr(
        type(item), "__dataclass_fields__", None
    )
    return {name: getattr(item, name) for name in names} if names else None


def to_json(value: object) -> str:
    global _encode_json
    if _encode_json is None:
        from json import JSONEncoder

        _encode_json = JSONEncoder(ensure_ascii=False, allow_nan=False, default=_for_json).encode
    try:
        return _encode_json(value)
    except (TypeError, ValueError) as error:
        raise JobError(f"cannot write {shown(value)} as JSON: {error}; convert it first") from None


def _for_json(value: Any) -> object:
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if hasattr(value, "isoformat") and value != value:
        return None  # pandas' missing time.
    for method in ("isoformat", "tolist"):  # Those of dates, and of numpy's values.
        if hasattr(value, method):
            return getattr(value, method)()
    if type(value).__module__ in ("decimal", "uuid", "pathlib"):
        return str(value)
    if fields := as_dict(value):
        return fields
    raise TypeError(f"JSON has no {type(value).__qualname__}")


def cell(value: Any) -> bytes:
    """One value as text, unless python/engine/output.cc knows its exact type."""
    if isinstance(value, bytes | bytearray):
        return bytes(value)
    if isinstance(value, str):
        return str.encode(value)
    # The str of a collection may leave some of it out, as that of a numpy array does.
    if hasattr(value, "__len__") or as_dict(value):
        return to_json(value).encode()
    kind: Any = type(value)
    if kind.__str__ is object.__str__ and not isinstance(value, int | float | complex):
        raise JobError(
            f"cannot write {shown(value)}, which has no text of its own; convert it first"
        )
    return str(value).encode()
