"""Whether two images share some retina, and where, from their pixels. It needs no cones.

Small copies are correlated whole, which gives a rough place. Patches of the overlap are then looked
for one by one, and must agree with each other.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft, special

from ml.alignment.landmarks import Places, as_xy
from ml.alignment.motion import Motion
from ml.alignment.overlap import Overlap, is_plausible
from ml.detection.intensity import Plane, blurred, evened, standardise, without_padding

_COARSE_SIDE_PX, _FINER_BY = 96, 3.5
_COARSE_BAND_PX, _FINE_BAND_PX = (0.5, 2.0), (0.7, 2.5)
_LEVELS_PER_SD, _NARROWEST_OVERLAP_PX = 30, 6
_PATCH_PX, _SEARCH_PX, _MAX_PATCHES = 24, 11, 36
_MIN_CORRELATION, _SLACK_PX = 0.2, 3.0
_CLOSEST_RIVAL, _RIVALS_WITHIN_PX = 0.8, 14
# Three patches fix the map, so only the others are evidence for it.
_FREE_PATCHES, _MIN_SHARE = 3, 0.4


@dataclass(frozen=True, eq=False)
class Texture:
    """An image made `reduction` times smaller, with even contrast in one band of detail."""

    values: NDArray[np.int8]  # 0 where there is no image
    reduction: float

    @cached_property
    def _spectra(self) -> dict[tuple[int, ...], NDArray[np.complex64]]:
        return {}

    def spectrum(self, shape: tuple[int, ...]) -> NDArray[np.complex64]:
        if shape not in self._spectra:
            self._spectra.clear()
            self._spectra[shape] = fft.rfft2(self.values.astype(np.float32), shape)
        return self._spectra[shape]

    def from_image(self, places: Places) -> Places:
        return (places + 0.5 + 0.5j) / self.reduction - 0.5 - 0.5j

    def to_image(self, places: Places) -> Places:
        return (places + 0.5 + 0.5j) * self.reduction - 0.5 - 0.5j


def reduction_for(side_px: float) -> float:
    """For the coarse textures of images of about this size. The fine ones are never enlarged."""
    return max(side_px / _COARSE_SIDE_PX, _FINER_BY)


def textures(pixels: NDArray[Any], reduction: float) -> tuple[Texture, Texture]:
    """A coarse one, that much smaller than the image, and a fine one."""
    reduction = min(reduction, *pixels.shape)
    fine = without_padding(_reduced(pixels.astype(np.float32), reduction / _FINER_BY))
    return (
        Texture(_band(_reduced(fine, _FINER_BY), *_COARSE_BAND_PX), reduction),
        Texture(_band(fine, *_FINE_BAND_PX), reduction / _FINER_BY),
    )


def _reduced(plane: Plane, reduction: float) -> Plane:
    method = cv2.INTER_AREA if reduction > 1 else cv2.INTER_LINEAR
    zoom = 1 / reduction
    return np.asarray(cv2.resize(plane, None, fx=zoom, fy=zoom, interpolation=method), np.float32)


def _band(plane: Plane, finest_px: float, widest_px: float) -> NDArray[np.int8]:
    known, values = np.isfinite(plane), standardise(plane)
    if not known.all():
        around = blurred(known.astype(np.float32), widest_px)
        values = np.where(known, values, blurred(values, widest_px) / (around + 1e-6))
    band = evened((blurred(values, finest_px) - blurred(values, widest_px)) * known, 2 * widest_px)
    return np.rint(_LEVELS_PER_SD * band).clip(-127, 127).astype(np.int8)


@dataclass(frozen=True)
class Guess:
    """A place in the first image is near `shift + turn * place` in the second."""

    shift: complex
    turn: complex


def rough_place(
    first: Texture, second: Texture, near: Guess | None = None, within_px: float = 0
) -> tuple[Guess, float]:
    """The shift at which two coarse textures agree best, and by how many SDs it stands out.

    With `near`, only shifts within so many of the second image's pixels are looked at.
    """
    shapes = first.values.shape, second.values.shape
    shape, shifts, weights = zip(*map(_along_axis, *shapes), strict=True)
    scores = fft.irfft2(second.spectrum(shape) * first.spectrum(shape).conj(), shape)
    scores *= weights[0][:, None]
    scores *= weights[1]
    spread = np.sqrt(np.vdot(scores, scores) / max(math.prod(map(np.count_nonzero, weights)), 1))
    # An instrument's own marks, such as dust, agree at no shift at all.
    scores[np.ix_([-1, 0, 1], [-1, 0, 1])] = 0
    turn = second.reduction / first.reduction
    if near:
        middle = first.to_image(np.array(complex(*shapes[0][::-1]) / 2))
        expected = second.from_image(near.shift + near.turn * middle) - first.from_image(middle)
        away = np.abs(shifts[1] + 1j * shifts[0][:, None] - expected)
        scores *= away * second.reduction <= within_px
    row, column = np.unravel_index(scores.argmax(), shape)
    peak, steps = scores[row, column], np.arange(-_RIVALS_WITHIN_PX, _RIVALS_WITHIN_PX + 1)
    around = scores[np.ix_((row + steps) % shape[0], (column + steps) % shape[1])]
    if _has_rival(around, _RIVALS_WITHIN_PX, _RIVALS_WITHIN_PX):
        peak = 0
    origin = second.to_image(
        first.from_image(np.array(0j)) + shifts[1][column] + 1j * shifts[0][row]
    )
    return Guess(complex(origin), turn), float(peak / (spread + 1e-9))


@cache
def _along_axis(first: int, second: int) -> tuple[int, NDArray[np.intp], NDArray[np.float32]]:
    """A transform's length, the shift at each of its entries, and weights that even out chance."""
    size = -(-max(first + second - _NARROWEST_OVERLAP_PX, first, second) // 32) * 32
    shifts = np.arange(size)
    shifts[(size + second - first) // 2 + 1 :] -= size
    shared = np.minimum(first + shifts, second) - np.maximum(shifts, 0)
    return size, shifts, ((shared >= _NARROWEST_OVERLAP_PX) / np.sqrt(shared.clip(1))).astype("f4")


def patch_overlap(first: Texture, second: Texture, guess: Guess) -> Overlap | None:
    """Matches patches of two fine textures, from a guess that is right to a few of their pixels."""
    overlap = None
    for _ in range(2):
        source, target, tried = _matched_patches(first, second, guess)
        slack_px = _SLACK_PX * second.reduction
        kept = _agreeing(source, target - guess.turn * source, slack_px)
        if kept.sum() <= _FREE_PATCHES:
            return overlap
        motion = Motion.fitted(source[kept], target[kept])
        if not is_plausible(motion):
            return overlap
        kept &= np.abs(motion.rigid(source) - target) < 2 * slack_px
        if kept.sum() > _FREE_PATCHES and kept.sum() >= _MIN_SHARE * tried:
            chance = np.pi * _SLACK_PX**2 / (2 * _SEARCH_PX - 1) ** 2
            tail = special.bdtrc(kept.sum() - _FREE_PATCHES - 1, tried - _FREE_PATCHES, chance)
            evidence = float(-special.ndtri(max(tail, 1e-300)))
            if not overlap or evidence > overlap.evidence:
                overlap = Overlap(source[kept], target[kept], evidence)
            if kept.sum() > 0.9 * tried:
                break
        guess = Guess(motion.shift, motion.turn)
    return overlap


def _matched_patches(first: Texture, second: Texture, guess: Guess) -> tuple[Places, Places, int]:
    """The patches' centres in both images, and how many were looked for."""

    def in_second(places: Places) -> Places:
        return guess.shift + guess.turn * first.to_image(places)

    origin, right, below = as_xy(
        second.from_image(in_second(np.array([0, 1, 1j]) - _SEARCH_PX * (1 + 1j)))
    )
    matrix = np.column_stack([right - origin, below - origin, origin])
    size = np.add(first.values.shape[::-1], 2 * _SEARCH_PX).tolist()
    seen = cv2.warpAffine(
        second.values.astype(np.float32),
        matrix,
        size,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
    )
    is_shared = (seen[_SEARCH_PX:-_SEARCH_PX, _SEARCH_PX:-_SEARCH_PX] != 0) & (first.values != 0)
    left, top, width, height = cv2.boundingRect(is_shared.view(np.uint8))
    corners = [
        (x, y)
        for y in range(top + height % _PATCH_PX // 2, top + height - _PATCH_PX + 1, _PATCH_PX)
        for x in range(left + width % _PATCH_PX // 2, left + width - _PATCH_PX + 1, _PATCH_PX)
        if is_shared[y : y + _PATCH_PX, x : x + _PATCH_PX].mean() > 0.8
    ]
    chosen = np.linspace(0, len(corners) - 1, min(len(corners), _MAX_PATCHES)).round().astype(int)
    centres, moves, side = [], [], _PATCH_PX + 2 * _SEARCH_PX
    for x, y in (corners[number] for number in chosen):
        patch = first.values[y : y + _PATCH_PX, x : x + _PATCH_PX].astype(np.float32)
        fits = cv2.matchTemplate(seen[y : y + side, x : x + side], patch, cv2.TM_CCOEFF_NORMED)
        _, best, _, (column, row) = cv2.minMaxLoc(fits)
        is_peak = min(row, column) > 0 and max(row, column) < 2 * _SEARCH_PX
        if is_peak and best > _MIN_CORRELATION and not _has_rival(fits, row, column):
            across, down = fits[row, column - 1 : column + 2], fits[row - 1 : row + 2, column]
            moves.append(complex(column + _vertex(*across), row + _vertex(*down)))
            centres.append(complex(x, y) + (_PATCH_PX - 1) / 2 * (1 + 1j))
    places = np.array(centres, complex)
    found = places + np.array(moves, complex) - _SEARCH_PX * (1 + 1j)
    return first.to_image(places), in_second(found), len(chosen)


def _has_rival(fits: NDArray[Any], row: int, column: int) -> bool:
    """A lattice fits any like it at every step, so a peak with a close second says nothing."""
    others = cv2.circle(fits.copy(), (column, row), round(_SLACK_PX), (0,), cv2.FILLED)
    return bool(others.max() >= _CLOSEST_RIVAL * fits[row, column])


def _vertex(before: float, peak: float, after: float) -> float:
    return (after - before) / (4 * peak - 2 * (before + after) + 1e-9)


def _agreeing(source: Places, moves: Places, slack_px: float) -> NDArray[np.bool_]:
    """The largest set of patches whose moves one shift and one small turn explain."""
    if not len(source):
        return np.zeros(0, bool)
    turns = 1j * np.radians(np.arange(-5, 5.1, 0.5))
    left = moves - turns[:, None] * source
    agree = (np.abs(left[:, :, None] - left[:, None]) < slack_px).reshape(-1, len(source))
    return agree[agree.sum(axis=1).argmax()].copy()
