"""Where the cells lie: soft discs, pushed apart until they pack."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ml.names import UM_PER_DEGREE
from ml.points import Kind
from ml.simulator.eye import Eye

Floats = NDArray[np.float64]

MARGIN_UM = 12.0  # cells just outside the image still shine into it
HEXAGON = np.sqrt(3) / 2  # area of a hexagonal cell, per squared spacing
ROD_DIAMETER_UM = 2.35
WIDEST_ROD_UM = 3.4  # rods swell into the room that lost cones leave


@dataclass(frozen=True)
class Cells:
    xy_um: Floats  # from the image's top-left corner
    diameter_um: Floats  # of the inner segment
    eccentricity_deg: Floats


@dataclass(frozen=True)
class Patch:
    """A square of retina, whose centre lies so far to the right of the fovea, and below it."""

    eccentricity_deg: float
    side_um: float
    below_deg: float = 0.0

    def eccentricity_at(self, xy_um: Floats) -> Floats:
        offset_deg = (xy_um - self.side_um / 2) / UM_PER_DEGREE
        return np.hypot(offset_deg[:, 0] + self.eccentricity_deg, offset_deg[:, 1] + self.below_deg)


def grow_mosaic(eye: Eye, patch: Patch, rng: np.random.Generator) -> dict[Kind, Cells]:
    """Cones space themselves first, and the rods then fill the gaps between them."""
    cones, rods = (_scatter(eye, kind, patch, rng) for kind in (Kind.CONE, Kind.ROD))
    at_cones, at_rods = patch.eccentricity_at(cones), patch.eccentricity_at(rods)

    cones = _spaced(eye, cones, patch, rng)

    diameter_um = np.concatenate([_cone_diameter_um(eye, at_cones), _rod_diameter_um(eye, at_rods)])
    diameter_um *= rng.normal(1, 0.05, len(diameter_um))
    is_cone = np.arange(len(diameter_um)) < len(cones)
    xy = _relax(np.vstack([cones, rods]), 1.03 * diameter_um, np.where(is_cone, 0.2, 1.0), patch)
    xy += rng.normal(size=xy.shape) * eye.disorder * np.minimum(diameter_um, 4)[:, None]
    return {
        Kind.CONE: Cells(xy[is_cone], diameter_um[is_cone], at_cones),
        Kind.ROD: Cells(xy[~is_cone], diameter_um[~is_cone], at_rods),
    }


def grow_cones(eye: Eye, corners_um: Floats, side_um: float, rng: np.random.Generator) -> Cells:
    """One mosaic of cones over many squares of retina. All places are from the fovea."""
    parts = []
    for corner_um in corners_um:
        xy = _scatter(eye, Kind.CONE, patch_at(corner_um, side_um), rng)
        parts.append(xy[((xy >= 0) & (xy < side_um)).all(axis=1)] + corner_um)
    reach_um = np.abs(corners_um).max() + side_um
    whole = Patch(0, 2 * reach_um)
    xy = _spaced(eye, np.concatenate(parts) + reach_um, whole, rng)
    eccentricity_deg = whole.eccentricity_at(xy)
    diameter_um = _cone_diameter_um(eye, eccentricity_deg) * rng.normal(1, 0.05, len(xy))
    xy += rng.normal(size=xy.shape) * eye.disorder * np.minimum(diameter_um, 4)[:, None]
    return Cells(xy - reach_um, diameter_um, eccentricity_deg)


def patch_at(corner_um: Floats, side_um: float) -> Patch:
    right_deg, below_deg = (corner_um + side_um / 2) / UM_PER_DEGREE
    return Patch(right_deg, side_um, below_deg)


def rods_among(eye: Eye, cones: Cells, patch: Patch, rng: np.random.Generator) -> Cells:
    """Fills the gaps between cones that stay where they are."""
    rods = _scatter(eye, Kind.ROD, patch, rng)
    at_rods = patch.eccentricity_at(rods)
    own_um = _rod_diameter_um(eye, at_rods) * rng.normal(1, 0.05, len(rods))
    diameter_um = np.concatenate([cones.diameter_um, own_um])
    is_rod = np.arange(len(diameter_um)) >= len(cones.xy_um)
    xy = _relax(np.vstack([cones.xy_um, rods]), 1.03 * diameter_um, is_rod.astype(float), patch)
    return Cells(xy[is_rod], own_um, at_rods)


def _spaced(eye: Eye, cones: Floats, patch: Patch, rng: np.random.Generator) -> Floats:
    territory_um = (HEXAGON * eye.per_um2(Kind.CONE, patch.eccentricity_at(cones))) ** -0.5
    if eye.achromatopsia:
        territory_um *= 0.7  # the survivors lie irregularly
    return _relax(cones, territory_um * rng.normal(1.04, 0.04, len(cones)), 1.0, patch)


def _cone_diameter_um(eye: Eye, eccentricity_deg: Floats) -> Floats:
    """Healthy cones share out whatever room the rods leave."""
    rods_cover = eye.healthy_per_um2(Kind.ROD, eccentricity_deg) * HEXAGON * ROD_DIAMETER_UM**2
    area_um2 = (1 - rods_cover) / eye.healthy_per_um2(Kind.CONE, eccentricity_deg)
    return np.sqrt(area_um2 / HEXAGON) * (1.15 if eye.achromatopsia else 1.0)


def _rod_diameter_um(eye: Eye, eccentricity_deg: Floats) -> Floats:
    cone_area_um2 = HEXAGON * _cone_diameter_um(eye, eccentricity_deg) ** 2
    room = 1 - eye.per_um2(Kind.CONE, eccentricity_deg) * cone_area_um2
    area_um2 = room / eye.per_um2(Kind.ROD, eccentricity_deg).clip(1e-9)
    return np.sqrt(area_um2.clip(0) / HEXAGON).clip(ROD_DIAMETER_UM, WIDEST_ROD_UM)


def _scatter(eye: Eye, kind: Kind, patch: Patch, rng: np.random.Generator) -> Floats:
    """Points at the local density. Random ones would clump more than relaxation can undo."""
    span_um = patch.side_um + 2 * MARGIN_UM
    reach_deg = span_um / UM_PER_DEGREE
    around = np.linspace(-reach_deg, reach_deg, 101) + patch.eccentricity_deg
    most_per_um2 = eye.per_um2(
        kind, np.hypot(around, max(abs(patch.below_deg) - reach_deg, 0))
    ).max()
    count = round(most_per_um2 * span_um**2)
    # An additive low-discrepancy sequence, on the powers of the root of x⁴ = x + 1.
    steps = 1.2207440846057595 ** -np.arange(1.0, 4.0)
    even = (rng.random(3) + np.arange(count)[:, None] * steps) % 1
    xy = even[:, :2] * span_um - MARGIN_UM
    local_per_um2 = eye.per_um2(kind, patch.eccentricity_at(xy))
    kept = even[:, 2] * most_per_um2 < local_per_um2
    # The jitter breaks up the sequence's own rows.
    jitter_um = np.minimum(0.3 / np.sqrt(local_per_um2[kept]), 4.0)
    return xy[kept] + rng.normal(size=(kept.sum(), 2)) * jitter_um[:, None]


def _relax(xy: Floats, diameter_um: Floats, mobility: Floats | float, patch: Patch) -> Floats:
    """Overlapping discs repel like springs, in a box whose edges wrap so that none leak out."""
    span_um = patch.side_um + 2 * MARGIN_UM
    xy = xy + MARGIN_UM
    for _ in range(8):
        xy = (xy % span_um) % span_um  # the first can round up to the span itself
        tree = KDTree(xy, boxsize=span_um)
        first, second = tree.query_pairs(1.15 * diameter_um.max(), output_type="ndarray").T
        touch_um = (diameter_um[first] + diameter_um[second]) / 2
        near = np.hypot(*_apart(xy, first, second, span_um).T) < 1.5 * touch_um
        first, second, touch_um = first[near], second[near], touch_um[near]
        for _ in range(5):
            apart = _apart(xy, first, second, span_um)
            distance = np.hypot(*apart.T).clip(1e-6)
            push = apart * (0.4 * (touch_um - distance).clip(0) / distance)[:, None]
            for axis in range(2):
                xy[:, axis] += mobility * (
                    np.bincount(first, push[:, axis], len(xy))
                    - np.bincount(second, push[:, axis], len(xy))
                )
    return xy % span_um - MARGIN_UM


def _apart(xy: Floats, first: NDArray[np.intp], second: NDArray[np.intp], span_um: float) -> Floats:
    apart = xy.take(first, axis=0) - xy.take(second, axis=0)
    return apart - span_um * np.rint(apart / span_um)
