"""One retina, too large to draw at once. Its places are in pixels from the fovea."""

from functools import cache, cached_property
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.names import UM_PER_DEGREE
from ml.points import Kind
from ml.samples import Modality
from ml.simulator import optics
from ml.simulator.eye import Eye
from ml.simulator.mosaic import MARGIN_UM, Cells, Floats, grow_cones, patch_at, rods_among

# Blocks are drawn apart, and fade into each other over twice the rim.
_BLOCK_PX, _RIM_PX = 320, 12
_VESSELS_PER_MM2, _VESSEL_STEPS, _VESSEL_STEP_UM = 7, 30, 20.0
_AVASCULAR_DEG = 0.6


class Retina:
    def __init__(
        self, seed: tuple[int, ...], eye: Eye, um_per_px: float, centres_px: Floats, reach_px: float
    ) -> None:
        """It has cells within `reach_px` of each of these centres, along both axes."""
        self.um_per_px, self._seed, self._eye = um_per_px, seed, eye
        blocks = {at for xy in centres_px for at in _blocks(xy - reach_px, xy + reach_px)}
        self._corners_um = np.array(sorted(blocks)) * _BLOCK_PX * um_per_px
        self._block = cache(self._draw_block)
        self._mosaic = cache(self._grow_mosaic)

    @cached_property
    def _cones(self) -> Cells:
        rng = np.random.default_rng((1, *self._seed))
        return grow_cones(self._eye, self._corners_um, _BLOCK_PX * self.um_per_px, rng)

    @cached_property
    def cones_xy(self) -> Floats:
        return self._cones.xy_um / self.um_per_px - 0.5

    def pixels_at(self, channel: Modality, xy: Floats, blur_px: float) -> NDArray[np.float32]:
        """The channel's values at a grid of places."""
        start = np.floor(xy.min(axis=(0, 1))).astype(int) - _RIM_PX
        end = np.ceil(xy.max(axis=(0, 1))).astype(int) + _RIM_PX
        plane = np.zeros((end - start)[::-1], np.float32)
        side = _BLOCK_PX + 2 * _RIM_PX
        fade = (np.minimum(np.arange(side), np.arange(side)[::-1]) + 0.5) / (2 * _RIM_PX)
        weight = np.outer(fade.clip(max=1), fade.clip(max=1))
        for block in _blocks(start - _RIM_PX, end + _RIM_PX):
            x, y = np.array(block) * _BLOCK_PX - _RIM_PX - start
            part = plane[max(y, 0) : max(y + side, 0), max(x, 0) : max(x + side, 0)]
            drawn = (self._block(channel, *block) * weight)[max(-y, 0) :, max(-x, 0) :]
            part += drawn[: part.shape[0], : part.shape[1]]
        blurred = cv2.GaussianBlur(plane, (0, 0), blur_px) if blur_px else plane
        where = (xy - start).astype(np.float32)
        return np.asarray(cv2.remap(blurred, where, None, cv2.INTER_CUBIC), np.float32)

    def _draw_block(self, channel: Modality, column: int, row: int) -> NDArray[np.uint8]:
        canvas = optics.Canvas(_BLOCK_PX + 2 * _RIM_PX, self.um_per_px)
        draw = optics.confocal if channel is Modality.CONFOCAL else optics.split_detector
        shadows = self._shadows(self._corner_um(column, row), canvas)
        return draw(
            self._eye, self._mosaic(column, row), shadows, canvas, self._rng(3, column, row)
        )

    def _grow_mosaic(self, column: int, row: int) -> dict[Kind, Cells]:
        corner_um = self._corner_um(column, row)
        patch = patch_at(corner_um, (_BLOCK_PX + 2 * _RIM_PX) * self.um_per_px)
        xy = self._cones.xy_um - corner_um
        near = (np.abs(xy - patch.side_um / 2) < patch.side_um / 2 + MARGIN_UM).all(axis=1)
        cones = Cells(xy[near], self._cones.diameter_um[near], self._cones.eccentricity_deg[near])
        rods = rods_among(self._eye, cones, patch, self._rng(2, column, row))
        return {Kind.CONE: cones, Kind.ROD: rods}

    def _corner_um(self, column: int, row: int) -> Floats:
        return (np.array([column, row]) * _BLOCK_PX - _RIM_PX) * self.um_per_px

    def _rng(self, purpose: int, column: int, row: int) -> np.random.Generator:
        return np.random.default_rng((purpose, *self._seed, column % 2**16, row % 2**16))

    @cached_property
    def _vessels(self) -> list[tuple[Floats, float]]:
        """Each one's winding course and its width, in µm."""
        rng, side_um = np.random.default_rng((4, *self._seed)), _BLOCK_PX * self.um_per_px
        count = round(_VESSELS_PER_MM2 * len(self._corners_um) * (side_um / 1000) ** 2)
        vessels = []
        for corner_um in rng.choice(self._corners_um, count):
            angles = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.15, _VESSEL_STEPS).cumsum()
            course = _VESSEL_STEP_UM * np.column_stack([np.cos(angles), np.sin(angles)]).cumsum(0)
            course += corner_um + rng.uniform(0, side_um, 2) - course[_VESSEL_STEPS // 2]
            away_deg = np.hypot(*course.T).min() / UM_PER_DEGREE
            if away_deg > _AVASCULAR_DEG:
                vessels.append((course, rng.uniform(8, min(10 + 8 * away_deg, 35))))
        return vessels

    def _shadows(self, corner_um: Floats, canvas: optics.Canvas) -> Floats:
        blood = np.zeros((canvas.size_px,) * 2, np.uint8)
        for course, width_um in self._vessels:
            path = np.rint((course - corner_um) / self.um_per_px).astype(np.int32)
            cv2.polylines(blood, [path], False, (1,), round(width_um / self.um_per_px))
        return 1 - 0.8 * canvas.blur(blood.astype(np.float64), 3.0)


def _blocks(start_px: Floats, end_px: Floats) -> list[tuple[int, int]]:
    (left, top), (right, bottom) = ((xy // _BLOCK_PX).astype(int) for xy in (start_px, end_px))
    return list(product(range(left, right + 1), range(top, bottom + 1)))
