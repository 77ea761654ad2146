"""Detection with no training, after Li and Roorda (2007): low-pass filter, maxima, merging.

Every length is a multiple of the spacing that the image's spectrum shows around each tile. The
multiples were fitted to the training images of Cunefare et al. (2017), and those for dark
centres to the RPE regions of six subjects of Soltanian-Zadeh et al. (2024).
"""

from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ml.detection.card import ModelCard
from ml.detection.direction import in_any_direction
from ml.detection.intensity import (
    Plane,
    blurred,
    evened,
    flattened,
    has_structure,
    ranked,
    without_padding,
)
from ml.detection.interface import Detection, detection_from
from ml.detection.peaks import clear_of_edge, find_peaks, values_at
from ml.detection.ring import spacings_px
from ml.detection.tiling import Tile, distinct, origin, tiles
from ml.points import Kind, Points, Source
from ml.samples import CONE_CHANNELS, Channels, Modality, channels_to_read, main_kind, shape_of

TILE_PX, _MARGIN_PX = 256, 48
_THRESHOLD = 0.5
_SAME_CELL_IN_SPACINGS = 0.5
# In a pair, the smallest cones that split detection shows better than confocal does.
_RESOLVED_IN_SPLIT = 1.35
# With this many spots for each cone that the spacing has room for, the surplus are rods.
_RODS_FROM = 0.95
# Between cones that are closer than this, there are too few pixels to show a rod.
_ROOM_FOR_RODS_PX = 7
_CONE_WIDTH_IN_SPACINGS, _SURROUND_IN_WIDTHS, _NEIGHBOURS, _AROUND = 0.19, 2.5, 6, 80
# In local standard deviations. A spot with less than a spacing's room must be larger.
_SMALLEST_CONE, _SIZE_FOR_ROOM = -1.0, 6.5

# Points, and the radius within which two of them are one cell.
Found = tuple[Points, float]


class ClassicalDetector:
    """Finds the cells that an image's channels show. Rods only if asked to, and only in pairs."""

    def __init__(self, kinds: Sequence[Kind] = (Kind.CONE,)) -> None:
        self.card = ModelCard(
            architecture="classical",
            channels=CONE_CHANNELS,
            kinds=tuple(kinds),
            thresholds=(_THRESHOLD,) * len(kinds),
        )

    def detect(self, channels: Channels) -> Detection:
        if (kind := main_kind(channels)) not in self.card.kinds:
            return ClassicalDetector([kind]).detect(channels)
        return in_any_direction(self._detect, channels)

    def _detect(self, channels: Channels) -> Detection:
        shape = shape_of(channels)
        used, kind = channels_to_read(channels), main_kind(channels)
        parts = list(tiles(shape, TILE_PX))
        spacings = {
            one: spacings_px(channels[one], parts, speckled=one is Modality.OCT) for one in used
        }
        polarity = 1
        if Modality.SPLIT in used:
            polarity = _polarity(channels[Modality.SPLIT], parts, spacings[Modality.SPLIT])
        found = []
        for index, tile in enumerate(parts):
            window, spots, segments = tile.window(_MARGIN_PX, shape), None, None
            for one in used:
                plane, spacing_px = without_padding(channels[one][window]), spacings[one][index]
                if one is Modality.SPLIT:
                    segments = _inner_segments(plane * polarity, spacing_px)
                elif kind.traits.is_dark:
                    spots = _dark_centres(plane, spacing_px, kind)
                else:
                    spots = _bright_spots(
                        plane, spacing_px, cones_only=Kind.ROD not in self.card.kinds
                    )
            for points, radius_px in self._combined(spots, segments):
                points.xy[:] += origin(window)
                kept = tile.holds(points.xy, radius_px / 2)
                kept &= clear_of_edge(points.xy, shape, radius_px / _SAME_CELL_IN_SPACINGS)
                found.append((points[kept], radius_px))
        return detection_from(distinct(found), self.card)

    def _combined(self, spots: Found | None, segments: Found | None) -> Iterator[Found]:
        if spots is None or segments is None:
            yield from filter(None, (spots, segments))
            return
        (cones, radius_px), (rods, rod_radius_px) = segments, spots
        if not len(cones) or radius_px < _RESOLVED_IN_SPLIT * rod_radius_px:
            # Both channels show one mosaic, so there are few rods, and confocal is the sharper.
            yield spots
            return
        to_cone_px, _ = KDTree(cones[cones.score >= _THRESHOLD].xy).query(rods.xy)
        yield segments
        if Kind.ROD in self.card.kinds:
            rods.kind[:] = Kind.ROD
            yield rods[to_cone_px > 0.7 * radius_px], rod_radius_px


def _bright_spots(plane: Plane, spacing_px: float, *, cones_only: bool) -> Found:
    values = flattened(plane)
    smooth = blurred(values, 0.09 * spacing_px)
    # Curvature rather than height, or a dim cone would be lost on a bright one's flank.
    response = evened(smooth - blurred(smooth, 0.15 * spacing_px), spacing_px)
    spots = _maxima(response, plane, usual=0.06)
    places = np.isfinite(plane).sum() / (np.sqrt(3) / 2 * spacing_px**2)
    has_surplus = np.sum(spots.score >= _THRESHOLD) > max(_RODS_FROM * places, _NEIGHBOURS)
    if cones_only and has_surplus and spacing_px >= _ROOM_FOR_RODS_PX:
        spots.score[_are_rods(spots, values, spacing_px)] *= _THRESHOLD
    return spots, _SAME_CELL_IN_SPACINGS * spacing_px


def _are_rods(spots: Points, values: Plane, spacing_px: float) -> NDArray[np.bool_]:
    """The spots that a filter of a cone's own size hardly sees, the more so beside a larger one."""
    is_spot = spots.score >= _THRESHOLD
    xy, centre_px = spots.xy[is_spot], _CONE_WIDTH_IN_SPACINGS * spacing_px
    band = blurred(values, centre_px) - blurred(values, _SURROUND_IN_WIDTHS * centre_px)
    size = values_at(evened(band, spacing_px), xy)
    distance_px, near = KDTree(xy).query(xy, k=_NEIGHBOURS + 1)
    room = np.min(distance_px / spacing_px, axis=1, where=size[near] > size[:, None], initial=1)
    is_rod = size < _SMALLEST_CONE + _SIZE_FOR_ROOM * (1 - room)
    # Without its rods a mosaic is more regular, and without its dimmer cones less.
    if (~is_rod).sum() <= _AROUND:
        return np.zeros_like(is_spot)
    before, after = (_irregularity(some, xy[is_rod]) for some in (xy, xy[~is_rod]))
    is_rod[is_rod] = after < before
    is_spot[is_spot] = is_rod
    return is_spot


def _irregularity(xy: NDArray[np.float64], at: NDArray[np.float64]) -> NDArray[np.float64]:
    """Around each place, the coefficient of variation of the spots' room."""
    tree = KDTree(xy)
    room_px = tree.query(xy, k=4)[0][:, 1:].mean(axis=1)[tree.query(at, k=_AROUND)[1]]
    return np.asarray(room_px.std(axis=1) / room_px.mean(axis=1))


def _dark_centres(plane: Plane, spacing_px: float, kind: Kind) -> Found:
    """A wide filter, since a cell's bright rim is broken up by speckle."""
    smooth = blurred(-flattened(ranked(plane)), 0.24 * spacing_px)
    response = evened(smooth - blurred(smooth, 0.2 * spacing_px), spacing_px)
    centres = _maxima(response, plane, usual=0.6)
    centres.kind[:] = kind
    return centres, _SAME_CELL_IN_SPACINGS * spacing_px


def _inner_segments(plane: Plane, spacing_px: float) -> Found:
    """A cone in split detection runs from dark to bright, so its centre is a peak of the slope."""
    response = evened(_slope(plane, spacing_px), 2 * spacing_px)
    return _maxima(response, plane, usual=0.9), _SAME_CELL_IN_SPACINGS * spacing_px


def _maxima(response: Plane, plane: Plane, *, usual: float) -> Points:
    """`usual` is the response, in local standard deviations, that scores the threshold."""
    xy, heights = find_peaks(response, usual / 4)
    points = Points.at(xy, source=Source.CLASSICAL, score=heights / (heights + usual))
    return points[values_at(has_structure(plane), xy)]


def _polarity(pixels: NDArray[Any], parts: Sequence[Tile], spacings: Sequence[float]) -> int:
    """The slope through a cone is steeper than that between cones, which skews the slopes."""
    skew = 0.0
    for tile, spacing_px in list(zip(parts, spacings, strict=True))[:: len(parts) // 40 + 1]:
        plane = without_padding(pixels[tile.top : tile.bottom, tile.left : tile.right])
        skew += float(np.mean(np.clip(evened(_slope(plane, spacing_px), spacing_px), -3, 3) ** 3))
    return 1 if skew >= 0 else -1


def _slope(plane: Plane, spacing_px: float) -> Plane:
    smooth = blurred(flattened(plane), 0.21 * spacing_px)
    detail = smooth - blurred(smooth, 0.32 * spacing_px)
    return np.asarray(cv2.Sobel(detail, -1, 1, 0), np.float32)
