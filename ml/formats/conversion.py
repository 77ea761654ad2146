"""From a file's coordinates to the image's pixels, by the evidence of the image itself."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ml import limits
from ml.errors import InputError
from ml.formats.marks import Convention, FileMarks
from ml.formats.pixel_check import ON_CELLS, Mosaic
from ml.points import Points
from ml.regions import Shape
from ml.samples import Channels

# How much better the points must sit, read another way. On confocal images a shift of one pixel
# costs at least this much; RPE cells are so wide that it costs only a few hundredths.
_CLEARLY_BETTER, _BETTER = 1.2, 1.02


@dataclass(frozen=True)
class Canvas:
    """The image that points are put on."""

    shape: Shape
    channels: Channels = field(default_factory=dict)
    units_per_px: tuple[float, float] | None = None  # its file's calibration
    um_per_px: float | None = None

    @cached_property
    def mosaic(self) -> Mosaic:
        return Mosaic(self.channels)


class _Way(NamedTuple):
    """One way of reading the coordinates."""

    convention: Convention
    per_px: tuple[float, float] = (1, 1)
    note: str = ""
    margin: float = _CLEARLY_BETTER

    def xy(self, marks: FileMarks) -> NDArray[np.float64]:
        per_px = self.per_px[::-1] if self.convention.startswith("yx") else self.per_px
        return self.convention.to_xy(marks.written.xy / per_px)


def inside(xy: NDArray[np.float64], shape: Shape, slack_px: float = 0) -> NDArray[np.bool_]:
    reach = 0.5 + slack_px
    return np.asarray(((xy >= -reach) & (xy <= np.array(shape[::-1]) - 1 + reach)).all(axis=1))


def converted(
    marks: FileMarks, canvas: Canvas, chosen: Convention | None, notes: list[str]
) -> tuple[Points, Convention]:
    """The points in our coordinates, and the convention that gave them.

    Points that do not belong there are refused with the likely cause, unless one was `chosen`.
    """
    limits.check_point_count(marks.file, len(marks.written))
    _check_size(marks, canvas.shape)
    ways = list(_ways(marks, canvas, chosen))
    telling = _telling_kind(marks, ways, canvas)
    if all(kind.traits.only_in not in (None, *canvas.channels) for kind in telling.kinds):
        canvas = replace(canvas, channels={})
    way = _best(ways, telling, canvas)
    records = marks.written.records.copy()
    records["xy"] = xy = way.xy(marks)
    if len(xy) and (cause := _contradiction(telling, way, way.xy(telling), canvas)):
        if not chosen:
            raise InputError(f"{marks.file}: {cause}")
        if (fit := canvas.mosaic.fit(way.xy(telling))) and fit.strength < ON_CELLS:
            notes.append(f"Read as {chosen.label}, as you said, its points do not sit on cells.")
    notes += [way.note] * bool(way.note)
    return Points(records), way.convention


def _check_size(marks: FileMarks, shape: Shape) -> None:
    if marks.shape and marks.shape != shape:
        turned = marks.shape == shape[::-1]
        raise InputError(
            f"{marks.file}: was made on an image of {marks.shape[1]} x {marks.shape[0]} px, but "
            f"this one is {shape[1]} x {shape[0]}"
            + ("; the tool may have turned it by its EXIF orientation" if turned else "")
        )


def _ways(marks: FileMarks, canvas: Canvas, chosen: Convention | None) -> Iterator[_Way]:
    """How the file may be meant, the likeliest first."""
    own = chosen or marks.convention
    # A list with no header that is in µm is ImageJ's, which counts from 0.
    origins = [own] if chosen else [Convention.XY_FROM_0 if marks.tool == "MATLAB" else own]
    origins += [Convention.XY_FROM_1] * (origins == [Convention.XY_FROM_0] and not chosen)
    in_um, calibrated = [], []
    if scale := canvas.um_per_px:
        note = f"Converted from µm, at {scale:.4g} µm per pixel."
        in_um = [_Way(each, (scale, scale), note) for each in origins]
    if (units := canvas.units_per_px) and units != (1, 1):
        note = f"Converted from the image's calibration of {units[0]:.4g} units a pixel."
        calibrated = [_Way(each, units, note) for each in origins]
    if marks.unit == "um":
        if not in_um:
            raise InputError(
                f"{marks.file}: its points are in µm, and its image has no scale; give the scale, "
                "or save them in pixels"
            )
        yield from in_um
        return
    # Find Maxima lists whole pixels, whatever the calibration.
    if marks.unit == "calibrated" and not chosen and (marks.written.xy % 1).any():
        yield from calibrated
    yield _Way(own)
    if marks.other_convention and not chosen:
        note = f"The pixels show that it is {marks.other_convention.label}."
        yield _Way(marks.other_convention, note=note, margin=_BETTER)
    yield from calibrated + in_um


def _telling_kind(marks: FileMarks, ways: list[_Way], canvas: Canvas) -> FileMarks:
    """The marks of the kind that the image shows best, or all of them if it shows none."""
    if len(marks.kinds) < 2:
        return marks
    each = [replace(marks, written=marks.written.of_kind(kind)) for kind in marks.kinds]
    fits = [(fit, one) for one in each for way in ways if (fit := canvas.mosaic.fit(way.xy(one)))]
    return max(fits, key=lambda pair: pair[0])[1] if fits else marks


def _best(ways: list[_Way], marks: FileMarks, canvas: Canvas) -> _Way:
    """The likeliest way, unless the points sit on cells better in another."""
    best, *others = ways
    best_fit = canvas.mosaic.fit(best.xy(marks)) if others else None
    for way in others:
        # Points that sit on cells are in the right unit, and only their origin is still open.
        sitting = best_fit if best_fit and best_fit.strength >= ON_CELLS else None
        if sitting and way.per_px != best.per_px:
            continue
        fit = canvas.mosaic.fit(way.xy(marks))
        if not fit or fit.strength < ON_CELLS:
            continue
        if not sitting or fit.is_nearer_centres(sitting, way.margin):
            best, best_fit = way, fit
    return best


def _contradiction(
    marks: FileMarks, way: _Way, xy: NDArray[np.float64], canvas: Canvas
) -> str | None:
    shape, mosaic = canvas.shape, canvas.mosaic
    read_as = f"read as {marks.tool} ({way.convention.label})"
    size = f"{shape[1]} x {shape[0]} px"
    written = marks.written.xy
    if len(xy) > 2 and way.per_px == (1, 1) and np.abs(written).max() <= 1 and (written % 1).any():
        return (
            "none of its coordinates is over 1, so they seem to be fractions of the image's side, "
            "or mm; save them in pixels"
        )
    stray = ~inside(xy, shape, slack_px=1)
    if stray.mean() > 0.02 and inside(xy[:, ::-1], shape, slack_px=1).all():
        swapped = mosaic.fit(xy[:, ::-1])
        if not swapped or swapped.strength >= ON_CELLS:
            return (
                f"{read_as}, its points fit the {size} image only with x and y swapped; "
                "choose its convention"
            )
    if stray.mean() > 0.5:
        return (
            f"{read_as}, {stray.sum():,} of its {len(xy):,} points lie outside the {size} image; "
            "it may belong to another image, or not be in pixels"
        )
    fit = mosaic.fit(xy)
    if fit and fit.strength < ON_CELLS:
        return f"{read_as}, its points do not sit on cells. {_likely_cause(xy, canvas)}"
    if (
        way.convention is Convention.XY_FROM_1
        and way.per_px == (1, 1)
        and not marks.other_convention
    ):
        zeros, ones = (int((np.floor(xy + 1.5) == edge).sum()) for edge in (0, 1))
        if zeros >= max(2 if len(xy) < 20 else 3, ones / 4) and xy.min() >= -1.5:
            return (
                f"{read_as}, but {zeros} of its coordinates are 0, so it seems to count from 0; "
                "choose its convention, or add the header x,y"
            )
    for shift, origin in (
        ((1, 0), (-1, 1)) if fit and not (marks.detected or marks.other_convention) else ()
    ):
        moved = mosaic.fit(xy + shift)
        if fit and moved and moved.is_nearer_centres(fit, _CLEARLY_BETTER):
            return (
                f"{read_as}, its points sit a pixel off the cells' centres, so it seems to count "
                f"from {origin}; choose its convention"
            )
    is_unconverted = marks.unit == "calibrated" and not canvas.units_per_px
    return _shrunk(xy, shape) if not fit and is_unconverted and len(xy) >= 20 else None


def _likely_cause(xy: NDArray[np.float64], canvas: Canvas) -> str:
    upside_down = xy * (1, -1) + (0, canvas.shape[0] - 1)
    for other, cause in (
        (xy[:, ::-1], "They do with x and y swapped; choose its convention"),
        (upside_down, "They do upside down, so y seems to count from the bottom; turn it round"),
    ):
        if (fit := canvas.mosaic.fit(other)) and fit.strength >= ON_CELLS:
            return cause
    if shrunk := _shrunk(xy, canvas.shape):
        return shrunk[0].upper() + shrunk[1:]
    return "They may belong to another image, or be in µm; if they are right, choose its convention"


def _shrunk(xy: NDArray[np.float64], shape: Shape) -> str | None:
    """A mosaic in µm looks like the whole image shrunk towards its top-left corner."""
    low, high = xy.min(axis=0), xy.max(axis=0)
    reach = high / np.array(shape[::-1])
    if (low < 0.1 * high).all() and reach.max() < 0.8 and np.ptp(reach) < 0.1 * reach.max():
        return (
            f"its points fill only the top-left {reach.max():.0%} of each side, so they seem to "
            "be in µm or other calibrated units; give the image's scale, or save them in pixels"
        )
    return None
