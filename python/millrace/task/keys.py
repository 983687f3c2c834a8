"""The keys that python/engine/keys.cc does not know by their exact type."""

from __future__ import annotations

from datetime import UTC, date, datetime, timedelta

from millrace.errors import JobError, shown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NO_TIME, _DATE, _NAIVE_TIME, _AWARE_TIME = range(4)
_NAIVE_EPOCH = datetime(1970, 1, 1)
_AWARE_EPOCH = _NAIVE_EPOCH.replace(tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

# A Decimal is cut off after this many bits, which tell apart any two of that many digits.
_DECIMAL_BITS, _MOST_DECIMAL_DIGITS, _MOST_DECIMAL_EXPONENT = 400, 100, 10_000

_EXACT: dict[type, Any] = {
    int: int.__index__,
    float: float.__float__,
    str: str.__str__,
    bytes: bytes.__bytes__,
    tuple: tuple,
}


def simplify(key: Any) -> tuple[object, int, int]:
    """A key of a built-in type that compares alike; what kind of time it counts, if any; and a
    power of two to multiply it by.
    """
    kind = type(key)
    if _compares_as(kind, datetime):
        return _simplify_time(key, 0)
    if issubclass(kind, datetime) and hasattr(key, "nanosecond") and key == key:  # From pandas.
        return _simplify_time(key.to_pydatetime(warn=False), key.nanosecond)
    if _compares_as(kind, date):
        return key.toordinal(), _DATE, 0
    for base, to_exact in _EXACT.items():
        if _compares_as(kind, base):
            return to_exact(key), _NO_TIME, 0
    if kind.__module__ == "decimal" and kind.__name__ == "Decimal":
        return _simplify_decimal(key)
    is_numpy_scalar = kind.__module__ == "numpy" and kind.__name__ != "ndarray"
    if is_numpy_scalar and key.dtype.kind in "biufSU" and type(key.item()) is not kind:
        return key.item(), _NO_TIME, 0
    raise JobError(
        f"a key of type {kind.__qualname__} cannot be ordered: {shown(key)}; a key must be None, a "
        "bool, a number, a str, bytes, a date, a datetime, or a tuple of those"
    )


def _compares_as(kind: Any, base: Any) -> bool:
    return issubclass(kind, base) and kind.__eq__ is base.__eq__ and kind.__lt__ is base.__lt__


def _simplify_time(time: datetime, nanoseconds: int) -> tuple[object, int, int]:
    is_naive = time.utcoffset() is None
    microseconds = (time - (_NAIVE_EPOCH if is_naive else _AWARE_EPOCH)) // _MICROSECOND
    return microseconds * 1000 + nanoseconds, _NAIVE_TIME if is_naive else _AWARE_TIME, 0


def _simplify_decimal(key: Any) -> tuple[object, int, int]:
    if not key.is_finite() or not key:
        return float("nan" if key.is_nan() else key), _NO_TIME, 0
    digits = len(key.as_tuple().digits)
    if digits > _MOST_DECIMAL_DIGITS or abs(key.adjusted()) > _MOST_DECIMAL_EXPONENT:
        raise JobError(
            f"the key {shown(key)} is past the limit of {_MOST_DECIMAL_DIGITS} digits and an "
            f"exponent of {_MOST_DECIMAL_EXPONENT:,}; round it"
        )
    above, below = key.as_integer_ratio()
    if below == 1:
        return above, _NO_TIME, 0
    shift = _DECIMAL_BITS + below.bit_length()
    return (above << shift) // below, _NO_TIME, -shift
