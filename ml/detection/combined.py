"""Reads confocal and split detection apart, and takes each place from the one that shows its cones.

Confocal is the sharper, so it leads wherever the two do equally well. Nothing here loads torch
until a starter model is asked for.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree
from shapely.geometry.base import BaseGeometry

from ml.cells import CELL_RADIUS_IN_SPACINGS, local_spacing_px
from ml.detection.card import ModelCard
from ml.detection.intensity import Plane, blurred
from ml.detection.interface import Detection, Detector, require_channels
from ml.detection.peaks import values_at
from ml.detection.starters import starter
from ml.points import Kind, Points
from ml.regions import Cause, Region, Shape, area_of
from ml.samples import CONE_CHANNELS, Channels, Modality, shape_of

# A channel's clarity is the local mean score of its cones, with 0 for the gaps between them.
_CLEAR, _CLEARER_BY, _CLEAR_UNDER_A_VESSEL = 0.5, 0.05, 0.7
# Below this, a channel shows no mosaic. Such a gap, this wide at most, in a clear one is a lesion.
_EMPTY, _WIDEST_LESION_IN_SPACINGS = 0.35, 30
_NODES_PER_SPACING, _SMOOTHING_IN_SPACINGS = 1.5, 2.0
# A confocal mosaic this much finer than a clear split-detector one is made of rods.
_RODS_FINER_BY = 1.35
_SAME_CONE_IN_SPACINGS = 0.6
# A cone that does not reflect leaves a cone's room in confocal, and is plain in split detection.
_DARK_CONE_ROOM_IN_SPACINGS, _DARK_CONE_SCORE = 0.75, 0.5


def combined_card(confocal: ModelCard, split: ModelCard) -> ModelCard:
    """Scores are on the confocal model's scale, and other kinds than cones are its alone."""
    lineage = {
        name: tuple(sorted({*getattr(confocal, name), *getattr(split, name)}))
        for name in ("subjects", "pixel_checksums", "held_out_checksums")
    }
    return ModelCard(
        architecture="combined",
        channels=CONE_CHANNELS,
        kinds=confocal.kinds,
        thresholds=confocal.thresholds,
        simulated=confocal.simulated or split.simulated,
        credit=" ".join(dict.fromkeys(filter(None, (confocal.credit, split.credit)))),
    ).replace(**lineage)


def gradable_in_every_channel(channels: Channels) -> Region:
    """Leaves out whatever the starter models cannot grade in confocal, or in split detection."""
    region = Region()
    for one in CONE_CHANNELS:
        if one in channels:
            region = region.less(starter(one).detect(channels).region)
    return region


class CombinedDetector:
    def __init__(self, confocal: Detector, split: Detector) -> None:
        self._confocal, self._split = confocal, split
        self.card = combined_card(confocal.card, split.card)

    def detect(self, channels: Channels) -> Detection:
        require_channels(self.card, channels)
        confocal = self._confocal.detect({Modality.CONFOCAL: channels[Modality.CONFOCAL]})
        if not all(Kind.CONE in one.kinds for one in (self.card, self._split.card)):
            return replace(confocal, channel_shares={Modality.CONFOCAL: 1.0})
        split = self._split.detect({Modality.SPLIT: channels[Modality.SPLIT]})
        # A score means the same in both once their thresholds coincide.
        theirs, ours = [(0, card.threshold(Kind.CONE), 1) for card in (self._split.card, self.card)]
        for points in (split.points, split.near_misses):
            points.score[:] = np.interp(points.score, theirs, ours)
        return _combined(confocal, split, shape_of(channels))


@dataclass(frozen=True)
class _Grid:
    """The nodes at which the channels are compared."""

    shape: Shape
    step_px: int

    @cached_property
    def nodes(self) -> NDArray[np.float64]:
        rows, columns = (-(-side // self.step_px) for side in self.shape)
        return np.asarray((np.indices((columns, rows)).T + 0.5) * self.step_px - 0.5)

    def at(self, plane: NDArray[np.bool_], points: Points) -> NDArray[np.bool_]:
        return values_at(plane, (points.xy + 0.5) / self.step_px - 0.5)

    def within(self, region: Region) -> NDArray[np.bool_]:
        inside = region.contains(
            self.nodes.reshape(-1, 2).clip(0, np.array(self.shape[::-1]) - 1), self.shape
        )
        return inside.reshape(self.nodes.shape[:2])

    def area(self, plane: NDArray[np.bool_]) -> BaseGeometry:
        return shapely.transform(area_of(plane), lambda xy: (xy + 0.5) * self.step_px - 0.5)


class _Mosaic:
    """One channel's cones."""

    def __init__(self, found: Detection) -> None:
        self.cones = found.points.of_kind(Kind.CONE)
        self.tree = KDTree(self.cones.xy)
        # The last entries answer for a search that finds nothing.
        self.spacing_px = np.append(local_spacing_px(self.cones.xy), 1.0)
        self._score = np.append(self.cones.score, 0)

    def room(self, xy: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """The distance to the nearest cone, in spacings, and which cone that is."""
        distance_px, nearest = self.tree.query(xy)
        return distance_px / self.spacing_px[nearest], nearest

    def maps(self, grid: _Grid) -> tuple[Plane, Plane]:
        """The clarity, and the logarithm of the spacing."""
        room, nearest = self.room(grid.nodes)
        scores = self._score[nearest] * (room <= CELL_RADIUS_IN_SPACINGS)
        sigma = _SMOOTHING_IN_SPACINGS * float(np.median(self.spacing_px)) / grid.step_px
        clarity, spacing = (
            blurred(one.astype(np.float32), sigma)
            for one in (scores, np.log(self.spacing_px[nearest]))
        )
        return clarity, spacing


def _combined(confocal: Detection, split: Detection, shape: Shape) -> Detection:
    spots, segments = _Mosaic(confocal), _Mosaic(split)
    if not len(segments.cones):
        return replace(confocal, channel_shares={Modality.CONFOCAL: 1.0})
    spacing_px = np.median(segments.spacing_px[:-1])
    if len(spots.cones) > len(segments.cones):
        spacing_px = np.median(spots.spacing_px)
    grid = _Grid(shape, max(2, round(spacing_px / _NODES_PER_SPACING)))
    split_leads, split_is_clear, both_are_clear = _choice(
        grid, spots.maps(grid), segments.maps(grid), confocal.region, split.region
    )
    region = confocal.region.without(grid.area(split_leads))

    # A cone that both show is kept once, whichever leads there, so that there are no seams.
    room, partner = spots.room(segments.cones.xy)
    gap, back = segments.room(spots.cones.xy)
    is_mutual = np.append(back, -1)[partner] == np.arange(len(partner))
    paired = is_mutual & (np.append(gap, np.inf)[partner] < _SAME_CONE_IN_SPACINGS)
    is_dark = (room > _DARK_CONE_ROOM_IN_SPACINGS) & (segments.cones.score > _DARK_CONE_SCORE)
    from_split = grid.at(split_leads, segments.cones)
    from_split |= is_dark & ~paired & grid.at(split_is_clear, segments.cones)
    from_confocal = ~grid.at(split_leads, spots.cones)
    from_confocal[partner[paired]] = ~from_split[paired]

    others = confocal.points[confocal.points.kind != Kind.CONE]
    taken = [spots.cones[from_confocal], segments.cones[from_split], others]
    near = [
        confocal.near_misses[~grid.at(split_leads, confocal.near_misses)],
        split.near_misses[grid.at(split_leads, split.near_misses)].of_kind(Kind.CONE),
    ]
    alone = Points.joined(
        [spots.cones[~np.isin(np.arange(len(gap)), partner[paired])], segments.cones[~paired]]
    )
    found = Detection(
        Points.joined(taken), Points.joined(near), disputed=alone[grid.at(both_are_clear, alone)]
    ).leaving_out(region, shape)
    share = float(from_split.sum() / max(from_split.sum() + from_confocal.sum(), 1))
    return replace(found, channel_shares=dict(zip(CONE_CHANNELS, (1 - share, share), strict=True)))


def _choice(
    grid: _Grid,
    confocal_maps: tuple[Plane, Plane],
    split_maps: tuple[Plane, Plane],
    confocal: Region,
    split: Region,
) -> tuple[NDArray[np.bool_], NDArray[np.bool_], NDArray[np.bool_]]:
    """Where split detection leads, where it is clear, and where both channels are."""
    (spots, spot_spacing), (segments, segment_spacing) = confocal_maps, split_maps
    in_confocal, in_split = grid.within(confocal), grid.within(split)
    in_vessel = ~grid.within(confocal.caused_by(Cause.VESSEL))
    is_clear = in_split & (segments > _CLEAR)
    is_finer = segment_spacing - spot_spacing > np.log(_RODS_FINER_BY)
    side = round(_WIDEST_LESION_IN_SPACINGS * _NODES_PER_SPACING) | 1
    closed = cv2.morphologyEx(is_clear.view(np.uint8), cv2.MORPH_CLOSE, np.ones((side, side)))
    shows_rods = (closed > 0) & is_finer
    is_lesion = (closed > 0) & (segments < _EMPTY) & (spots < _CLEAR)
    is_clearer = is_clear & (segments > spots + _CLEARER_BY)
    leads = in_split & (~in_confocal | is_clearer | shows_rods | is_lesion)
    leads &= ~in_vessel | (segments > _CLEAR_UNDER_A_VESSEL)
    leads = cv2.medianBlur(leads.view(np.uint8), 5).view(bool)
    return leads, is_clear, is_clear & in_confocal & (spots > _CLEAR) & ~shows_rods
