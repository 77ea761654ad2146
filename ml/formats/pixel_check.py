"""Whether points sit on the cells that an image shows, be those bright, dark or slopes."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree

from ml.cells import distinct_places, usual_spacing_px
from ml.detection.classical import ClassicalDetector
from ml.detection.intensity import Plane, evened, has_structure, roughly_blurred, standardise
from ml.regions import Region
from ml.samples import Channels, Modality

# Graders' marks of cones and RPE cells reach 0.95 or more. Swapped, scaled or another image's
# marks stay under 0.6.
ON_CELLS, _PLAIN = 0.65, 0.95
_SPOT_SHARE = 0.9
_FEWEST_POINTS = 20
_TILE_PX, _MARGIN_PX, _TILES = 256, 24, 4
_SCALES_PX = (1, 2, 4, 8)
_ASKED_FOR_SPACING = 40
# Marks with less room than this each are no sparser than the largest cones.
_SPARSE_PX2 = 900
# Shares of the cells, for a handful of marks and for more: large cones are overcounted tenfold.
_NEXT_TO_NONE = (0.1, 0.04)
# Whole gradings mark 0.7 or more of the places that look like their cells.
_PATCHY_SHARE, _FEWEST_ALIKE, _SAME_CELL_PX = 0.6, 10, 2
# The distance to a mark's fourth neighbour, over that to its first.
_UNEVEN = 1.45

Tile = tuple[int, int]


class Fit(NamedTuple):
    # How alike the image is at the points: their mean detail and slope, in standard deviations.
    strength: float
    spot: float  # the part of that which is a bright or a dark centre

    def is_nearer_centres(self, other: "Fit", margin: float) -> bool:
        """Whether the points are better centred. Only cells that are spots show a pixel's shift."""
        return self.spot > max(
            _SPOT_SHARE * self.strength, margin * other.spot, _SPOT_SHARE * other.strength
        )


class _Look(NamedTuple):
    """The image at the points, in one channel and at one scale."""

    modality: Modality
    scale_px: int
    tiles: dict[Tile, NDArray[Any]]
    means: NDArray[np.float64]  # of the detail and its slopes

    @property
    def fit(self) -> Fit:
        # In split detection a cone's bright and dark sides would pass for spots.
        spot = 0.0 if self.modality is Modality.SPLIT else float(abs(self.means[0]))
        return Fit(float(np.linalg.norm(self.means)), spot)

    @property
    def tells_cells_apart(self) -> bool:
        """Faint cones look as noise does, and dark ones as the gaps between rods."""
        is_dark = self.modality is Modality.CONFOCAL and self.means[0] < 0
        return self.fit.strength >= _PLAIN and not is_dark


class Mosaic:
    """An image's channels, as evidence. With none, it can tell nothing."""

    def __init__(self, channels: Channels) -> None:
        # Dark field need not show the cones that were marked in its fellow channels.
        self._channels: Channels = {
            m: p for m, p in channels.items() if m is not Modality.DARK_FIELD
        }
        self._features: dict[tuple[Modality, Tile, int], Plane] = {}
        self._standard: dict[tuple[Modality, Tile], Plane] = {}
        self._structure: dict[tuple[Modality, Tile], NDArray[np.bool_]] = {}

    def fit(self, xy: NDArray[np.float64]) -> Fit | None:
        """None where there are too few points, or the image shows nothing, to tell by."""
        fits = [look.fit for look in self._looks(xy, _FEWEST_POINTS)]
        return Fit(*map(max, zip(*fits, strict=True))) if fits else None

    def share_if_patchy(self, xy: NDArray[np.float64], region: Region) -> float | None:
        """The share of the region's cells that are marked, if many like them were passed over.

        Rods can look as cones do, so marks that make an even mosaic are never doubted.
        """
        if len(xy) < _FEWEST_ALIKE:
            return None
        marks = KDTree(xy)
        nearest_px, fourth_px = marks.query(xy[:: len(xy) // 1000 + 1], k=[2, 5])[0].T
        if np.median(fourth_px / nearest_px) < _UNEVEN:
            return None
        looks = [one for one in self._looks(xy, _FEWEST_ALIKE) if one.fit.strength >= ON_CELLS]
        if not any(look.tells_cells_apart for look in looks):
            return None
        shares = [self._marked_share(look, marks, region) for look in looks]
        share = max((share for share in shares if share is not None), default=1)
        return share if share < _PATCHY_SHARE else None

    def _marked_share(self, look: _Look, marks: KDTree, region: Region) -> float | None:
        """Of the places that look as the plainer half of the marked cells do."""
        alike = []
        for tile, local in look.tiles.items():
            if not len(local):
                continue
            planes = self._planes(look.modality, tile, look.scale_px)
            likeness = np.tensordot(look.means, planes, 1).astype(np.float32)
            best_nearby = cv2.dilate(likeness, np.ones((2 * look.scale_px + 1,) * 2))
            usual = np.median(map_coordinates(best_nearby, local.T[::-1], order=1))
            peaks = np.argwhere((likeness == best_nearby) & (likeness >= usual))
            is_shown = self._shows_anything(look.modality, tile)[*peaks.T]
            alike.append(peaks[is_shown, ::-1] + _corner(tile)[::-1])
        xy = np.concatenate(alike).astype(float)
        xy = xy[region.contains(xy, self._channels[look.modality].shape)]
        if len(xy) < _FEWEST_ALIKE:
            return None
        return float(np.mean(marks.query(xy)[0] <= _SAME_CELL_PX + look.scale_px))

    def _looks(self, xy: NDArray[np.float64], fewest: int) -> Iterator[_Look]:
        for modality, pixels in self._channels.items():
            tiles = {}
            for tile, local in _sampled(xy, pixels.shape):
                columns, rows = local.round().astype(int).T
                tiles[tile] = local[self._shows_anything(modality, tile)[rows, columns]]
            if sum(map(len, tiles.values())) < fewest:
                continue
            fullest = distinct_places(max(tiles.values(), key=len))
            spacing_px = usual_spacing_px(fullest, _ASKED_FOR_SPACING)
            around = {
                tile: _pixels_around(local, self._shows_anything(modality, tile).shape)
                for tile, local in tiles.items()
            }
            for scale_px in (each for each in _SCALES_PX if each == 1 or each <= spacing_px / 2.5):
                sums = [
                    self._planes(modality, tile, scale_px).reshape(3, -1).take(at, axis=1) @ weights
                    for tile, (at, weights) in around.items()
                ]
                means = np.add.reduce(sums) / sum(map(len, tiles.values()))
                yield _Look(modality, scale_px, tiles, means)

    def _shows_anything(self, modality: Modality, tile: Tile) -> NDArray[np.bool_]:
        if (modality, tile) not in self._structure:
            self._structure[modality, tile] = has_structure(_window(self._channels[modality], tile))
        return self._structure[modality, tile]

    def _values(self, modality: Modality, tile: Tile) -> Plane:
        if (modality, tile) not in self._standard:
            self._standard[modality, tile] = standardise(_window(self._channels[modality], tile))
        return self._standard[modality, tile]

    def _planes(self, modality: Modality, tile: Tile, scale_px: int) -> Plane:
        """The detail at one scale, and its slopes along x and y."""
        if (key := (modality, tile, scale_px)) not in self._features:
            smooth = roughly_blurred(self._values(modality, tile), 0.8 * scale_px)
            detail = smooth - roughly_blurred(smooth, 1.25 * scale_px)
            detail = evened(detail, 5 * scale_px, roughly_blurred)
            slopes = [np.asarray(cv2.Sobel(detail, -1, *axis)) for axis in ((1, 0), (0, 1))]
            shown = self._shows_anything(modality, tile)
            mask = shown.view(np.uint8) if shown.any() else None
            sd, *along = (cv2.meanStdDev(one, mask=mask)[1].item() for one in (detail, *slopes))
            slope_sd = math.hypot(*along) / math.sqrt(2)
            sds = np.array([sd, slope_sd, slope_sd], np.float32) + 1e-9
            self._features[key] = np.stack([detail, *slopes])
            self._features[key] /= sds[:, None, None]
        return self._features[key]

    def cells_if_far_more(self, xy: NDArray[np.float64], area_px2: float) -> int:
        """Roughly how many cells the area holds, if the points are next to none of them. Else 0.

        A handful of points outlines nothing, so it is held against the whole image.
        """
        if self._channels and len(xy) < _FEWEST_POINTS:
            area_px2 = next(iter(self._channels.values())).size
        if not self._channels or area_px2 < _SPARSE_PX2 * len(xy):
            return 0
        left, top = (max(int(each) - _TILE_PX // 2, 0) for each in xy[len(xy) // 2])
        around: Channels = {
            m: p[top : top + _TILE_PX, left : left + _TILE_PX] for m, p in self._channels.items()
        }
        found = ClassicalDetector().detect(around).points
        cells = len(found) * area_px2 / next(iter(around.values())).size
        share = _NEXT_TO_NONE[len(xy) >= _FEWEST_POINTS]
        is_far_more = len(found) >= _FEWEST_POINTS and len(xy) < share * cells
        return int(float(f"{cells:.2g}")) if is_far_more else 0


def _sampled(
    xy: NDArray[np.float64], shape: tuple[int, ...]
) -> Iterator[tuple[Tile, NDArray[Any]]]:
    """A few well-marked tiles, each with its points in its window's coordinates."""
    xy = xy[((xy >= 0) & (xy <= np.array(shape[::-1]) - 1)).all(axis=1)]
    column, row = (xy // _TILE_PX).astype(int).T
    columns = shape[1] // _TILE_PX + 1
    numbers = row * columns + column
    counts = np.bincount(numbers)
    marked = np.flatnonzero(counts >= max(counts.max(initial=0) / 4, 1))
    for number in marked[:: len(marked) // _TILES + 1].tolist():
        tile = divmod(number, columns)
        yield tile, xy[numbers == number] - _corner(tile)[::-1]


def _pixels_around(xy: NDArray[Any], shape: tuple[int, ...]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The four pixels round each point, by their flat indices, and their bilinear weights."""
    (left, top), (across, down) = xy.T.astype(int), xy.T % 1
    columns = np.minimum([left, left + 1], shape[1] - 1)
    rows = np.minimum([top, top + 1], shape[0] - 1)
    weights = np.array([1 - down, down])[:, None] * np.array([1 - across, across])
    return (rows[:, None] * shape[1] + columns).ravel(), weights.ravel()


def _corner(tile: Tile) -> tuple[int, int]:
    top, left = (max(each * _TILE_PX - _MARGIN_PX, 0) for each in tile)
    return top, left


def _window(pixels: NDArray[Any], tile: Tile) -> Plane:
    (top, left), side = _corner(tile), _TILE_PX + 2 * _MARGIN_PX
    return pixels[top : top + side, left : left + side].astype(np.float32)
