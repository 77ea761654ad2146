"""Points as a file gives them, and the conventions that turn them into ours."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ml.errors import InputError
from ml.points import Kind, Points
from ml.questions import Answers, Question
from ml.regions import Region, Shape

KIND_WORDS = "|".join(kind.label for kind in Kind)
KIND_LIST = " or ".join(kind.label for kind in Kind)
# Stands for the kind of points that the user said to leave out, until `divided` drops them.
_LEFT_OUT = 255


class Convention(StrEnum):
    XY_FROM_0 = "xy-from-0"
    XY_FROM_1 = "xy-from-1"
    XY_FROM_CORNER = "xy-from-corner"
    YX_FROM_0 = "yx-from-0"
    YX_FROM_1 = "yx-from-1"

    @property
    def label(self) -> str:
        order, _, origin = self.value.split("-")
        start = "from the image's corner" if origin == "corner" else f"counted from {origin}"
        return f"{order[0]}, {order[1]} {start}"

    @property
    def _first_centre(self) -> float:
        return {"0": 0.0, "1": 1.0, "corner": 0.5}[self.value.rpartition("-")[2]]

    def to_xy(self, written: NDArray[np.float64]) -> NDArray[np.float64]:
        return (written[:, ::-1] if self.startswith("yx") else written) - self._first_centre

    def from_xy(self, xy: NDArray[np.float64]) -> NDArray[np.float64]:
        return (xy[:, ::-1] if self.startswith("yx") else xy) + self._first_centre


@dataclass(frozen=True)
class UngradableAreas:
    """What the file of ungradable areas beside a point file holds."""

    path: Path
    region: Region
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class FileMarks:
    """One image's points from one file, with coordinates still as they were written."""

    file: str
    tool: str
    convention: Convention
    written: Points
    image: str = ""  # where the file itself names its image
    folders: tuple[str, ...] = ()  # its subject, eye and visit, where the file itself names them
    page: int | None = None  # of a stack, from 0
    shape: Shape | None = None  # where the file itself gives the image's size
    um_per_px: float | None = None
    # "calibrated" is ImageJ's: the image's own unit if it has one, and otherwise pixels.
    unit: Literal["px", "calibrated", "um"] = "px"
    # Files of this format count either way, so the pixels decide.
    other_convention: Convention | None = None
    # Nobody has checked these. A detector searched the whole image, so a part with no points is a
    # part with no cells.
    detected: bool = False
    ungradable: UngradableAreas | None = None
    notes: tuple[str, ...] = ()

    @property
    def points(self) -> Points:
        """Every point by the tool's own convention, unchecked: duplicates and strays too."""
        records = self.written.records.copy()
        records["xy"] = self.convention.to_xy(self.written.xy)
        return Points(records)

    @property
    def kinds(self) -> tuple[Kind, ...]:
        return tuple(Kind(kind) for kind in np.unique(self.written.kind)) or (Kind.CONE,)

    def as_kind(self, kind: Kind) -> "FileMarks":
        """Points that name no kind are read as cones, until something shows them to be this."""
        if self.kinds != (Kind.CONE,):
            return self
        records = self.written.records.copy()
        records["kind"] = kind
        return replace(self, written=Points(records))


def kinds_in(sources: Iterable[FileMarks]) -> set[Kind]:
    return {kind for marks in sources for kind in marks.kinds}


def written_points(
    file: str, pairs: ArrayLike, *, kind: ArrayLike = Kind.CONE, score: ArrayLike = np.nan
) -> Points:
    points = Points.at(pairs, kind=kind, score=score)
    if (bad := np.flatnonzero(~np.isfinite(points.xy).all(axis=1))).size:
        raise InputError(f"{file}: point {bad[0] + 1} has a coordinate that is NaN or infinite")
    return points


def kind_named(label: str) -> Kind | None:
    """None also for "not a cone", and for "cone or rod"."""
    # RPE65 is a gene.
    words = {*re.findall(rf"(?<![a-z])({KIND_WORDS})s?(?![a-z]|65)", label.lower())}
    is_denied = re.search(r"(?<![a-z])(no[nt]?|false)(?![a-z.])", label.lower())
    return Kind[words.pop().upper()] if len(words) == 1 and not is_denied else None


def kinds_of_labels(
    file: str, labels: Sequence[str], answers: Answers
) -> tuple[list[int], tuple[str, ...]]:
    """The kind that each free label names, and notes on them. Pass the marks through `divided`.

    A single label of any name means cones. Of several, the user is asked what each one is.
    """
    named: dict[str, int | None] = {label: kind_named(label) for label in sorted({*labels})}
    unknown = [label for label, kind in named.items() if kind is None]
    if len(named) == 1:
        notes = tuple(f"The label “{label}” is read as cone." for label in unknown if label)
        return [named[label] or Kind.CONE for label in labels], notes
    if len(unknown) > len(Kind) + 6:
        raise InputError(f"{file}: has {len(unknown)} labels that are not {KIND_LIST}")
    options = {kind.label: f"{kind.title}s" for kind in Kind}
    questions = {
        label: Question(
            label or "unlabelled",
            f"{file}: what are its {labels.count(label):,} points "
            + (f"of “{label}”?" if label else "that have no label?"),
            options | {"none": "Leave them out"},
        )
        for label in unknown
    }
    # All are asked before the first stops the reading.
    said = {label: answers.to(question) for label, question in questions.items()}
    for label, question in questions.items():
        answer = said[label] or answers.required(question)
        named[label] = _LEFT_OUT if answer == "none" else Kind[answer.upper()]
    notes = tuple(f"“{label}” is read as {answer}, as you said." for label, answer in said.items())
    return [named[label] or Kind.CONE for label in labels], notes


class Part(NamedTuple):
    """Which image a point of a file is on."""

    image: str = ""
    folders: tuple[str, ...] = ()
    page: int | None = None


def divided(marks: FileMarks, parts: Sequence[Part]) -> list[FileMarks]:
    """The marks of each image that a file covers, given the part that each point is in."""
    kept = marks.written.kind != _LEFT_OUT
    if kept.any() and parts.count(parts[0]) == len(parts):
        return [replace(marks, written=marks.written[kept], **parts[0]._asdict())]
    rows_of = defaultdict(list)
    for index in np.flatnonzero(kept).tolist():
        rows_of[parts[index]].append(index)
    return [
        replace(marks, written=marks.written[np.array(rows)], **part._asdict())
        for part, rows in rows_of.items()
    ] or [replace(marks, written=Points.empty())]
