"""Prints, as JSON, the seconds that a script waits for each of a few tiny jobs."""

import json
import time
from collections.abc import Iterable

REPEATS = 5


def main() -> None:
    start = time.perf_counter()
    import millrace as mr

    split = mr.from_items(["a b", "b"]).flat_map(str.split)
    counts = split.count_by_value()
    counts.collect()
    seconds = {"import and a first count": time.perf_counter() - start}
    ranked = counts.sort(lambda pair: -pair[1])
    jobs: dict[str, Iterable[object]] = {"a map": split, "a count": counts, "and a sort": ranked}
    for name, dataset in jobs.items():
        start = time.perf_counter()
        for _ in range(REPEATS):
            list(dataset)
        seconds[name] = (time.perf_counter() - start) / REPEATS
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
