"""Takes items as rows of a table, and writes those as CSV or TSV."""

from __future__ import annotations

from millrace.errors import JobError, shown
from millrace.task import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator
    from typing import Any

    from millrace.task.writers import Chunk, Writer

MOST_COLUMNS = 65_536
_CHUNK_CHARACTERS = 1 << 15
_SPELLED_BY_CSV = frozenset([str, int, float, bool, type(None)])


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


class _Lines:
    """A file for csv.writer. That quotes a CR only if its lines end in one, so they do at first."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.size = 0

    def write(self, line: str) -> None:
        self.lines.append(line[:-2])
        self.size += len(line)

    def take(self) -> bytes:
        data = text.encoded("\n".join([*self.lines, ""]))
        self.lines, self.size = [], 0
        return data


def writer(notes: list[tuple[list[Any], bool]], has_tabs: bool, given: list[str] | None) -> Writer:
    import csv

    names = given or list(dict.fromkeys(name for seen, _ in notes for name in seen))
    has_header = bool(given) or any(are_named for _, are_named in notes)

    def write(items: Iterator[Any]) -> Iterator[Chunk]:
        file = _Lines()
        table = csv.writer(file, delimiter="\t" if has_tabs else ",", lineterminator="\r\n")
        if has_header:
            table.writerow(names)
            yield file.take(), 0, None
        for cells in rows_of(items, names, bool(given)):
            is_plain = _SPELLED_BY_CSV.issuperset(map(type, cells))
            table.writerow(cells if is_plain else map(text.cell, cells))
            if file.size >= _CHUNK_CHARACTERS:
                count = len(file.lines)
                yield file.take(), count, None
        count = len(file.lines)
        yield file.take(), count, None

    return write
