"""One decoder for each kind of image file, chosen by its first bytes and not by its name."""

import logging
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
from ml.limits import scale_fault
from ml.regions import Shape

# Some instruments write a broken pointer after the last page. tifffile logs it and reads on.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)

_MICRONS_PER_UNIT = {"micron": 1.0, "microns": 1.0, "um": 1.0, "µm": 1.0, "\\u00B5m": 1.0}
_MICRONS_PER_UNIT |= {"nm": 1e-3, "mm": 1e3}


@dataclass(frozen=True)
class Header:
    shapes: tuple[Shape, ...]
    # ImageJ's calibration: the size of a pixel in its unit, and in µm if that unit is a length.
    units_per_px: float | None = None
    um_per_px: float | None = None


@dataclass(frozen=True)
class Decoder:
    header: Header
    decode: Callable[[int], NDArray[Any]]  # a page, as rows x columns (x samples)


def decoder_for(file: IO[bytes], name: str) -> Decoder:
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    if start.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        decoder = _tiff(file, name)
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


def _tiff(file: IO[bytes], name: str) -> Decoder:
    tiff = tifffile.TiffFile(file, name=name)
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

    def decode(index: int) -> NDArray[Any]:
        page, sample = planes[index]
        ends = np.add(page.dataoffsets, page.databytecounts)
        if not ends.size or ends.max() > tiff.filehandle.size:
            raise InputError(f"{name}: is truncated; the file ends before its pixels do")
        pixels = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        pixels = pixels[0] if len(pixels) == 1 else np.moveaxis(pixels[..., 0], 0, -1)
        return _as_displayed(pixels, page) if sample is None else pixels[..., sample]

    shapes = tuple((page.imagelength, page.imagewidth) for page, _ in planes)
    unit = (tiff.imagej_metadata or {}).get("unit", "pixel")
    px_per_unit = pages[0].resolution[0]
    if str(unit).startswith("pixel") or px_per_unit <= 0:
        return Decoder(Header(shapes), decode)
    um_per_px = _MICRONS_PER_UNIT.get(unit, 0) / px_per_unit
    # A calibration such as a printer's is still the unit of ImageJ's points, but is no scale.
    scale = None if scale_fault(um_per_px) else um_per_px
    return Decoder(Header(shapes, 1 / px_per_unit, scale), decode)


def _as_displayed(pixels: NDArray[Any], page: tifffile.TiffPage) -> NDArray[Any]:
    if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
        return -pixels if pixels.dtype.kind == "f" else ~pixels
    colours = page.colormap
    # A coloured table is only a way of showing the values; a grey one is the values.
    if colours is not None and (colours == colours[0]).all():
        greys = colours[0] >> 8 if colours.max() > 255 else colours[0]
        return greys.astype(np.uint8)[pixels[..., 0].astype(np.uint16, copy=False)]
    return pixels


def _png(file: IO[bytes]) -> Decoder:
    width, height = PngImagePlugin.PngImageFile(file).size

    def decode(_: int) -> NDArray[Any]:
        # Pillow would cut 16-bit colour down to 8 bits.
        file.seek(0)
        return imagecodecs.png_decode(file.read())

    return Decoder(Header(((height, width),)), decode)


def _pillow(image: ImageFile.ImageFile) -> Decoder:
    return Decoder(
        Header(((image.height, image.width),)),
        lambda _: np.array(image if image.mode in ("L", "RGB") else image.convert("RGB")),
    )


def _conemapper(file: IO[bytes], name: str) -> Decoder:
    shape = matfile.array_shapes(file, name).get("I", ())
    if len(shape) < 2 or shape[2:] not in ((), (3,)):
        raise InputError(f"{name}: holds no image called I")
    return Decoder(Header(((shape[0], shape[1]),)), lambda _: matfile.load_arrays(file, ["I"])["I"])
