"""The blank surround of a montage or a stabilised frame, which is not retina without cones."""

from itertools import product
from typing import Any

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from ml.cells import distinct_places, usual_spacing_px
from ml.regions import area_of

_FLAT_PX = 15
_THINNEST_FRAME_PX = 2
_NARROWEST_IN_SPACINGS = 3  # the dark between cells is narrower than this
_MAX_SHARE_OF_MARKS = 0.01


def padding(pixels: NDArray[Any]) -> NDArray[np.bool_]:
    """Where there is no image: wide areas of one value, a frame of one value, and NaN."""
    values = pixels if pixels.dtype == np.uint8 else np.asarray(pixels, np.float32)
    missing = ~np.isfinite(values)
    if missing.any():
        values = np.where(missing, np.float32(0), values)
    # Repeating the edge makes a thin frame as wide as any other padding.
    edge = _FLAT_PX - _THINNEST_FRAME_PX
    wide = cv2.copyMakeBorder(values, edge, edge, edge, edge, cv2.BORDER_REPLICATE)
    square = np.ones((_FLAT_PX, _FLAT_PX), np.uint8)
    lowest = cv2.erode(wide, square)
    flat = lowest == cv2.dilate(wide, square)
    # A repeated pixel or two is flat by itself: squares must reach into the image.
    ends = (slice(_FLAT_PX // 2), slice(-(_FLAT_PX // 2), None))
    for end in ends:
        flat[end] = flat[:, end] = False
    for rows, columns in product((slice(edge), slice(-edge, None)), repeat=2):
        flat[rows, columns] = False
    if not flat.any():
        return missing
    if values.min() < values.max():
        flat &= lowest < values.max()  # the flat top of a large saturated cone is not padding
    return missing | (cv2.dilate(flat.view(np.uint8), square)[edge:-edge, edge:-edge] > 0)


def imaged_part(
    area: BaseGeometry, pixels: NDArray[Any], marks_xy: NDArray[np.float64]
) -> BaseGeometry:
    """The area less the image's padding, for measuring.

    A blank patch with retina all round it may be lost cones, so it stays, unless it has the value
    of the padding outside, as a hole in a montage does. And what holds marks is no padding.
    """
    blank = padding(pixels)
    rim = np.concatenate([blank[0], blank[-1], blank[:, 0], blank[:, -1]])
    values = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])[rim]
    if blank.any():
        blank &= np.isin(pixels, np.unique(values)) | ~np.isfinite(pixels)
    if blank.any() and len(marks_xy):
        spacing_px = min(max(usual_spacing_px(distinct_places(marks_xy), 2000), 1), 50)
        square = np.ones((2 * int(_NARROWEST_IN_SPACINGS * spacing_px / 2) + 1,) * 2, np.uint8)
        blank = cv2.morphologyEx(blank.view(np.uint8), cv2.MORPH_OPEN, square, borderValue=(0,)) > 0
    if not blank.any():
        return area
    imaged = area_of(~blank)
    shapely.prepare(imaged)
    if np.sum(~shapely.intersects_xy(imaged, *marks_xy.T)) > _MAX_SHARE_OF_MARKS * len(marks_xy):
        return area
    return area.intersection(imaged).buffer(0)
