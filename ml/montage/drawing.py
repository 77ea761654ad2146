"""A piece's picture: each place from the tile whose points count there, with its own values."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.detection.intensity import Plane, resampled
from ml.montage.coverage import best_first
from ml.montage.layout import Layout
from ml.montage.tiles import Tile
from ml.padding import padding
from ml.regions import Outline, Shape
from ml.samples import Modality

_KEPT_PIXELS = 60_000_000
# What a tile has to show at a pixel. The highest wins, and of equals the best tile.
_NOTHING, _UNGRADABLE, _GRADABLE = range(3)


class Picture:
    """One channel of one piece. It keeps a bounded number of tiles' pixels between calls."""

    def __init__(
        self, tiles: Iterable[Tile], layout: Layout, piece: int, channel: Modality
    ) -> None:
        self.shape = layout.piece(piece).shape
        self.tiles = [tile for tile in best_first(tiles, layout, piece) if channel in tile.channels]
        self._channel = channel
        self._placements = [layout.placements[tile.name] for tile in self.tiles]
        self._corners = np.reshape([each.corners for each in self._placements], (-1, 4, 2))
        largest = max((math.prod(tile.shape) for tile in self.tiles), default=1)
        self._prepared = lru_cache(max(1, _KEPT_PIXELS // largest))(self._prepare)

    def draw(
        self, left: int = 0, top: int = 0, shape: Shape | None = None, reduction: float = 1
    ) -> Plane:
        """A part of the piece, made `reduction` times smaller. NaN is where no tile lies.

        `left`, `top` and `shape` are in the reduced pixels, and by default give all of it.
        """
        shape = shape or self.reduced_shape(reduction)
        out = np.full(shape, np.nan, np.float32)
        self.paint(out, left, top, reduction)
        return out

    def reduced_shape(self, reduction: float) -> Shape:
        return math.ceil(self.shape[0] / reduction), math.ceil(self.shape[1] / reduction)

    def paint(self, out: NDArray[Any], left: int, top: int, reduction: float = 1) -> None:
        """Draws into an array of any type, and leaves it as it is where no tile lies."""
        shown = np.zeros(out.shape, np.uint8)
        corners = (self._corners + 0.5) / reduction - [left, top]
        starts = np.floor(corners.min(axis=1)).clip(0).astype(int)
        ends = np.minimum(np.ceil(corners.max(axis=1)), out.shape[::-1]).astype(int)
        for number in np.flatnonzero((ends > starts).all(axis=1)).tolist():
            (x0, y0), (x1, y1) = starts[number], ends[number]
            part, before = out[y0:y1, x0:x1], shown[y0:y1, x0:x1]
            if before.min() == _GRADABLE:
                continue
            values, worth = self._warped(number, left + x0, top + y0, part.shape, reduction)
            if out.dtype.kind in "iu":
                values = np.rint(values).clip(np.iinfo(out.dtype).min, np.iinfo(out.dtype).max)
            np.copyto(part, values, "unsafe", worth > before)
            np.maximum(before, worth, out=before)

    def _warped(
        self, number: int, left: int, top: int, shape: Shape, reduction: float
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        placement = self._placements[number]
        values, worth = self._prepared(number, min(1.0, placement.scale / reduction))
        # The prepared tile's pixels at the part's first pixel, and one to its right and below it.
        in_piece = (np.array([[0, 0], [1, 0], [0, 1]]) + [left, top] + 0.5) * reduction - 0.5
        zoom = np.divide(values.shape, placement.shape)[::-1]
        origin, right, below = (placement.to_tile(in_piece) + 0.5) * zoom - 0.5
        matrix = np.column_stack([right - origin, below - origin, origin])
        size, back = shape[::-1], cv2.WARP_INVERSE_MAP
        return (
            cv2.warpAffine(
                values, matrix, size, flags=cv2.INTER_CUBIC | back, borderMode=cv2.BORDER_REPLICATE
            ),
            cv2.warpAffine(worth, matrix, size, flags=cv2.INTER_NEAREST | back),
        )

    def _prepare(self, number: int, zoom: float) -> tuple[Plane, NDArray[Any]]:
        tile = self.tiles[number]
        pixels = tile.read(self._channel)
        worth = np.full(pixels.shape, _UNGRADABLE if tile.region.graded else _GRADABLE, np.uint8)
        _fill(worth, tile.region.graded, _GRADABLE)
        _fill(worth, tile.region.ungradable, _UNGRADABLE)
        worth[padding(pixels)] = _NOTHING
        values = resampled(np.nan_to_num(pixels.astype(np.float32)), zoom)
        return values, cv2.resize(worth, values.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def _fill(plane: NDArray[np.uint8], outlines: Iterable[Outline], value: int) -> None:
    for outline in outlines:
        cv2.fillPoly(plane, [np.rint(outline).astype(np.int32)], (value,))
