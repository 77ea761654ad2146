"""A draft's contents, and how edits change them."""

import json
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from backend.annotations.changes import Changes, Outline, OutlineChange, PointState, random_id
from ml.points import RECORD, Kind, Points
from ml.regions import Region


@dataclass(frozen=True, eq=False)
class DraftContents:
    """All that a draft holds at one revision."""

    points: Points
    kinds: tuple[Kind, ...]
    outlines: dict[int, Outline] = field(default_factory=dict)
    # Checked squares and dismissed doubts: the editor's own names for them, by list.
    ticked: dict[str, list[str]] = field(default_factory=dict)

    @property
    def region(self) -> Region:
        parts: dict[str, list[Any]] = {"graded": [], "ungradable": [], "causes": []}
        for outline in self.outlines.values():
            parts[outline["part"]].append(outline["corners"])
            if outline["part"] == "ungradable":
                parts["causes"].append(outline.get("cause"))
        return Region.from_json(parts)

    @property
    def listed_outlines(self) -> list[OutlineChange]:
        return [{"id": id_, "outline": outline} for id_, outline in self.outlines.items()]

    def after(self, log: Iterable[Changes]) -> Self:
        """The contents once these edits have been made, in order."""
        points: dict[int, PointState | None] = {}
        outlines: dict[int, Outline | None] = dict(self.outlines)
        ticks = {(list_, name): True for list_, names in self.ticked.items() for name in names}
        kinds = self.kinds
        for changes in log:
            points |= {change["id"]: change["after"] for change in changes.get("points", ())}
            outlines |= {change["id"]: change["outline"] for change in changes.get("outlines", ())}
            ticks |= {(tick["list"], tick["name"]): tick["on"] for tick in changes.get("ticks", ())}
            if "kinds" in changes:
                kinds = tuple(kind for kind in Kind if kind.label in changes["kinds"])
        ticked: dict[str, list[str]] = {}
        for list_, name in (tick for tick, on in ticks.items() if on):
            ticked.setdefault(list_, []).append(name)
        standing = {id_: outline for id_, outline in outlines.items() if outline}
        return type(self)(_with_states(self.points, points), kinds, standing, ticked)

    def snapshot(self, *, revision: int) -> bytes:
        """The contents as the editor loads them.

        A uint32, that many bytes of JSON, then columns that a browser can use in place.
        """
        header = json.dumps(
            {
                "revision": revision,
                "kinds": kind_labels(self.kinds),
                "outlines": self.listed_outlines,
                "ticked": self.ticked,
            }
        ).encode()
        # Doubles must start at a multiple of 8 bytes.
        header += b" " * (-(4 + len(header)) % 8)
        points = self.points
        columns = (points.ids.astype("<f8"), *points.xy.T, points.score, points.kind, points.source)
        return b"".join([struct.pack("<I", len(header)), header, *(c.tobytes() for c in columns)])


def kind_labels(kinds: Sequence[Kind]) -> list[str]:
    return [kind.label for kind in Kind if kind in kinds]


def outlines_of(region: Region) -> dict[int, Outline]:
    """The region as a draft's outlines, each with a new id."""
    parts = region.to_json()
    outlines: list[Outline] = [{"part": "graded", "corners": each} for each in parts["graded"]]
    for corners, cause in zip(parts["ungradable"], region.causes, strict=True):
        outlines.append({"part": "ungradable", "corners": corners})
        if cause:
            outlines[-1]["cause"] = cause.value
    return {random_id(): outline for outline in outlines if len(outline["corners"]) >= 3}


def _with_states(points: Points, states: dict[int, PointState | None]) -> Points:
    if not states:
        return points
    # NumPy stores a score of None as NaN.
    rows = [
        (i, (s["x"], s["y"]), s["score"], s["kind"], s["source"]) for i, s in states.items() if s
    ]
    untouched = points[~np.isin(points.ids, list(states))].records
    return Points(np.concatenate([untouched, np.array(rows, RECORD)]))
