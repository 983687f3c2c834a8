#!/usr/bin/python3
"""Times jobs on a MinIO of its own: beside Polars, with each call delayed, and on small objects.

Run scripts/install-packages test and scripts/test-servers first.
"""

import os
import statistics
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from shutil import rmtree

from answers import in_any_order
from measure import HERE, MRCTL, Command, generate, parse_options, timed
from peers import PEERS

sys.path.insert(0, str(HERE.parent / "tests"))

from harness.s3_proxy import Proxy  # noqa: E402
from harness.s3_servers import Bucket, MinIO  # noqa: E402

DELAY_SECONDS = 0.030


@dataclass
class Case:
    command: Command
    delay: float | None = None  # With one, it goes through the proxy.


def weather(source: object, output: str = "output") -> Command:
    return [MRCTL, "run", "weather", source, "--output", output, "--workers", 2]


def compare(bucket: Bucket, folder: Path, runs: int, cases: Mapping[str, Case]) -> dict[str, float]:
    """The median seconds of each. Fails unless all give the same answer."""
    seconds: dict[str, list[float]] = {name: [] for name in cases}
    answers = {}
    with Proxy(bucket.server) as proxy:
        for name, case in [*cases.items()] * runs:
            proxy.delay = case.delay or 0
            os.environ |= bucket.env if case.delay is None else proxy.env
            seconds[name].append(timed(case.command, folder).seconds)
            for part, content in bucket.files("output").items():
                (folder / "output").mkdir(exist_ok=True)
                (folder / "output" / part).write_bytes(content)
                bucket.remove(f"output/{part}")
            answers[name] = in_any_order(folder / "output")
            rmtree(folder / "output")
            if len(set(answers.values())) > 1:
                sys.exit(f"the answers differ: {answers}")
    return {name: statistics.median(turns) for name, turns in seconds.items()}


def one_object(bucket: Bucket, folder: Path, megabytes: float) -> dict[str, Case]:
    source = generate("weather", megabytes, folder)
    bucket.client.upload_file(str(source), bucket.name, "weather.txt")
    url = bucket / "weather.txt"
    cases = {
        "Polars": Case(PEERS["polars"].command("weather", [url])),
        "a local file": Case(weather(source)),
    }
    for place, output in (("local", "output"), ("S3", bucket / "output")):
        cases[f"{place} output"] = Case(weather(url, output))
        cases[f"{place} output, by the proxy"] = Case(weather(url, output), 0)
        cases[f"{place} output, 30 ms more"] = Case(weather(url, output), DELAY_SECONDS)
    return cases


def small_objects(bucket: Bucket, folder: Path, _: float) -> dict[str, Case]:
    count = 10_000
    source = generate("weather", count * 0.01, folder)
    lines = source.read_bytes().splitlines(keepends=True)
    bucket.put_all({f"small/{n}": b"".join(lines[n::count]) for n in range(count)})
    command = weather(bucket / "small", bucket / "output")
    return {
        "a local file": Case(weather(source)),
        "10,000 objects": Case(command),
        "10,000 objects, 30 ms more": Case(command, DELAY_SECONDS),
    }


WORKLOADS: dict[str, Callable[[Bucket, Path, float], dict[str, Case]]] = {
    "large": one_object,
    "small": small_objects,
}


def main() -> None:
    options = parse_options(__doc__, list(WORKLOADS))
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    os.environ["AWS_ALLOW_HTTP"] = "true"  # For Polars.
    for name in options.names:
        with (
            tempfile.TemporaryDirectory(dir=options.dir) as folder,
            MinIO(Path(folder) / "minio") as server,
        ):
            bucket = server.bucket()
            cases = WORKLOADS[name](bucket, Path(folder), options.mb)
            for case, seconds in compare(bucket, Path(folder), options.runs, cases).items():
                print(f"{case:<28} {seconds:6.2f} s", flush=True)


if __name__ == "__main__":
    main()
