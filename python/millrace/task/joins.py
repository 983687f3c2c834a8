"""Merges the dicts that a join has matched.

Rows need not all have the same columns, and an unmatched one needs the other side's. So each task
that writes to the join notes the columns that it has seen, and every reader names them alike.
"""

from __future__ import annotations

from millrace import _engine
from millrace.task import columns
from millrace.task.tables import check_width

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Note = tuple[bool, list[Any], bool, dict[Any, bool]]

_SUFFIX = "_right"


class Columns:
    def __init__(self, is_right: bool) -> None:
        self._is_right = is_right
        self._names: dict[Any, Any] = {}
        self._has_only_dicts = True
        self._is_text: dict[Any, bool] = {}  # For some columns, of their first str or number.

    def see(self, item: object) -> None:
        if not isinstance(item, dict):
            self._has_only_dicts = False
        elif not self._names.keys() >= item.keys():
            self._names |= dict.fromkeys(item)
            check_width(self._names)
            cells = (
                (name, cell) for name, cell in item.items() if isinstance(cell, str | int | float)
            )
            self._is_text = {name: isinstance(cell, str) for name, cell in cells} | self._is_text

    def note(self) -> Note:
        return self._is_right, list(self._names), self._has_only_dicts, self._is_text


def merger(
    notes: list[Note], left_key: list[str | None], right_key: list[str | None], how: str
) -> Callable[[tuple[Any, Any]], Any]:
    """Each key has the names of its parts that are columns, and None for any other."""
    if not all(has_only_dicts for _, _, has_only_dicts, _ in notes):
        return lambda pair: pair
    left_nulls, right_nulls = (
        dict.fromkeys(name for is_right, names, *_ in notes if is_right == side for name in names)
        for side in (False, True)
    )
    # An unmatched right row's key goes in left's column, so it stays if left has none.
    moved = {}
    kept = dict(right_nulls)
    for left_name, right_name in zip(left_key, right_key, strict=False):
        target = left_name and columns.match(left_name, left_nulls)
        source = right_name and columns.match(right_name, right_nulls)
        if source and target:
            moved[target] = source
            _warn_of_text_and_numbers(notes, target, source)
        if source and (target or how != "full"):
            kept.pop(source, None)
    targets = _name_right_columns(list(left_nulls), list(kept))
    target_nulls = dict.fromkeys(targets.values())

    def merge(pair: tuple[Any, Any]) -> Any:
        left, right = pair
        if right is None:
            return {**left, **target_nulls}
        if left is None:
            left = left_nulls | {target: right.get(source) for target, source in moved.items()}
        row = dict(left)
        for name, cell in right.items():
            if name in targets:
                row[targets[name]] = cell
        return row

    return merge


def _warn_of_text_and_numbers(notes: list[Note], left_name: str, right_name: str) -> None:
    left, right = (
        {is_text[name] for is_right, *_, is_text in notes if is_right == side and name in is_text}
        for side, name in ((False, left_name), (True, right_name))
    )
    if left and right and not left & right:
        _engine.warn(
            f"the join's column {left_name!r} has text on one side and numbers on the other, which "
            "never match; read_rows can convert it with `types`"
        )


def _name_right_columns(left: list[Any], right: list[Any]) -> dict[Any, Any]:
    def folded(name: object) -> object:
        return name.casefold() if isinstance(name, str) else name

    of_left = {folded(name) for name in left}
    taken = of_left | {folded(name) for name in right}
    targets = {}
    for name in right:
        target = name
        while folded(name) in of_left and folded(target) in taken:
            target = f"{target}{_SUFFIX}"
        taken.add(folded(target))
        targets[name] = target
    return targets
