"""Places in S3, which mrctl reaches for us. As in Hadoop, a folder exists if anything is in it, and
an empty one is an empty object whose key ends in a slash.
"""

from __future__ import annotations

import contextlib
import fnmatch
import getpass
import json
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from functools import cached_property
from typing import IO, Any

from millrace_hadoop.place import MRCTL, Facts, Place, Refusal

_not_files: set[str] = set()  # A copy asks about each folder once, and not for each file in it.


def _call(action: str, url: str, **streams: Any) -> list[Any]:
    """The entries that it prints. client/commands/s3.cc lists the actions."""
    usual: Any = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    done = subprocess.run([MRCTL, "s3", action, url], **{**usual, **streams})
    if done.returncode == -signal.SIGPIPE:
        signal.raise_signal(signal.SIGPIPE)
    if done.returncode != 0:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Refusal(last_line.replace("mrctl: ", "", 1) or f"`{url}': mrctl has died")
    return [json.loads(line) for line in (done.stdout or b"").splitlines()]


def _is_file(url: str) -> bool:
    """An empty object stands for a folder only if the server lists something in that."""
    try:
        found = _call("find", url)
        if not found or found[0]["size"]:
            return bool(found)
        listed = {entry["url"] for entry in _call("list", url)}
    except Refusal:  # The credentials may not reach that far up.
        return False
    return url in listed and not _call("list", f"{url}/")


class S3Place(Place):
    """It remembers what it has learned, since each question is a call to the server."""

    def __init__(self, path: str, listed: Any = None) -> None:
        """`path` has no slash at its end. `listed` is its entry in its folder's listing."""
        self.shown = self.path = path
        self._listed = listed

    @cached_property
    def _inside(self) -> list[Any]:
        return _call("list", f"{self.path}/")

    @cached_property
    def _entry(self) -> Any:
        """None if it does not exist."""
        if self._listed:
            return self._listed
        try:
            found = [] if self.is_root() else _call("find", self.path)
        except Refusal:
            _call("list", f"{self.path}/")  # Its error can say why, unlike that one.
            raise
        if not (found and found[0]["size"]) and (self._inside or self.is_root()):
            return {"url": f"{self.path}/", "size": 0, "modified": 0}
        return found[0] if found else None

    def exists(self) -> bool:
        return self._entry is not None

    def is_folder(self) -> bool:
        return self.exists() and self._entry["url"].endswith("/")

    def is_root(self) -> bool:
        return self.path.count("/") == 2

    def holds(self, other: Place) -> bool:
        own, others = (f"{place.path.partition('://')[2]}/" for place in (self, other))
        return isinstance(other, S3Place) and others.startswith(own)

    def facts(self) -> Facts:
        mode = "drwxrwxrwx" if self.is_folder() else "-rw-rw-rw-"
        user = getpass.getuser()
        return Facts(self._entry["size"], self._entry["modified"] * 10**9, mode, user, user)

    def child(self, name: str) -> Place:
        return S3Place(f"{self.path}/{name}")

    def children(self) -> list[Place]:
        if any(entry["url"].endswith("/") and entry["size"] for entry in self._inside):
            raise Refusal(f"`{self.path}/': it is named as a folder, and yet has bytes of its own")
        return [*self._places_of(self._inside)]

    def _places_of(self, entries: list[Any]) -> list[S3Place]:
        inner = (entry for entry in entries if entry["url"] != f"{self.path}/")
        places = (S3Place(re.sub(r"/\Z", "", entry["url"]), entry) for entry in inner)
        return sorted(places, key=lambda place: place.path)

    def matches(self) -> list[Place]:
        steps = self.path.split("/")
        first = next((i for i, step in enumerate(steps[3:], 3) if re.search(r"[*?[]", step)), 0)
        if not first:
            return [self] if self.exists() else []
        found = [S3Place("/".join(steps[:first]))]
        for step in steps[first:]:
            start = re.split(r"[*?[]", step)[0]
            found = [
                place
                for folder in found
                for place in folder._places_of(_call("list", f"{folder.path}/{start}"))
                if fnmatch.fnmatchcase(place.name, step)
                and (step.startswith(".") or not place.name.startswith("."))
            ]
        return [*found]

    def check_parent(self) -> None:
        """An object needs no folder, but one below another object harms it on some servers."""
        above = self.path.rpartition("/")[0]
        while above.count("/") > 2 and above not in _not_files:
            if _is_file(above):
                raise Refusal(f"`{above}': Not a directory")
            _not_files.add(above)
            above = above.rpartition("/")[0]

    def make_folder(self) -> None:
        self.check_parent()
        if self.exists() and not self.is_folder():
            raise Refusal(f"`{self.path}': File exists")
        if not self.is_root():
            _call("write", f"{self.path}/")

    def remove(self) -> None:
        _call("remove-all", f"{self.path}/") if self.is_folder() else _call("remove", self.path)

    def append_to(self, file: IO[bytes]) -> None:
        file.flush()
        _call("read", self.path, stdout=file)

    @contextlib.contextmanager
    def creating(self) -> Iterator[IO[bytes]]:
        self.check_parent()
        # Through a pipe, mrctl could not tell our death from the file's end.
        with tempfile.NamedTemporaryFile(prefix="hadoop-") as file:
            yield file
            file.seek(0)
            _call("write", self.path, stdin=file)
