"""One decoder for each kind of image file, chosen by its first bytes and not by its name."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

import imagecodecs
import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import BmpImagePlugin, ImageFile, JpegImagePlugin, PngImagePlugin

from ml import limits, matfile
from ml.errors import InputError
from ml.images.header import Header, tiff_header

# Some instruments write a broken pointer after the last page. tifffile logs it and reads on.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)

# The largest step between neighbours in a colour table that is a ramp, out of 255.
_RAMP_STEP = 40
_MANY_PAGES, _REMEMBERED_STACKS = 8, 16

# Where each plane's page starts in the file, and which of the page's samples it is.
Planes = list[tuple[int, int | None]]
# Reading a long stack page by page must not go through all its pages each time.
_stacks: dict[tuple[int, ...], tuple[Header, Planes]] = {}


@dataclass(frozen=True)
class Decoder:
    header: Header
    decode: Callable[[int], NDArray[Any]]  # a page, as rows x columns (x samples)


def decoder_for(file: IO[bytes], name: str, *, as_labels: bool = False) -> Decoder:
    """`as_labels` is for values that number things, which no colour table changes."""
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    if start.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        decoder = _tiff(file, name, as_labels)
    elif start.startswith(b"\x89PNG"):
        decoder = _png(file)
    elif start.startswith(b"\xff\xd8"):
        decoder = _pillow(JpegImagePlugin.JpegImageFile(file))
    elif start.startswith(b"BM"):
        decoder = _pillow(BmpImagePlugin.BmpImageFile(file))
    elif start.startswith(b"MATLAB"):
        decoder = _conemapper(file, name)
    else:
        cause = "is not a TIFF, PNG, JPEG or BMP image" if start else "is empty"
        raise InputError(f"{name}: {cause}")
    for height, width in decoder.header.shapes:
        limits.check_image_size(name, width=width, height=height)
        if not height or not width:
            raise InputError(f"{name}: has no pixels")
    return decoder


def _tiff(file: IO[bytes], name: str, as_labels: bool) -> Decoder:
    tiff = tifffile.TiffFile(file, name=name)
    identity = _identity(file)
    header, planes = _stacks.get(identity) or _layout(tiff, name)
    if identity and len(planes) > _MANY_PAGES:
        if len(_stacks) >= _REMEMBERED_STACKS:
            _stacks.clear()
        _stacks[identity] = header, planes

    def decode(index: int) -> NDArray[Any]:
        offset, sample = planes[index]
        tiff.filehandle.seek(offset)
        page = tifffile.TiffPage(tiff, index=index)
        ends = np.add(page.dataoffsets, page.databytecounts)
        if not ends.size or ends.max() > tiff.filehandle.size:
            raise InputError(f"{name}: is truncated; the file ends before its pixels do")
        pixels = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        pixels = pixels[0] if len(pixels) == 1 else np.moveaxis(pixels[..., 0], 0, -1)
        if sample is not None:
            return pixels[..., sample]
        return pixels if as_labels else _as_displayed(pixels, page)

    return Decoder(header, decode)


def _identity(file: IO[bytes]) -> tuple[int, ...]:
    """What is the same only while a file on disk is. Empty for one in memory."""
    try:
        status = os.fstat(file.fileno())
    except OSError:
        return ()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _layout(tiff: tifffile.TiffFile, name: str) -> tuple[Header, Planes]:
    if len(tiff.pages) > limits.IMAGE_PAGES:
        raise InputError(f"{name}: has more than the limit of {limits.IMAGE_PAGES:,} pages")
    stored = [tiff.pages[index].aspage() for index in range(len(tiff.pages))]
    # Thumbnails and the levels of a pyramid are not pages that a user would count.
    pages = [page for page in stored if not page.is_reduced and not page.is_mask] or stored
    if not pages:
        raise InputError(f"{name}: holds no image; it is truncated or damaged")
    planes: list[tuple[tifffile.TiffPage, int | None]] = []
    for page in pages:
        if page.samplesperpixel > 4 or page.imagedepth > 1:
            raise InputError(f"{name}: is a volume; save its planes as pages or separate files")
        limits.check_image_size(name, width=page.tilewidth, height=page.tilelength)
        limits.check_file_size(f"{name} (decoded)", page.nbytes)
        # Grey samples other than transparency are channels kept within one page.
        is_stack = page.photometric == tifffile.PHOTOMETRIC.MINISBLACK and not any(
            page.extrasamples
        )
        planes += [(page, n) for n in range(page.samplesperpixel)] if is_stack else [(page, None)]
    header = tiff_header(tiff, [page for page, _ in planes])
    return header, [(page.offset, sample) for page, sample in planes]


def _as_displayed(pixels: NDArray[Any], page: tifffile.TiffPage) -> NDArray[Any]:
    if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
        return -pixels if pixels.dtype.kind == "f" else ~pixels
    if (table := page.colormap) is None:
        return pixels
    colours = (table >> 8 if table.max() > 255 else table).astype(np.uint8).T
    is_grey = (colours == colours[:, :1]).all()
    # A rising ramp of colours is only a way of showing the values. Any other table holds them.
    steps = np.diff(colours.astype(int), axis=0)
    if not is_grey and np.abs(steps).max() <= _RAMP_STEP and steps.sum() >= 0:
        return pixels
    shown = colours[:, 0] if is_grey else brightness(colours[None])[0]
    return shown[pixels[..., 0].astype(np.uint16, copy=False)]


def brightness(colours: NDArray[Any]) -> NDArray[Any]:
    grey = np.empty(colours.shape[:2], colours.dtype)
    weights = np.array([0.299, 0.587, 0.114])  # ITU-R BT.601, as MATLAB's rgb2gray
    for top in range(0, len(grey), 256):
        strip = colours[top : top + 256] @ weights
        grey[top : top + 256] = strip if grey.dtype.kind == "f" else strip.round()
    return grey


def _png(file: IO[bytes]) -> Decoder:
    header = _header_of(PngImagePlugin.PngImageFile(file))

    def decode(_: int) -> NDArray[Any]:
        # Pillow would cut 16-bit colour down to 8 bits.
        file.seek(0)
        return imagecodecs.png_decode(file.read())

    return Decoder(header, decode)


def _pillow(image: ImageFile.ImageFile) -> Decoder:
    return Decoder(
        _header_of(image),
        lambda _: np.array(image if image.mode in ("L", "RGB") else image.convert("RGB")),
    )


def _header_of(image: ImageFile.ImageFile) -> Header:
    return Header(((image.height, image.width),), has_colour=len(image.getbands()) >= 3)


def _conemapper(file: IO[bytes], name: str) -> Decoder:
    shape = matfile.array_shapes(file, name).get("I", ())
    if len(shape) < 2 or shape[2:] not in ((), (3,)):
        raise InputError(f"{name}: holds no image called I")
    return Decoder(Header(((shape[0], shape[1]),)), lambda _: matfile.load_arrays(file, ["I"])["I"])
