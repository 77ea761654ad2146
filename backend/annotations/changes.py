"""What an edit says. Each change sets one named thing to a value, and the last one stands."""

import secrets
from typing import Literal, NotRequired, TypedDict

from ml.points import MAX_ID

MAX_POINTS_PER_EDIT = 2000
# Detectors and imports number their points from 1. Whatever a person adds gets a random id, in a
# range that a browser's numbers hold exactly.
FIRST_RANDOM_ID = 2**32


class PointState(TypedDict):
    x: float
    y: float
    kind: int
    source: int
    score: float | None


class PointChange(TypedDict):
    """One point's state before and after an edit.

    None is no point: `before` for an addition, `after` for a deletion.
    """

    id: int
    before: PointState | None
    after: PointState | None


class Outline(TypedDict):
    part: Literal["graded", "ungradable"]
    corners: list[list[float]]
    cause: NotRequired[str]  # of an ungradable outline, where somebody gave one


class OutlineChange(TypedDict):
    id: int
    outline: Outline | None


class Tick(TypedDict):
    list: str
    name: str
    on: bool


class Changes(TypedDict, total=False):
    points: list[PointChange]
    outlines: list[OutlineChange]
    ticks: list[Tick]
    kinds: list[str]
    # Points whose clash has been settled.
    settled: list[int]


class SentEdit(TypedDict):
    key: str
    author: int
    # The last revision that the author had seen.
    base_revision: int
    seconds: float
    changes: Changes


def random_id() -> int:
    return FIRST_RANDOM_ID + secrets.randbelow(MAX_ID - FIRST_RANDOM_ID)
