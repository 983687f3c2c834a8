"""hadoop fs, with Hadoop's messages, columns and exit statuses."""

from __future__ import annotations

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from millrace_hadoop.local_place import LocalPlace
from millrace_hadoop.place import Place, Refusal, missing
from millrace_hadoop.places import expand, locate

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
                self.complain(missing(text))
            yield from places


def _walk(place: Place) -> Iterator[Place]:
    yield place
    if place.is_tree():
        for child in place.children():
            yield from _walk(child)


def _size(place: Place) -> int:
    return sum(each.facts().size for each in _walk(place))


def _print_entry(place: Place) -> None:
    facts = place.facts()
    copies = "-" if place.is_folder() else "1"
    changed = time.strftime("%Y-%m-%d %H:%M", time.localtime(facts.modified_ns // 10**9))
    owner = f"{facts.user} {facts.group}"
    print(f"{facts.mode} {copies:>3} {owner} {facts.size:>10} {changed} {place.shown}")


def _ls(call: Call) -> None:
    for place in call.each(call.paths or ["."]):
        if not place.is_folder() or "d" in call.options:
            entries = [place]
        elif "R" in call.options:
            entries = [each for child in place.children() for each in _walk(child)]
        elif entries := place.children():
            print(f"Found {len(entries)} items")
        for entry in entries:
            _print_entry(entry)


def _du(call: Call) -> None:
    for place in call.each(call.paths or ["."]):
        for each in place.children() if place.is_folder() and "s" not in call.options else [place]:
            size = _size(each)
            print(f"{size}  {size}  {each.shown}")


def _count(call: Call) -> None:
    for place in call.each(call.paths):
        kinds = [each.is_folder() for each in _walk(place)]
        print(f"{kinds.count(True):>12} {kinds.count(False):>12} {_size(place):>18} {place.shown}")


def _stat(call: Call) -> None:
    has_format = len(call.paths) > 1 and "%" in call.paths[0]
    for place in call.each(call.paths[has_format:]):
        facts = place.facts()
        fields = {
            "b": facts.size,
            "F": "directory" if place.is_folder() else "regular file",
            "n": place.name,
            "y": time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(facts.modified_ns // 10**9)),
            "Y": facts.modified_ns // 1_000_000,
        }
        text, *marked = (call.paths[0] if has_format else "%y").split("%")
        if unknown := [part[:1] for part in marked if part[:1] not in fields]:
            raise Refusal(f"%{unknown[0]} is not supported; there are %{', %'.join(fields)}")
        print(text + "".join(f"{fields[part[0]]}{part[1:]}" for part in marked))


def _test(call: Call) -> None:
    tests: dict[str, Callable[[Place], bool]] = {
        "e": lambda place: True,
        "d": lambda place: place.is_folder(),
        "f": lambda place: not place.is_folder(),
        "s": lambda place: not place.is_folder() and _size(place) > 0,
        "z": lambda place: place.is_folder() or _size(place) == 0,
    }
    if len(call.options) != 1:
        raise Refusal("give one of -e, -d, -f, -s and -z")
    places = expand(call.paths[0])
    call.status = 0 if places and all(map(tests[call.options.pop()], places)) else _FAILED


def _mkdir(call: Call) -> None:
    for place in map(locate, call.paths):
        if place.is_folder() and "p" in call.options:
            continue
        try:
            if place.exists():
                raise Refusal(f"`{place.shown}': File exists")
            if "p" not in call.options:
                place.check_parent()
            place.make_folder()
        except Refusal as refusal:
            call.complain(refusal)


def _touchz(call: Call) -> None:
    for place in map(locate, call.paths):
        if place.is_folder():
            call.complain(f"`{place.shown}': Is a directory")
        elif not place.exists():
            with place.creating():
                pass
        elif place.facts().size != 0:
            call.complain(f"`{place.shown}': Not a zero-length file")


def _rm(call: Call) -> None:
    texts = [text for text in call.paths if "f" not in call.options or expand(text)]
    for place in call.each(texts):
        if place.is_root():
            call.complain(f"`{place.shown}': the root cannot be removed")
        elif place.is_folder() and not call.options & {"r", "R"}:
            call.complain(f"`{place.shown}': Is a directory")
        else:
            place.remove()
            print(f"Deleted {place.shown}")


def _cat(call: Call) -> None:
    for place in call.each(call.paths):
        if place.is_folder():
            call.complain(f"`{place.shown}': Is a directory")
        else:
            place.append_to(sys.stdout.buffer)


def _getmerge(call: Call) -> None:
    places = list(call.each(call.paths[:-1]))
    if call.status != 0:
        return
    files = [
        each for place in places for each in (place.children() if place.is_folder() else [place])
    ]
    target = locate(call.paths[-1], is_local=True)
    _check_no_folder(target)
    with target.creating() as merged:
        for each in (each for each in files if not each.is_folder()):
            each.append_to(merged)
            merged.write(b"\n" if "nl" in call.options else b"")


def _pair_up(call: Call, from_local: bool, to_local: bool) -> Iterator[tuple[Place, Place]]:
    """Each source with its new place. A lone source goes to the working folder."""
    *texts, last = call.paths if len(call.paths) > 1 else [*call.paths, "."]
    target = locate(last, to_local)
    sources = list(call.each(texts, from_local))
    if not target.is_folder() and (len(sources) > 1 or last.endswith("/")):
        raise Refusal(f"`{last}': Is not a directory") if target.exists() else missing(last)
    for source in sources:
        to = target.child(source.name) if target.is_folder() else target
        if source.holds(to):
            raise Refusal(f"`{source.shown}' to `{to.shown}': it would go into itself")
        yield source, to


def _check_free(call: Call, target: Place) -> None:
    if target.exists() and "f" not in call.options:
        raise Refusal(f"`{target.shown}': File exists")


def _check_no_folder(target: Place) -> None:
    """S3 itself would let a file take a folder's name."""
    if target.is_folder():
        raise Refusal(f"`{target.shown}': Is a directory")


def _copy(call: Call, source: Place, target: Place) -> None:
    if source.is_folder():
        target.check_parent()
        target.make_folder()
        for child in source.children():
            _copy(call, child, target.child(child.name))
        return
    _check_free(call, target)
    _check_no_folder(target)
    with target.creating() as copy:
        source.append_to(copy)
        if isinstance(source, LocalPlace) and isinstance(target, LocalPlace):
            shutil.copymode(source.path, copy.name)


def _copier(from_local: bool, to_local: bool) -> Callable[[Call], None]:
    def copy_all(call: Call) -> None:
        if from_local and call.paths[:-1] == ["-"]:
            target = locate(call.paths[1])
            _check_free(call, target)
            _check_no_folder(target)
            with target.creating() as copy:
                return shutil.copyfileobj(sys.stdin.buffer, copy)
        for source, target in _pair_up(call, from_local, to_local):
            _copy(call, source, target)

    return copy_all


def _mv(call: Call) -> None:
    for source, target in _pair_up(call, from_local=False, to_local=False):
        _check_free(call, target)
        target.check_parent()
        if isinstance(source, LocalPlace) and isinstance(target, LocalPlace):
            shutil.move(source.path, target.path)
        else:
            _copy(call, source, target)
            source.remove()


class Command(NamedTuple):
    perform: Callable[[Call], None]
    options: str
    paths: str  # As the usage shows them. Those in brackets may be left out.
    about: str

    def fewest_paths(self) -> int:
        return sum(not word.startswith("[") for word in self.paths.split())


_PUT = Command(
    _copier(from_local=True, to_local=False),
    "f",
    "LOCAL... [TARGET]",
    "Copies local files in, or - for standard input. -f overwrites.",
)
_GET = Command(
    _copier(from_local=False, to_local=True),
    "f",
    "PATH... [LOCAL]",
    "Copies files out to a local path. -f overwrites.",
)
_COMMANDS = {
    "cat": Command(_cat, "", "PATH...", "Prints files."),
    "copyFromLocal": _PUT,
    "copyToLocal": _GET,
    "count": Command(_count, "", "PATH...", "Counts the folders, files and bytes under each path."),
    "cp": Command(
        _copier(from_local=False, to_local=False), "f", "PATH... TARGET", "Copies. -f overwrites."
    ),
    "du": Command(_du, "s", "[PATH...]", "Shows the size of each entry, or with -s their sum."),
    "get": _GET,
    "getmerge": Command(
        _getmerge, "nl", "PATH... LOCAL", "Joins files into one. -nl adds a line feed after each."
    ),
    "ls": Command(_ls, "R d", "[PATH...]", "Lists a folder; -R all below it, and -d only itself."),
    "mkdir": Command(_mkdir, "p", "PATH...", "Makes folders, and with -p their parents."),
    "mv": Command(_mv, "", "PATH... TARGET", "Moves files and folders."),
    "put": _PUT,
    "rm": Command(
        _rm,
        "r R f skipTrash",
        "PATH...",
        "Removes files for good, and with -r folders. -f passes over those that are missing.",
    ),
    "stat": Command(
        _stat, "", "[FORMAT] PATH...", "Shows the size %b, kind %F, name %n, or time %y or %Y."
    ),
    "test": Command(
        _test,
        "e d f s z",
        "PATH",
        "Whether it exists (-e), is a folder (-d) or a file (-f), or has bytes (-s) or none (-z).",
    ),
    "touchz": Command(_touchz, "", "PATH...", "Makes empty files."),
}


def _unknown(word: str) -> int:
    known = ", -".join([*_COMMANDS, "help", "usage"])
    print(f"{word}: Unknown command; there are -{known}", file=sys.stderr)
    return _MISUSED


def _help(words: list[str], explains: bool) -> int:
    for word in words or _COMMANDS:
        name = word.lstrip("-")
        if name not in _COMMANDS:
            return _unknown(word)
        command = _COMMANDS[name]
        options = [f"[-{option}]" for option in command.options.split()]
        print("hadoop fs", f"-{name}", *options, command.paths)
        if explains:
            print(f"    {command.about}")
    return 0


def run(arguments: list[str]) -> int:
    first, *words = arguments or [""]
    if first.startswith("-D"):  # Its value may be a secret, and is not shown.
        print("-D: fs takes no properties; for S3, set the AWS_ variables", file=sys.stderr)
        return _MISUSED
    if first in ("-help", "--help", "-usage"):
        return _help(words, explains=first != "-usage")
    if not first.startswith("-") or first[1:] not in _COMMANDS:
        return _unknown(first)
    call = Call(first[1:], set(), words)
    command = _COMMANDS[call.name]
    options, fewest_paths = command.options, command.fewest_paths()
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
        command.perform(call)
    except Refusal as refusal:
        call.complain(refusal)
    except OSError as error:
        call.complain(f"`{error.filename}': {error.strerror}" if error.filename else error)
    return call.status
