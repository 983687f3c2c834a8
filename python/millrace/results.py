"""The calls that run a job: each adds its last steps to a dataset's streams."""

import itertools
from collections.abc import Generator, Iterable
from contextlib import closing
from importlib.util import find_spec
from typing import Any

from millrace import _engine, arguments
from millrace.arguments import KeyLike, PathLike
from millrace.errors import JobError
from millrace.job import Job
from millrace.plan import Builtin, Feed, Plan, Shuffle, Step, Stored, Stream, gather, in_one_round
from millrace.task import writers

Streams = tuple[Stream, ...]

_FORMATS = ("csv", "tsv", "jsonl", "parquet")


def _then(streams: Streams, function: Builtin) -> Streams:
    return tuple(stream.then(Step("map_partitions", function)) for stream in streams)


def _storing(streams: Streams, is_collected: bool = False) -> Plan:
    return Plan(_then(in_one_round(streams), Builtin("writers.stored", (is_collected,))))


def limited(streams: Streams, count: int) -> Streams:
    """Only the first `count` items of each task."""
    return _then(streams, Builtin("writers.first", (count,)))


def iterate(streams: Streams) -> Generator[Any, None, None]:
    with Job(_storing(streams)) as job:
        for lines in job.output():
            yield from _engine.read_item_lines(lines)


def take(streams: Streams, count: int) -> list[Any]:
    with closing(iterate(limited(streams, count))) as items:
        return list(itertools.islice(items, count))


def count(streams: Streams) -> int:
    return sum(iterate(_then(streams, Builtin("writers.counter"))))


def collect(streams: Streams) -> list[Any]:
    # Nothing is decoded until all is known to fit, since objects take more room than their bytes.
    chunks, size = [], 0
    with Job(_storing(streams, is_collected=True)) as job:
        for lines in job.output():
            chunks.append(lines)
            size += len(lines)
            writers.check_collected(job.summary.counters["output_records"], size)
    items = []
    chunks.reverse()
    while chunks:
        items += _engine.read_item_lines(chunks.pop())
    return items


def cache(streams: Streams) -> Streams:
    origin = streams[0].origin
    if len(streams) == 1 and not streams[0].steps and isinstance(origin, Stored) and origin.keeper:
        return streams
    plan = _storing(streams)
    job = Job(plan, ["--keep-output"])
    return (Stream(Stored(job.summary.output, plan.needs, keeper=job)),)


def write(
    streams: Streams,
    path: PathLike,
    format: str | None,
    overwrite: bool,
    by: KeyLike | None,
    columns: Iterable[str] | None,
    schema: Any,
    compress: str | None,
) -> None:
    format = None if format is None else arguments.one_of("format", format, _FORMATS)
    compress = (
        None if compress is None else arguments.one_of("compress", compress, ("gzip", "zstd"))
    )
    names = None if columns is None else arguments.names("columns", columns)
    writer, watcher = _choose_writer(format, names, schema, compress)

    if by is not None:
        key = arguments.key("by", by)
        files = Shuffle("write", "group", tuple(Feed(s, key, watcher=watcher) for s in streams))
        by_name = Builtin("writers.named", (writer.factory, writer.arguments), takes_notes=True)
        streams = (Stream(files, (Step("flat_map", by_name, takes_groups=True),)),)
    elif watcher is not None:
        streams = _then((gather("write", streams, watcher),), writer)
    else:
        streams = _then(in_one_round(streams), writer)

    target = arguments.path(path)
    if format is None and target.lower().endswith(".parquet"):
        raise ValueError(f'{target} would hold lines of text; give format="parquet"')
    flags = [f"--output={'./-' if target == '-' else target}"]
    flags += ["--overwrite"] if overwrite else []
    flags += [f"--compress={compress}"] if compress and format != "parquet" else []
    suffix = f".{format}" if format else ""
    with Job(Plan(streams, suffix, names_files=by is not None), flags):
        pass


def _choose_writer(
    format: str | None, names: list[str] | None, schema: Any, compress: str | None
) -> tuple[Builtin, Builtin | None]:
    """The writer, and the watcher that it needs if every part is to have the same columns."""
    if schema is not None and (format != "parquet" or names is not None):
        raise ValueError('schema is only for format="parquet", and then takes the place of columns')
    if format in (None, "jsonl"):
        if names is not None:
            raise ValueError('columns is only for the formats "csv", "tsv" and "parquet"')
        return Builtin("text.writer", (format == "jsonl",), takes_notes=True), None
    if format != "parquet":
        writer = Builtin("tables.writer", (format == "tsv", names), takes_notes=True)
        return writer, None if names else Builtin("tables.Names")
    if find_spec("pyarrow") is None:
        raise JobError("Parquet needs pyarrow; install it with pip install pyarrow")
    if schema is not None and not hasattr(schema, "serialize"):
        raise TypeError(f"schema must be a pyarrow.Schema, not {schema!r}")
    typed = None if schema is None else schema.serialize().to_pybytes()
    writer = Builtin("parquet.writer", (names, typed, compress), takes_notes=True)
    return writer, None if typed else Builtin("parquet.Types", (names,))
