"""What the verbs say while they work. Results go to standard output, everything else to standard error."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from vpr_ros.errors import SourceError

if TYPE_CHECKING:
    from vpr_ros.sources.source import Frame

Item = TypeVar("Item")
NAMED_PROBLEMS = 5


def say(text: str) -> None:
    sys.stdout.write(f"{text}\n")
    sys.stdout.flush()


def table(rows: Sequence[Sequence[str]], texts: int) -> None:
    """The first `texts` columns stand to the left, and the numbers to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(f"{cell:{'<' if at < texts else '>'}{widths[at]}}" for at, cell in enumerate(row)))


def note(text: str) -> None:
    sys.stderr.write(f"{text}\n")


def warn(text: str) -> None:
    note(f"vpr: warning: {text}")


def progress(items: Iterable[Item], doing: str, total: int | None) -> Iterable[Item]:
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    def tracked() -> Iterator[Item]:
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            yield from bar.track(items, total=total, description=doing)

    return tracked()


class Tally:
    """Counts frames, and reports the bad ones."""

    def __init__(self, expected: int | None) -> None:
        self._expected = expected or 0
        self.frames = self.bad = 0
        self._last_problem = ""

    def is_good(self, frame: Frame) -> bool:
        self.frames += 1
        if frame.problem:
            self.bad, self._last_problem = self.bad + 1, frame.problem
            if self.bad <= NAMED_PROBLEMS:
                warn(f"skipped frame {frame.number}: {frame.problem}")
        return not frame.problem

    def summary(self) -> str:
        """Raises if there was nothing to work on."""
        if self.bad == self.frames:
            raise SourceError(f"none of the {self.frames} frames could be read: {self._last_problem}")
        if self.frames < 0.95 * self._expected - 1:  # A video's own count is only an estimate.
            warn(f"the recording ends after {self.frames} of its {self._expected} frames")
        return f"{self.frames} frames" + (f" ({self.bad} bad)" if self.bad else "")
