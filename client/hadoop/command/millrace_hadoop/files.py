"""hadoop fs, with Hadoop's messages, columns and exit statuses."""

from __future__ import annotations

import contextlib
import grp
import os
import pwd
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO

from millrace_hadoop.places import Place, Refusal, expand, locate

_FAILED, _MISUSED = 1, 255


@dataclass
class Call:
    name: str
    options: set[str]
    paths: list[str]
    status: int = 0

    def complain(self, problem: object) -> None:
        print(f"{self.name}: {problem}", file=sys.stderr)
        self.status = _FAILED

    def each(self, texts: list[str], is_local: bool = False) -> Iterator[Place]:
        """What they match. One that matches nothing is reported, and the rest go on."""
        for text in texts:
            places = expand(text, is_local)
            if not places:
                self.complain(_missing(text))
            yield from places


def _missing(text: str) -> Refusal:
    return Refusal(f"`{text}': No such file or directory")


def _is_folder(place: Place) -> bool:
    return os.path.isdir(place.path)


def _walk(place: Place) -> Iterator[Place]:
    yield place
    if _is_folder(place) and not os.path.islink(place.path):
        for child in place.children():
            yield from _walk(child)


def _size(place: Place) -> int:
    return sum(os.path.getsize(each.path) for each in _walk(place) if not _is_folder(each))


def _check_parent(place: Place) -> None:
    if not os.path.isdir(os.path.dirname(place.path)):
        raise _missing(place.shown)


def _print_entry(place: Place) -> None:
    info = os.stat(place.path)
    user, group = str(info.st_uid), str(info.st_gid)
    with contextlib.suppress(KeyError):
        user, group = pwd.getpwuid(info.st_uid).pw_name, grp.getgrgid(info.st_gid).gr_name
    copies, size = ("-", 0) if _is_folder(place) else ("1", info.st_size)
    changed = time.strftime("%Y-%m-%d %H:%M", time.localtime(info.st_mtime))
    mode = stat.filemode(info.st_mode)
    print(f"{mode} {copies:>3} {user} {group} {size:>10} {changed} {place.shown}")


def _ls(call: Call) -> None:
    for place in call.each(call.paths or ["."]):
        if not _is_folder(place) or "d" in call.options:
            entries = [place]
        elif "R" in call.options:
            entries = [each for child in place.children() for each in _walk(child)]
        elif entries := place.children():
            print(f"Found {len(entries)} items")
        for entry in entries:
            _print_entry(entry)


def _du(call: Call) -> None:
    for place in call.each(call.paths or ["."]):
        for each in place.children() if _is_folder(place) and "s" not in call.options else [place]:
            size = _size(each)
            print(f"{size}  {size}  {each.shown}")


def _count(call: Call) -> None:
    for place in call.each(call.paths):
        kinds = [_is_folder(each) for each in _walk(place)]
        print(f"{kinds.count(True):>12} {kinds.count(False):>12} {_size(place):>18} {place.shown}")


def _stat(call: Call) -> None:
    has_format = len(call.paths) > 1 and "%" in call.paths[0]
    for place in call.each(call.paths[has_format:]):
        info = os.stat(place.path)
        fields = {
            "b": 0 if _is_folder(place) else info.st_size,
            "F": "directory" if _is_folder(place) else "regular file",
            "n": place.name,
            "y": time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(info.st_mtime)),
            "Y": info.st_mtime_ns // 1_000_000,
        }
        text, *marked = (call.paths[0] if has_format else "%y").split("%")
        if unknown := [part[:1] for part in marked if part[:1] not in fields]:
            raise Refusal(f"%{unknown[0]} is not supported; there are %{', %'.join(fields)}")
        print(text + "".join(f"{fields[part[0]]}{part[1:]}" for part in marked))


def _test(call: Call) -> None:
    tests: dict[str, Callable[[Place], bool]] = {
        "e": lambda place: True,
        "d": _is_folder,
        "f": lambda place: not _is_folder(place),
        "s": lambda place: not _is_folder(place) and _size(place) > 0,
        "z": lambda place: _is_folder(place) or _size(place) == 0,
    }
    if len(call.options) != 1:
        raise Refusal("give one of -e, -d, -f, -s and -z")
    places = expand(call.paths[0])
    call.status = 0 if places and all(map(tests[call.options.pop()], places)) else _FAILED


def _mkdir(call: Call) -> None:
    for place in map(locate, call.paths):
        if _is_folder(place) and "p" in call.options:
            continue
        if os.path.lexists(place.path):
            call.complain(f"`{place.shown}': File exists")
        elif "p" in call.options or os.path.isdir(os.path.dirname(place.path)):
            os.makedirs(place.path, exist_ok=True)
        else:
            call.complain(_missing(place.shown))


def _touchz(call: Call) -> None:
    for place in map(locate, call.paths):
        _check_parent(place)
        with open(place.path, "ab") as file:
            if file.tell() != 0:
                call.complain(f"`{place.shown}': Not a zero-length file")


def _rm(call: Call) -> None:
    texts = [text for text in call.paths if "f" not in call.options or expand(text)]
    for place in call.each(texts):
        if place.path in (place.root, "/"):
            call.complain(f"`{place.shown}': the root cannot be removed")
        elif _is_folder(place) and not call.options & {"r", "R"}:
            call.complain(f"`{place.shown}': Is a directory")
        else:
            is_tree = _is_folder(place) and not os.path.islink(place.path)
            shutil.rmtree(place.path) if is_tree else os.unlink(place.path)
            print(f"Deleted {place.shown}")


def _cat(call: Call) -> None:
    for place in call.each(call.paths):
        if _is_folder(place):
            call.complain(f"`{place.shown}': Is a directory")
        else:
            _append(place, sys.stdout.buffer)


def _append(source: Place, to: IO[bytes]) -> None:
    with open(source.path, "rb") as file:
        shutil.copyfileobj(file, to)


@contextlib.contextmanager
def _creating(target: Place) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all."""
    _check_parent(target)
    with tempfile.TemporaryDirectory(
        prefix=".copying-", dir=os.path.dirname(target.path)
    ) as folder:
        with open(os.path.join(folder, "copy"), "wb") as file:
            yield file
        os.replace(file.name, target.path)


def _getmerge(call: Call) -> None:
    places = list(call.each(call.paths[:-1]))
    if call.status != 0:
        return
    files = [
        each for place in places for each in (place.children() if _is_folder(place) else [place])
    ]
    with _creating(locate(call.paths[-1], is_local=True)) as merged:
        for each in (each for each in files if not _is_folder(each)):
            _append(each, merged)
            merged.write(b"\n" if "nl" in call.options else b"")


def _pair_up(call: Call, from_local: bool, to_local: bool) -> Iterator[tuple[Place, Place]]:
    """Each source with its new place. A lone source goes to the working folder."""
    *texts, last = call.paths if len(call.paths) > 1 else [*call.paths, "."]
    target = locate(last, to_local)
    sources = list(call.each(texts, from_local))
    if not _is_folder(target) and (len(sources) > 1 or last.endswith("/")):
        raise (
            Refusal(f"`{last}': Is not a directory")
            if os.path.exists(target.path)
            else _missing(last)
        )
    for source in sources:
        to = target.child(source.name).checked() if _is_folder(target) else target
        if os.path.commonpath(
            [os.path.realpath(source.path), os.path.realpath(to.path)]
        ) == os.path.realpath(source.path):
            raise Refusal(f"`{source.shown}' to `{to.shown}': it would go into itself")
        yield source, to


def _check_free(call: Call, target: Place) -> None:
    if os.path.lexists(target.path) and "f" not in call.options:
        raise Refusal(f"`{target.shown}': File exists")


def _copy(call: Call, source: Place, target: Place) -> None:
    if _is_folder(source):
        _check_parent(target)
        os.makedirs(target.path, exist_ok=True)
        for child in source.children():
            _copy(call, child, target.child(child.name).checked())
        return
    _check_free(call, target)
    with _creating(target) as copy:
        _append(source, copy)
        shutil.copymode(source.path, copy.name)


def _copier(from_local: bool, to_local: bool) -> Callable[[Call], None]:
    def copy_all(call: Call) -> None:
        if from_local and call.paths[:-1] == ["-"]:
            target = locate(call.paths[1])
            _check_free(call, target)
            with _creating(target) as copy:
                return shutil.copyfileobj(sys.stdin.buffer, copy)
        for source, target in _pair_up(call, from_local, to_local):
            _copy(call, source, target)

    return copy_all


def _mv(call: Call) -> None:
    for source, target in _pair_up(call, from_local=False, to_local=False):
        _check_free(call, target)
        _check_parent(target)
        shutil.move(source.path, target.path)


# Each command's function, its options, and the fewest paths that it takes.
_COMMANDS: dict[str, tuple[Callable[[Call], None], str, int]] = {
    "cat": (_cat, "", 1),
    "copyFromLocal": (_copier(from_local=True, to_local=False), "f", 1),
    "copyToLocal": (_copier(from_local=False, to_local=True), "f", 1),
    "count": (_count, "", 1),
    "cp": (_copier(from_local=False, to_local=False), "f", 2),
    "du": (_du, "s", 0),
    "get": (_copier(from_local=False, to_local=True), "f", 1),
    "getmerge": (_getmerge, "nl", 2),
    "ls": (_ls, "R d", 0),
    "mkdir": (_mkdir, "p", 1),
    "mv": (_mv, "", 2),
    "put": (_copier(from_local=True, to_local=False), "f", 1),
    "rm": (_rm, "r R f skipTrash", 1),
    "stat": (_stat, "", 1),
    "test": (_test, "e d f s z", 1),
    "touchz": (_touchz, "", 1),
}


def run(arguments: list[str]) -> int:
    first, *words = arguments or [""]
    if not first.startswith("-") or first[1:] not in _COMMANDS:
        print(f"{first}: Unknown command; there are -{', -'.join(_COMMANDS)}", file=sys.stderr)
        return _MISUSED
    call = Call(first[1:], set(), words)
    perform, options, fewest_paths = _COMMANDS[call.name]
    while words and words[0].startswith("-") and words[0] != "-":
        if (option := words.pop(0)[1:]) == "-":
            break
        call.options.add(option)
    if unknown := sorted(call.options - set(options.split())):
        call.complain(f"Illegal option -{unknown[0]}; it takes {options or 'none'}")
        return _MISUSED
    if len(words) < fewest_paths:
        call.complain(f"Not enough arguments: expected {fewest_paths} but got {len(words)}")
        return _MISUSED
    sys.stdout.reconfigure(errors="surrogateescape")  # type: ignore[attr-defined]
    try:
        perform(call)
    except Refusal as refusal:
        call.complain(refusal)
    except OSError as error:
        call.complain(f"`{error.filename}': {error.strerror}" if error.filename else error)
    return call.status
