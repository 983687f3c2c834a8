"""Reads and writes Parquet, through pyarrow."""

import io
import os
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from millrace import _engine
from millrace.errors import JobError, shown
from millrace.task import columns, tables

if TYPE_CHECKING:
    from millrace.task.writers import Chunk, Writer

# A batch is held as Python's objects, which take several times its size in Arrow.
_BATCH_BYTES = 1 << 20
_MOST_BATCH_ROWS = 4096
_MOST_ROW_GROUP_BYTES = 64 << 20
_SAMPLED_ROWS = 256

_CONVERSION_ERRORS = (pa.ArrowException, OverflowError, TypeError, ValueError)
_REMEDY = (
    "give a column's cells one type, with None and not NaN or NaT for a missing one, or give write "
    "a schema"
)


class _Stored(io.RawIOBase):
    """A file that the engine reads for pyarrow, since it may be an object in S3."""

    def __init__(self, read_at: Callable[[int, int], bytes], size: int) -> None:
        self._read_at, self._size, self._position = read_at, size, 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        data = self._read_at(self._position, self._size if size < 0 else size)
        self._position += len(data)
        return data


def read_piece(
    path: bytes,
    read_at: Callable[[int, int], bytes],
    file_bytes: int,
    offset: int,
    length: int,
    table: dict[str, Any],
    is_sample: bool,
) -> Iterator[tuple[list[dict[str, Any]], int, float]]:
    """Yields some rows, how many of the file's come before them, and the share that is done.

    A piece has the row groups that start in it. A sample has a few rows of each that it touches.
    """
    name = os.fsdecode(path)
    wanted = table["names"] if table["picks"] else None
    of_folders = _columns_of_folders(name, table["typed_folders"])
    stored = pa.PythonFile(_Stored(read_at, file_bytes), "r")
    try:
        with pq.ParquetFile(stored, buffer_size=1 << 16, pre_buffer=False) as file:
            picked = _pick_columns(name, file.schema_arrow.names, wanted)
            for group, rows_before, start, end in _row_groups(file.metadata):
                begins_here = offset <= start < offset + length
                if not (begins_here or (is_sample and start < offset < end)):
                    continue
                about = file.metadata.row_group(group)
                size = _batch_rows(about.num_rows, about.total_byte_size)
                size = min(size, _SAMPLED_ROWS) if is_sample else size
                for batch in file.iter_batches(size, [group], picked, use_threads=False):
                    rows = batch.to_pylist()
                    for row in rows if of_folders else ():
                        row |= of_folders | row
                    yield rows, rows_before, max(start - offset, 0) / length
                    rows_before += batch.num_rows
                    if is_sample:
                        break
    except (pa.ArrowException, OSError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        raise JobError(
            f"{name} cannot be read as Parquet, which every file of its input must be ({error}); "
            "mend it, or leave it out"
        ) from None


def _columns_of_folders(path: str, typed_folders: list[str]) -> dict[str, str | None]:
    """Spark, Hive and pandas keep a column that they partition by only in names such as year=2020.

    As they do, this leaves out the folders that are in all the paths that the user gave.
    """
    folders = (name for name in path.split("/")[:-1] if name not in typed_folders)
    pairs = (map(unquote, name.split("=", 1)) for name in folders if "=" in name)
    return {name: None if text == "__HIVE_DEFAULT_PARTITION__" else text for name, text in pairs}


def _row_groups(metadata: Any) -> Iterator[tuple[int, int, int, int]]:
    """Each one's number, the rows before it, and where its bytes start and end."""
    rows_before = 0
    for number in range(metadata.num_row_groups):
        group = metadata.row_group(number)
        if group.num_rows and group.num_columns:
            first, last = group.column(0), group.column(group.num_columns - 1)
            end = last.data_page_offset + last.total_compressed_size
            yield number, rows_before, first.data_page_offset, end
        rows_before += group.num_rows


def _batch_rows(rows: int, size: int) -> int:
    return max(1, min(_MOST_BATCH_ROWS, _BATCH_BYTES * rows // max(size, 1)))


def _pick_columns(file: str, names: list[str], wanted: list[str] | None) -> list[str] | None:
    """For a path such as geo.country, the whole column that holds it."""
    if len(set(names)) < len(names):
        raise JobError(
            f"{file} has two columns of one name, which a dict cannot hold: {shown(names)}"
        )
    if wanted is None:
        return None
    found = (columns.match(n, names) or columns.match(n.partition(".")[0], names) for n in wanted)
    # With none of them, the message can then list the columns that there are.
    return list(dict.fromkeys(name for name in found if name is not None)) or None


def _array(name: object, cells: Any, kind: Any = None) -> Any:
    """Refuses whatever would change a cell. pyarrow itself would cut 1.5 down to an integer."""
    try:
        array = pa.array(cells)
        if pa.types.is_temporal(array.type) and _kinds_of_time(cells) > 1:
            raise TypeError("it mixes dates, times with a zone, and times with none")
        if "[us" in str(array.type) and _has_nanoseconds(cells):
            array = pa.array(cells, _in_nanoseconds(array.type))
        if kind is None or array.type == kind:
            return array
        _check_fit(array, kind)
        return pa.array(cells, kind) if pa.types.is_nested(kind) else array.cast(kind)
    except _CONVERSION_ERRORS as error:
        # Some types, such as maps and the largest unsigned integers, cannot be inferred.
        if kind is not None and (pa.types.is_map(kind) or isinstance(error, OverflowError)):
            return pa.array(cells, kind)
        raise JobError(
            f"the column {name!r} cannot be written as Parquet: {error}; {_REMEDY}"
        ) from None


def _check_fit(array: Any, kind: Any) -> None:
    if pa.types.is_struct(array.type) and pa.types.is_struct(kind):
        for field in array.type:
            if kind.get_field_index(field.name) < 0:
                raise TypeError(f"it has the field {field.name!r}, which the schema lacks")
            _check_fit(array.field(field.name), kind.field(field.name).type)
    elif pa.types.is_list(array.type) and pa.types.is_nested(kind) and hasattr(kind, "value_type"):
        _check_fit(array.flatten(), kind.value_type)
    elif pa.types.is_timestamp(array.type) and pa.types.is_date(kind):
        raise TypeError("it has times, where the schema has dates")
    elif not pa.types.is_nested(kind):
        array.cast(kind)


def _has_nanoseconds(value: object) -> bool:
    """pandas' times may, and pyarrow would infer a type that drops them."""
    if isinstance(value, dict | list | tuple):
        return any(map(_has_nanoseconds, value.values() if isinstance(value, dict) else value))
    return bool(getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0))


def _in_nanoseconds(kind: Any) -> Any:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_in_nanoseconds(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_in_nanoseconds(kind.value_type))
    if pa.types.is_timestamp(kind):
        return pa.timestamp("ns", kind.tz)
    return pa.duration("ns") if pa.types.is_duration(kind) else kind


def _kinds_of_time(cells: Any) -> int:
    times = (cell for cell in cells if cell is not None)
    return len({isinstance(time, datetime) and (time.tzinfo is None,) for time in times})


def _unify(schemas: list[Any]) -> Any:
    try:
        return pa.unify_schemas(schemas or [pa.schema([])], promote_options="permissive")
    except _CONVERSION_ERRORS as error:
        raise JobError(
            f"the items cannot be written as one Parquet table: {error}; {_REMEDY}"
        ) from None


def _parse(schema: bytes) -> Any:
    return pa.ipc.read_schema(pa.py_buffer(schema))


class Types:
    """Notes the schema that fits all of a task's items."""

    def __init__(self, names: list[str] | None) -> None:
        self._names = names
        self._schema = pa.schema([(name, pa.null()) for name in names or []])
        self._rows: list[dict[Any, Any]] = []
        self._batch_rows = 1

    def see(self, item: object) -> None:
        self._rows.append(dict(tables.as_row(item, self._names)))
        if len(self._rows) >= self._batch_rows:
            self._infer()

    def note(self) -> bytes:
        self._infer()
        return bytes(self._schema.serialize().to_pybytes())

    def _infer(self) -> None:
        rows, self._rows = self._rows, []
        names = self._names or list(dict.fromkeys(name for row in rows for name in row))
        if not all(isinstance(name, str) for name in names):
            raise JobError(f"Parquet's columns must have text for names, not {shown(names)}")
        table = pa.table({name: _array(name, [row.get(name) for row in rows]) for name in names})
        self._schema = _unify([self._schema, table.schema])
        tables.check_width(self._schema)
        self._batch_rows = min(2 * self._batch_rows, _batch_rows(len(rows), table.nbytes))


def writer(
    notes: list[bytes], given: list[str] | None, typed: bytes | None, compress: str | None
) -> "Writer":
    schema = _parse(typed) if typed else _unify([_parse(note) for note in notes])

    def write(items: Iterator[Any]) -> Iterator["Chunk"]:
        sink = _Sink()
        rows = tables.rows_of(items, schema.names, are_given=bool(given or typed))
        try:
            with pq.ParquetWriter(sink, schema, compression=compress or "snappy") as file:
                for table in _row_group_tables(rows, schema):
                    file.write_table(table)
                    yield sink.take(), table.num_rows, None
        except pa.ArrowException as error:
            raise JobError(f"the items cannot be written as Parquet: {error}") from None
        yield sink.take(), 0, None

    return write


def _row_group_tables(rows: Iterator[list[Any]], schema: Any) -> Iterator[Any]:
    most_bytes = min(_MOST_ROW_GROUP_BYTES, _engine.task_memory_bytes() // 32)
    batches, size, batch_rows = [], 0, 1
    while taken := [row for _, row in zip(range(batch_rows), rows, strict=False)]:
        cells = zip(schema, zip(*taken, strict=True), strict=True)
        arrays = [_array(field.name, list(column), field.type) for field, column in cells]
        batches.append(pa.record_batch(arrays, schema=schema))
        size += batches[-1].nbytes
        batch_rows = min(2 * batch_rows, _batch_rows(len(taken), batches[-1].nbytes))
        if size >= most_bytes:
            yield pa.Table.from_batches(batches)
            batches, size = [], 0
    if batches:
        yield pa.Table.from_batches(batches)


class _Sink(io.RawIOBase):
    """Holds what pyarrow writes, until it is taken."""

    def __init__(self) -> None:
        self._written: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._written.append(bytes(data))
        return len(self._written[-1])

    def take(self) -> bytes:
        written, self._written = self._written, []
        return b"".join(written)
