"""The calls on a dataset."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, NoReturn, TypeVar

from millrace import arguments, results
from millrace.arguments import KeyLike, PathLike
from millrace.plan import Builtin, Feed, Key, Shuffle, Step, Stream, in_one_round

T = TypeVar("T")
U = TypeVar("U")
K = TypeVar("K")
V = TypeVar("V")

_JOINS = ("inner", "left", "full", "semi", "anti")


class Dataset(Generic[T]):
    """A sequence of items that may be larger than memory.

    read_lines, read_rows and from_items make one. Calls that give another dataset only note what is
    to be done, and take a copy of their function and its variables. write, collect, count, take,
    cache and iteration each run the whole chain as one job.

    A key is a function of the item, a column's name, or a tuple of those. It must give None, a
    bool, a number, a str, bytes, a date, a datetime, or a tuple of those; keys then group and sort
    as == and < say. An item may be anything that pickles.

    A function may run more than once for an item, so it should have no effect but its result.
    """

    def __init__(self, streams: tuple[Stream, ...]) -> None:
        """For the package's own use."""
        self._streams = streams

    def map(self, function: Callable[[T], U]) -> Dataset[U]:
        """What `function` returns for each item."""
        return self._step("map", function)

    def flat_map(self, function: Callable[[T], Iterable[U]]) -> Dataset[U]:
        """All that `function` yields, or returns in an iterable, for each item."""
        return self._step("flat_map", function)

    def filter(self, function: Callable[[T], object]) -> Dataset[T]:
        """The items for which `function` returns something true."""
        return self._step("filter", function)

    def map_partitions(self, function: Callable[[Iterator[T]], Iterable[U]]) -> Dataset[U]:
        """All that `function` yields, given an iterator over one task's share of the items.

        It suits work that has a cost to set up, such as loading a model.
        """
        return self._step("map_partitions", function)

    def union(self, *others: Dataset[T]) -> Dataset[T]:
        """These items, and then each other dataset's. Repeats stay."""
        return Dataset(sum((_streams_of("union", other) for other in others), self._streams))

    def repartition(self, count: int) -> Dataset[T]:
        """The same items, dealt out in turn to `count` tasks.

        Tasks are otherwise sized by their bytes, so this is for few items that each take long.
        """
        partitions = arguments.partitions("count", count)
        return _read(Shuffle("repartition", "deal", self._feeds(), partitions=partitions))

    def count_by_value(self) -> Dataset[tuple[T, int]]:
        """A pair of each different item and how often it comes. The items must be fit for keys."""
        return _read(Shuffle("count_by_value", "count", self._feeds()))

    def distinct(self) -> Dataset[T]:
        """Each different item once. The items must be keys, or lists, sets or dicts of those."""
        return _read(Shuffle("distinct", "distinct", self._feeds()))

    def reduce_by_key(
        self: Dataset[tuple[K, V]], function: Callable[[V, V], V]
    ) -> Dataset[tuple[K, V]]:
        """Of pairs (key, value): a pair for each key, with its values folded by `function`.

        The function must be associative. It is given the values in their order. For sums,
        operator.add is the quickest.
        """
        fold = None if function is operator.add else arguments.function("reduce_by_key", function)
        return _read(Shuffle("reduce_by_key", "fold", self._feeds(), fold=fold))

    def group_by(self, key: KeyLike, order_by: KeyLike | None = None) -> Groups[T]:
        """The items of each key together, to be read by the result's map or flat_map.

        Within a group they come in order of `order_by`, and otherwise in the order that they had.
        A group is streamed, so it may be larger than memory.
        """
        feeds = self._feeds(arguments.key("key", key))
        order = arguments.optional_key("order_by", order_by)
        return Groups(Shuffle("group_by", "group", feeds, is_ordered=bool(order), order=order))

    def join(
        self, other: Dataset[Any], on: KeyLike, how: str = "inner", right_on: KeyLike | None = None
    ) -> Dataset[Any]:
        """Matches these items with those of `other` that have an equal key.

        Dicts are merged: left's columns, then right's without its key. A right column whose name
        left has too gains "_right", and the columns of a missing side are None. Any other items
        give pairs (left, right), with None for a missing side.

        Args:
            on: The key of both sides, or of the left if `right_on` is given.
            how: "inner"; "left" or "full", which keep the unmatched items of this side or of both;
                "semi" or "anti", which give this side's items that have a match, or none.
        """
        how = arguments.one_of("how", how, _JOINS, "; for a right join, swap the two datasets")
        left = arguments.key("on", on)
        right = arguments.optional_key("right_on", right_on) or left
        if left.is_tuple and right.is_tuple and len(left.parts) != len(right.parts):
            raise ValueError("on and right_on must have the same number of parts")
        merges = how not in ("semi", "anti")
        feeds = tuple(
            Feed(stream, key, is_right, Builtin("joins.Columns", (is_right,)) if merges else None)
            for is_right, key, side in ((False, left, self), (True, right, other))
            for stream in _streams_of("join", side)
        )
        matches = Stream(Shuffle("join", "join", feeds, how=how))
        merge = Builtin("joins.merger", (_columns(left), _columns(right), how), takes_notes=True)
        return Dataset((matches.then(Step("map", merge)) if merges else matches,))

    def sort(self, key: KeyLike | None = None, reverse: bool = False) -> Dataset[T]:
        """The items as sorted(items, key=key, reverse=reverse) would give them."""
        feeds = tuple(Feed(stream) for stream in in_one_round(self._streams))
        order = arguments.optional_key("key", key)
        return _read(
            Shuffle(
                "sort", "sort", feeds, is_ordered=True, order=order, is_descending=bool(reverse)
            )
        )

    def top(self, n: int, key: KeyLike | None = None, by: KeyLike | None = None) -> Dataset[T]:
        """The `n` items with the largest keys, largest first; with `by`, those of each group.

        Of items whose keys are equal, the earlier comes first.
        """
        limit = arguments.whole_number("n", n)
        group = Key((), is_tuple=True) if by is None else arguments.key("by", by)
        shuffle = Shuffle(
            "top",
            "top",
            self._feeds(group),
            is_ordered=True,
            order=arguments.optional_key("key", key),
            is_descending=True,
            limit=limit,
            partitions=1 if by is None else 0,
        )
        return _read(shuffle) if limit else Dataset(results.limited(self._streams, 0))

    def write(
        self,
        path: PathLike,
        format: str | None = None,
        overwrite: bool = False,
        *,
        by: KeyLike | None = None,
        columns: Iterable[str] | None = None,
        schema: Any = None,
        compress: str | None = None,
    ) -> None:
        """Runs the job, and makes the folder `path`, whole or not at all.

        Its parts, in order of their names, hold the items in order.

        Args:
            format: "csv", "tsv", "jsonl" or "parquet". With none, a str is written as a line, a
                tuple with tabs between its fields, and a dict or a list as a line of JSON.
            overwrite: Whether to replace an earlier job's output, once this one has succeeded.
            by: A key. Each of its values gets a file, such as part-1950.
            columns: For CSV, TSV and Parquet: the names of a tuple's fields, or the order of a
                dict's. By default there is a column for every name that any item has.
            schema: For Parquet, a pyarrow.Schema. By default the types are those of all the items.
            compress: "gzip" or "zstd".
        """
        results.write(self._streams, path, format, overwrite, by, columns, schema, compress)

    def collect(self) -> list[T]:
        """Runs the job, and returns its items. Past 10 million of them, or 1 GiB, it refuses."""
        return results.collect(self._streams)

    def count(self) -> int:
        """Runs the job, and returns how many items there are."""
        return results.count(self._streams)

    def take(self, n: int) -> list[T]:
        """Runs the job, and returns its first `n` items. Each last task stops at that many."""
        return results.take(self._streams, arguments.whole_number("n", n))

    def __iter__(self) -> Iterator[T]:
        """Runs the job, and then streams its items, however many there are."""
        return results.iterate(self._streams)

    def cache(self) -> Dataset[T]:
        """Runs the job now, and keeps the items on the cluster's disk. Returns this dataset.

        Later jobs start from that copy, instead of running the chain again. The copy is removed
        when nothing refers to the dataset any more, or when the process ends.
        """
        self._streams = results.cache(self._streams)
        return self

    def __repr__(self) -> str:
        return "<millrace.Dataset; take(5) shows its first items>"

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a Dataset cannot be used within a function; join it, or collect() it beforehand"
        )

    def _step(self, kind: str, function: object) -> Dataset[Any]:
        step = Step(kind, arguments.function(kind, function))
        return Dataset(tuple(stream.then(step) for stream in self._streams))

    def _feeds(self, key: Key | None = None) -> tuple[Feed, ...]:
        return tuple(Feed(stream, key) for stream in self._streams)


class Groups(Generic[T]):
    """What Dataset.group_by gives.

    Its functions are called as function(key, items). `items` is an iterator, which can be read
    once, and only until the function has finished with that group.
    """

    def __init__(self, shuffle: Shuffle) -> None:
        """For the package's own use."""
        self._shuffle = shuffle

    def map(self, function: Callable[[Any, Iterator[T]], U]) -> Dataset[U]:
        """What `function` returns for each group."""
        return self._step("map", function)

    def flat_map(self, function: Callable[[Any, Iterator[T]], Iterable[U]]) -> Dataset[U]:
        """All that `function` yields, or returns in an iterable, for each group."""
        return self._step("flat_map", function)

    def __repr__(self) -> str:
        return "<millrace.Groups; map or flat_map reads them>"

    def _step(self, kind: str, function: object) -> Dataset[Any]:
        step = Step(kind, arguments.function(kind, function), takes_groups=True)
        return Dataset((Stream(self._shuffle, (step,)),))


def _read(shuffle: Shuffle) -> Dataset[Any]:
    return Dataset((Stream(shuffle),))


def _streams_of(call: str, dataset: object) -> tuple[Stream, ...]:
    if not isinstance(dataset, Dataset):
        raise TypeError(f"{call} wants a Dataset, not a {type(dataset).__name__}; see from_items")
    return dataset._streams


def _columns(key: Key) -> list[str | None]:
    return [part if isinstance(part, str) else None for part in key.parts]
