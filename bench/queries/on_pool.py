"""A word count as one writes it by hand, with a Counter for each core: on_pool.py INPUT"""

import multiprocessing
import os
import sys
from collections import Counter

source = sys.argv[1]
CORES = os.cpu_count() or 1


def words(line: str) -> list[str]:
    return line.lower().split()


def count(share: int) -> Counter[str]:
    counts: Counter[str] = Counter()
    begin, end = (os.path.getsize(source) * n // CORES for n in (share, share + 1))
    with open(source, "rb") as stream:
        stream.seek(begin)
        at = begin + (len(stream.readline()) if begin else 0)
        while at <= end and (block := stream.read(min(1 << 20, end - at)) + stream.readline()):
            at += len(block)
            counts.update([word for line in block.decode().splitlines() for word in words(line)])
    return counts


if __name__ == "__main__":
    with multiprocessing.Pool(CORES) as pool:
        total, *rest = pool.map(count, range(CORES))
    for counts in rest:
        total.update(counts)
    os.mkdir("output")
    with open("output/part-0", "w") as out:
        out.writelines(f"{word}\t{n}\n" for word, n in total.items())
