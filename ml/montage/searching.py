"""Decides which pairs of tiles to try, so that the work grows only as the number of tiles does."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

import numpy as np
import shapely
from scipy.spatial import KDTree

from ml.alignment.correlation import Guess
from ml.montage.joining import Joiner
from ml.montage.layout import Join, Layout
from ml.montage.lookalikes import Lookalikes
from ml.montage.tiles import Tile, claimed_scale

Pair = tuple[int, int]

_BY_HINT, _BY_NAME = 10, 2
_MAX_ROUNDS, _IDLE_ROUNDS, _MISSES_PER_ROUND = 16, 3, 2
# So many tiles of each loose piece are correlated with so many others, and the best few checked.
_SCREENED_PER_PIECE, _SCREENED_AGAINST, _CHECKED = 12, 260, 4
_PROMISING_SDS = 4.5
_MIN_OVERLAP = 0.08
# Pixels are read only for a tile with fewer joins than the first. The second keeps many repeats
# of one place from all being joined to each other.
_FEW_JOINS, _MANY_JOINS = 3, 12


class Search:
    def __init__(
        self, tiles: Sequence[Tile], joins: Iterable[Join], apart: Collection[tuple[str, str]]
    ) -> None:
        """Starts from these joins, and never joins the pairs in `apart`."""
        self._tiles, self._joiner = tiles, Joiner(tiles)
        self._number = {tile.name: number for number, tile in enumerate(tiles)}
        self._settled = {*map(frozenset, apart)}
        self._tried: set[frozenset[int]] = set()
        self._groups = np.arange(len(tiles))
        self._join_counts: Counter[int] = Counter()
        self.joins: list[Join] = []
        for join in joins:
            self._add(join)

    def join_neighbours_by_cones(self, on_progress: Callable[[float], object]) -> None:
        """Tiles that hints, or the order of their names, put side by side."""
        for number in range(len(self._tiles)):
            self._joiner.landmarks(number)
            on_progress(number / len(self._tiles))
        for a, b in self._neighbours():
            self._by_cones(a, b)

    def join_lookalikes(self) -> None:
        """Tiles whose cones look alike, wherever they claim to be."""
        lookalikes = Lookalikes([*map(self._joiner.landmarks, range(len(self._tiles)))])
        idle = 0
        for _ in range(_MAX_ROUNDS):
            if idle == _IDLE_ROUNDS or (self._groups == self._groups[0]).all():
                break
            known, misses = len(self.joins), Counter[int]()
            for pair in lookalikes.likeliest(self._groups):
                is_hopeless = max(misses[number] for number in pair) >= _MISSES_PER_ROUND
                if not is_hopeless and self._by_cones(*pair) is False:
                    misses.update(pair)
            idle = 0 if len(self.joins) > known else idle + 1

    def join_the_rest_by_correlation(self, layout: Layout) -> None:
        """`layout` is what the cones gave, and shows which fields of view there are."""
        scales = [layout.placements[tile.name].scale for tile in self._tiles]
        fields = {round(scale, 1): scale for scale in scales}.values()
        for a, b in self._neighbours():
            others = [field / scales[b] for field in fields] + [scales[a] / f for f in fields]
            for scale in {round(s, 1): s for s in (*others, 1, self._scale(a, b))}.values():
                if self._are_apart(a, b):
                    self._by_correlation(a, b, scale)
        main, *loose = ([self._number[name] for name in piece.tiles] for piece in layout.pieces)
        ends = [sorted(each, key=lambda n: self._join_counts[n]) for each in loose]
        # In order, since tiles that are listed together share the textures that are kept.
        for a in sorted(number for each in ends for number in each[:_SCREENED_PER_PIECE]):
            if self._groups[a] != self._groups[main[0]]:
                self._screen(a)

    def join_overlapping(self, layout: Layout, earlier: Layout | None) -> None:
        """Closes the loops: tiles that the layout overlaps, unless the earlier one did as well."""
        before = {name: at.piece for name, at in (earlier.placements if earlier else {}).items()}
        missed = []
        for a, b, guess in self._overlapping(layout, grown_by=0):
            first, second = self._tiles[a].name, self._tiles[b].name
            is_new = before.get(first, -1) != before.get(second, -2)
            is_wanted = is_new and self._groups[a] == self._groups[b] and self._is_open(a, b)
            is_wanted &= self._fewest_joins(a, b) < _MANY_JOINS
            if is_wanted and not self._add(self._joiner.by_cones(a, b, guess)):
                missed.append((a, b, guess))
        for a, b, guess in missed:
            if self._fewest_joins(a, b) < _FEW_JOINS:
                for channel in self._joiner.channels(a, b)[:1]:
                    self._add(self._joiner.by_correlation(a, b, channel, guess, guess))

    def join_nearby(self, layout: Layout, piece: int) -> None:
        """The piece's tiles, to those of other pieces that the layout puts at or near them."""
        near = [
            (a, b, guess)
            for a, b, guess in self._overlapping(layout, grown_by=0.15)
            if [layout.placements[self._tiles[n].name].piece for n in (a, b)].count(piece) == 1
        ]
        for a, b, guess in near:
            if self._are_apart(a, b):
                self._add(self._joiner.by_cones(a, b, guess) or self._joiner.by_cones(a, b))
        for a, b, guess in near:
            for scale in {round(s, 1): s for s in (1, abs(guess.turn))}.values():
                if self._are_apart(a, b):
                    self._by_correlation(a, b, scale, guess)

    def _neighbours(self) -> list[Pair]:
        """The nearest first."""
        hinted = [(n, (t.hint.x, t.hint.y)) for n, t in enumerate(self._tiles) if t.hint]
        found: list[tuple[float, int, int]] = []
        if len(hinted) > 1:
            numbers, xy = zip(*hinted, strict=True)
            steps, near = KDTree(xy).query(xy, min(_BY_HINT + 1, len(xy)))
            found += [(steps[at], numbers[at[0]], numbers[n]) for at, n in np.ndenumerate(near)]
        order = [self._number[name] for name in sorted(self._number)]
        for step in range(1, _BY_NAME + 1):
            found += [(np.inf, a, b) for a, b in zip(order, order[step:], strict=False)]
        found.sort(key=lambda each: each[0])
        return list(dict.fromkeys((min(a, b), max(a, b)) for _, a, b in found if a != b))

    def _overlapping(self, layout: Layout, grown_by: float) -> Iterator[tuple[int, int, Guess]]:
        """The largest overlaps first, with where the layout puts the first tile in the second."""
        pieces = {piece.number: complex(piece.x, piece.y) for piece in layout.pieces}
        placed = [layout.placements[tile.name] for tile in self._tiles]
        turns, _, shifts = np.array([[1, 1j] @ at.matrix for at in placed]).T
        origins = np.array([pieces[at.piece] for at in placed])
        corners = np.array([at.corners for at in placed]) + origins.view(float).reshape(-1, 1, 2)
        corners += 2 * grown_by * (corners - corners.mean(axis=1, keepdims=True))
        outlines = np.asarray(shapely.polygons(corners))
        first, second = shapely.STRtree(outlines).query(outlines, "intersects")
        first, second = first[first < second], second[first < second]
        areas = shapely.area(outlines)
        shared = shapely.area(shapely.intersection(outlines[first], outlines[second]))
        shares = shared / np.minimum(areas[first], areas[second])
        shifts = shifts + origins
        for at in np.argsort(-shares)[: (shares >= _MIN_OVERLAP).sum()]:
            a, b = int(first[at]), int(second[at])
            yield a, b, Guess((shifts[a] - shifts[b]) / turns[b], turns[a] / turns[b])

    def _by_cones(self, a: int, b: int) -> bool | None:
        """Whether they were joined. None if there was no need to try."""
        if not self._are_apart(a, b) or frozenset((a, b)) in self._tried:
            return None
        self._tried.add(frozenset((a, b)))
        return self._add(self._joiner.by_cones(a, b))

    def _by_correlation(self, a: int, b: int, scale: float, near: Guess | None = None) -> None:
        for channel in self._joiner.channels(a, b)[:2]:
            guess, sds = self._joiner.rough_place(a, b, channel, scale, near)
            is_promising = sds > (0 if near else _PROMISING_SDS)
            if is_promising and self._add(self._joiner.by_correlation(a, b, channel, guess, near)):
                return

    def _screen(self, a: int) -> None:
        """Correlates a tile with many of other groups, beginning with those listed near it."""
        others = np.flatnonzero(self._groups != self._groups[a])
        found = []
        for b in others[np.argsort(np.abs(others - a))[:_SCREENED_AGAINST]].tolist():
            for channel in self._joiner.channels(a, b)[:1]:
                guess, sds = self._joiner.rough_place(a, b, channel, self._scale(a, b))
                found.append((sds, b, channel, guess))
        for sds, b, channel, guess in sorted(found, key=lambda each: -each[0])[:_CHECKED]:
            if sds > _PROMISING_SDS and self._are_apart(a, b):
                self._add(self._joiner.by_correlation(a, b, channel, guess))

    def _fewest_joins(self, a: int, b: int) -> int:
        return min(self._join_counts[a], self._join_counts[b])

    def _scale(self, a: int, b: int) -> float:
        return claimed_scale(self._tiles[a], self._tiles[b]) or 1.0

    def _is_open(self, a: int, b: int) -> bool:
        return frozenset((self._tiles[a].name, self._tiles[b].name)) not in self._settled

    def _are_apart(self, a: int, b: int) -> bool:
        return bool(self._groups[a] != self._groups[b]) and self._is_open(a, b)

    def _add(self, join: Join | None) -> bool:
        if join:
            a, b = self._number[join.first], self._number[join.second]
            self._groups[self._groups == self._groups[b]] = self._groups[a]
            self._join_counts.update((a, b))
            self._settled.add(join.pair)
            self.joins.append(join)
        return bool(join)
