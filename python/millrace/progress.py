"""Shows on standard error how a long job goes."""

import sys
import time


class Progress:
    """One line that is drawn again in a terminal or a notebook, and elsewhere a few plain ones."""

    def __init__(self, is_shown: bool) -> None:
        self._is_shown = is_shown and sys.stderr is not None
        self._is_live = self._is_shown and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._next_time = time.monotonic() + (1 if self._is_live else 2)
        self._last = ""

    def update(self, line: str) -> None:
        if not self._is_shown or line == self._last or time.monotonic() < self._next_time:
            return
        if self._is_live:
            self._draw(line)
        else:
            print(line, file=sys.stderr, flush=True)
            self._last = line
            self._next_time = time.monotonic() + 5

    def note(self, text: str) -> None:
        """Prints lines that are to stay."""
        self.clear()
        if text and sys.stderr is not None:
            print(text.rstrip("\n"), file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._is_live and self._last:
            self._draw("")

    def _draw(self, line: str) -> None:
        line = line[:79]  # One that wrapped could not be drawn again.
        ending = "" if line else "\r"
        print(f"\r{line:<{len(self._last)}}", end=ending, file=sys.stderr, flush=True)
        self._last = line
