"""Simulated images for the starters, at eccentricities that no public labels reach."""

from dataclasses import replace
from functools import cache

import numpy as np

from ml.points import Kind
from ml.samples import LabelledImage
from ml.simulator import simulate

# Tests, benchmarks and the demo draw their subjects from the seeds below this one.
_FIRST_SEED = 9000
_COUNT, _CONES_ACROSS = 60, 24


@cache
def simulated_pairs(lesion_every: int = 4) -> list[LabelledImage]:
    """A subject each, from the fovea to 10 degrees, labelled for cones. Some have a lesion."""
    rng = np.random.default_rng(0)
    images = []
    for index in range(_COUNT):
        eccentricity_deg = float(np.interp(index / _COUNT, (0, 0.2, 0.6, 1), (0, 1, 4, 10)))
        spacing_um = np.interp(eccentricity_deg, (0, 1, 4, 10), (2.6, 4.5, 8, 11))
        um_per_px = min(spacing_um / 6, rng.uniform(0.4, 0.7))
        pair = simulate(
            eccentricity_deg=round(eccentricity_deg, 2),
            size_px=round(_CONES_ACROSS * spacing_um / um_per_px),
            um_per_px=um_per_px,
            seed=_FIRST_SEED + index + _COUNT * (lesion_every == 1),
            vessels=False,
            lesion_um=spacing_um * rng.uniform(6, 16) * ((index - 1) % lesion_every == 0),
        )
        images.append(replace(pair, points=pair.points.of_kind(Kind.CONE), kinds=(Kind.CONE,)))
    return images
