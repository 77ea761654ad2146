import json
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from benchmarks.montage_truth import judged, marked_tiles
from ml.errors import InputError
from ml.formats.positions import Hint
from ml.montage.layout import Basis, Cue, Join, Layout
from ml.montage.placing import place, resolve, snap
from ml.montage.tiles import Tile
from ml.points import Points
from ml.samples import Modality
from ml.simulator.visit import simulate_visit

# Foveal cones need small pixels, above all in a wide field.
FINE = {"um_per_px": 0.25, "tile_px": 320, "seed": 13}


@cache
def cross():
    """A 3 x 3 grid, arms of two, and a stranger."""
    visit = simulate_visit(seed=11, tile_px=200)
    return visit, marked_tiles(visit, pixels=False, hints=True)


@cache
def square():
    """Four tiles and a stranger, with their pixels."""
    visit = simulate_visit(grid=2, arm=0, seed=12, tile_px=220)
    return visit, [replace(tile, read=cache(tile.read)) for tile in marked_tiles(visit)]


def assert_is_right(visit, layout):
    verdict = judged(visit, layout)
    assert (verdict.wrong_joins, verdict.strangers_joined, verdict.placed) == (0, 0, 1)


def stranger_of(visit):
    return next(tile for tile in visit.tiles if tile.is_stranger)


@pytest.mark.parametrize("hints", ["right", "none", "wrong"])
def test_a_visit_is_placed_whatever_its_hints_say_and_a_stranger_stays_alone(hints):
    visit, tiles = cross()
    others = np.random.default_rng(0).permutation(len(tiles))
    given = {
        "right": [tile.hint for tile in tiles],
        "none": [None] * len(tiles),
        "wrong": [replace(tiles[number].hint, field=1 + number % 3) for number in others],
    }[hints]

    layout = place([replace(tile, hint=hint) for tile, hint in zip(tiles, given, strict=True)])

    assert_is_right(visit, layout)
    assert [piece.tiles for piece in layout.pieces[1:]] == [(stranger_of(visit).name,)]
    assert all(0.5 <= join.confidence <= 1 for join in layout.joins)
    assert Layout.from_json(json.loads(json.dumps(layout.to_json()))) == layout


def test_tiles_whose_names_and_order_say_nothing_are_found_by_their_cones():
    visit = simulate_visit(grid=5, arm=1, **FINE)
    order = np.random.default_rng(0).permutation(len(visit.tiles))
    tiles = [replace(visit.tiles[old], name=f"{new:02}") for new, old in enumerate(order)]
    visit = replace(visit, tiles=tiles)

    assert_is_right(visit, place(marked_tiles(visit, pixels=False)))


def test_rotations_and_a_wider_field_are_measured():
    visit = simulate_visit(grid=1, arm=1, strangers=0, arm_field=1.5, rotation_deg=3, **FINE)

    layout = place(marked_tiles(visit, pixels=False))

    assert_is_right(visit, layout)
    placed = [layout.placements[tile.name] for tile in visit.tiles]
    assert [at.scale for at in placed] == pytest.approx([1, 1.5, 1.5, 1.5, 1.5], rel=0.015)
    errors = [at.rotation_deg - t.rotation_deg for at, t in zip(placed, visit.tiles, strict=True)]
    assert np.std(errors) < 0.5


def test_tiles_with_no_cones_are_joined_by_their_pixels():
    visit, tiles = square()

    layout = place([replace(tile, points=Points.empty()) for tile in tiles])

    assert_is_right(visit, layout)
    assert {join.cue for join in layout.joins} == {Cue.CORRELATION}


def test_a_blurred_tile_of_a_wider_field_is_joined_by_its_pixels():
    _, tiles = square()
    pixels = cv2.GaussianBlur(tiles[0].read(Modality.CONFOCAL), (0, 0), 2)
    wide = cv2.resize(pixels[20:200, 10:190], (120, 120), interpolation=cv2.INTER_AREA)
    blurred = Tile("wide", wide.shape, tiles[0].channels, lambda _: wide, um_per_px=0.675)

    layout = place([replace(tiles[0], um_per_px=0.45), blurred])

    found = layout.to_montage("wide", (59.5, 59.5))
    assert found == pytest.approx(layout.to_montage(tiles[0].name, (99.5, 109.5)), abs=1)
    assert layout.placements["wide"].scale == pytest.approx(1.5, rel=0.015)


def test_unrelated_lattices_mirror_images_blanks_and_an_instruments_dust_are_not_joined():
    rng = np.random.default_rng(0)
    y, x = np.mgrid[:25, :22]
    lattice = 9 * np.column_stack([(x + y % 2 / 2).ravel(), 0.866 * y.ravel()])
    dust = cv2.GaussianBlur(rng.normal(size=(200, 200)), (0, 0), 1.5)
    planes = [dust + cv2.GaussianBlur(rng.normal(size=dust.shape), (0, 0), 1.5) for _ in range(8)]
    tiles = [
        Tile(
            str(number),
            plane.shape,
            (Modality.CONFOCAL,),
            lambda _, plane=plane: plane,
            Points.at(lattice + rng.normal(0, 0.5, lattice.shape)),
            hint=Hint(number, 0),
        )
        for number, plane in enumerate([*planes, np.zeros((200, 200)), np.ones((3, 2))])
    ]
    real = square()[1][0]
    mirrored = Points.at(real.points.xy * [-1, 1] + [real.shape[1] - 1, 0])
    tiles += [real, replace(real, name="m", points=mirrored, read=lambda c: real.read(c)[:, ::-1])]

    assert place(tiles).joins == ()


def test_a_loose_piece_lies_at_its_nominal_place_or_else_aside():
    visit, tiles = cross()
    stranger = stranger_of(visit)
    claimed = next(t for t in visit.tiles if t.nominal == stranger.nominal and t is not stranger)

    hinted, unhinted = place(tiles), place([replace(tile, hint=None) for tile in tiles])

    assert hinted.pieces[1].basis is Basis.NOMINAL
    apart = hinted.to_montage(stranger.name, (95, 95)) - hinted.to_montage(claimed.name, (95, 95))
    assert np.hypot(*apart) < 30
    assert unhinted.pieces[1].basis is Basis.UNKNOWN
    assert unhinted.pieces[1].y > unhinted.pieces[0].shape[0]
    mistyped = [replace(t, hint=Hint(1e6, 0)) if t.name == stranger.name else t for t in tiles]
    assert resolve(mistyped, hinted).pieces[1].basis is Basis.UNKNOWN


def test_tiles_added_later_join_pieces_and_earlier_joins_and_moves_are_kept():
    visit, tiles = cross()
    stranger = stranger_of(visit).name
    early = place([t for t in tiles if t.hint.x != 2 or t.name == stranger])
    early = early.moved(early.placements[stranger].piece, -500, 40)
    anchor = early.pieces[0].tiles[0]

    layout = place(tiles, earlier=early)

    assert len(early.pieces) == 3
    assert_is_right(visit, layout)
    assert {join.anchors for join in early.joins} < {join.anchors for join in layout.joins}
    assert layout.pieces[1].basis is Basis.BY_HAND
    before, after = (
        one.to_montage(stranger, (0, 0)) - one.to_montage(anchor, (0, 0)) for one in (early, layout)
    )
    assert after == pytest.approx(before)


def test_leaving_out_a_tile_or_a_join_needs_no_points_and_no_pixels():
    _, tiles = cross()
    layout = place(tiles)
    bare = [replace(tile, points=Points.empty()) for tile in tiles]
    (last,) = (tile.name for tile in tiles if (tile.hint.x, tile.hint.y) == (3, 0))
    apart = [tuple(join.pair) for join in layout.joins if last in join.pair]

    assert resolve(bare, layout) == layout
    assert len(resolve([tile for tile in bare if tile.hint.x != 2], layout).pieces) == 3
    for parted in (resolve(bare, layout, apart=apart), place(tiles, apart=apart)):
        assert parted.piece(parted.placements[last].piece).tiles == (last,)


@pytest.mark.parametrize("seed", range(3))
def test_a_join_that_the_others_contradict_is_dropped(seed):
    visit, tiles = cross()
    layout = place(tiles)
    grid = [t.name for t in visit.tiles if not t.is_stranger and max(map(abs, t.nominal)) <= 1]
    first, second = np.random.default_rng(seed).choice(grid, 2, replace=False).tolist()
    anchors = tuple((x, y, x + 31, y - 17) for x in (20, 90, 160) for y in (20, 90, 160))
    wrong = Join(first, second, Cue.CONES, 1, 400, anchors)

    solved = resolve(tiles, replace(layout, joins=(*layout.joins, wrong)))

    assert_is_right(visit, solved)


@pytest.mark.parametrize("has_cones", [True, False])
def test_a_piece_snaps_when_it_is_dropped_near_its_place_and_a_stranger_never(has_cones):
    visit, tiles = square()
    whole, stranger = place(tiles), stranger_of(visit).name
    last = whole.pieces[0].tiles[-1]
    tiles = tiles if has_cones else [replace(tile, points=Points.empty()) for tile in tiles]
    loose = resolve(tiles, whole, apart=[(last, tile.name) for tile in tiles])
    x, y = whole.to_montage(last, (0, 0)) + np.array([25, -20])

    assert_is_right(visit, snap(tiles, loose, loose.placements[last].piece, x, y))
    assert snap(tiles, loose, loose.placements[last].piece, x + 2000, y) is None
    assert snap(tiles, loose, loose.placements[stranger].piece, x, y) is None


def test_no_tile_one_tile_and_too_many():
    tile = cross()[1][0]

    assert place([]).pieces == ()
    assert place([tile]).pieces[0].shape == tile.shape
    assert place([tile]).to_montage(tile.name, (3, 4)) == pytest.approx((3, 4))
    with pytest.raises(InputError, match="5,001 tiles are over the limit"):
        place([tile] * 5001)


@pytest.mark.parametrize("spacing_px", [8, 14, 20, 28])
def test_the_pixels_of_unrelated_lattices_are_not_joined(spacing_px):
    rng = np.random.default_rng(0)
    y, x = np.mgrid[:40, :40]
    lattice = spacing_px * np.column_stack([(x + y % 2 / 2).ravel(), 0.866 * y.ravel()])
    tiles = []
    for number in range(12):
        xy = lattice + rng.normal(0, 0.07 * spacing_px, lattice.shape) - rng.uniform(0, 30, 2)
        light = rng.lognormal(0, 0.2, len(xy))
        spots = np.histogram2d(*xy.T[::-1], bins=220, range=[(0, 220)] * 2, weights=light)[0]
        plane = cv2.GaussianBlur(spots, (0, 0), spacing_px / 5) + rng.normal(0, 1e-4, spots.shape)
        tiles.append(Tile(str(number), plane.shape, (Modality.CONFOCAL,), lambda _, p=plane: p))

    assert place(tiles).joins == ()
