"""What an image file says beside its pixels: its calibration, its pages' names and its ROIs."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from xml.etree.ElementTree import Element, ParseError

import tifffile
from defusedxml import DefusedXmlException, ElementTree

from ml.limits import scale_fault
from ml.regions import Shape

_MICRONS_PER_UNIT = dict.fromkeys(("micron", "microns", "um", "µm", "μm", "\\u00b5m"), 1.0)
_MICRONS_PER_UNIT |= {"nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6, "inch": 25_400.0}
_SQUARE_WITHIN = 0.005


@dataclass(frozen=True)
class Header:
    shapes: tuple[Shape, ...]
    # The calibration: a pixel's width and height in its unit, and in µm if that gives a scale.
    units_per_px: tuple[float, float] | None = None
    um_per_px: float | None = None
    notes: tuple[str, ...] = ()  # why a calibration gives no scale
    has_colour: bool = False
    labels: tuple[str, ...] = ()  # of the pages
    rois: tuple[bytes, ...] = ()  # ImageJ's selection and overlay, each as a .roi file


def tiff_header(tiff: tifffile.TiffFile, pages: Sequence[tifffile.TiffPage]) -> Header:
    shapes = tuple((page.imagelength, page.imagewidth) for page in pages)
    header = Header(shapes, has_colour=pages[0].samplesperpixel >= 3)
    if (ome := _ome_pixels(tiff)) is not None:
        return _with_ome(header, ome)
    imagej = tiff.imagej_metadata or {}
    header = replace(
        header,
        labels=tuple(map(str, _listed(imagej.get("Labels")))),
        rois=(*_listed(imagej.get("ROI")), *_listed(imagej.get("Overlays"))),
    )
    across, down = pages[0].resolution
    unit = str(imagej.get("unit", "pixel"))
    if unit.startswith("pixel") or min(across, down) <= 0:
        return header
    return _calibrated(header, (1 / across, 1 / down), (unit, str(imagej.get("yunit", unit))))


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value] if value else []


def _ome_pixels(tiff: tifffile.TiffFile) -> Element | None:
    with suppress(ParseError, DefusedXmlException):
        if tiff.ome_metadata:
            return ElementTree.fromstring(tiff.ome_metadata).find(".//{*}Pixels")
    return None


def _with_ome(header: Header, pixels: Element) -> Header:
    names = tuple(channel.get("Name", "") for channel in pixels.iterfind("{*}Channel"))
    header = replace(header, labels=names)
    with suppress(KeyError, ValueError):
        width = pixels.attrib["PhysicalSizeX"]
        sizes = float(width), float(pixels.get("PhysicalSizeY", width))
        across = pixels.get("PhysicalSizeXUnit", "µm")
        down = pixels.get("PhysicalSizeYUnit", "µm" if "PhysicalSizeY" in pixels.attrib else across)
        if all(0 < size < math.inf for size in sizes):
            # ImageJ opens such a file in µm, whatever its unit.
            x, y = _microns(sizes, (across, down))
            if x and y:
                return _calibrated(header, (x, y), ("µm", "µm"))
            return _calibrated(header, sizes, (across, down))
    return header


def _microns(sizes: tuple[float, float], units: tuple[str, str]) -> list[float]:
    """0 where the unit is not a length."""
    return [s * _MICRONS_PER_UNIT.get(u.lower(), 0) for s, u in zip(sizes, units, strict=True)]


def _calibrated(header: Header, sizes: tuple[float, float], units: tuple[str, str]) -> Header:
    """A calibration that is no scale, such as a printer's, is still the unit of ImageJ's points."""
    header = replace(header, units_per_px=sizes)
    width_um, height_um = _microns(sizes, units)
    if not width_um or not height_um:
        fault = f"its unit, {units[bool(width_um)]}, is not a length"
    elif not math.isclose(width_um, height_um, rel_tol=_SQUARE_WITHIN):
        fault = (
            f"its pixels are not square, but {width_um:.4g} µm wide and {height_um:.4g} µm high; "
            "resample it to square pixels"
        )
    elif not (fault := scale_fault(width_um)):
        return replace(header, um_per_px=float(f"{math.sqrt(width_um * height_um):.12g}"))
    return replace(header, notes=(f"The file's calibration gives no scale: {fault}.",))
