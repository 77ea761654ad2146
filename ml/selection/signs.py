"""Signs that a model has not mastered an image. Each is a number of errors per cell."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from statistics import median, median_low

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ml.detection.interface import Detection, Detector
from ml.doubt.risk import doubts_in
from ml.errors import InputError
from ml.padding import padding
from ml.points import Points
from ml.regions import Shape
from ml.samples import Channels, shape_of
from ml.scoring import counts, score_image
from ml.selection.appearance import appearance, window
from ml.selection.candidates import Candidate

# A rate stands out if it is well above the usual one, beyond the others' scatter (three standard
# deviations, in median deviations), and high enough to matter.
_TIMES_THE_USUAL, _DEVIATIONS, _MIN_ERRORS_PER_CELL = 2.0, 4.5, 0.04
# Two errors among ten cells are no sign of anything.
_MIN_CELLS = 50
_MIN_GRADABLE_SHARE = 0.5
_MIN_REPEATS = _LOOK_ALIKES = 3
_MAX_CORRECTED_IMAGES = 100


class Sign(Enum):
    """Each value words the sign for a grader."""

    DOUBT = "The model expects {} errors per 100 cells here"
    VIEWS = "The model reads {} of 100 cells differently in a mirror image"
    VISITS = "Its count is {} in 100 away from that of the other images of its place"
    CORRECTIONS = "Images like it lately needed {} corrections per 100 cells"


@dataclass(frozen=True, eq=False)
class Examined:
    candidate: Candidate
    signs: dict[Sign, float]
    looks: NDArray[np.float64]
    # Of the whole image. Repeats of another size are probably of another scale.
    shape: Shape
    cells_per_px2: float


def errors_per_cell(errors: float, cells: int) -> float:
    return errors / max(cells, _MIN_CELLS)


def standing_out_from(rates: Sequence[float]) -> float:
    """The errors per cell above which one of these rates stands out from the rest."""
    usual = median_low(rates)
    scatter = median_low(abs(rate - usual) for rate in rates)
    return max(_TIMES_THE_USUAL * usual, usual + _DEVIATIONS * scatter, _MIN_ERRORS_PER_CELL)


def examine(candidate: Candidate, detector_for: Callable[[Channels], Detector]) -> Examined | None:
    """The signs that one image gives alone. None if it is mostly ungradable, or unreadable."""
    if (whole := _readable(candidate)) is None:
        return None
    channels = window(whole)
    detector, shape = detector_for(channels), shape_of(channels)
    found = detector.detect(channels)
    imaged = ~np.all([padding(pixels) for pixels in channels.values()], axis=0)
    gradable_px2 = np.count_nonzero(imaged & found.region.mask(shape))
    cells = int(counts(found.points.xy, shape, found.region).sum())
    if not cells or gradable_px2 < _MIN_GRADABLE_SHARE * shape[0] * shape[1]:
        return None
    doubts = doubts_in(
        found.points,
        shape,
        card=detector.card,
        near_misses=found.near_misses,
        disputed=found.disputed,
        region=found.region,
    )
    errors = {
        Sign.DOUBT: doubts.errors_elsewhere + sum(place.risk for place in doubts.places),
        Sign.VIEWS: _differences_when_mirrored(detector, channels, found),
    }
    signs = {sign: errors_per_cell(count, cells) for sign, count in errors.items()}
    density = len(found.points) / int(gradable_px2)
    return Examined(candidate, signs, appearance(channels), shape_of(whole), density)


def compare_repeats(examined: Sequence[Examined]) -> None:
    """Adds the sign of visits: images of one patch of retina should hold as many cells."""
    places = defaultdict(list)
    for one in examined:
        if one.candidate.location:
            places[one.candidate.subject, one.candidate.location, one.shape].append(one)
    for repeats in places.values():
        usual = median(one.cells_per_px2 for one in repeats)
        for one in repeats if len(repeats) >= _MIN_REPEATS else ():
            one.signs[Sign.VISITS] = abs(one.cells_per_px2 / usual - 1)


def compare_with_corrected(examined: Sequence[Examined], labelled: Sequence[Candidate]) -> None:
    """Adds the sign of corrections: what the graded images that look most alike needed."""
    corrected = [one for one in labelled if one.corrections_per_cell is not None]
    known = [
        (appearance(window(channels)), one.corrections_per_cell)
        for one in corrected[:: len(corrected) // _MAX_CORRECTED_IMAGES + 1]
        if (channels := _readable(one))
    ]
    if len(known) < _LOOK_ALIKES or not examined:
        return
    known_looks, rates = (np.array(part) for part in zip(*known, strict=True))
    looks = np.array([one.looks for one in examined])
    spread = np.maximum(np.vstack([looks, known_looks]).std(axis=0), 1e-6)
    nearest = KDTree(known_looks / spread).query(looks / spread, k=_LOOK_ALIKES)[1]
    for one, rate in zip(examined, np.median(rates[nearest], axis=1), strict=True):
        one.signs[Sign.CORRECTIONS] = float(rate)


def _readable(candidate: Candidate) -> Channels | None:
    try:
        return candidate.load()
    except InputError:
        return None


def _differences_when_mirrored(detector: Detector, channels: Channels, found: Detection) -> int:
    """Top to bottom, which keeps the polarity of split detection."""
    shape = shape_of(channels)
    other = detector.detect({one: pixels[::-1].copy() for one, pixels in channels.items()})
    mirrored, back = (one.points.xy * (1, -1) + (0, shape[0] - 1) for one in (found, other))
    is_read, points = other.region.contains(mirrored, shape), Points.joined([other.points])
    points.xy[:] = back
    return sum(
        score_image(found.points[is_read], points, shape, region=found.region, kind=kind).errors
        for kind in detector.card.kinds
    )
