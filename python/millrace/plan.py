"""A dataset as a graph, and the plan that tasks are given for it.

A dataset is some streams, end to end. A stream starts at an input or a shuffle, and goes through
steps that all run in one task. So a chain of calls needs a round only where it shuffles.
"""

import itertools
from dataclasses import dataclass, field, replace
from typing import IO, Any

from millrace import pickled_items
from millrace.pickling import Needs, Pickled, dump_function


@dataclass(frozen=True)
class Builtin:
    """A function of our own: what `factory`, in a module of millrace.task, makes of `arguments`."""

    factory: str
    arguments: tuple[Any, ...] = ()
    takes_notes: bool = False  # Those of the shuffle that its stream reads come first.


Function = Pickled | Builtin


@dataclass(frozen=True)
class Key:
    parts: tuple[str | Function, ...]  # A str is a column's name.
    is_tuple: bool


@dataclass(frozen=True)
class Step:
    kind: str  # map, flat_map, filter or map_partitions.
    function: Function
    takes_groups: bool = False


@dataclass(frozen=True, eq=False)
class Files:
    """The user's own."""

    paths: tuple[str, ...]
    folder: str  # Where relative paths start.
    encoding: str
    max_bad_records: int
    recursive: bool
    copies: dict[str, IO[bytes]]  # Of the paths that are pipes, which more than one job may read.
    table: dict[str, Any] | None = None  # The options of read_rows. None reads lines.


@dataclass(frozen=True, eq=False)
class Stored:
    """Items in this process's memory or file, or in a folder on the cluster that `keeper` keeps."""

    place: bytes | IO[bytes] | str
    needs: Needs
    keeper: object = None


@dataclass(frozen=True, eq=False)
class Stream:
    origin: "Files | Stored | Shuffle"
    steps: tuple[Step, ...] = ()

    def then(self, step: Step) -> "Stream":
        return replace(self, steps=(*self.steps, step))


@dataclass(frozen=True, eq=False)
class Feed:
    """A stream on its way into a shuffle."""

    stream: Stream
    key: Key | None = None  # Of its group. None is the item itself.
    is_right: bool = False  # Of a join.
    # Makes an object whose see(item) is shown every item of a task, and whose note() then goes to
    # all the shuffle's readers. Either every feed has one, or none.
    watcher: Builtin | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Shuffle:
    """python/engine/shuffle.h lists the kinds."""

    name: str  # Of its rounds.
    kind: str
    feeds: tuple[Feed, ...]
    is_ordered: bool = False
    order: Key | None = None
    is_descending: bool = False
    limit: int = 0
    fold: Function | None = None  # None is operator.add.
    how: str = ""
    partitions: int = 0  # 0 leaves it to the engine.
    serial: int = field(default_factory=itertools.count().__next__)


def gather(name: str, streams: tuple[Stream, ...], watcher: Builtin | None = None) -> Stream:
    """The same items in the same order, as one stream."""
    feeds = tuple(Feed(stream, watcher=watcher) for stream in streams)
    return Stream(Shuffle(name, "gather", feeds))


def in_one_round(streams: tuple[Stream, ...]) -> tuple[Stream, ...]:
    """For an output or a sort, whose tasks can read only inputs, or else only one shuffle."""
    if len(streams) == 1 or not any(isinstance(stream.origin, Shuffle) for stream in streams):
        return streams
    return (gather("union", streams),)


def _shuffles_before(streams: tuple[Stream, ...]) -> list[Shuffle]:
    """Each comes after those that it reads. A loop may chain too many for recursion."""
    found: set[Shuffle] = set()
    unvisited = list(streams)
    while unvisited:
        origin = unvisited.pop().origin
        if isinstance(origin, Shuffle) and origin not in found:
            found.add(origin)
            unvisited += (feed.stream for feed in origin.feeds)
    return sorted(found, key=lambda shuffle: shuffle.serial)


class Plan:
    """One job. `description` is plain data, which python/engine/job.cc reads.

    Pickles lie end to end in `blobs`, and the description says where, so that a task reads only
    those that it needs.
    """

    def __init__(self, output: tuple[Stream, ...], suffix: str = "", names_files: bool = False):
        self.blobs: list[bytes] = []
        self.inputs: dict[str, Files | Stored] = {}
        self.needs = Needs()
        self._blob_bytes = 0
        self._places: dict[Pickled, tuple[int, int]] = {}
        self._numbers = {shuffle: n for n, shuffle in enumerate(_shuffles_before(output))}
        self.description: dict[str, Any] = {
            "shuffles": [self._shuffle(shuffle) for shuffle in self._numbers],
            "output": [self._stream(stream) for stream in output],
            "suffix": suffix,
            "names_files": names_files,
            "classes": self._classes(),
        }

    def add_blob(self, blob: bytes) -> tuple[int, int]:
        """Returns its offset and its size."""
        self.blobs.append(blob)
        self._blob_bytes += len(blob)
        return self._blob_bytes - len(blob), len(blob)

    def _classes(self) -> dict[int, Any]:
        sent: dict[int, Any] = {}
        while unsent := self.needs.classes - sent.keys():
            sent |= {n: self._function(dump_function(pickled_items.classes[n])) for n in unsent}
        return sent

    def _function(self, function: Function | None) -> Any:
        if isinstance(function, Builtin):
            return function.factory, function.arguments, function.takes_notes
        if function is not None and function not in self._places:
            self._places[function] = self.add_blob(function.data)
            self.needs.add(function.needs)
        return None if function is None else self._places[function]

    def _key(self, key: Key | None) -> Any:
        if key is None:
            return None
        parts = [part if isinstance(part, str) else self._function(part) for part in key.parts]
        return {"parts": parts, "is_tuple": key.is_tuple}

    def _input(self, origin: Files | Stored) -> dict[str, Any]:
        # Each use has a name of its own, since the engine gives an input to one mapper of a round.
        name = f"input{len(self.inputs) + 1}"
        self.inputs[name] = origin
        if isinstance(origin, Stored):
            self.needs.add(origin.needs)
            return {"name": name, "kind": "items", "encoding": "", "max_bad_records": 0}
        table = origin.table and origin.table | {"types": self._function(origin.table["types"])}
        return {
            "name": name,
            "kind": "rows" if table else "lines",
            "encoding": origin.encoding,
            "max_bad_records": origin.max_bad_records,
            "table": table,
        }

    def _stream(self, stream: Stream) -> dict[str, Any]:
        origin = stream.origin
        return {
            "shuffle": self._numbers[origin] if isinstance(origin, Shuffle) else None,
            "input": None if isinstance(origin, Shuffle) else self._input(origin),
            "steps": [
                vars(step) | {"function": self._function(step.function)} for step in stream.steps
            ],
        }

    def _feed(self, feed: Feed) -> dict[str, Any]:
        return self._stream(feed.stream) | {
            "key": self._key(feed.key),
            "is_right": feed.is_right,
            "watcher": self._function(feed.watcher),
        }

    def _shuffle(self, shuffle: Shuffle) -> dict[str, Any]:
        return {name: value for name, value in vars(shuffle).items() if name != "feeds"} | {
            "streams": [self._feed(feed) for feed in shuffle.feeds],
            "has_notes": shuffle.feeds[0].watcher is not None,
            "order": self._key(shuffle.order),
            "fold": self._function(shuffle.fold),
        }
