"""hadoop jar: runs mrctl stream, and reports as Hadoop's client does, in log4j's form."""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterable
from typing import Any

from millrace_hadoop.local_place import LocalPlace
from millrace_hadoop.place import MRCTL, Place, Refusal
from millrace_hadoop.places import expand, locate

_SHIPPING_OPTIONS = ("files", "archives", "cacheFile", "cacheArchive", "file")
_OPTIONS_OF_MANY = ("input", "file", "cacheFile", "cacheArchive")
_BAD_OPTION, _CANNOT_LAUNCH = 1, 5


def run(jar: str, arguments: list[str]) -> int:
    if not re.fullmatch(r"hadoop.*streaming.*\.jar", os.path.basename(jar)):
        _log(
            "ERROR", f"Not a valid JAR: {jar}; Millrace runs only hadoop-streaming.jar, and no Java"
        )
        return _BAD_OPTION
    try:
        translated, output = _translate(arguments)
    except Refusal as refusal:
        _log("ERROR", f"Error launching job: {refusal}")
        return _CANNOT_LAUNCH

    reading, writing = os.pipe()
    command = [MRCTL, "stream", *translated, "--quiet", f"--status-fd={writing}"]
    with subprocess.Popen(command, pass_fds=[writing]) as mrctl, open(reading, "rb") as reports:
        os.close(writing)
        for interrupt in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(interrupt, lambda *_: mrctl.terminate())
        _follow(map(json.loads, reports), output)
    return mrctl.returncode if mrctl.returncode >= 0 else 128 - mrctl.returncode


def _translate(arguments: list[str]) -> tuple[list[str], str]:
    """The arguments with paths that mrctl takes, and the output as a URI."""
    translated, option, output = [], "", ""
    for word in arguments:
        if word.startswith("-"):
            translated.append(word)
            option = word.lstrip("-")
            continue
        if option == "input":
            word = ",".join(path for text in _split_inputs(word) for path in _inputs(text))
        elif option == "output":
            place = locate(word)
            word, output = place.path, _uri_of(place)
        elif option in _SHIPPING_OPTIONS:
            word = ",".join(map(_shipped, word.split(",")))
        translated.append(word)
        option = option if option in _OPTIONS_OF_MANY else ""
    return translated, output


def _uri_of(place: Place) -> str:
    if not isinstance(place, LocalPlace):
        return place.path
    if place.root:
        return f"hdfs:///{os.path.relpath(place.path, place.root)}"
    return f"file://{place.path}"


def _split_inputs(text: str) -> list[str]:
    """At the commas that are not within a glob's braces."""
    return [part for part in re.split(r",(?![^{]*\})", text) if part]


def _inputs(text: str) -> list[str]:
    """A glob in HDFS is matched here, so that no match can lie outside it."""
    if not _uri_of(locate(text)).startswith("hdfs:"):
        return [text]
    places = [place for place in expand(text) if not place.name.startswith(("_", "."))]
    if not places:
        raise Refusal(f"Input path does not exist: {text}")
    for place in places:
        if place.is_folder():
            place.children()  # Refuses a link among them that leads out.
    return [place.path for place in places]


def _shipped(entry: str) -> str:
    text, mark, name = entry.partition("#")
    return locate(text, is_local=True).path + mark + name if text else entry


def _log(level: str, message: str) -> None:
    now = time.time()
    stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(now))
    print(f"{stamp},{int(now % 1 * 1000):03} {level} mapreduce.Job: {message}", file=sys.stderr)


def _follow(reports: Iterable[Any], output: str) -> None:
    name = progress = ""
    for report in reports:
        job = report["job"]
        if not name:
            day, second, suffix = job["id"].split("-")
            name = f"job_{day}{second}_{int(suffix, 16) % 10_000:04}"
            _log("INFO", f"Millrace calls it {job['id']}")
            _log("INFO", f"Running job: {name}")
        for remark in report["remarks"]:
            _log("WARN", remark)
        if progress != (progress := f" map {report['map']}% reduce {report['reduce']}%"):
            _log("INFO", progress)
        if job["state"] == "succeeded":
            _log("INFO", f"Job {name} completed successfully")
            _log("INFO", _counters(job["counters"]))
            _log("INFO", f"Output directory: {output}")
        elif job["state"] in ("failed", "cancelled"):
            state = "FAILED" if job["state"] == "failed" else "KILLED"
            _log("ERROR", f"Job {name} failed with state {state} due to: {job['error']}")
            print("Streaming Command Failed!", file=sys.stderr)


def _counters(counters: dict[str, int]) -> str:
    """A command's counter is named GROUP,NAME, and the engine's own have no group."""
    groups: dict[str, list[str]] = {}
    for full_name, value in counters.items():
        group, comma, name = full_name.partition(",")
        line = f"\t\t{name if comma else full_name}={value}"
        groups.setdefault(group if comma else "Millrace", []).append(line)
    lines = (line for group, own in groups.items() for line in (f"\t{group}", *own))
    return "\n".join([f"Counters: {len(counters)}", *lines])
