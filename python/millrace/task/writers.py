"""The last steps of a job. A writer turns an iterator of items into one of chunks, as
python/engine/output.h describes them.
"""

from __future__ import annotations

from itertools import islice

from millrace import _engine
from millrace.errors import JobError, shown
from millrace.task import loading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    Chunk = tuple[bytes, int, str | None]
    Writer = Callable[[Iterator[Any]], Iterator[Chunk]]

MOST_COLLECTED_ITEMS = 10_000_000
MOST_COLLECTED_BYTES = 1 << 30


def first(count: int) -> Callable[[Iterator[Any]], Iterable[Any]]:
    return lambda items: islice(items, count)


def counter() -> Callable[[Iterator[Any]], Iterable[int]]:
    return lambda items: [sum(1 for _ in items)]


def check_collected(count: int, size: int) -> None:
    if count > MOST_COLLECTED_ITEMS or size > MOST_COLLECTED_BYTES:
        raise JobError(
            f"the result is past collect()'s limit of {MOST_COLLECTED_ITEMS:,} items or "
            f"{MOST_COLLECTED_BYTES >> 30} GiB; write() it, or iterate over the dataset"
        )


def stored(is_collected: bool) -> Writer:
    """For items that are to be read back, by the script or by a later job."""

    def write(items: Iterator[Any]) -> Iterator[Chunk]:
        count = size = 0
        while (taken := _engine.take_item_lines(items))[1]:
            count, size = count + taken[1], size + len(taken[0])
            if is_collected:
                check_collected(count, size)
            yield *taken, None

    return write


def named(
    notes: object, factory: str, arguments: tuple[Any, ...]
) -> Callable[..., Iterator[Chunk]]:
    """Has another writer make a file of each group."""
    write = loading.load_function((factory, arguments, True), notes)
    keys: dict[str, object] = {}

    def write_group(key: object, items: Iterator[Any]) -> Iterator[Chunk]:
        name = "-".join(map(str, key)) if isinstance(key, tuple) else str(key)
        if keys.setdefault(name, key) is not key:
            raise JobError(
                f"the keys {shown(keys[name])} and {shown(key)} would both be written to the file "
                f"part-{name}; give `by` a function that tells them apart"
            )
        for data, count, _ in write(items):
            yield data, count, name

    return write_group
