"""Progress from 0 to 1, shared out among a piece of work's steps, for a job or a terminal."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from backend.jobs.run import JobRun

T = TypeVar("T")
# Takes the progress and a message: a job's `report`, or a terminal's bar.
OnProgress = Callable[[float, str], None]


def part(report: OnProgress, start: float, end: float) -> OnProgress:
    """A report for a step that counts from 0 to 1, but is only this much of the whole."""
    return lambda progress, message: report(_between(start, end, progress), message)


def each(
    items: Sequence[T], report: OnProgress, message: str, start: float = 0, end: float = 1
) -> Iterator[T]:
    """Yields the items, reporting progress from `start` to `end` as they are taken."""
    for index, item in enumerate(items):
        report(_between(start, end, index / len(items)), message)
        yield item


@dataclass(frozen=True)
class Stage:
    """One step of a job, with its message and its share of the progress bar."""

    run: JobRun
    message: str
    start: float = 0
    end: float = 1

    def report(self, done: float, total: float = 1, *, seconds_left: float | None = None) -> None:
        progress = _between(self.start, self.end, done / total)
        self.run.report(progress, self.message, seconds_left=seconds_left)

    def part(self, index: int, parts: int) -> "Stage":
        start, end = (_between(self.start, self.end, at / parts) for at in (index, index + 1))
        return Stage(self.run, self.message, start, end)


class Pace:
    """Time left, from the speed since the first step that it saw, which need not be step 1."""

    def __init__(self) -> None:
        self._first: tuple[float, float] | None = None

    def seconds_left(self, done: float, total: float) -> float | None:
        now = time.monotonic()
        self._first = done_at_first, first = self._first or (done, now)
        if done <= done_at_first:
            return None
        return (now - first) * (total - done) / (done - done_at_first)


def _between(start: float, end: float, share: float) -> float:
    return start + (end - start) * share
