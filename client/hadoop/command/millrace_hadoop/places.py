"""Turns Hadoop's paths into this machine's.

The folder that MR_HDFS_ROOT names stands for HDFS, and is then the default file system too. Without
it the default is the local one, as in Hadoop's local mode.
"""

from __future__ import annotations

import getpass
import glob
import os
import posixpath
import re
from dataclasses import dataclass

_ROOT_VARIABLE = "MR_HDFS_ROOT"
_URI = re.compile(r"([A-Za-z][\w+.-]*):(//[^/]*|(?=/))(.*)", re.S)


class Refusal(Exception):
    """Its text is what follows the command's name in Hadoop's message."""


@dataclass(frozen=True)
class Place:
    shown: str  # As the user would type it.
    path: str  # On this machine.
    root: str | None  # The folder that stands for HDFS, if it is in there.

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    def child(self, name: str) -> Place:
        return Place(posixpath.join(self.shown, name), os.path.join(self.path, name), self.root)

    def children(self) -> list[Place]:
        return [self.child(name).checked() for name in sorted(os.listdir(self.path))]

    def checked(self) -> Place:
        """Itself, unless a symbolic link takes it out of the root."""
        if self.root and os.path.commonpath([self.root, os.path.realpath(self.path)]) != self.root:
            raise Refusal(f"`{self.shown}': a link leads out of {_ROOT_VARIABLE}")
        return self


def locate(text: str, is_local: bool = False) -> Place:
    """`is_local` is for an argument whose default file system is always the local one."""
    if not text:
        raise Refusal("a path is empty")
    uri = _URI.fullmatch(text)
    scheme, path = (uri[1].lower(), uri[3] or "/") if uri else ("", text)
    root = os.environ.get(_ROOT_VARIABLE)
    if scheme == "file" or (not scheme and (is_local or not root)):
        if uri and uri[2] not in ("", "//", "//localhost"):
            raise Refusal(f"`{text}': a file: path names no host; write file:///PATH")
        return Place(text, os.path.abspath(path), None)
    if scheme not in ("", "hdfs"):
        raise Refusal(f"`{text}': only hdfs: and file: paths are supported")
    if not root or not os.path.isdir(root):
        raise Refusal(f"`{text}': set {_ROOT_VARIABLE} to a folder that is to stand for HDFS")
    home = "" if path.startswith("/") else f"user/{getpass.getuser()}/"
    relative = posixpath.normpath(home + path.lstrip("/"))
    if relative.split("/")[0] == "..":
        raise Refusal(f"`{text}': the path climbs out of HDFS")
    root = os.path.realpath(root)
    return Place(text, os.path.normpath(os.path.join(root, relative)), root).checked()


def expand(text: str, is_local: bool = False) -> list[Place]:
    """What the glob matches. A path that exists is not read as one."""
    whole = locate(text, is_local)
    if os.path.lexists(whole.path):
        return [whole]
    found = []
    for pattern in (locate(each, is_local) for each in _expand_braces(text)):
        # Only the steps that the user typed are a glob.
        typed = _URI.sub(r"\3", pattern.shown).strip("/").split("/")
        first = next((i for i, step in enumerate(typed) if glob.has_magic(step)), len(typed))
        base, shown = pattern.path, pattern.shown.rstrip("/")
        for _ in typed[first:]:
            base, shown = os.path.dirname(base), shown[: shown.rfind("/") + 1]
            shown = shown if shown.endswith(("///", ":/")) or shown == "/" else shown.rstrip("/")
        for path in sorted(glob.glob(os.path.join(glob.escape(base), *typed[first:]))):
            rest = os.path.relpath(path, base) if typed[first:] else ""
            name = posixpath.join(shown, rest) if rest else shown
            found.append(Place(name, os.path.normpath(path), pattern.root).checked())
    return found


def _expand_braces(text: str) -> list[str]:
    """Python's glob lacks {a,b}."""
    braces = re.search(r"\{([^{}]*)\}", text)
    if braces is None:
        return [text]
    before, after = text[: braces.start()], text[braces.end() :]
    return [each for part in braces[1].split(",") for each in _expand_braces(before + part + after)]
