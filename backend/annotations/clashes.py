"""Finds clashes from the edits that an author had not seen, without loading the draft's points."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple, TypedDict

from backend.annotations.changes import Changes, PointChange, PointState

# Two people who mark one cell snap to within this of each other, and no two cells lie so close.
SAME_CELL_PX = 2.0


class ClashSide(TypedDict):
    author: str
    state: PointState | None


class Clash(TypedDict):
    point: int
    twin: int | None
    x: float
    y: float
    earlier: ClashSide
    later: ClashSide


class _Latest(NamedTuple):
    revision: int
    side: ClashSide


class ClashFinder:
    """Is told of each edit in the log's order, and keeps the list of open clashes."""

    def __init__(self) -> None:
        self._open: dict[int, Clash] = {}
        self._latest: dict[int, _Latest] = {}
        self._added_by_square: dict[tuple[int, int], set[int]] = {}

    def take_up(self, clashes: list[Clash]) -> None:
        """Starts from the clashes that the edits noted so far have left open."""
        self._open = {clash["point"]: clash for clash in clashes}

    @property
    def clashes(self) -> list[Clash]:
        """The open clashes.

        Two marks on one cell are no longer a clash once either has been deleted.
        """
        gone = {id_ for id_, latest in self._latest.items() if latest.side["state"] is None}
        return [
            clash
            for clash in self._open.values()
            if clash["twin"] is None or gone.isdisjoint((clash["point"], clash["twin"]))
        ]

    def check(self, changes: Changes, *, author: str, seen: int) -> None:
        """Records how an edit that is about to be saved clashes with those after `seen`."""
        for point in changes.get("settled", ()):
            self._open.pop(point, None)
        for change in changes.get("points", ()):
            for twin, earlier in self._rivals(change, seen):
                place = change["after"] or earlier["state"]
                assert place is not None
                self._open[change["id"]] = {
                    "point": change["id"],
                    "twin": twin,
                    "x": place["x"],
                    "y": place["y"],
                    "earlier": earlier,
                    "later": {"author": author, "state": change["after"]},
                }

    def note(self, changes: Changes, *, author: str, revision: int) -> None:
        for change in changes.get("points", ()):
            after = change["after"]
            self._latest[change["id"]] = _Latest(revision, {"author": author, "state": after})
            if after and not change["before"]:
                self._added_by_square.setdefault(_square(after), set()).add(change["id"])

    def _rivals(self, change: PointChange, seen: int) -> Iterator[tuple[int | None, ClashSide]]:
        before, after = change["before"], change["after"]
        latest = self._latest.get(change["id"])
        # The author's own earlier edit is unseen too, but it left the point as `before` has it.
        if latest and latest.revision > seen:
            state = latest.side["state"]
            if not _same(state, before) and not _same(state, after):
                yield None, latest.side
        elif after and not before:
            column, row = _square(after)
            for square in product(range(column - 1, column + 2), range(row - 1, row + 2)):
                for twin in self._added_by_square.get(square, ()):
                    revision, side = self._latest[twin]
                    if revision > seen and _same_cell(side["state"], after):
                        yield twin, side


def _square(state: PointState) -> tuple[int, int]:
    return int(state["x"] // SAME_CELL_PX), int(state["y"] // SAME_CELL_PX)


def _same(a: PointState | None, b: PointState | None) -> bool:
    if a is None or b is None:
        return a is b
    return (a["x"], a["y"], a["kind"]) == (b["x"], b["y"], b["kind"])


def _same_cell(a: PointState | None, b: PointState) -> bool:
    return a is not None and math.dist((a["x"], a["y"]), (b["x"], b["y"])) < SAME_CELL_PX
