"""Detection with no training, after Li and Roorda (2007): low-pass filter, maxima, merging.

Every length is a multiple of the spacing that each tile's own spectrum shows.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from ml.detection.card import ModelCard
from ml.detection.intensity import Plane, has_structure, standardise, without_padding
from ml.detection.interface import Detection, detection_from
from ml.detection.peaks import find_peaks, values_at
from ml.detection.tiling import distinct, origin, tiles
from ml.points import Kind, Points, Source
from ml.samples import Channels, Modality, shape_of

_TILE_PX, _MARGIN_PX = 320, 48
_SPACING_RANGE_PX = (3.5, 64.0)
_THRESHOLD = 0.5
# In a pair, the smallest cones that split detection shows better than confocal does.
_RESOLVED_IN_SPLIT = 1.35


class ClassicalDetector:
    """Reads whichever channels an image has. It finds rods only if asked to, and only in pairs."""

    def __init__(self, kinds: Sequence[Kind] = (Kind.CONE,)) -> None:
        self.card = ModelCard(
            architecture="classical",
            channels=(Modality.CONFOCAL, Modality.SPLIT),
            kinds=tuple(kinds),
            thresholds=(_THRESHOLD,) * len(kinds),
        )

    def detect(self, channels: Channels) -> Detection:
        shape = shape_of(channels)
        used = [one for one in self.card.channels if one in channels] or list(channels)
        polarity = _polarity(channels[Modality.SPLIT]) if Modality.SPLIT in used else 1
        parts = []
        for tile in tiles(shape, _TILE_PX):
            window = tile.window(_MARGIN_PX, shape)
            planes = {one: without_padding(channels[one][window]) for one in used}
            for points, radius_px in self._in_tile(planes, polarity):
                points.xy[:] += origin(window)
                parts.append((points[tile.holds(points.xy, radius_px / 2)], radius_px))
        return detection_from(distinct(parts), self.card)

    def _in_tile(
        self, planes: dict[Modality, Plane], polarity: int
    ) -> Iterator[tuple[Points, float]]:
        split = planes.pop(Modality.SPLIT, None)
        spots = [_bright_spots(plane) for plane in planes.values()]
        if split is None:
            yield spots[0]
            return
        cones, radius_px = _inner_segments(split * polarity)
        if not spots:
            yield cones, radius_px
        elif not len(cones) or radius_px < _RESOLVED_IN_SPLIT * spots[0][1]:
            # Both channels show one mosaic, so there are few rods, and confocal is the sharper.
            yield spots[0]
        else:
            yield cones, radius_px
            if Kind.ROD in self.card.kinds:
                rods, rod_radius_px = spots[0]
                to_cone_px, _ = KDTree(cones[cones.score >= _THRESHOLD].xy).query(rods.xy)
                rods.kind[:] = Kind.ROD
                yield rods[to_cone_px > 0.7 * radius_px], rod_radius_px


def _bright_spots(plane: Plane) -> tuple[Points, float]:
    values = standardise(plane)
    spacing_px = _ring_spacing_px(_evened(values, 8))
    smooth = _blur(values, 0.11 * spacing_px)
    # Curvature rather than height, or a dim cone would be lost on a bright one's flank.
    response = _evened(smooth - _blur(smooth, 0.18 * spacing_px), spacing_px)
    return _maxima(response, plane, usual=0.06), 0.5 * spacing_px


def _inner_segments(plane: Plane) -> tuple[Points, float]:
    """A cone in split detection runs from dark to bright, so its centre is a peak of the slope."""
    values = standardise(plane)
    spacing_px = _ring_spacing_px(_evened(values, 8))
    response = _evened(_slope(values, spacing_px), 2 * spacing_px)
    return _maxima(response, plane, usual=0.6), 0.55 * spacing_px


def _maxima(response: Plane, plane: Plane, *, usual: float) -> Points:
    """`usual` is the response, in local standard deviations, that scores the threshold."""
    xy, heights = find_peaks(response, usual / 4)
    points = Points.at(xy, source=Source.CLASSICAL, score=heights / (heights + usual))
    return points[values_at(has_structure(plane), xy)]


def _polarity(pixels: NDArray[np.generic]) -> int:
    """The slope through a cone is steeper than that between cones, which skews the slopes."""
    skew = 0.0
    parts = list(tiles((pixels.shape[0], pixels.shape[1]), _TILE_PX))
    for tile in parts[:: len(parts) // 25 + 1]:
        values = standardise(
            without_padding(pixels[tile.top : tile.bottom, tile.left : tile.right])
        )
        spacing_px = _ring_spacing_px(_evened(values, 8))
        skew += float(np.mean(np.clip(_evened(_slope(values, spacing_px), spacing_px), -3, 3) ** 3))
    return 1 if skew >= 0 else -1


def _ring_spacing_px(values: Plane) -> float:
    """From Yellott's ring: the frequency that holds the most power per octave."""
    height, width = values.shape
    window = np.outer(np.hanning(height + 2)[1:-1], np.hanning(width + 2)[1:-1]) ** 0.5
    side = cv2.getOptimalDFTSize(max(height, width, 128))
    power = np.abs(np.fft.rfft2(values * window, (side, side))) ** 2
    radius = np.rint(side * np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)))
    rings = radius.astype(np.intp).ravel()
    profile = (np.bincount(rings, power.ravel()) / np.bincount(rings))[: side // 2]
    frequency = np.arange(len(profile)) / side
    above_noise = profile - np.median(profile[-len(profile) // 5 :])
    spacings_px = np.geomspace(*_SPACING_RANGE_PX, 100)
    per_octave = np.interp(1 / spacings_px, frequency, above_noise * frequency**2)
    return float(spacings_px[np.argmax(gaussian_filter1d(per_octave, 3, mode="constant"))])


def _slope(values: Plane, spacing_px: float) -> Plane:
    smooth = _blur(values, 0.17 * spacing_px)
    return np.asarray(cv2.Sobel(smooth - _blur(smooth, 0.5 * spacing_px), -1, 1, 0), np.float32)


def _evened(values: Plane, sigma_px: float) -> Plane:
    """Zero mean and unit variance in every neighbourhood."""
    detail = values - _blur(values, 2 * sigma_px)
    power = _blur(detail * detail, sigma_px)
    return detail / np.sqrt(power + 0.01 * power.mean() + 1e-12)


def _blur(values: Plane, sigma_px: float) -> Plane:
    return np.asarray(cv2.GaussianBlur(values, (0, 0), sigma_px), np.float32)
