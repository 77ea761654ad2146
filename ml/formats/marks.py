"""Points as a file gives them, and the conventions that turn them into ours."""

import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ml.errors import InputError
from ml.points import Kind, Points
from ml.regions import Region, Shape

KIND_WORDS = "|".join(kind.label for kind in Kind)
KIND_LIST = " or ".join(kind.label for kind in Kind)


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
    shape: Shape | None = None  # where the file itself gives the image's size
    um_per_px: float | None = None
    calibrated: bool = False  # the coordinates may be in the image's calibrated units
    # A detector searched the whole image, so a part with no points is a part with no cells.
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


def written_points(
    file: str, pairs: ArrayLike, *, kind: ArrayLike = Kind.CONE, score: ArrayLike = np.nan
) -> Points:
    points = Points.at(pairs, kind=kind, score=score)
    if (bad := np.flatnonzero(~np.isfinite(points.xy).all(axis=1))).size:
        raise InputError(f"{file}: point {bad[0] + 1} has a coordinate that is NaN or infinite")
    return points


def kind_named(label: str) -> Kind | None:
    word = re.search(rf"(?<![a-z])({KIND_WORDS})s?(?![a-z])", label, re.IGNORECASE)
    return Kind[word[1].upper()] if word else None


def kinds_of_labels(file: str, labels: list[str]) -> tuple[list[Kind], tuple[str, ...]]:
    """The kind that each free label names, and notes on them.

    A single label of any name means cones. Of several, each must name a kind.
    """
    named = {label: kind_named(label) for label in labels}
    unknown = sorted(label for label, kind in named.items() if kind is None)
    if unknown and len(named) > 1:
        raise InputError(
            f"{file}: has several labels, and “{unknown[0]}” is not {KIND_LIST}; "
            "rename it or remove its points"
        )
    notes = tuple(f"The label “{label}” is read as cone." for label in unknown if label)
    return [named[label] or Kind.CONE for label in labels], notes
