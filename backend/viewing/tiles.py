"""Cutting an image into tiles that keep its full bit depth.

Level 0 is the image itself, and each level after it is half the size, down to a single tile. A tile
is its samples row by row, little-endian and gzipped, so that a browser unpacks it by itself.
"""

import gzip
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

TILE_PX = 512


def as_samples(pixels: NDArray[Any]) -> NDArray[Any]:
    """The same values, in one of the three types that the browser is sent."""
    for whole_type in ("<u1", "<u2"):
        if np.can_cast(pixels.dtype, whole_type):
            return pixels.astype(whole_type, copy=False)
    return pixels.astype("<f4", copy=False)


def levels_of(samples: NDArray[Any]) -> Iterator[NDArray[Any]]:
    yield samples
    while max(samples.shape) > TILE_PX:
        # By strips, so that a montage is never held as floats all at once.
        strips = (samples[top : top + TILE_PX] for top in range(0, len(samples), TILE_PX))
        samples = np.concatenate([_halved(strip) for strip in strips])
        yield samples


def tiles_of(level: NDArray[Any]) -> Iterator[tuple[int, int, bytes]]:
    """Each tile's column, row and content."""
    height, width = level.shape
    for row, top in enumerate(range(0, height, TILE_PX)):
        for column, left in enumerate(range(0, width, TILE_PX)):
            tile = level[top : top + TILE_PX, left : left + TILE_PX]
            yield column, row, gzip.compress(tile.tobytes(), compresslevel=1, mtime=0)


def tile_samples(content: bytes, *, sample_type: str, height: int) -> NDArray[Any]:
    little_endian = np.dtype(sample_type).newbyteorder("<")
    return np.frombuffer(gzip.decompress(content), little_endian).reshape(height, -1)


def _halved(strip: NDArray[Any]) -> NDArray[Any]:
    height, width = strip.shape
    quarters = np.pad(strip, ((0, height % 2), (0, width % 2)), "edge") * np.float32(0.25)
    rows = quarters[::2] + quarters[1::2]
    means = rows[:, ::2] + rows[:, 1::2]
    return (means if strip.dtype.kind == "f" else means.round()).astype(strip.dtype)
