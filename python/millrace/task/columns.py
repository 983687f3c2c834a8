"""Finds an item's column by its name, and gives a cell its type."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from numbers import Number

from millrace.errors import BadRecord, JobError, shown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TRUTHS = {"true": True, "t": True, "yes": True, "y": True, "1": True}
_TRUTHS |= {"false": False, "f": False, "no": False, "n": False, "0": False}


def match(name: str, names: Iterable[object]) -> str | None:
    """The one of `names` that is `name`, or else differs from it only in letter case."""
    wanted = name.casefold()
    alike = [each for each in names if isinstance(each, str) and each.casefold() == wanted]
    if len(alike) > 1 and name not in alike:
        raise JobError(
            f"the columns {alike[0]!r} and {alike[1]!r} are both named {name!r}; give the letter "
            "case of the one that you mean"
        )
    return name if name in alike else alike[0] if alike else None


def find(item: object, name: str) -> Any:
    """NotImplemented if the item lacks it. A name with dots may be a path."""
    if isinstance(item, Mapping):
        return _find_within(item, name)
    is_record = hasattr(item, "_fields") or not isinstance(item, str | bytes | tuple | list)
    if is_record and hasattr(item, name):
        return getattr(item, name)
    raise JobError(
        f"the key {name!r} names a column, but the item {shown(item)} is no dict, and has no such "
        "field; give a function as the key"
    )


def _find_within(value: object, path: str) -> Any:
    if isinstance(value, list):
        value = {str(index): element for index, element in enumerate(value)}
    if not isinstance(value, Mapping):
        return NotImplemented
    if (name := path if path in value else match(path, value)) is not None:
        return value[name]
    for dot in (at for at, character in enumerate(path) if character == "."):
        found = _find_within(_find_within(value, path[:dot]), path[dot + 1 :])
        if found is not NotImplemented:
            return found
    return NotImplemented


def explain_absence(item: Mapping[object, object], name: str) -> str:
    return f"no item has the column {name!r}; one of them has {shown(list(item))}"


def is_number(kind: object) -> bool:
    """Whether a text table's cell goes through the engine's reading of numbers first."""
    if kind is bool:
        return False
    return isinstance(kind, type) and issubclass(kind, Number)


def convert(name: str, kind: Any, cell: object) -> object:
    """`cell` is text, or a value from JSON or Parquet."""
    text = str(cell)
    if cell is None or (kind is not str and not text.strip()):
        return None
    try:
        if kind is bool:
            return _TRUTHS[text.strip().lower()]
        if kind is date or kind is datetime:
            return kind.fromisoformat(text.strip())
        if is_number(kind) and issubclass(kind, int):
            return kind(_whole_number(text))
        return kind(text if kind is str or is_number(kind) else cell)
    except (ArithmeticError, LookupError, ValueError) as error:
        wanted = {
            bool: "true or false",
            int: "a whole number",
            date: "a date such as 2026-03-01; for another spelling, give a function as the type",
            datetime: "a time such as 2026-03-01 09:30; for another, give a function as the type",
        }.get(kind, f"what {getattr(kind, '__name__', kind)} takes ({error})")
        raise BadRecord(f"{name} is {shown(cell)}: want {wanted}") from None


def parse_json_object(line: bytes) -> dict[str, Any] | None:
    import json

    try:
        parsed = json.loads(line.decode())
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def convert_json_number(name: str, kind: Any, line: str) -> object:
    """From its digits as the line has them, if the type can keep those."""
    import json

    parse_float = str if kind is str or is_number(kind) else float
    return convert(name, kind, find(json.loads(line, parse_float=parse_float), name))


def _whole_number(text: str) -> int:
    """Programs that keep whole numbers as floats write 3.0 and 1e+06."""
    from decimal import Decimal

    number = Decimal(text)
    if number != number.to_integral_value() or number.adjusted() > 4_000:
        raise ValueError
    return int(number)
