"""Whether an image holds a resolved fovea, without which its densest place means nothing."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from ml.metrics.density import NEAREST_CELLS, DensityMap
from ml.metrics.tessellation import Tessellation

# In spacings at the peak. The core is about the cells that give the peak its value.
_CORE, _RING = 8, (16, 32)
_MIN_CORE_MEASURED = 0.9
_SECTORS, _MIN_SECTORS_MARKED, _MIN_CELLS_IN_SECTOR = 8, 5, 25
# By then a fovea's density has fallen further than this on every side, and further still on
# average. Eye motion and chance make gentler hills in any mosaic.
_FALL_ON_EVERY_SIDE, _MEAN_FALL = 0.04, 0.1


def why_no_fovea(
    cells: Tessellation, density: DensityMap | None, graded: BaseGeometry, gradable: BaseGeometry
) -> str:
    """The reason in words, or nothing if density falls away on every side of a measured peak.

    `graded` includes the ungradable areas, and `gradable` the retina that nobody graded.
    """
    if density is None:
        return f"there are fewer than {NEAREST_CELLS} bound cones"
    peak = np.array([density.metrics["peak_x"], density.metrics["peak_y"]], float)
    offsets, area_px2 = (cells.xy[cells.bound] - peak) @ [1, 1j], cells.area_px2[cells.bound]
    spacing_px = np.sqrt(2 / np.sqrt(3) / (density.metrics["peak_density"] or 1))
    core = shapely.Point(peak).buffer(_CORE * spacing_px)
    if (core & graded).area - (core & cells.window).area > (1 - _MIN_CORE_MEASURED) * core.area:
        return "the densest place borders an ungradable area, so no fovea is resolved"
    distance = np.abs(offsets) / spacing_px
    in_ring = (distance > _RING[0]) & (distance < _RING[1])
    sector = (np.angle(offsets) / (2 * np.pi) * _SECTORS).round().astype(int) % _SECTORS
    sides = [area_px2[in_ring & (sector == one)] for one in range(_SECTORS)]
    sides = [one for one in sides if len(one) >= _MIN_CELLS_IN_SECTOR]
    # People often mark only one side of a fovea, though the image shows all of it.
    around = shapely.Point(peak).buffer(_RING[1] * spacing_px)
    is_in_view = (around & gradable).area > _MIN_CORE_MEASURED * around.area
    if len(sides) < (_MIN_SECTORS_MARKED if is_in_view else _SECTORS):
        return "the densest place is at the edge of what was measured, so it may not be a fovea"
    # Medians, since a few missed cones must not pass for a fall.
    falls = 1 - np.median(area_px2[distance < _CORE]) / np.array([np.median(one) for one in sides])
    if falls.min() < _FALL_ON_EVERY_SIDE or falls.mean() < _MEAN_FALL:
        return "density does not fall away on every side, so the image holds no fovea"
    return ""
