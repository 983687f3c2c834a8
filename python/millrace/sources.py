"""The calls that make a dataset."""

import codecs
import os
import re
import shutil
import stat
import sys
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import IO, Any, TypeVar

from millrace import _engine, arguments
from millrace.arguments import PathLike
from millrace.dataset import Dataset
from millrace.mrctl import file_of
from millrace.pickling import Needs, dump_function, needs_of_items
from millrace.plan import Files, Stored, Stream

T = TypeVar("T")

# Fewer items than this stay in memory, since a process may have only so many files open.
_MOST_HELD_BYTES = 1 << 20


def read_lines(
    paths: PathLike | Iterable[PathLike],
    *,
    encoding: str = "utf-8",
    max_bad_records: int = 0,
    recursive: bool = False,
) -> Dataset[str]:
    """The lines of text files, without their ends.

    Args:
        paths: A file, a folder or a glob, here or as s3://BUCKET/KEY; or a list of those.
            Compressed files and archives are unpacked, and "-" is standard input. In a folder,
            names that start with _ or . are skipped.
        encoding: That of the files that have no BOM.
        max_bad_records: How many lines may be skipped, and reported, before the job fails. A line
            is bad if it is not in the encoding, or if a function raises BadRecord for it.
        recursive: Whether the job reads subfolders, instead of refusing them.
    """
    return _read(paths, encoding, max_bad_records, recursive, None)


def read_rows(
    paths: PathLike | Iterable[PathLike],
    *,
    types: Mapping[str, Callable[[str], Any]] | None = None,
    columns: Iterable[str] | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    quotes: bool = True,
    ragged: bool = False,
    encoding: str = "utf-8",
    max_bad_records: int = 0,
    recursive: bool = False,
) -> Dataset[dict[str, Any]]:
    """The rows of CSV, TSV, JSON Lines or Parquet files, as dicts.

    The format, the separator and the header are as each file shows them. A text table's cells are
    str, unless `types` names their column. Parquet needs pyarrow.

    Args:
        paths, encoding, max_bad_records, recursive: As for read_lines. A row is bad too if it has
            the wrong number of cells, is no JSON object, or has a cell that is not of its type.
        types: Such as {"n": int}. A type is int, float, Decimal, bool, date, datetime, or any
            function of the cell. An empty cell becomes None, unless its type is str.
        columns: The only ones to read. These and those of `types` match in any letter case, and
            keep the spelling given here. "geo.country" is a field within a field.
        header: Whether the first row names the columns. By default it does, unless it has numbers
            or dates where the other rows do. With no header the names are "1", "2" and so on.
        separator: One character, or "tab", or "space" for any run of blanks.
        decimal: "point" or "comma", for numbers such as 1,234 that could have either.
        quotes: Whether double quotes may enclose a cell.
        ragged: Whether rows may differ in length, at their ends.
    """
    typed = dict(zip(arguments.names("types", types), types.values(), strict=True)) if types else {}
    picked = None if columns is None else arguments.names("columns", columns)
    for name, kind in typed.items():
        if not callable(kind):
            raise TypeError(f"the type of {name!r} must be one such as int, not {kind!r}")
        if picked is not None and name not in picked:
            raise ValueError(f"types names {name!r}, which is not among the columns {picked}")
    table = {
        "types": dump_function(typed) if typed else None,
        "names": picked or list(typed),
        "picks": picked is not None,
        "header": None if header is None else _flag("header", header),
        "separator": str(separator or ""),
        "decimal": str(decimal or ""),
        "quotes": _flag("quotes", quotes),
        "ragged": _flag("ragged", ragged),
    }
    return _read(paths, encoding, max_bad_records, recursive, table)


def from_items(items: Iterable[T]) -> Dataset[T]:
    """The items of any iterable. They are copied at once, to a temporary file if they are many.

    Up to 4 MiB of them go to one task. For a few items that each take long, call repartition next.
    """
    if hasattr(items, "columns") and hasattr(items, "to_dict"):
        raise TypeError('a DataFrame would give only its names; pass its to_dict("records")')
    needs, iterator = Needs(), iter(items)
    file = file_of([])
    outer = needs_of_items.set(needs)
    try:
        while lines := _engine.take_item_lines(iterator)[0]:
            file.write(lines)
    except BaseException:
        file.close()
        raise
    finally:
        needs_of_items.reset(outer)
    is_small = file.tell() <= _MOST_HELD_BYTES
    file.seek(0)
    if is_small:
        with file:
            return Dataset((Stream(Stored(file.read(), needs)),))
    stored = Stored(file, needs)
    weakref.finalize(stored, file.close)
    return Dataset((Stream(stored),))


def _flag(name: str, given: object) -> bool:
    if not isinstance(given, bool):
        raise TypeError(f"{name} must be True or False, not {given!r}")
    return given


def _is_pipe(path: str) -> bool:
    """Or anything else that only this process can open."""
    return path in ("-", "/dev/stdin") or path.startswith("/dev/fd/") or _is_fifo(path)


def _is_fifo(path: str) -> bool:
    return os.path.exists(path) and stat.S_ISFIFO(os.stat(path).st_mode)


def _copy_pipe(path: str) -> IO[bytes]:
    copy = file_of([])
    if path == "-":
        shutil.copyfileobj(sys.stdin.buffer, copy)
    else:
        with open(path, "rb") as pipe:
            shutil.copyfileobj(pipe, copy)
    copy.flush()
    return copy


def _iconv_name(encoding: str) -> str:
    """Empty for UTF-8, which needs no converting."""
    name = codecs.lookup(encoding).name.replace("_", "-")
    name = re.sub(r"^(utf-\d\d)-([bl]e)$", r"\1\2", name)
    return {"utf-8": "", "utf-8-sig": "", "mac-roman": "macintosh"}.get(name, name)


def _read(
    paths: PathLike | Iterable[PathLike],
    encoding: str,
    max_bad_records: int,
    recursive: bool,
    table: dict[str, Any] | None,
) -> Dataset[Any]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not listed:
        raise ValueError("the list of paths is empty")
    texts = tuple(arguments.path(path) for path in listed)
    if table is not None:
        wholes = (text if arguments.is_url(text) else os.path.abspath(text) for text in texts)
        steps = ({*whole.split("/")} for whole in wholes)
        table["typed_folders"] = [step for step in set.intersection(*steps) if "=" in step]
    files = Files(
        paths=texts,
        folder=os.getcwd(),
        encoding=_iconv_name(encoding),
        max_bad_records=arguments.whole_number("max_bad_records", max_bad_records),
        recursive=recursive,
        copies={text: _copy_pipe(text) for text in dict.fromkeys(texts) if _is_pipe(text)},
        table=table,
    )
    for copy in files.copies.values():
        weakref.finalize(files, copy.close)
    return Dataset((Stream(files),))
