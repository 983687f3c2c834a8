"""The manual's links lead somewhere, and the commands that it runs on the samples work."""

import os
import re
import subprocess

import pytest
from harness import BUILD, PROJECT

PAGES = sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md"), PROJECT / "proto/README.md"])
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.S | re.M)


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """Each file of the project that the page links to, with the anchor if there is one."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for link in re.findall(r"\]\(((?!https:)[^)]*)\)", text):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def sample_commands():
    for page in PAGES:
        for kind, block in BLOCK.findall(page.read_text()):
            if kind == "sh":
                for command in re.findall(r"^mrctl run .* samples/.*", block, re.M):
                    yield pytest.param(command, id=f"{page.stem} {command.split()[2]}")


def run(mrctl, command):
    (mrctl.folder / "samples").symlink_to(PROJECT / "samples")
    (mrctl.folder / "build").symlink_to(BUILD)
    env = mrctl.env | {"PATH": f"{mrctl.executable.parent}:{os.environ['PATH']}"}
    words = ["bash", "-o", "pipefail", "-c", command]
    done = subprocess.run(words, cwd=mrctl.folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_link_leads_somewhere():
    broken = [
        f"{page.name}: {target}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    listed = {target for target, _ in links(PROJECT / "README.md")}
    assert set(PROJECT.glob("docs/*.md")) - listed == set()


@pytest.mark.parametrize("command", [*sample_commands()])
def test_a_command_on_the_samples_gives_rows(mrctl, command):
    printed = run(mrctl, command)
    written = "".join(part.read_text() for part in mrctl.folder.glob("*/part-*"))
    assert (printed + written).count("\n") > 1


def test_the_readme_shows_what_its_question_prints(mrctl):
    blocks = dict(BLOCK.findall((PROJECT / "README.md").read_text()))
    command, *shown = blocks["console"].removeprefix("$ ").splitlines()
    printed = run(mrctl, f"{command} --format tsv").splitlines()
    assert [re.split(r"  +", line) for line in shown] == [line.split("\t") for line in printed]
