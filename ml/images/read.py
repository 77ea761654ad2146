"""Pixels from TIFF, PNG, JPEG, BMP and ConeMapper files.

Rows and columns are always as stored. An EXIF or TIFF orientation is ignored, as MATLAB and
ImageJ ignore it, so that points and pixels cannot come apart.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ml.errors import InputError, decoding
from ml.images.decoders import Decoder, Header, decoder_for

IMAGE_SUFFIXES = (".tif", ".tiff", ".btf", ".png", ".jpg", ".jpeg", ".bmp")

ImageSource = Path | str | IO[bytes]


def read_header(source: ImageSource) -> Header:
    """The size of each page, without decoding any."""
    with _opened(source) as (_, decoder):
        return decoder.header


def read_image(source: ImageSource, page: int | None = None) -> NDArray[Any]:
    """A 2-D array of the values as stored. A file with several pages needs `page`, from 0."""
    return read_with_notes(source, page)[0]


def read_with_notes(source: ImageSource, page: int | None = None) -> tuple[NDArray[Any], list[str]]:
    """The pixels, and whatever had to be done to make them one grey plane."""
    with _opened(source) as (name, decoder):
        pages = len(decoder.header.shapes)
        if page is None and pages > 1:
            raise InputError(
                f"{name}: has {pages} pages; save each as a file of its own, or import it and say "
                "whether the pages are channels or separate images"
            )
        pixels = decoder.decode(page or 0)
    notes = []
    if pixels.dtype.kind not in "buif":
        raise InputError(f"{name}: holds {pixels.dtype.name} values, which are not intensities")
    if pixels.ndim == 3:
        colours = pixels[..., : 3 if pixels.shape[2] >= 3 else 1]
        pixels = colours[..., 0]
        if not all(
            np.array_equal(pixels, colours[..., index], equal_nan=pixels.dtype.kind == "f")
            for index in range(1, colours.shape[2])
        ):
            pixels = _luminance(colours)
            notes.append("A colour image: its brightness is used.")
    if pixels.dtype.kind == "b":
        pixels = pixels.astype(np.uint8) * np.uint8(255)
    if pixels.dtype == np.float16:
        pixels = pixels.astype(np.float32)
    if pixels.dtype.kind == "f" and not (finite := np.isfinite(pixels)).all():
        if not finite.any():
            raise InputError(f"{name}: every pixel is NaN")
        darkest = min(0.0, float(pixels.min(where=finite, initial=np.inf)))
        pixels = np.where(finite, pixels, pixels.dtype.type(darkest))
        missing = finite.size - np.count_nonzero(finite)
        notes.append(f"{missing:,} pixels are NaN or infinite: they are treated as black padding.")
    return np.ascontiguousarray(pixels), notes


def _luminance(colours: NDArray[Any]) -> NDArray[Any]:
    grey = np.empty(colours.shape[:2], colours.dtype)
    weights = np.array([0.299, 0.587, 0.114])  # ITU-R BT.601, as MATLAB's rgb2gray
    for top in range(0, len(grey), 256):
        strip = colours[top : top + 256] @ weights
        grey[top : top + 256] = strip if grey.dtype.kind == "f" else strip.round()
    return grey


@contextmanager
def _opened(source: ImageSource) -> Iterator[tuple[str, Decoder]]:
    path = source if isinstance(source, Path | str) else getattr(source, "name", "the image")
    name = Path(str(path)).name
    with (
        decoding(name, "an image"),
        Path(source).open("rb") if isinstance(source, Path | str) else nullcontext(source) as file,
    ):
        yield name, decoder_for(file, name)
