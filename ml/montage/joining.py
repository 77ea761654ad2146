"""Tries to join two tiles, by one cue or the other, and says how sure a join is."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from ml.alignment.correlation import (
    Guess,
    Texture,
    patch_overlap,
    reduction_for,
    rough_place,
    textures,
)
from ml.alignment.landmarks import Landmarks, as_xy
from ml.alignment.overlap import MAX_SCALE, Overlap, cone_overlap
from ml.montage.layout import Cue, Join
from ml.montage.tiles import Tile, mosaic_of
from ml.samples import Modality

# The evidence, in SDs, at which a join is accepted. Far fewer wrong places are on offer to a tile
# whose place is already roughly known.
_BLIND = {Cue.CONES: 6.0, Cue.CORRELATION: 6.0}
_EXPECTED = {Cue.CONES: 4.0, Cue.CORRELATION: 4.5}
_ANCHORS = 32
_MARGIN_IN_TILES = 0.08
_KEPT_TEXTURES = 800


class Joiner:
    """Tiles are given by their numbers. What is worked out for a tile is kept for its next pair."""

    def __init__(self, tiles: Sequence[Tile]) -> None:
        self.tiles = tiles
        self.landmarks = cache(lambda number: Landmarks.of(mosaic_of(tiles[number].points).xy))
        self._reduction = reduction_for(float(np.median([max(tile.shape) for tile in tiles])))
        self._textures = lru_cache(_KEPT_TEXTURES)(
            lambda n, channel, zoom: textures(tiles[n].read(channel), self._reduction / zoom)
        )

    def by_cones(self, a: int, b: int, near: Guess | None = None) -> Join | None:
        first, second = self.landmarks(a), self.landmarks(b)
        if not first or not second:
            return None
        within = None
        if near:
            ours = near.shift + near.turn * first.cones[first.chosen]
            theirs = (second.cones[second.chosen] - near.shift) / near.turn
            within = self._is_near(as_xy(ours), b), self._is_near(as_xy(theirs), a)
        return self._join(a, b, Cue.CONES, cone_overlap(first, second, within), near)

    def channels(self, a: int, b: int) -> list[Modality]:
        return [one for one in Modality if all(one in self.tiles[n].channels for n in (a, b))]

    def rough_place(
        self, a: int, b: int, channel: Modality, scale: float, near: Guess | None = None
    ) -> tuple[Guess, float]:
        """`scale` is the size of the first tile's pixels in the second's."""
        within_px = 3 * _MARGIN_IN_TILES * max(self.tiles[b].shape)
        return rough_place(*self._at_one_scale(a, b, channel, scale)[0], near, within_px)

    def by_correlation(
        self, a: int, b: int, channel: Modality, guess: Guess, near: Guess | None = None
    ) -> Join | None:
        found = patch_overlap(*self._at_one_scale(a, b, channel, abs(guess.turn))[1], guess)
        return self._join(a, b, Cue.CORRELATION, found, near)

    def _at_one_scale(
        self, a: int, b: int, channel: Modality, scale: float
    ) -> list[tuple[Texture, Texture]]:
        """Both tiles' coarse textures, and both their fine ones. The finer tile is made smaller."""
        scale = min(max(scale, 1 / MAX_SCALE), MAX_SCALE)
        zooms = round(min(scale, 1.0), 2), round(min(1 / scale, 1.0), 2)
        first, second = self._textures(a, channel, zooms[0]), self._textures(b, channel, zooms[1])
        return list(zip(first, second, strict=True))

    def _is_near(self, xy: NDArray[np.float64], number: int) -> NDArray[np.bool_]:
        size = np.array(self.tiles[number].shape[::-1])
        return np.asarray((np.abs(xy / size - 0.5) < 0.5 + _MARGIN_IN_TILES).all(axis=1))

    def _join(
        self, a: int, b: int, cue: Cue, found: Overlap | None, near: Guess | None
    ) -> Join | None:
        if not found:
            return None
        away_px = (
            abs((near.shift + near.turn * found.first - found.second).mean()) if near else np.inf
        )
        is_expected = away_px < _MARGIN_IN_TILES * max(self.tiles[b].shape)
        needed = (_EXPECTED if is_expected else _BLIND)[cue]
        if found.evidence < needed:
            return None
        anchors = np.hstack([*map(as_xy, found.spread(_ANCHORS))]).round(1)
        return Join(
            self.tiles[a].name,
            self.tiles[b].name,
            cue,
            confidence=round(1 - 0.5 ** ((found.evidence / needed) ** 2), 3),
            matches=len(found.first),
            anchors=tuple(map(tuple, anchors.tolist())),
        )
