#!/usr/bin/env python3
"""Times awkward inputs and layouts, each as a multiple of the ordinary case, the first shown."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import BUILD, Command, generate, mrctl_run, parse_options, take_turns, timed

Cases = dict[str, Command]
Shape = Callable[[float, Path], Cases]


def derived(source: Path, name: str, script: str) -> Path:
    path = source.with_name(name)
    with source.open("rb") as text, path.open("wb") as out:
        subprocess.run(script, shell=True, stdin=text, stdout=out, cwd=source.parent, check=True)
    return path


def key_orders(megabytes: float, folder: Path) -> Cases:
    unordered = generate("sort", megabytes, folder)
    timed(mrctl_run("sort", unordered), folder)
    ordered = derived(unordered, "sorted.txt", "cat output/part-*")
    shutil.rmtree(folder / "output")
    sources = {
        "random keys": unordered,
        "already sorted": ordered,
        "reversed": derived(ordered, "reversed.txt", "tac"),
        "all keys equal": generate("equal", megabytes, folder),
        "80 bytes in common": generate("prefix", megabytes, folder),
    }
    return {name: mrctl_run("sort", source) for name, source in sources.items()}


def rising(megabytes: float, folder: Path) -> Cases:
    return {
        kind: mrctl_run("weather", generate(kind, megabytes, folder))
        for kind in ("unordered", "rising")
    }


def weather_forms(megabytes: float, folder: Path) -> Cases:
    plain = generate("weather", megabytes, folder)
    quote = r"""echo '"date","temperature"'; awk -F '\t' '{ print "\"" $1 "\",\"" $2 "\"" }'"""
    return {
        "plain rows": mrctl_run("weather", plain),
        "quoted CSV": mrctl_run("weather", derived(plain, "quoted.csv", quote)),
        "the hottest example": mrctl_run(BUILD / "examples/hottest", plain),
    }


def layouts(megabytes: float, folder: Path) -> Cases:
    source = generate("sort", megabytes, folder)
    wide = ["--split-size", int(megabytes * 1e6 / 2000), "--reducers", 500]
    return {
        "default": mrctl_run("sort", source),
        "--memory 128MiB": mrctl_run("sort", source, "--memory", "128MiB"),
        "2,000 maps, 500 reducers": mrctl_run("sort", source, *wide),
    }


def workers(megabytes: float, folder: Path) -> Cases:
    source = generate("weather", megabytes, folder)
    # One core for each worker, so that each has one slot.
    return {
        "two workers": ["taskset", "-c", "0,1", *mrctl_run("weather", source)],
        "one worker": ["taskset", "-c", "0", *mrctl_run("weather", source, "--workers", 1)],
    }


def hot_sort(hot: str, even: str, *flags: str) -> Shape:
    """Nine rows in ten of the input `hot` are alike."""

    def cases(megabytes: float, folder: Path) -> Cases:
        return {
            name: mrctl_run("sort", generate(kind, megabytes, folder), *flags)
            for name, kind in (("even", even), ("90% the same", hot))
        }

    return cases


def hot_join(megabytes: float, folder: Path) -> Cases:
    flags = ["--input", generate("customers", 0.1 * megabytes, folder), "--on", "customer"]
    return {
        name: mrctl_run("join", generate(kind, 0.9 * megabytes, folder), *flags)
        for name, kind in (("even", "orders"), ("90% of left the same", "hot-orders"))
    }


SHAPES: dict[str, Shape] = {
    "keys": key_orders,
    "rising": rising,
    "weather": weather_forms,
    "layouts": layouts,
    "workers": workers,
    "hot-key": hot_sort("hot-key", "sort", "--keys=-k1,1"),
    "hot-key-stable": hot_sort("hot-key", "sort", "--keys=-s -k1,1"),
    "hot-line": hot_sort("hot-line", "sort"),
    "hot-order": hot_sort("hot-orders", "orders", "--order", "customer"),
    "hot-join": hot_join,
}


def main() -> None:
    options = parse_options(__doc__, list(SHAPES))
    for name in options.names:
        with tempfile.TemporaryDirectory(dir=options.dir) as folder:
            costs = take_turns(SHAPES[name](options.mb, Path(folder)), Path(folder), options.runs)
        first = next(iter(costs.values()))
        for case, cost in costs.items():
            wall = f"{cost.seconds:6.2f} s ({cost.seconds / first.seconds:.2f}x)"
            cpu = f"{cost.cpu_seconds:6.2f} CPU s ({cost.cpu_seconds / first.cpu_seconds:.2f}x)"
            print(f"{name:<14} {case:<26} {wall}  {cpu}", flush=True)


if __name__ == "__main__":
    main()
