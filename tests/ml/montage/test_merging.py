from dataclasses import replace

import numpy as np
import pytest
import shapely
import tifffile

from benchmarks.montage_truth import marked_tiles
from ml.montage.coverage import Coverage
from ml.montage.drawing import Picture
from ml.montage.export import write_montage
from ml.montage.layout import Basis, Layout, Piece, Placement
from ml.montage.merging import merged_points
from ml.montage.placing import place
from ml.montage.tiles import Tile, gradable_region
from ml.points import Points
from ml.regions import Region
from ml.samples import Modality
from ml.simulator.visit import simulate_visit

CONFOCAL = Modality.CONFOCAL
VESSEL = Region(ungradable=(((70, -1), (90, -1), (90, 999), (70, 999)),))


@pytest.mark.parametrize(("seed", "arm_field"), [(21, 1), (22, 1), (23, 1.5)])
def test_every_cone_is_there_once_through_eye_motion_seams_and_vessels(seed, arm_field):
    visit = simulate_visit(arm=1, strangers=0, um_per_px=0.28, arm_field=arm_field, seed=seed)
    tiles = marked_tiles(visit, pixels=False, faults=0)
    tiles[::3] = [replace(tile, region=VESSEL) for tile in tiles[::3]]
    ids = {
        tile.name: dict(zip(tile.points.xy @ [1, 1j], tile.points.ids, strict=True))
        for tile in tiles
    }
    seen = {i for t in tiles for i in t.points.ids[t.region.contains(t.points.xy, t.shape)]}
    layout = place(tiles)

    merged = merged_points(tiles, layout, 1)

    sources = zip(merged.tile, merged.tile_xy @ [1, 1j], strict=True)
    found = [ids[merged.tiles[number]][place] for number, place in sources]
    assert len(found) - len({*found}) <= 0.001 * len(seen)
    assert len(seen - {*found}) <= 0.001 * len(seen)
    first = merged.tile == 0
    assert merged.points.xy[first] == pytest.approx(
        layout.placements[merged.tiles[0]].to_piece(merged.tile_xy[first])
    )


def two_tiles(dtype=np.uint16):
    """The better one is on the left, and a vessel crosses it where they overlap."""
    rng = np.random.default_rng(0)
    left, right = (rng.integers(low, low + 9, (60, 100)).astype(dtype) for low in (100, 200))
    right[:, 80:] = 0
    tiles = [
        Tile(
            "a", left.shape, (CONFOCAL,), lambda _: left, Points.at([(60, 9), (80, 9)]), VESSEL, 0.9
        ),
        Tile(
            "b",
            right.shape,
            (CONFOCAL,),
            lambda _: right,
            Points.at([(12, 30), (30, 30)]),
            quality=0.5,
        ),
    ]
    tiles[1] = replace(tiles[1], region=gradable_region(Region(), right, Points.empty()))
    placements = {
        "a": Placement(1, left.shape, 49.5, 29.5),
        "b": Placement(1, left.shape, 99.5, 39.5),
    }
    return tiles, Layout(placements, (Piece(1, ("a", "b"), (70, 150), 0, 0, Basis.MAIN),))


def test_the_best_gradable_tile_gives_a_place_its_points_and_its_pixels():
    tiles, layout = two_tiles()
    coverage, drawn = Coverage(tiles, layout, 1), Picture(tiles, layout, 1, CONFOCAL).draw()

    for (x, y), names in {(60, 40): "ab", (80, 40): "b", (80, 5): "", (140, 40): ""}.items():
        assert [tile.name for tile in coverage.tiles_at((x, y))] == [*names]
    assert merged_points(tiles, layout, 1).points.xy.tolist() == [[60, 9], [80, 40]]
    assert (drawn[:60, :70] == tiles[0].read(CONFOCAL)[:, :70]).all()
    assert (drawn[10:, 71:90] == tiles[1].read(CONFOCAL)[:, 21:40]).all()
    assert 100 <= drawn[5, 80] < 109  # ungradable, but all that there is
    assert np.isnan(drawn[65, 10])
    assert np.isnan(drawn[40, 140])  # padding
    used = coverage.used_areas()
    assert (used["a"] & used["b"]).area == 0
    assert shapely.area([*used.values()]).sum() == pytest.approx(coverage.gradable_area().area)


@pytest.mark.parametrize("reduction", [1, 2, 4])
def test_a_turned_tile_is_drawn_where_its_points_go_in_any_part_at_any_reduction(reduction):
    y, x = np.indices((80, 120))
    spot = np.exp(-((x - 90) ** 2 + (y - 25) ** 2) / 50) + 1e-4 * (x + y)
    at = Placement(1, spot.shape, 120, 100, rotation_deg=8, scale=1.5)
    layout = Layout({"a": at}, (Piece(1, ("a",), (200, 240), 0, 0, Basis.MAIN),))
    picture = Picture([Tile("a", spot.shape, (CONFOCAL,), lambda _: spot)], layout, 1, CONFOCAL)

    whole = picture.draw(reduction=reduction)

    weights = np.nan_to_num(whole - 0.1).clip(0)
    centre = (np.indices(whole.shape)[::-1] * weights).sum(axis=(1, 2)) / weights.sum()
    assert (centre + 0.5) * reduction - 0.5 == pytest.approx(at.to_piece((90, 25)), abs=0.2)
    assert at.to_tile(at.to_piece((90, 25))) == pytest.approx((90, 25))
    part = picture.draw(30, 15, (20, 25), reduction)
    assert part == pytest.approx(whole[15:35, 30:55], abs=0.02, nan_ok=True)


@pytest.mark.parametrize("dtype", [np.uint8, ">u2", np.float64])
def test_the_files_hold_the_tiles_own_values_and_no_formula(tmp_path, dtype):
    tiles, layout = two_tiles(dtype)

    write_montage(tmp_path, tiles, layout, names=lambda name: [f"={name}"])

    written = tifffile.imread(tmp_path / "piece1_confocal.tif")
    assert written.itemsize == min(np.dtype(dtype).itemsize, 4)
    assert (written == np.nan_to_num(Picture(tiles, layout, 1, CONFOCAL).draw())).all()
    assert (tmp_path / "tiles.csv").read_text().splitlines() == [
        "image,piece,x,y,rotation_deg,scale",
        "'=a,1,49.5,29.5,0.0,1.0",
        "'=b,1,99.5,39.5,0.0,1.0",
    ]
