"""This build's public names, one a line, in the form of recordings/*.txt."""

import inspect
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any

from faults.wire import proto_files
from harness import PYTHON_PACKAGES, SAMPLES, Mrctl, program
from web.site import Site


def _flags(command: str, help_text: str) -> Iterator[str]:
    for flag, about in re.findall(r"^  ([-A-Z]\S*(?: \S+)?)  +(.*)", help_text, re.M):
        for name in flag.split(",") if flag.startswith("-h,") else [flag]:
            yield f"{command} {name}"
        for variable in re.findall(r"MR_\w+", about):
            yield f"{command} ${variable}"


def commands(mrctl: Mrctl) -> Iterator[str]:
    for server in ("mr-master", "mr-worker"):
        yield from _flags(server, subprocess.check_output([program(server), "--help"], text=True))
    for command in re.findall(r"^  (\w+)  ", mrctl("--help").stdout, re.M):
        yield from _flags(f"mrctl {command}", mrctl(command, "--help").stdout)
    for job in re.findall(r"Built-in jobs: (.*)", mrctl("run", "--help").stdout)[0].split(", "):
        yield f"job {job}"
        own_help = mrctl("run", job, "--help").stdout.partition("Parameters of")[2]
        yield from _flags(f"job {job}", own_help)


def _types(path: str, value: Any) -> Iterator[str]:
    yield f"{path} {type(value).__name__}"
    if isinstance(value, list) and value:
        yield from _types(f"{path}[]", value[0])
    elif isinstance(value, dict):
        for key, member in value.items():
            yield from _types(f"{path}.{key}", member)


def json(mrctl: Mrctl) -> Iterator[str]:
    job = mrctl.submit("wordcount", mrctl.write("words.txt", "a b\n")).job_id
    yield from _types("status", mrctl.json("status", job))
    yield from _types("jobs", [each for each in mrctl.json("jobs") if each["id"] == job])
    yield from _types("workers", mrctl.json("workers"))
    job = mrctl.submit(program("pagerank"), SAMPLES / "links.txt", "-D", "rounds=1").job_id
    status = mrctl.json("status", job, "--attempts")
    for member in ("attempts", "parameters", "rounds"):
        yield from _types(f"status.{member}", status[member])


def metrics(mrctl: Mrctl) -> Iterator[str]:
    text = Site(mrctl).request("/metrics").text
    yield from re.findall(r"^# TYPE (.*)", text, re.M)
    for name, labels in re.findall(r"^(\w+)\{(.*)\}", text, re.M):
        yield from (f"{name} by {label}" for label in re.findall(r"(\w+)=", labels))


def _members(scope: str, enums: Any, messages: Any) -> Iterator[str]:
    for enum in enums:
        yield from (f"{scope}.{enum.name}.{value.name} = {value.number}" for value in enum.value)
    for message in messages:
        name = f"{scope}.{message.name}"
        for field in message.field:
            kind = field.type_name or field.Type.Name(field.type).removeprefix("TYPE_").lower()
            if field.label == field.LABEL_REPEATED:
                kind = f"repeated {kind}"
            elif field.HasField("oneof_index"):
                kind += f" in {message.oneof_decl[field.oneof_index].name}"
            yield f"{name}.{field.name} = {field.number} {kind}"
        yield from _members(name, message.enum_type, message.nested_type)


def _declarations(file: Any) -> Iterator[str]:
    yield from _members(f".{file.package}", file.enum_type, file.message_type)
    for service in file.service:
        for call in service.method:
            takes = "stream " * call.client_streaming + call.input_type
            gives = "stream " * call.server_streaming + call.output_type
            yield f".{file.package}.{service.name}/{call.name}({takes}) returns {gives}"


def protos(_: Mrctl) -> Iterator[str]:
    for file in proto_files():
        yield from (line.replace(".millrace.proto.", "") for line in _declarations(file))


def _parameters(name: str, function: Callable[..., Any]) -> Iterator[str]:
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.name == "self":
            continue
        how = "by name" if each.kind == each.KEYWORD_ONLY else f"at {place}"
        yield f"{name}({each.replace(annotation=each.empty)}) {how}"


def python(_: Mrctl) -> Iterator[str]:
    sys.path.insert(0, str(PYTHON_PACKAGES))
    import millrace

    for name in millrace.__all__:
        yield name
        value = getattr(millrace, name)
        if inspect.isclass(value):
            for member in [*vars(value), *inspect.get_annotations(value)]:
                if member == "__iter__" or not member.startswith("_"):
                    yield f"{name}.{member}"
                    if callable(method := getattr(value, member, None)):
                        yield from _parameters(f"{name}.{member}", method)
        elif callable(value):
            yield from _parameters(name, value)


LISTS: dict[str, Callable[[Mrctl], Iterator[str]]] = {
    each.__name__: each for each in (commands, json, metrics, protos, python)
}
