"""Digests of an output folder, which are equal if two systems have given the same answer."""

import hashlib
import math
import zlib
from collections.abc import Iterator
from pathlib import Path


def parts(output: Path) -> list[Path]:
    return sorted(output.glob("part-*"))


def rows(output: Path, header: bytes = b"") -> Iterator[bytes]:
    for part in parts(output):
        with part.open("rb") as stream:
            if (first := stream.readline()) and first != header:
                yield first
            yield from stream


def in_order(output: Path) -> str:
    total = hashlib.sha1()
    for part in parts(output):
        with part.open("rb") as stream:
            while block := stream.read(1 << 22):
                total.update(block)
    return total.hexdigest()[:12]


def in_any_order(output: Path, columns: str = "") -> str:
    """A part may start with a header of `columns`, whose names have spaces between them."""
    header = "\t".join(columns.split()).encode() + b"\n"
    count = total = 0
    for row in rows(output, header):
        count, total = count + 1, total + zlib.crc32(row)
    return f"{count} rows, {total:x}"


def by_ranks(output: Path) -> str:
    """The last digits of a rank depend on the order of its sum, so they are left out."""
    weighted = [float(rank) * (int(node) % 1000) for node, rank in map(bytes.split, rows(output))]
    return f"{len(weighted)} rows, {math.fsum(weighted):.9g}"
