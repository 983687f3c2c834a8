"""What `hadoop fs` needs of a file system."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import IO

MRCTL = os.path.join(os.path.dirname(os.path.realpath(__file__)), "../../../bin/mrctl")


class Refusal(Exception):
    """Its text is what follows the command's name in Hadoop's message."""


def missing(text: str) -> Refusal:
    return Refusal(f"`{text}': No such file or directory")


@dataclass(frozen=True)
class Facts:
    size: int  # 0 for a folder.
    modified_ns: int
    mode: str  # As ls shows it.
    user: str
    group: str


class Place(ABC):
    """A file or a folder, which need not exist."""

    shown: str  # As the user would type it.
    path: str  # As mrctl takes it.

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def is_folder(self) -> bool: ...

    def is_tree(self) -> bool:
        """A folder, and not a link to one."""
        return self.is_folder()

    @abstractmethod
    def is_root(self) -> bool: ...

    @abstractmethod
    def holds(self, other: Place) -> bool:
        """Or is that very place."""

    @abstractmethod
    def facts(self) -> Facts: ...

    @abstractmethod
    def child(self, name: str) -> Place: ...

    @abstractmethod
    def children(self) -> list[Place]: ...

    @abstractmethod
    def matches(self) -> list[Place]:
        """Reads it as a glob without braces."""

    @abstractmethod
    def check_parent(self) -> None:
        """Refuses if there is no folder to make it in."""

    @abstractmethod
    def make_folder(self) -> None: ...

    @abstractmethod
    def remove(self) -> None: ...

    @abstractmethod
    def append_to(self, file: IO[bytes]) -> None: ...

    @abstractmethod
    def creating(self) -> AbstractContextManager[IO[bytes]]:
        """The file appears whole or not at all."""
