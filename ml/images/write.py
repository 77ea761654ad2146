"""Plain TIFF copies: the pixels, and none of the original's metadata."""

import io
from typing import Any

import tifffile
from numpy.typing import NDArray


def tiff_bytes(pixels: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    tifffile.imwrite(
        buffer, pixels, photometric="minisblack", compression="zlib", metadata=None, software=False
    )
    return buffer.getvalue()
