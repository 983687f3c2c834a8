"""Takes items as rows of a table, and writes those as CSV or TSV."""

from __future__ import annotations

from millrace import _engine
from millrace.errors import JobError, shown
from millrace.task import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator
    from typing import Any

    from millrace.task.writers import Chunk, Writer

MOST_COLUMNS = 65_536


def check_width(names: Collection[object]) -> None:
    if len(names) > MOST_COLUMNS:
        raise JobError(
            f"the dicts have more than {MOST_COLUMNS:,} different keys in all, which is the limit "
            "for columns; put each dict under one key, or in a tuple"
        )


def as_row(item: Any, names: list[str] | None) -> dict[Any, Any]:
    """A tuple's fields take `names`, or else numbers from 1. Any plain value is one field."""
    if isinstance(item, dict):
        return item
    if not (names and isinstance(item, tuple)) and (fields := text.as_dict(item)):
        return fields
    cells = item if isinstance(item, tuple | list) else (item,)
    if names and len(names) != len(cells):
        raise JobError(f"the item {shown(item)} does not have one field for each of {shown(names)}")
    return dict(zip(names or map(str, range(1, len(cells) + 1)), cells, strict=True))


def rows_of(items: Iterator[Any], names: list[Any], are_given: bool) -> Iterator[list[Any]]:
    """Each item's cells, in the order of `names`."""
    known = set(names)
    for item in items:
        row = as_row(item, names if are_given else None)
        if not known.issuperset(row):
            raise JobError(
                f"an item has {shown([name for name in row if name not in known])}, which the "
                f"columns {shown(names)} lack; add that to them, or leave it out with map"
            )
        yield [*map(row.get, names)]


class Names:
    """Notes the columns of a task's items, and whether any item has names for its own."""

    def __init__(self) -> None:
        self._names: dict[Any, None] = {}
        self._are_named = False

    def see(self, item: object) -> None:
        row = as_row(item, None)
        if not self._names.keys() >= row.keys():
            self._are_named |= row is item or text.as_dict(item) is not None
            self._names |= dict.fromkeys(row)
            check_width(self._names)

    def note(self) -> tuple[list[Any], bool]:
        return list(self._names), self._are_named


def writer(notes: list[tuple[list[Any], bool]], has_tabs: bool, given: list[str] | None) -> Writer:
    names = given or list(dict.fromkeys(name for seen, _ in notes for name in seen))
    has_header = bool(given) or any(are_named for _, are_named in notes)
    header = _engine.take_table_lines(iter([names] * has_header), has_tabs, b"")[0]

    def write(items: Iterator[Any]) -> Iterator[Chunk]:
        yield header, 0, None
        rows = rows_of(items, names, bool(given))
        while (taken := _engine.take_table_lines(rows, has_tabs, header))[1]:
            yield *taken, None

    return write
