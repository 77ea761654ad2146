"""A few hundred cones that can be recognised in any image of their retina, at any scale.

Places are complex numbers here, x + iy, so that a turn and a change of scale are one product.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import KDTree

from ml.alignment.seeds import Floats

Places = NDArray[np.complex128]

PATTERN_SIZE = 128
_MIN_LANDMARKS, _MAX_LANDMARKS, _CONES_PER_LANDMARK = 400, 1000, 8
_OPPOSITE_IN_SPACINGS = 0.7
_RING, _NEIGHBOURS = 8, 36
_REACH_IN_SPACINGS, _TABLE_NODES = 3.7, 101
# The pattern is the phase of the neighbours' spectrum at the frequencies round Yellott's ring, in
# cycles per spacing. Amplitude would make all the regular patches of a lattice look alike.
_LOWEST_FREQUENCY, _FREQUENCY_STEP = 0.55, 0.19
_PATTERN_LENGTH = 400  # which keeps its entries within 8 bits


def as_places(xy: Floats) -> Places:
    return xy[..., 0] + 1j * xy[..., 1]


def as_xy(places: Places) -> Floats:
    return np.stack([places.real, places.imag], axis=-1)


@dataclass(frozen=True, eq=False)
class Landmarks:
    cones: Places  # all of them
    tree: KDTree
    spacing_px: NDArray[np.float32]  # round each cone
    # The direction in which each cone lies off the middle of its neighbours. Two lattices
    # can coincide by chance, but then these do not agree.
    leaning: NDArray[np.complex64]
    chosen: NDArray[np.intp]  # which cones are the landmarks
    patterns: NDArray[np.int8]  # a row for each; see `unit_patterns`

    @classmethod
    def of(cls, xy: Floats) -> Self | None:
        """None if there are too few cones."""
        if len(xy) <= _NEIGHBOURS:
            return None
        tree, cones = KDTree(xy, balanced_tree=False), as_places(xy)
        distances, ring = (each[:, 1:] for each in tree.query(xy, _RING + 1))
        # The nearest few, which an image's edge and a missed cone hardly change.
        own_px = np.maximum(distances[:, 1:3].mean(axis=1), 1).astype(np.float32)
        spacing_px = own_px[ring].mean(axis=1)
        relative = (distances / spacing_px[:, None]).astype(np.float32)
        leaning = _leaning((cones[ring[:, :6]] - cones[:, None]) / spacing_px[:, None])

        # A perfect lattice has no neighbour at 1.35 spacings: the cones that do are its faults.
        oddness = np.exp(-(((relative - 1.35) / 0.2) ** 2)).sum(axis=1)
        oddness += oddness >= oddness[ring[:, :6]].max(axis=1)
        chosen = np.argsort(-oddness, kind="stable")[
            : np.clip(len(xy) // _CONES_PER_LANDMARK, _MIN_LANDMARKS, _MAX_LANDMARKS)
        ]
        near = tree.query(xy[chosen], _NEIGHBOURS + 1)[1][:, 1:]
        scale_px = np.sort(own_px[near], axis=1)[:, 4:-6].mean(axis=1)
        patterns = _patterns((cones[near] - cones[chosen, None]) / scale_px[:, None])
        spacing_px[chosen] = scale_px
        return cls(cones, tree, spacing_px, leaning, chosen, patterns)


def unit_patterns(patterns: NDArray[np.int8]) -> NDArray[np.float32]:
    """The product of two of these is the cosine between them."""
    return patterns * np.float32(1 / _PATTERN_LENGTH)


def _leaning(offsets: Places) -> NDArray[np.complex64]:
    """From pairs of opposite neighbours, so that a missed or a false one does not count."""
    offsets_32 = offsets.T.astype(np.complex64, order="C")
    total = np.zeros(len(offsets), np.complex64)
    for one, other in combinations(offsets_32, 2):
        gap = one + other
        total += gap * np.clip(1 - (gap.real**2 + gap.imag**2) / _OPPOSITE_IN_SPACINGS**2, 0, 1)
    return total / (np.abs(total) + np.float32(1e-9))


def _patterns(offsets: Places) -> NDArray[np.int8]:
    last = _TABLE_NODES - 1
    x, y = np.rint((as_xy(offsets) / _REACH_IN_SPACINGS + 1) * last / 2).clip(0, last).T
    nodes = (y.T * _TABLE_NODES + x.T).astype(np.int32).ravel()
    starts = np.arange(0, len(nodes) + 1, _NEIGHBOURS)
    dots = sparse.csr_array(
        (np.ones(len(nodes), np.float32), nodes, starts), (len(offsets), _TABLE_NODES**2)
    )
    spectra = dots @ _waves()
    waves = (spectra - spectra.mean(axis=0)).view(np.complex64)
    phases = (waves / (np.abs(waves) + 1.0)).view(np.float32)
    phases *= _PATTERN_LENGTH / (np.linalg.norm(phases, axis=1, keepdims=True) + 1e-9)
    return np.rint(phases).clip(-127, 127).astype(np.int8)


@cache
def _waves() -> NDArray[np.float32]:
    """What a neighbour at each node of a grid adds to a spectrum."""
    axis = np.linspace(-_REACH_IN_SPACINGS, _REACH_IN_SPACINGS, _TABLE_NODES)
    nodes = (axis + 1j * axis[:, None]).ravel()
    steps = _FREQUENCY_STEP * np.arange(-12, 13)
    frequencies = (steps + 1j * (steps[12:, None] + _FREQUENCY_STEP / 2)).ravel()
    frequencies = frequencies[np.abs(frequencies) >= _LOWEST_FREQUENCY]
    frequencies = frequencies[np.argsort(np.abs(frequencies), kind="stable")[: PATTERN_SIZE // 2]]
    window = np.clip((_REACH_IN_SPACINGS - 0.2 - np.abs(nodes)) / 1.5, 0, 1)
    waves = window[:, None] * np.exp(2j * np.pi * (nodes[:, None] * frequencies.conj()).real)
    return waves.astype(np.complex64).view(np.float32)
