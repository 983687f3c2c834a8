"""Places on this machine's file system, and in the folder that stands for HDFS."""

from __future__ import annotations

import contextlib
import functools
import glob
import grp
import os
import posixpath
import pwd
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from millrace_hadoop.place import Facts, Place, Refusal, missing

ROOT_VARIABLE = "MR_HDFS_ROOT"
URI = re.compile(r"([A-Za-z][\w+.-]*):(//[^/]*|(?=/))(.*)", re.S)


@functools.cache
def _owner_names(uid: int, gid: int) -> tuple[str, str]:
    """A walk asks for every file's, and each look may go to a directory server."""
    try:
        return pwd.getpwuid(uid).pw_name, grp.getgrgid(gid).gr_name
    except KeyError:
        return str(uid), str(gid)


@dataclass
class LocalPlace(Place):
    shown: str
    path: str
    root: str | None  # The folder that stands for HDFS, if it is in there.

    def checked(self) -> LocalPlace:
        """Itself, unless a symbolic link takes it out of the root."""
        if self.root and os.path.commonpath([self.root, os.path.realpath(self.path)]) != self.root:
            raise Refusal(f"`{self.shown}': a link leads out of {ROOT_VARIABLE}")
        return self

    def exists(self) -> bool:
        return os.path.lexists(self.path)

    def is_folder(self) -> bool:
        return os.path.isdir(self.path)

    def is_tree(self) -> bool:
        return self.is_folder() and not os.path.islink(self.path)

    def is_root(self) -> bool:
        return self.path in (self.root, "/")

    def holds(self, other: Place) -> bool:
        if not isinstance(other, LocalPlace):
            return False
        own = os.path.realpath(self.path)
        return os.path.commonpath([own, os.path.realpath(other.path)]) == own

    def facts(self) -> Facts:
        info = os.stat(self.path)
        user, group = _owner_names(info.st_uid, info.st_gid)
        size = 0 if stat.S_ISDIR(info.st_mode) else info.st_size
        return Facts(size, info.st_mtime_ns, stat.filemode(info.st_mode), user, group)

    def child(self, name: str) -> Place:
        shown = posixpath.join(self.shown, name)
        # An object in S3 may have such a name, and its copy must not land elsewhere.
        if name in ("", ".", ".."):
            raise Refusal(f"`{shown}': no file can have this name")
        return LocalPlace(shown, os.path.join(self.path, name), self.root).checked()

    def children(self) -> list[Place]:
        return [self.child(name) for name in sorted(os.listdir(self.path))]

    def matches(self) -> list[Place]:
        # Only the steps that the user typed are a glob.
        typed = URI.sub(r"\3", self.shown).strip("/").split("/")
        first = next((i for i, step in enumerate(typed) if glob.has_magic(step)), len(typed))
        base, shown = self.path, self.shown.rstrip("/")
        for _ in typed[first:]:
            base, shown = os.path.dirname(base), shown[: shown.rfind("/") + 1]
            shown = shown if shown.endswith(("///", ":/")) or shown == "/" else shown.rstrip("/")
        found: list[Place] = []
        for path in sorted(glob.glob(os.path.join(glob.escape(base), *typed[first:]))):
            rest = os.path.relpath(path, base) if typed[first:] else ""
            name = posixpath.join(shown, rest) if rest else shown
            found.append(LocalPlace(name, os.path.normpath(path), self.root).checked())
        return found

    def check_parent(self) -> None:
        if not os.path.isdir(os.path.dirname(self.path)):
            raise missing(self.shown)

    def make_folder(self) -> None:
        os.makedirs(self.path, exist_ok=True)

    def remove(self) -> None:
        shutil.rmtree(self.path) if self.is_tree() else os.unlink(self.path)

    def append_to(self, file: IO[bytes]) -> None:
        with open(self.path, "rb") as source:
            shutil.copyfileobj(source, file)

    @contextlib.contextmanager
    def creating(self) -> Iterator[IO[bytes]]:
        self.check_parent()
        beside = os.path.dirname(self.path)
        with tempfile.TemporaryDirectory(prefix=".copying-", dir=beside) as folder:
            with open(os.path.join(folder, "copy"), "wb") as file:
                yield file
            os.replace(file.name, self.path)
