"""One step of a job, and its share of the progress bar."""

import time
from dataclasses import dataclass

from backend.jobs.run import JobRun


@dataclass(frozen=True)
class Stage:
    run: JobRun
    message: str
    start: float = 0
    end: float = 1

    def report(self, done: float, total: float = 1, *, seconds_left: float | None = None) -> None:
        self.run.report(self._at(done / total), self.message, seconds_left=seconds_left)

    def part(self, index: int, parts: int) -> "Stage":
        return Stage(self.run, self.message, self._at(index / parts), self._at((index + 1) / parts))

    def _at(self, share: float) -> float:
        return self.start + (self.end - self.start) * share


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
