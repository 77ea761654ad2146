"""The black surround of a montage or a stabilised frame is not retina without cones."""

from typing import Any

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from ml.cells import local_spacing_px
from ml.metrics.tessellation import Floats

_NARROWEST_IN_SPACINGS = 3  # the dark between cells is narrower than this
_MOST_MARKS_IN_PADDING = 0.01


def without_padding(window: BaseGeometry, image: NDArray[Any], xy: Floats) -> BaseGeometry:
    """Padding has the image's lowest value, reaches its edge, and holds next to no marks."""
    lowest = image.min()
    edges = (image[0], image[-1], image[:, 0], image[:, -1])
    if not len(xy) or all((edge != lowest).all() for edge in edges):
        return window
    spacing_px = min(np.median(local_spacing_px(xy)), 50)
    side = 2 * int(_NARROWEST_IN_SPACINGS * spacing_px / 2) + 1
    flat, square = (image == lowest).view(np.uint8), np.ones((side, side), np.uint8)
    padding = cv2.morphologyEx(flat, cv2.MORPH_OPEN, square, borderValue=(0,))
    if not padding.any():
        return window
    outlines, _ = cv2.findContours(1 - padding, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    # Outlines run through the centres of the outermost pixels, half a pixel inside their edge.
    imaged = shapely.union_all(
        [
            shapely.make_valid(shapely.Polygon(outline[:, 0])).buffer(0.5, join_style="mitre")
            for outline in outlines
            if len(outline) >= 3
        ]
    ).simplify(0.75)
    shapely.prepare(imaged)
    if np.mean(~shapely.intersects_xy(imaged, *xy.T)) > _MOST_MARKS_IN_PADDING:
        return window
    return window.intersection(imaged).buffer(0)
