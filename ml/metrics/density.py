"""Density maps, peak density and the density centroid, by ConeMapper's definitions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ml.metrics.catalogue import Measured
from ml.metrics.tessellation import Floats, Tessellation

NEAREST_CELLS = 150
CENTROID_CONTOUR = 0.8  # of the peak

# The map averages over 13 spacings, so a grid of one node to four cells loses nothing.
_NODES_PER_CELL = 0.25
# A small image can afford a finer grid, which draws better.
_FINE_NODES_PER_CELL = 4
_MAX_FINE_NODES = 10_000
_REFINED_NODES = 40
_QUERIES_AT_ONCE = 10_000
# The side of a block of places that share one list of cells.
_BLOCK_CELLS = 14
_LONGEST_LIST, _DISTANCES_AT_ONCE = 2_000, 2_000_000
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class DensityMap:
    """Node (row, column) lies at pixel `origin + step * (column, row)`. NaN is not graded."""

    per_px2: Floats
    origin_px: tuple[int, int]
    step_px: int
    metrics: Measured


def density_map(cells: Tessellation) -> DensityMap | None:
    """None with fewer bound cells than each value of the map needs."""
    if cells.bound.sum() < NEAREST_CELLS:
        return None
    field, count = _Field(cells), len(cells.xy)
    low, high = np.ceil(cells.xy.min(axis=0)), cells.xy.max(axis=0)
    covered_px2 = cells.area_px2[cells.bound].sum()
    nodes_wanted = max(min(_FINE_NODES_PER_CELL * count, _MAX_FINE_NODES), _NODES_PER_CELL * count)
    # The second bound keeps a sparse, cross-shaped montage's empty corners affordable.
    step = int(np.ceil(np.sqrt(max(covered_px2, np.prod(high - low) / 20) / nodes_wanted)))
    columns, rows = (
        np.arange(start, stop + 1, step) for start, stop in zip(low, high, strict=True)
    )
    nodes = np.stack(np.meshgrid(columns, rows), axis=-1).reshape(-1, 2)
    density = field.at_many(nodes)
    if np.isnan(density).all():
        return None

    peak_xy, peak = _peak(field, nodes, density, step)
    above = density > CENTROID_CONTOUR * peak
    # The small constant gives an even mosaic, whose normalised density is all 0, a centre too.
    weights = density[above] - np.nanmin(density) + 1e-9 * peak
    centroid = np.average(nodes[above], axis=0, weights=weights) if above.any() else peak_xy
    at_centroid = field.at(centroid[None])[0]
    return DensityMap(
        per_px2=density.reshape(len(rows), len(columns)),
        origin_px=(int(low[0]), int(low[1])),
        step_px=step,
        metrics={
            "peak_density": peak,
            "peak_x": float(peak_xy[0]),
            "peak_y": float(peak_xy[1]),
            "centroid_density": None if np.isnan(at_centroid) else float(at_centroid),
            "centroid_x": float(centroid[0]),
            "centroid_y": float(centroid[1]),
        },
    )


class _Field:
    def __init__(self, cells: Tessellation) -> None:
        self.window = cells.window
        self.tree = KDTree(cells.xy[cells.bound])
        self.area_px2 = cells.area_px2[cells.bound]

    def at(self, xy: Floats) -> Floats:
        """150 over the summed area of the 150 nearest bound cells; NaN away from the mosaic."""
        return self._on_mosaic(xy, self._summed_areas)

    def at_many(self, xy: Floats) -> Floats:
        """The same but for the last digit, and several times sooner where places lie close."""
        return self._on_mosaic(xy, self._summed_by_blocks)

    def _on_mosaic(self, xy: Floats, summed: Callable[[Floats], Floats]) -> Floats:
        density = np.full(len(xy), np.nan)
        distance, nearest = self.tree.query(xy)
        on_mosaic = distance < 2.5 * np.sqrt(self.area_px2[nearest])
        wanted = np.flatnonzero(on_mosaic & shapely.intersects_xy(self.window, *xy.T))
        if len(wanted):
            density[wanted] = NEAREST_CELLS / summed(xy[wanted])
        return density

    def _summed_areas(self, xy: Floats) -> Floats:
        parts = np.array_split(xy, 1 + len(xy) // _QUERIES_AT_ONCE)
        around = (self.tree.query(part, k=NEAREST_CELLS)[1] for part in parts)
        return np.concatenate([self.area_px2[rows].sum(axis=1) for rows in around])

    def _summed_by_blocks(self, xy: Floats) -> Floats:
        """Neighbouring places choose their cells from one list, with no search of their own."""
        side_px = _BLOCK_CELLS * np.sqrt(np.median(self.area_px2))
        blocks, block_of = np.unique((xy // side_px) @ [1, 1j], return_inverse=True)
        centres = (np.column_stack([blocks.real, blocks.imag]) + 0.5) * side_px
        radii = 1.1 * self.tree.query(centres, k=[NEAREST_CELLS])[0][:, 0] + 0.7 * side_px
        members = np.split(np.argsort(block_of), np.bincount(block_of).cumsum()[:-1])
        sums = np.full(len(xy), np.nan)
        for rows, centre, radius in zip(members, centres, radii, strict=True):
            near = np.array(self.tree.query_ball_point(centre, radius, return_sorted=False))
            if len(near) > _LONGEST_LIST or len(rows) * len(near) > _DISTANCES_AT_ONCE:
                continue  # as in a montage's fovea, whose cells are far smaller than the rest
            squares = cdist(xy[rows], self.tree.data.take(near, axis=0), "sqeuclidean")
            furthest = np.partition(squares, NEAREST_CELLS - 1, axis=1)[:, NEAREST_CELLS - 1]
            chosen = squares <= furthest[:, None] * (1 + _ROUNDING)
            room = radius - np.hypot(*(xy[rows] - centre).T)
            is_listed = (np.sqrt(furthest) < room) | (len(near) == self.tree.n)
            # Where two cells tie for the last place, the search decides.
            is_sure = is_listed & (np.count_nonzero(chosen, axis=1) == NEAREST_CELLS)
            sums[rows] = np.where(is_sure, chosen @ self.area_px2[near], np.nan)
        if (unsure := np.isnan(sums)).any():
            sums[unsure] = self._summed_areas(xy[unsure])
        return sums


def _peak(field: _Field, nodes: Floats, density: Floats, step: int) -> tuple[Floats, float]:
    """The highest value at any pixel around the densest nodes."""
    reach = min(step // 2, 10)
    around = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
    # Places with the same cells differ only in the last digit, so those are worked out in full.
    least = np.sort(density[np.isfinite(density)])[-_REFINED_NODES:][0]
    high = density >= least * (1 - _ROUNDING)
    density[high] = field.at(nodes[high])
    densest = np.argsort(-density)[:_REFINED_NODES]
    densest = densest[np.isfinite(density[densest])]
    pixels = (nodes[densest, None] + around).reshape(-1, 2)
    roughly = field.at_many(pixels)
    pixels = pixels[roughly >= np.nanmax(roughly) * (1 - _ROUNDING)]
    refined = field.at(pixels)
    return pixels[np.nanargmax(refined)], float(np.nanmax(refined))
