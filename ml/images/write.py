"""Plain TIFF copies: the pixels, and none of the original's metadata."""

import io
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray


def copy_bytes(pixels: NDArray[Any]) -> bytes:
    """A copy of an image for other tools. ImageJ reads no 64-bit samples, so those become 32."""
    return tiff_bytes(pixels.astype(np.float32) if pixels.dtype.itemsize > 4 else pixels)


def tiff_bytes(pixels: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    tifffile.imwrite(
        buffer, pixels, photometric="minisblack", compression="zlib", metadata=None, software=False
    )
    return buffer.getvalue()
