"""What bench/python.py times: python_runs.py millrace|pool|spark INPUT, or python_runs.py tiny"""

import operator
import os
import sys
import time
from collections import Counter
from collections.abc import Iterable

CORES = os.cpu_count() or 1


def words(line: str) -> list[str]:
    return line.lower().split()


def on_millrace(source: str) -> None:
    import millrace as mr

    mr.read_lines(source).flat_map(words).count_by_value().write("output")


def count_range(source: str, begin: int, end: int) -> Counter[str]:
    """Of the lines that start after `begin`, and no later than `end`."""
    counts: Counter[str] = Counter()
    with open(source, "rb") as file:
        file.seek(begin)
        if begin != 0:
            file.readline()
        while file.tell() <= end:
            if not (block := file.read(min(1 << 20, end - file.tell())) + file.readline()):
                break
            counts.update([word for line in block.decode().splitlines() for word in words(line)])
    return counts


def on_pool(source: str) -> None:
    from multiprocessing import Pool

    cuts = [os.path.getsize(source) * n // CORES for n in range(CORES + 1)]
    with Pool(CORES) as pool:
        total, *rest = pool.starmap(count_range, [(source, *cuts[n : n + 2]) for n in range(CORES)])
    for counts in rest:
        total.update(counts)
    os.mkdir("output")
    with open("output/part-0", "w") as part:
        part.writelines(f"{word}\t{count}\n" for word, count in total.items())


def on_spark(source: str) -> None:
    from pyspark import SparkConf, SparkContext

    os.environ["PYSPARK_PYTHON"] = sys.executable
    settings = {"driver.memory": "8g", "driver.host": "127.0.0.1", "ui.enabled": "false"}
    settings |= {"driver.bindAddress": "127.0.0.1", "local.dir": "."}
    configuration = SparkConf().setAll([(f"spark.{name}", text) for name, text in settings.items()])
    lines = SparkContext("local[*]", conf=configuration).textFile(source)
    counts = lines.flatMap(lambda line: [(word, 1) for word in words(line)]).reduceByKey(
        operator.add
    )
    counts.map(lambda pair: f"{pair[0]}\t{pair[1]}").saveAsTextFile("output")


def tiny() -> None:
    start = time.perf_counter()
    import millrace as mr

    split = mr.from_items(["a b", "b"]).flat_map(words)
    counts = split.count_by_value()
    counts.collect()
    print(f"import and a first count: {time.perf_counter() - start}")
    ranked = counts.sort(lambda pair: -pair[1])
    jobs: dict[str, Iterable[object]] = {"a map": split, "a count": counts, "and a sort": ranked}
    for name, dataset in jobs.items():
        start = time.perf_counter()
        for _ in range(10):
            list(dataset)
        print(f"{name}: {(time.perf_counter() - start) / 10}")


if __name__ == "__main__":
    if sys.argv[1] == "tiny":
        tiny()
    else:
        {"millrace": on_millrace, "pool": on_pool, "spark": on_spark}[sys.argv[1]](sys.argv[2])
