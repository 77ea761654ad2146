"""A simulated visit as tiles to place, and how right a layout of it is."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ml.cells import local_spacing_px
from ml.formats.positions import Hint
from ml.montage.layout import Layout, Placement
from ml.montage.tiles import Tile
from ml.points import Points
from ml.samples import CONE_CHANNELS
from ml.simulator.visit import SimulatedTile, Visit

_NEIGHBOURS_SHARE = 0.1


def marked_tiles(
    visit: Visit, *, hints: bool = False, pixels: bool = True, faults: float = 0.04
) -> list[Tile]:
    """With the true cones, each a little out. That share is missed, and half as many are false."""
    rng, tiles = np.random.default_rng(0), []
    for tile in visit.tiles:
        cones, size = tile.cones[rng.random(len(tile.cones)) >= faults], np.array(tile.shape[::-1])
        xy = (cones.xy + rng.normal(0, 0.4, cones.xy.shape)).clip(0, size - 1)
        false = rng.uniform(0, size - 1, (round(faults * len(xy) / 2), 2))
        tiles.append(
            Tile(
                tile.name,
                tile.shape,
                CONE_CHANNELS[:pixels],
                tile.read,
                Points.at(np.vstack([xy, false]), ids=[*cones.ids, *[0] * len(false)]),
                quality=rng.random(),
                hint=Hint(*tile.nominal, tile.field) if hints else None,
            )
        )
    return tiles


@dataclass(frozen=True)
class Verdict:
    wrong_joins: int  # of unrelated retina, or more than half a spacing out
    placed: float  # the share of the eye's tiles in the first piece, and near all their neighbours
    worst_in_spacings: float
    strangers_joined: int


def judged(visit: Visit, layout: Layout) -> Verdict:
    """Neighbours share a tenth of their cones. They are near if those lie within a spacing."""
    truth = {tile.name: tile for tile in visit.tiles}
    spacings_px = {
        name: tile.field * np.median(local_spacing_px(tile.cones.xy))
        for name, tile in truth.items()
    }
    wrong = 0
    for join in layout.joins:
        first, second, anchors = truth[join.first], truth[join.second], np.array(join.anchors)
        apart = first.to_retina(anchors[:, :2]) - second.to_retina(anchors[:, 2:])
        is_out = np.median(np.hypot(*apart.T)) > spacings_px[join.first] / 2
        wrong += bool(is_out or first.retina is not second.retina)
    main = [truth[name] for name in layout.pieces[0].tiles if not truth[name].is_stranger]
    worst = dict.fromkeys(truth, 0.0)
    reach_px = max(max(tile.shape) * tile.field for tile in visit.tiles)
    centres = np.reshape([tile.centre_px for tile in main], (-1, 2))
    for a, b in KDTree(centres).query_pairs(reach_px, p=np.inf):
        first, second = main[a], main[b]
        error = _apart_px(first, second, layout.placements) / spacings_px[first.name]
        for name in (first.name, second.name):
            worst[name] = max(worst[name], error)
    own = sum(not tile.is_stranger for tile in visit.tiles)
    joined = {name for join in layout.joins for name in join.pair}
    return Verdict(
        wrong,
        float(sum(worst[tile.name] <= 1 for tile in main) / own),
        max(worst.values(), default=0),
        sum(truth[name].is_stranger for name in joined),
    )


def drift_px(visit: Visit, layout: Layout) -> tuple[float, float, float]:
    """The worst errors in a tile's place and distance from the fovea, and the furthest tile's."""
    at_fovea, xy = visit.fovea
    own = [tile for tile in visit.tiles if tile.name in layout.pieces[0].tiles]
    middle = np.array(at_fovea.shape[::-1]) / 2
    found = np.array([layout.to_montage(tile.name, middle) for tile in own])
    found -= layout.to_montage(at_fovea.name, xy)
    true = np.array([tile.to_retina(middle) for tile in own])
    far_px = np.hypot(*true.T)
    return (
        np.hypot(*(found - true).T).max(),
        np.abs(np.hypot(*found.T) - far_px).max(),
        far_px.max(),
    )


def _apart_px(first: SimulatedTile, second: SimulatedTile, at: Mapping[str, Placement]) -> float:
    _, ours, theirs = np.intersect1d(first.cones.ids, second.cones.ids, True, True)
    if len(ours) < _NEIGHBOURS_SHARE * min(len(first.cones), len(second.cones)):
        return 0
    apart = at[first.name].to_piece(first.cones.xy[ours])
    apart -= at[second.name].to_piece(second.cones.xy[theirs])
    return float(np.median(np.hypot(*apart.T))) * first.field / at[first.name].scale
