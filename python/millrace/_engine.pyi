"""The engine, from python/engine."""

from collections.abc import Iterator
from typing import Any

VERSION: str

def run_task(arguments: list[bytes], plan: dict[str, Any]) -> int:
    """Runs the task that a job executable's command line names, and returns its exit status."""

def is_in_task() -> bool: ...
def task_memory_bytes() -> int:
    """What the engine leaves to Python. Only a task may ask."""

def warn(text: str) -> None:
    """Reaches the user, once. Only a task may."""

def add_to_counter(name: str, amount: int) -> None: ...
def take_text_lines(items: Iterator[object]) -> tuple[bytes, int]:
    """Takes the next few items, and returns their lines, as `write` gives them, and their count."""

def take_item_lines(items: Iterator[object]) -> tuple[bytes, int]:
    """The same, in the form that items are stored in."""

def take_table_lines(rows: Iterator[list[Any]], has_tabs: bool, header: bytes) -> tuple[bytes, int]:
    """The same, as CSV or TSV that is to follow that header."""

def read_item_lines(lines: bytes) -> list[Any]:
    """The items of whole lines that take_item_lines has given."""
