"""Progress, told alike to a job's page and to a terminal."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")
Report = Callable[[float, str], None]


def each(items: Sequence[T], report: Report, message: str, start: float, end: float) -> Iterator[T]:
    for index, item in enumerate(items):
        report(start + (end - start) * index / len(items), message)
        yield item


def part(report: Report, start: float, end: float) -> Report:
    """For a step that counts from 0 to 1, but is only this much of the whole."""
    return lambda progress, message: report(start + (end - start) * progress, message)
