"""Photoreceptor density on the temporal meridian of the healthy human retina.

From the data of Curcio, Sloan, Kalina and Hendrickson, "Human photoreceptor topography" (1990).
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ml.points import Kind

CREDIT = "Curcio et al. 1990, temporal meridian"

ECCENTRICITY_DEG = (0.0, 0.36, 0.71, 1.07, 1.79, 3.57, 7.14, 10.71)
DENSITY_PER_MM2 = {
    Kind.CONE: (196_890, 121_619, 80_004, 57_712, 38_380, 19_699, 11_703, 9_118),
    Kind.ROD: (0, 74, 3_864, 13_439, 36_675, 68_997, 109_264, 132_354),
}


def density_per_mm2(kind: Kind, eccentricity_deg: ArrayLike) -> NDArray[np.float64]:
    """Interpolated between the measured eccentricities, and level beyond the last."""
    at = np.asarray(eccentricity_deg, dtype=np.float64)
    table = np.array(DENSITY_PER_MM2[kind], dtype=np.float64)
    if kind is Kind.ROD:
        return np.interp(at, ECCENTRICITY_DEG, table)
    # Cone spacing grows nearly linearly between the rows, where density is far from linear.
    return np.interp(at, ECCENTRICITY_DEG, table**-0.5) ** -2


def hexagonal_spacing_um(density_per_mm2: ArrayLike) -> NDArray[np.float64]:
    """The neighbour distance of a perfect hexagonal mosaic of that density."""
    return 1000 * np.sqrt(2 / (np.sqrt(3) * np.asarray(density_per_mm2, dtype=np.float64)))
