"""Plain TIFF copies: the pixels, and none of the original's metadata."""

import io
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray


def as_copied(pixels: NDArray[Any]) -> NDArray[Any]:
    """An image as other tools get it. ImageJ reads no 64-bit samples, so those become 32."""
    return pixels.astype(np.float32) if pixels.dtype.itemsize > 4 else pixels


def copy_bytes(pixels: NDArray[Any]) -> bytes:
    return tiff_bytes(as_copied(pixels))


def tiff_bytes(pixels: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    tifffile.imwrite(
        buffer, pixels, photometric="minisblack", compression="zlib", metadata=None, software=False
    )
    return buffer.getvalue()
