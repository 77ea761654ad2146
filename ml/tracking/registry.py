"""Gives each cone one number through all the images that show it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ml.alignment.seeds import Floats, Pairs
from ml.cells import local_spacing_px
from ml.tracking.pairing import Pairing, pairs_of

# A mark this near to a known cell is that cell. One this far from all shows new retina.
_SAME_CELL_IN_SPACINGS, _NEW_RETINA_IN_SPACINGS = 0.5, 0.8
# A rod, or a detector's slip, is seldom marked and has less room than a cone: room is the mean
# distance to the three nearest cones. A spot as strong as the second of these needs less.
_SELDOM, _TWINS_IN_SPACINGS = 0.5, 0.7
_STRENGTHS, _ROOMS_IN_SPACINGS = (0.3, 0.6), (0.92, 0.76)
_CELL = np.dtype([("xy", "f8", (2,)), ("say", "f8"), ("marks", "i8"), ("is_checked", "?")])


@dataclass(frozen=True, eq=False)
class Spots:
    xy: Floats
    strength: Floats
    is_checked: bool


class Registry:
    """The cells of one patch of retina, in the pixels of the first image that was added."""

    def __init__(self) -> None:
        self._cells = np.zeros(0, _CELL)
        # For each image that was added: rows of (cell, the image's mark).
        self._sightings: list[Pairs] = []

    @property
    def extent(self) -> int:
        """The retina that is known, in cells."""
        return len(self._xy)

    @property
    def _xy(self) -> Floats:
        return self._cells["xy"]

    def add(self, image: Spots) -> bool:
        """Adds an image's marks. False, with nothing changed, if it shows none of these cells."""
        marks = image.xy
        if not self._sightings:
            self._record(np.zeros((0, 2), np.intp), np.arange(len(marks)), marks, image)
            return True
        cones = self._cones()
        if (pairs := pairs_of(self._xy[cones], marks)) is None:
            return False
        pairs[:, 0] = cones[pairs[:, 0]]
        placed = Pairing(self._xy[pairs[:, 0]], marks[pairs[:, 1]]).back(marks)
        left = np.delete(np.arange(len(marks)), pairs[:, 1])
        distance_px, nearest = KDTree(self._xy).query(placed[left])
        room = distance_px / local_spacing_px(placed)[left]
        is_new = room > _NEW_RETINA_IN_SPACINGS
        pairing = Pairing(self._xy[pairs[:, 0]], marks[pairs[:, 1]], marks[left[~is_new]])
        is_placed = pairing.holds_at(marks[left])
        is_known = is_placed & (room < _SAME_CELL_IN_SPACINGS)
        pairs = np.concatenate([pairs, np.column_stack([nearest, left])[is_known]])
        pairs = pairs[np.unique(pairs[:, 0], return_index=True)[1]]
        self._record(pairs, left[is_new | (is_placed & ~is_known)], placed, image)
        return True

    def result(self) -> tuple[Floats, list[Pairs]]:
        """The cones from top to bottom, and each image's rows of (cone, its mark)."""
        cones = self._cones()
        cones = cones[np.lexsort(self._xy[cones].T)]
        number = np.full(len(self._xy), -1)
        number[cones] = np.arange(len(cones))
        renumbered = (np.column_stack([number[one[:, 0]], one[:, 1]]) for one in self._sightings)
        return self._xy[cones], [pairs[pairs[:, 0] >= 0] for pairs in renumbered]

    def _record(self, pairs: Pairs, new: NDArray[np.intp], placed: Floats, marks: Spots) -> None:
        cells, own = np.concatenate(
            [pairs, np.column_stack([self.extent + np.arange(len(new)), new])]
        ).T
        self._cells = np.concatenate([self._cells, np.zeros(len(new), _CELL)])
        self._cells["marks"][cells] += 1
        self._cells["is_checked"][cells] |= marks.is_checked
        # A bright spot says better where its cone is than a faint one does.
        say = marks.strength[own].clip(0.1, 1) ** 3
        self._cells["say"][cells] += say
        self._xy[cells] += (placed[own] - self._xy[cells]) * (say / self._cells["say"][cells])[
            :, None
        ]
        self._sightings.append(np.column_stack([cells, own]))

    def _cones(self) -> NDArray[np.intp]:
        """The cells that are taken for cones. A lost cone is seldom marked too, but has room."""
        marks = self._cells["marks"]
        near = KDTree(self._xy).query(self._xy, k=min(13, len(self._xy)))[1]
        is_usual = marks > _SELDOM * np.percentile(marks[near], 80, axis=1)
        usual = self._xy[is_usual]
        distance_px, nearest = KDTree(usual).query(self._xy, k=3)
        spacing_px = local_spacing_px(usual)
        needed = np.interp(np.cbrt(self._cells["say"] / marks), _STRENGTHS, _ROOMS_IN_SPACINGS)
        has_room = distance_px.mean(axis=1) > needed * spacing_px[nearest[:, 0]]
        seldom = np.flatnonzero(~is_usual & has_room)
        # A dim cone can have been marked in two places. The more plainly marked one stays.
        twins = KDTree(self._xy[seldom]).query_pairs(
            _TWINS_IN_SPACINGS * np.median(spacing_px), output_type="ndarray"
        )
        twins = seldom[twins]
        has_room[np.where(np.diff(self._cells["say"][twins])[:, 0] > 0, *twins.T)] = False
        return np.flatnonzero(is_usual | has_room | self._cells["is_checked"])
