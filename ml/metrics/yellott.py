"""Spacing from Yellott's ring in the power spectrum: a check that does not use the marks."""

from functools import lru_cache
from typing import Any

import numpy as np
import scipy  # which loads its `signal`, slow to import, on first use
import shapely
from numpy.typing import NDArray
from scipy import fft, ndimage
from shapely.geometry.base import BaseGeometry

from ml.metrics.tessellation import Floats

# The ring is the frequency of the mosaic's rows, of which there are this many to a spacing.
_ROWS = 2 / np.sqrt(3)
_TILE_PX = 320
_MAX_TILES = 24
_SMALLEST_TILE_PX = 32
_FEWEST_CYCLES = 5
_STEP = 0.01  # of the natural logarithm of frequency
# How far a ring stands above the spectrum on both sides, in natural logarithms of power.
_FAINTEST_RING = 0.25
_CHANCE_BUMP = 4.5  # divided by the ring's radius in cycles
_FLANK = 0.35  # the sides are this far from the ring, in logarithms of frequency
_WHITENING = 2.0  # power falls about as the square of frequency, which would hide the ring


def ring_spacing_px(
    image: NDArray[Any], window: BaseGeometry, *, widest_px: float = np.inf
) -> float | None:
    """The inter-cell distance of the hexagonal mosaic with this ring, or None without a ring.

    Spacing changes across a montage, so a large window gives the median over tiles of it.
    """
    if window.is_empty:
        return None
    shapely.prepare(window)
    left, top, right, bottom = (int(np.ceil(edge)) for edge in window.bounds)
    tiles = [
        (rows, columns)
        for rows in _spans(top, bottom)
        for columns in _spans(left, right)
        if window.intersects(shapely.box(columns[0], rows[0], columns[-1], rows[-1]))
    ]
    found = []
    for rows, columns in tiles[:: 1 + len(tiles) // _MAX_TILES]:
        if window.covers(shapely.box(columns[0], rows[0], columns[-1], rows[-1])):
            graded = np.ones((len(rows), len(columns)), bool)
        else:
            graded = shapely.intersects_xy(window, columns, rows[:, None])
        if frequency := _ring_per_px(image[np.ix_(rows, columns)], graded, _ROWS / widest_px):
            found.append(_ROWS / frequency)
    return float(np.median(found)) if found else None


def _spans(start: int, stop: int) -> list[NDArray[np.intp]]:
    if stop - start < _SMALLEST_TILE_PX:
        return []
    return np.array_split(np.arange(start, stop), max(1, round((stop - start) / _TILE_PX)))


def _ring_per_px(tile: NDArray[Any], graded: NDArray[np.bool_], lowest: float) -> float | None:
    if graded.sum() < _SMALLEST_TILE_PX**2 or np.ptp(tile[graded].astype(float)) == 0:
        return None
    side_px = np.sqrt(graded.sum())
    lowest = max(lowest, _FEWEST_CYCLES / side_px)
    frequencies = np.exp(np.arange(np.log(_FEWEST_CYCLES / side_px) - _FLANK, np.log(0.7), _STEP))
    power = _radial_power(tile, graded, frequencies) * frequencies**_WHITENING
    profile = np.log(ndimage.gaussian_filter1d(power, 0.05 / _STEP))
    flank = round(_FLANK / _STEP)
    # A small ring has few frequencies on it, so chance alone makes larger bumps there.
    faintest = np.maximum(_FAINTEST_RING, _CHANCE_BUMP / (frequencies * side_px))
    peaks, found = scipy.signal.find_peaks(profile, prominence=faintest, wlen=2 * flank + 1)
    plausible = (frequencies[peaks] >= lowest) & (frequencies[peaks] < 0.45)
    if not plausible.any():
        return None
    # A regular mosaic has sharp harmonics too, but its first ring holds the most power.
    peak = peaks[plausible][np.argmax((profile[peaks] + found["prominences"])[plausible])]
    around = slice(max(0, peak - flank // 2), peak + flank // 2 + 1)
    weights = (power[around] - power[around].min()) ** 2
    return float(np.average(frequencies[around], weights=weights))


def _radial_power(tile: NDArray[Any], graded: NDArray[np.bool_], frequencies: Floats) -> Floats:
    taper = _whole_taper(graded.shape) if graded.all() else _taper(graded)
    values = np.where(graded, tile, 0).astype(np.float64)
    size = 2 * max(tile.shape)
    tapered = (values - np.average(values, weights=taper)) * taper
    # The rows of padding need no transform of their own.
    spectrum = fft.fft(fft.rfft(tapered, size), size, axis=0).ravel()
    ring, counts = _rings(size)
    power = np.bincount(ring, spectrum.real**2 + spectrum.imag**2) / counts
    return np.interp(frequencies * size, np.arange(len(power)), power)


def _taper(graded: NDArray[np.bool_]) -> Floats:
    """A hard edge, of the tile or of the graded region, would spread power over every frequency."""
    taper = np.sin(np.pi / 2 * (ndimage.distance_transform_edt(np.pad(graded, 1)) / 12).clip(0, 1))
    return np.asarray(taper[1:-1, 1:-1] ** 2)


@lru_cache(maxsize=8)
def _whole_taper(shape: tuple[int, ...]) -> Floats:
    return _taper(np.ones(shape, bool))


@lru_cache(maxsize=8)
def _rings(size: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The ring that each frequency of a spectrum lies on, and how many lie on each."""
    radius = np.hypot(np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size)).ravel()
    ring = np.rint(radius * size).astype(int)
    return ring, np.bincount(ring).clip(1)
