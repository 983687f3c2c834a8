"""Turns Hadoop's paths into places.

The folder that MR_HDFS_ROOT names stands for HDFS, and is then the default file system too. Without
it the default is the local one, as in Hadoop's local mode.
"""

from __future__ import annotations

import getpass
import os
import posixpath
import re

from millrace_hadoop.local_place import ROOT_VARIABLE, URI, LocalPlace
from millrace_hadoop.place import Place, Refusal
from millrace_hadoop.s3_place import S3Place


def locate(text: str, is_local: bool = False) -> Place:
    """`is_local` is for an argument whose default file system is always the local one."""
    if not text:
        raise Refusal("a path is empty")
    uri = URI.fullmatch(text)
    scheme, path = (uri[1].lower(), uri[3] or "/") if uri else ("", text)
    if uri and scheme in ("s3", "s3a", "s3n"):
        if not uri[2]:
            raise Refusal(f"`{text}': it lacks a slash; write s3a://BUCKET/KEY")
        # As in Hadoop. Some servers tidy keys too, and no guard may be passed by another spelling.
        key = posixpath.normpath(path.lstrip("/"))
        if key.split("/")[0] == "..":
            raise Refusal(f"`{text}': the path climbs out of its bucket")
        return S3Place(f"{uri[1]}:{uri[2]}" + ("" if key == "." else f"/{key}"))
    root = os.environ.get(ROOT_VARIABLE)
    if scheme == "file" or (not scheme and (is_local or not root)):
        if uri and uri[2] not in ("", "//", "//localhost"):
            raise Refusal(f"`{text}': a file: path names no host; write file:///PATH")
        return LocalPlace(text, os.path.abspath(path), None)
    if scheme not in ("", "hdfs"):
        raise Refusal(f"`{text}': only hdfs:, s3a: and file: paths are supported")
    if not root or not os.path.isdir(root):
        raise Refusal(f"`{text}': set {ROOT_VARIABLE} to a folder that is to stand for HDFS")
    home = "" if path.startswith("/") else f"user/{getpass.getuser()}/"
    relative = posixpath.normpath(home + path.lstrip("/"))
    if relative.split("/")[0] == "..":
        raise Refusal(f"`{text}': the path climbs out of HDFS")
    root = os.path.realpath(root)
    return LocalPlace(text, os.path.normpath(os.path.join(root, relative)), root).checked()


def expand(text: str, is_local: bool = False) -> list[Place]:
    """What the glob matches. A path that exists is not read as one."""
    whole = locate(text, is_local)
    if whole.exists():
        return [whole]
    return [place for each in _expand_braces(text) for place in locate(each, is_local).matches()]


def _expand_braces(text: str) -> list[str]:
    """Python's glob lacks {a,b}."""
    braces = re.search(r"\{([^{}]*)\}", text)
    if braces is None:
        return [text]
    before, after = text[: braces.start()], text[braces.end() :]
    return [each for part in braces[1].split(",") for each in _expand_braces(before + part + after)]
