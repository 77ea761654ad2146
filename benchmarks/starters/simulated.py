"""Simulated confocal images for the starter, out to eccentricities that no public labels reach."""

from functools import cache

import numpy as np

from ml.samples import LabelledImage
from ml.simulator import simulate_cones

# Tests, benchmarks and the demo draw their subjects from the seeds below this one.
_FIRST_SEED = 9000
_CONES_ACROSS = 22


@cache
def simulated_images(count: int) -> list[LabelledImage]:
    """A subject each, from 0.15 to 10 degrees, and most where rods first crowd the cones."""
    rng = np.random.default_rng(0)
    images = []
    for index in range(count):
        eccentricity_deg = float(np.interp(index / count, (0, 0.2, 0.7, 1), (0.15, 1, 4, 10)))
        spacing_um = np.interp(eccentricity_deg, (0, 1, 4, 10), (2.6, 4.5, 8, 11))
        um_per_px = min(spacing_um / 6, rng.uniform(0.4, 0.7))
        images.append(
            simulate_cones(
                eccentricity_deg=round(eccentricity_deg, 2),
                size_px=round(_CONES_ACROSS * spacing_um / um_per_px),
                um_per_px=um_per_px,
                seed=_FIRST_SEED + index,
            )
        )
    return images
