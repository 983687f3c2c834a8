"""Checks what the user passes to the package, and puts it in the plan's terms."""

import operator
import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from millrace.pickling import Pickled, dump_function
from millrace.plan import Key

PathLike = str | os.PathLike[str]
KeyPart = str | Callable[[Any], Any]
KeyLike = KeyPart | Sequence[KeyPart]


def function(call: str, given: object) -> Pickled:
    if not callable(given):
        raise TypeError(f"{call} wants a function, not {given!r}")
    return dump_function(given)


def key(name: str, given: KeyLike) -> Key:
    parts = given if isinstance(given, tuple | list) else [given]
    if not parts or not all(isinstance(part, str) or callable(part) for part in parts):
        raise TypeError(
            f"{name} must be a function, a column's name, or a tuple of those, not {given!r}"
        )
    return Key(
        tuple(
            str.__str__(part) if isinstance(part, str) else dump_function(part) for part in parts
        ),
        is_tuple=parts is given,
    )


def optional_key(name: str, given: KeyLike | None) -> Key | None:
    return None if given is None else key(name, given)


def whole_number(name: str, given: int, least: int = 0, most: int = 2**62) -> int:
    number = operator.index(given)
    if not least <= number <= most:
        wanted = f"{least} or more" if number < least else f"at most {most:,}"
        raise ValueError(f"{name} must be {wanted}, not {number}")
    return number


def partitions(name: str, given: int) -> int:
    return whole_number(name, given, 1, 10_000)


def one_of(name: str, given: str, choices: Sequence[str], advice: str = "") -> str:
    if not isinstance(given, str) or given.lower() not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {given!r}{advice}")
    return given.lower()


def names(name: str, given: Iterable[str]) -> list[str]:
    listed = [given] if isinstance(given, str) else list(given)
    if not listed or not all(isinstance(each, str) for each in listed):
        raise TypeError(f"{name} must name one column or more, each as a str, not {given!r}")
    if len(set(listed)) < len(listed):
        raise ValueError(f"{name} has a name twice: {listed}")
    return [str.__str__(each) for each in listed]


def path(given: PathLike) -> str:
    text = os.path.expanduser(os.fsdecode(given))
    if not text or "\0" in text:
        raise ValueError(f"{given!r} is not a path")
    if re.match(r"s3[an]?:/(?!/)", text, re.I):
        raise ValueError(
            f"{text} lacks a slash, as a URL does once it is a Path; give s3://BUCKET/KEY as a str"
        )
    return text


def is_url(path: str) -> bool:
    return re.match(r"\w+://", path) is not None
