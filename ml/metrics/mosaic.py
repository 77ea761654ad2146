"""The mosaic metrics of Cooper, Wilk, Tarima and Carroll (2016), as Metricks computes them."""

import numpy as np

from ml.metrics.catalogue import Measured
from ml.metrics.tessellation import Floats, Tessellation

# A perfect lattice has an SD of 0, or of about this share of the mean once its file is rounded.
_NO_SPREAD = 1e-4


def mosaic_metrics(cells: Tessellation) -> Measured:
    bound, count = cells.bound, len(cells.xy)
    cell_area = _mean(cells.area_px2[bound])
    return {
        "cells": count,
        "bound_cells": int(bound.sum()),
        "window_area": cells.window.area,
        "bound_density": 1 / cell_area if cell_area else None,
        "unbound_density": count / cells.window.area if count and cells.window.area else None,
        "cell_area": cell_area,
        "nearest_distance": _mean(cells.nearest_px[bound]),
        "intercell_distance": _mean(cells.intercell_px[bound]),
        "furthest_distance": _mean(cells.furthest_px[bound]),
        "unbound_nearest_distance": _mean(cells.nearest_px),
        "unbound_intercell_distance": _mean(cells.intercell_px),
        "unbound_furthest_distance": _mean(cells.furthest_px),
        "six_sided": _mean(100.0 * (cells.sides[bound] == 6)),
        "area_regularity": _regularity(cells.area_px2[bound]),
        "sides_regularity": _regularity(cells.sides[bound]),
        "intercell_regularity": _regularity(cells.intercell_px[bound]),
        "nearest_regularity": _regularity(cells.nearest_px),
    }


def _mean(values: Floats) -> float | None:
    known = values[np.isfinite(values)]
    return float(known.mean()) if len(known) else None


def _regularity(values: Floats) -> float | None:
    known = values[np.isfinite(values)]
    if len(known) < 2:
        return None
    mean, deviation = known.mean(), known.std(ddof=1)
    return float(mean / deviation) if deviation > _NO_SPREAD * mean else None
