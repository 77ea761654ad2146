"""Which tiles may overlap, in a time that grows only as their number does.

All their landmarks are sorted by a random hash, under which like patterns tend to be neighbours,
and each is compared with its own block of that order. Every round draws another hash.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ml.alignment.landmarks import PATTERN_SIZE, Landmarks, unit_patterns

_BLOCK, _BLOCKS_AT_ONCE = 128, 64
_DIGITS, _AXES_PER_DIGIT = 4, 8
_CHANCE_COSINE = 0.55


class Lookalikes:
    def __init__(self, landmarks: Sequence[Landmarks | None]) -> None:
        own = [each.patterns for each in landmarks if each]
        self._patterns = np.concatenate([np.zeros((0, PATTERN_SIZE), np.int8), *own])
        counts = [len(each.patterns) if each else 0 for each in landmarks]
        self._tile = np.repeat(np.arange(len(landmarks)), counts)
        self._rng = np.random.default_rng(0)
        self._votes: Counter[tuple[int, int]] = Counter()

    def likeliest(self, groups: NDArray[np.intp]) -> list[tuple[int, int]]:
        """Runs a round. Gives all pairs so far that span two groups, the likeliest first."""
        order = self._hashed_order()
        order = np.resize(order, -(-len(order) // _BLOCK) * _BLOCK).reshape(-1, _BLOCK)
        for start in range(0, len(order), _BLOCKS_AT_ONCE):
            self._vote(order[start : start + _BLOCKS_AT_ONCE], groups)
        return [(a, b) for (a, b), _ in self._votes.most_common() if groups[a] != groups[b]]

    def _hashed_order(self) -> NDArray[np.intp]:
        axes = np.linalg.qr(self._rng.normal(size=(PATTERN_SIZE, _DIGITS * _AXES_PER_DIGIT)))[0]
        codes = np.zeros(len(self._patterns), np.uint16)
        for start in range(0, len(codes), rows := _BLOCK * _BLOCKS_AT_ONCE):
            along = unit_patterns(self._patterns[start : start + rows]) @ axes.astype(np.float32)
            along = along.reshape(-1, _DIGITS, _AXES_PER_DIGIT)
            digits = np.concatenate([along, -along], axis=2).argmax(axis=2)
            codes[start : start + rows] = digits @ (2 * _AXES_PER_DIGIT) ** np.arange(_DIGITS)
        return np.argsort(codes, kind="stable")

    def _vote(self, blocks: NDArray[np.intp], groups: NDArray[np.intp]) -> None:
        patterns, tiles = unit_patterns(self._patterns[blocks]), self._tile[blocks]
        cosines = patterns @ np.ascontiguousarray(patterns.mT)
        block, one, other = np.unravel_index(
            np.flatnonzero(cosines > _CHANCE_COSINE), cosines.shape
        )
        first, second = tiles[block, one], tiles[block, other]
        kept = (first < second) & (groups[first] != groups[second])
        votes = (cosines[block, one, other][kept] - _CHANCE_COSINE) ** 2
        for a, b, vote in zip(
            *(e.tolist() for e in (first[kept], second[kept], votes)), strict=True
        ):
            self._votes[a, b] += vote
