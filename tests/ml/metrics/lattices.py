import numpy as np
import shapely

from ml.metrics.mosaic import mosaic_metrics
from ml.metrics.tessellation import tessellate


def hexagonal(spacing=10.0, side=300, jitter=0.0, seed=0):
    columns, rows = np.meshgrid(*[np.arange(-2, 1.2 * side / spacing + 2)] * 2)
    xy = spacing * np.column_stack([(columns + rows % 2 / 2).ravel(), rows.ravel() * 3**0.5 / 2])
    xy += 0.3 + np.random.default_rng(seed).normal(0, jitter * spacing, xy.shape)
    return xy[((xy >= 0) & (xy <= side - 1)).all(axis=1)]


def square(side=300):
    return shapely.box(-0.5, -0.5, side - 0.5, side - 0.5)


def measured(xy, window=None):
    window = square() if window is None else window
    return mosaic_metrics(tessellate(np.asarray(xy, float).reshape(-1, 2), window))


def drawn(xy, side=300, sigma=2.0):
    y, x = (np.exp(-((np.arange(side) - xy[:, [k]]) ** 2) / (2 * sigma**2)) for k in (1, 0))
    return (200 * y.T @ x).clip(0, 255).astype(np.uint8)
