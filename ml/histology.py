"""Photoreceptor density on the temporal meridian of the healthy human retina.

From the data of Curcio, Sloan, Kalina and Hendrickson, "Human photoreceptor topography" (1990).
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ml.points import Kind

CREDIT = "Curcio et al. 1990, temporal meridian"

# Each kind's densities there are in its row of `Kind`.
ECCENTRICITY_DEG = (0.0, 0.36, 0.71, 1.07, 1.79, 3.57, 7.14, 10.71)


def density_per_mm2(kind: Kind, eccentricity_deg: ArrayLike) -> NDArray[np.float64]:
    """Interpolated between the measured eccentricities, and level beyond the last."""
    at = np.asarray(eccentricity_deg, dtype=np.float64)
    table = np.array(kind.traits.histology_per_mm2, dtype=np.float64)
    if kind.traits.fills_gaps:
        return np.interp(at, ECCENTRICITY_DEG, table)
    # Cone spacing grows nearly linearly between the rows, where density is far from linear.
    return np.interp(at, ECCENTRICITY_DEG, table**-0.5) ** -2


def hexagonal_spacing_um(density_per_mm2: ArrayLike) -> NDArray[np.float64]:
    """The neighbour distance of a perfect hexagonal mosaic of that density."""
    return 1000 * np.sqrt(2 / (np.sqrt(3) * np.asarray(density_per_mm2, dtype=np.float64)))
