"""From solved groups of tiles to numbered pieces, each at its place in the whole montage."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ml import limits
from ml.alignment.overlap import MAX_SCALE
from ml.alignment.seeds import Floats
from ml.montage.layout import Basis, Join, Layout, Piece, Placement
from ml.montage.tiles import Tile, claimed_scale

# Where no join shows how long a nominal step is, it is taken to be this share of a tile.
_USUAL_STEP_IN_TILES = 0.65
_GAP_IN_TILES = 0.15


def laid_out(
    tiles: Sequence[Tile],
    solved: Mapping[str, Placement],
    joins: Sequence[Join],
    earlier: Layout | None = None,
) -> Layout:
    """`solved` gives each group of joined tiles a number and a frame, both arbitrary."""
    groups: dict[int, list[str]] = {}
    for tile in tiles:
        groups.setdefault(solved[tile.name].piece, []).append(tile.name)
    ordered = sorted(groups.values(), key=lambda names: (-len(names), min(names)))
    solved = _at_one_scale({tile.name: tile for tile in tiles}, solved, ordered)
    placements, pieces = {}, []
    for number, names in enumerate(ordered, 1):
        corners = np.concatenate([solved[name].corners for name in names]).round(3)
        left, top = corners.min(axis=0) + 0.5
        width, height = np.ceil(np.ptp(corners, axis=0).round(3)).astype(int).tolist()
        for name in names:
            at = solved[name]
            placements[name] = replace(at, piece=number, x=float(at.x - left), y=float(at.y - top))
        basis = Basis.MAIN if number == 1 else Basis.UNKNOWN
        pieces.append(Piece(number, tuple(names), (height, width), 0.0, 0.0, basis))
    layout = Layout({tile.name: placements[tile.name] for tile in tiles}, (*pieces,), (*joins,))
    if len(pieces) > 1:
        layout = _at_nominal_places(tiles, layout)
        layout = _set_aside(_as_moved_by_hand(layout, earlier) if earlier else layout)
    return layout


def um_per_px_of(tiles: Iterable[Tile], layout: Layout, piece: int) -> float | None:
    """The scale of a piece's pixels, if any of its tiles has one."""
    placed = ((tile, layout.placements.get(tile.name)) for tile in tiles)
    scales = [
        t.um_per_px / at.scale for t, at in placed if t.um_per_px and at and at.piece == piece
    ]
    return statistics.median_low(scales) if scales else None


def _at_one_scale(
    tiles: Mapping[str, Tile], solved: Mapping[str, Placement], groups: Sequence[Sequence[str]]
) -> dict[str, Placement]:
    """Gives every group the first one's size of pixel, as far as their tiles state theirs."""
    scaled = {name: solved[name] for name in groups[0]}
    some = groups[0][:: len(groups[0]) // 8 + 1]
    for names in groups[1:]:
        claims = [
            claim * solved[other].scale / solved[name].scale
            for name in names[:8]
            for other in some
            if (claim := claimed_scale(tiles[name], tiles[other]))
        ]
        zoom = float(np.median(claims)) if claims else 1.0
        zoom = zoom if 1 / MAX_SCALE < zoom < MAX_SCALE else 1.0
        for name in names:
            at = solved[name]
            scaled[name] = replace(at, x=at.x * zoom, y=at.y * zoom, scale=at.scale * zoom)
    return scaled


def _centres(layout: Layout, names: Sequence[str]) -> Floats:
    return np.array([(layout.placements[name].x, layout.placements[name].y) for name in names])


def _side_px(layout: Layout) -> float:
    return float(np.median([min(at.shape) * at.scale for at in layout.placements.values()]))


def _at_nominal_places(tiles: Sequence[Tile], layout: Layout) -> Layout:
    """Each hinted piece goes where its hints say, from the nearest hinted tiles of the first."""
    hints = {tile.name: np.array([tile.hint.x, -tile.hint.y]) for tile in tiles if tile.hint}
    hinted = [[name for name in piece.tiles if name in hints] for piece in layout.pieces]
    if not hinted[0]:
        return layout
    step_px = _step_px(hints, layout)
    known = np.array([hints[name] for name in hinted[0]])
    origins = _centres(layout, hinted[0]) - step_px * known
    pieces = [layout.pieces[0]]
    for piece, names in zip(layout.pieces[1:], hinted[1:], strict=True):
        if names:
            own = np.array([hints[name] for name in names])
            apart = np.linalg.norm(known[:, None] - own, axis=2)
            nearest = np.argsort(apart.min(axis=1), kind="stable")[:3]
            own_origins = _centres(layout, names) - step_px * own
            near = apart[nearest[0]] <= apart[nearest[0]].min() + 1
            x, y = np.median(origins[nearest], axis=0) - np.median(own_origins[near], axis=0)
            if np.hypot(x, y) < limits.PIECE_SIDE_PX:  # Further than that is a slip of the pen.
                piece = replace(piece, x=float(x), y=float(y), basis=Basis.NOMINAL)
        pieces.append(piece)
    return replace(layout, pieces=tuple(pieces))


def _step_px(hints: Mapping[str, Floats], layout: Layout) -> Floats:
    """A nominal step's length in x and y, as the joins show it. A mirrored axis's is negative."""
    pairs = [(j.first, j.second) for j in layout.joins if j.first in hints and j.second in hints]
    nominal = np.reshape([hints[second] - hints[first] for first, second in pairs], (-1, 2))
    real = np.reshape([np.diff(_centres(layout, pair), axis=0) for pair in pairs], (-1, 2))
    ratios = [real[moved, axis] / nominal[moved, axis] for axis, moved in enumerate(nominal.T != 0)]
    measured = [float(np.median(each)) for each in ratios if len(each)]
    usual = np.mean(np.abs(measured)) if measured else _USUAL_STEP_IN_TILES * _side_px(layout)
    return np.array([np.median(each) if len(each) else usual for each in ratios])


def _as_moved_by_hand(layout: Layout, earlier: Layout) -> Layout:
    """Pieces that a person moved stay where they were, against a tile of the first piece."""

    def corner(name: str) -> Floats:
        """Where the earlier layout would put the top-left pixel of this tile's piece."""
        at = layout.placements[name]
        return earlier.to_montage(name, (0, 0)) - at.to_piece((0, 0))

    bases = {name: piece.basis for piece in earlier.pieces for name in piece.tiles}
    fixed = [name for name in layout.pieces[0].tiles if bases.get(name) is Basis.MAIN]
    fixed += [name for name in layout.pieces[0].tiles if bases.get(name) is Basis.BY_HAND]
    for piece in layout.pieces[1:] if fixed else ():
        held = Basis.BY_HAND if bases[fixed[0]] is Basis.MAIN else Basis.MAIN
        if moved := [name for name in piece.tiles if bases.get(name) in (Basis.BY_HAND, held)]:
            layout = layout.moved(piece.number, *(corner(moved[0]) - corner(fixed[0])).tolist())
    return layout


def _set_aside(layout: Layout) -> Layout:
    """Puts the pieces whose place is unknown in rows, below all the others."""
    gap = _GAP_IN_TILES * _side_px(layout)
    known = [piece for piece in layout.pieces if piece.basis is not Basis.UNKNOWN]
    row_px = max(layout.pieces[0].shape[1], np.sqrt(len(layout.pieces)) * _side_px(layout))
    x, y = 0.0, max(piece.y + piece.shape[0] for piece in known) + gap
    pieces, bottom = [], y
    for piece in layout.pieces:
        if piece.basis is Basis.UNKNOWN:
            if x and x + piece.shape[1] > row_px:
                x, y = 0.0, bottom + gap
            piece = replace(piece, x=x, y=y)
            x, bottom = x + piece.shape[1] + gap, max(bottom, y + piece.shape[0])
        pieces.append(piece)
    return replace(layout, pieces=tuple(pieces))
