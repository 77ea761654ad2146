"""Putting a file's marks on their image, and noticing when they do not belong there."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ml import limits
from ml.errors import InputError
from ml.formats.coverage import marked_region
from ml.formats.marks import Convention, FileMarks
from ml.points import Kind, Points
from ml.regions import Region, Shape


@dataclass(frozen=True, eq=False)
class PlacedPoints:
    points: Points
    region: Region
    # The part of `region` that a file stated to be ungradable, without any graded outline.
    ungradable: Region
    kinds: tuple[Kind, ...]
    # What was left out of `points`, as (x, y).
    duplicates: NDArray[np.float64]
    outside: NDArray[np.float64]
    notes: tuple[str, ...]
    um_per_px: float | None  # where the file gives the scale


def place(
    sources: list[FileMarks],
    shape: Shape,
    *,
    convention: Convention | None = None,
    units_per_px: float | None = None,
    graded: tuple[Region, tuple[Kind, ...]] | None = None,
) -> PlacedPoints:
    """Converts the files' points to ours, and finds the part of the image that they grade.

    A convention that the user chose is obeyed; the tool's own is checked against the image. Unless
    `graded` states them, the region and the kinds are those that the points suggest.
    """
    notes = [note for marks in sources for note in marks.notes]
    parts = [_converted(marks, shape, convention, units_per_px, notes) for marks in sources]
    # One file's points keep their ids, which those of our own export have brought along.
    points = parts[0] if len(parts) == 1 else Points.joined(parts)
    inside = _inside(points.xy, shape)
    outside, points = points.xy[~inside], points[inside]
    first = np.zeros(len(points), bool)
    first[np.unique(np.column_stack([points.xy, points.kind]), axis=0, return_index=True)[1]] = True
    duplicates, points = points.xy[~first], points[first]
    if graded:
        stated, kinds = graded
        region, ungradable = Region(stated.graded), replace(stated, graded=())
    else:
        ungradable = _ungradable(sources, shape, notes)
        detected = all(marks.detected for marks in sources)
        xy = np.unique(points.xy, axis=0)
        region = Region() if detected else marked_region(xy, shape, ungradable)
        kinds = tuple(sorted({kind for marks in sources for kind in marks.kinds}))
    if len(duplicates):
        notes.append(f"Duplicate points left out: {len(duplicates):,}.")
    if len(outside):
        notes.append(f"Points outside the image left out: {len(outside):,}.")
    if not graded and not region.is_whole:
        notes.append("The points cover only part of the image: their outline is the graded region.")
    um_per_px = next((marks.um_per_px for marks in sources if marks.um_per_px), None)
    region = region.less(ungradable)
    return PlacedPoints(
        points, region, ungradable, kinds, duplicates, outside, tuple(notes), um_per_px
    )


def _ungradable(sources: list[FileMarks], shape: Shape, notes: list[str]) -> Region:
    """The areas that lay beside the point files. One file may serve those of several kinds."""
    whole = left = Region()
    for areas in dict.fromkeys(marks.ungradable for marks in sources if marks.ungradable):
        name = areas.path.name
        share = 1 - areas.region.geometry(shape).area / whole.geometry(shape).area
        if areas.region.ungradable and not share:
            raise InputError(
                f"{name}: its areas lie outside the {shape[1]} x {shape[0]} px image; "
                "it may belong to another image, or not be in pixels"
            )
        notes += [*areas.notes, f"{name} leaves out {share:.1%} of the image as ungradable."]
        left = left.less(areas.region)
    return left


def _inside(xy: NDArray[np.float64], shape: Shape, slack_px: float = 0) -> NDArray[np.bool_]:
    reach = 0.5 + slack_px
    return np.asarray(((xy >= -reach) & (xy <= np.array(shape[::-1]) - 1 + reach)).all(axis=1))


def _converted(
    marks: FileMarks,
    shape: Shape,
    convention: Convention | None,
    units_per_px: float | None,
    notes: list[str],
) -> Points:
    limits.check_point_count(marks.file, len(marks.written))
    if marks.shape and marks.shape != shape:
        turned = marks.shape == shape[::-1]
        raise InputError(
            f"{marks.file}: was made on an image of {marks.shape[1]} x {marks.shape[0]} px, but "
            f"this one is {shape[1]} x {shape[0]}"
            + ("; the tool may have turned it by its EXIF orientation" if turned else "")
        )
    records = marks.written.records.copy()
    written = records["xy"]
    if marks.calibrated and units_per_px and not convention:
        written = written / units_per_px
        notes.append(f"Converted from the image's calibration of {units_per_px:.4g} units a pixel.")
    records["xy"] = (convention or marks.convention).to_xy(written)
    if not convention and (cause := _contradiction(marks, records["xy"], shape, units_per_px)):
        raise InputError(f"{marks.file}: {cause}")
    return Points(records)


def _contradiction(
    marks: FileMarks, xy: NDArray[np.float64], shape: Shape, units_per_px: float | None
) -> str | None:
    if not len(xy):
        return None
    read_as = f"read as {marks.tool} ({marks.convention.label})"
    size = f"{shape[1]} x {shape[0]} px"
    stray = ~_inside(xy, shape, slack_px=1)
    if stray.mean() > 0.02 and _inside(xy[:, ::-1], shape, slack_px=1).all():
        return (
            f"{read_as}, its points fit the {size} image only with x and y swapped; "
            "choose its convention"
        )
    if stray.mean() > 0.5:
        return (
            f"{read_as}, {stray.sum():,} of its {len(xy):,} points lie outside the {size} image; "
            "it may belong to another image, or not be in pixels"
        )
    if marks.convention is Convention.XY_FROM_1:
        zeros, ones = (int((np.floor(xy + 1.5) == edge).sum()) for edge in (0, 1))
        if zeros >= max(2 if len(xy) < 20 else 3, ones / 4) and xy.min() >= -1.5:
            return (
                f"{read_as}, but {zeros} of its coordinates are 0, so it seems to count from 0; "
                "choose its convention, or add the header x,y"
            )
    if marks.calibrated and not units_per_px and len(xy) >= 20:
        # A mosaic in µm looks like the whole image shrunk towards its top-left corner.
        low, high = xy.min(axis=0), xy.max(axis=0)
        reach = high / np.array(shape[::-1])
        if (low < 0.1 * high).all() and reach.max() < 0.8 and np.ptp(reach) < 0.1 * reach.max():
            return (
                f"its points fill only the top-left {reach.max():.0%} of each side, so they seem "
                "to be in calibrated units; save them in pixels, or choose its convention"
            )
    return None
