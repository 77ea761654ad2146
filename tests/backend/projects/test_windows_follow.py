"""A window is graded as any image is, and follows its tile in all else."""

import io

import numpy as np
import pytest
import tifffile

from backend.accounts.projects import create_project
from backend.annotations.versions import labelled_image
from backend.imaging.models import Image
from backend.imaging.pixels import load_channels
from backend.imaging.windows import cut_windows
from backend.projects.erasure import purge_deleted
from backend.storage import stored_names
from ml.samples import Modality
from ml.windows import Cut
from tests.backend.exchange.conftest import Desk
from tests.backend.lab import PAIR

# It has 10 px of margin on the left, where the tile ends, and the full 40 on the other sides.
CUT = Cut(left=10, top=50, side=60)
SQUARE = (9.5, 39.5, 69.5, 99.5)


def tile_and_window(lab, **options):
    (tile,) = lab.take_in("S1", size_px=160, **options)
    (window,) = cut_windows([(tile, CUT)])
    return tile, window


def fresh(image):
    return Image.with_deleted.get(pk=image.pk)


def graded_bounds(window):
    return fresh(window).reference.read_region().geometry(window.shape).bounds


def describe(lab, image, **details):
    lab.post("images/describe", image_ids=[image.pk], details=details)


def set_fovea(lab, tile, x=39.5, y=179.5, direction=180):
    fovea = {"fovea_x_px": x, "fovea_y_px": y, "temporal_direction_deg": direction}
    describe(lab, tile, fovea=fovea)


def test_a_window_has_its_tiles_own_pixels_and_cannot_be_widened(lab):
    tile, window = tile_and_window(lab)
    expected = load_channels(tile)[Modality.CONFOCAL][10:150, :110]
    assert np.array_equal(load_channels(window)[Modality.CONFOCAL], expected)

    tab = lab.open(window)
    (outline,) = tab.header["outlines"]
    tab.edit(outlines=[{"id": outline["id"], "outline": None}]).submit()
    assert graded_bounds(window) == SQUARE
    version = fresh(window).reference
    assert 0 < version.graded_point_count < version.point_count / 2

    everything = {"part": "graded", "corners": [[0, 0], [109, 0], [109, 139], [0, 139]]}
    lab.open(window).edit(outlines=[{"id": 2**40, "outline": everything}]).submit()
    assert graded_bounds(window) == SQUARE


def test_a_window_has_its_own_position_and_follows_the_fovea_the_scale_and_the_visit(lab):
    tile, window = tile_and_window(lab)
    assert window.eccentricity_deg is None, "the tile's is that of its centre"

    describe(lab, tile, px_per_degree=100, axial_length_mm=24)
    set_fovea(lab, tile)
    shown = lab.get(f"images/{window.pk}")
    assert (shown["position_temporal"], shown["position_superior"]) == pytest.approx((0, 1))
    set_fovea(lab, tile, x=239.5, y=79.5)
    describe(lab, tile, axial_length_mm=26.4)
    lab.post("images/move", image_ids=[tile.pk], to={"subject": "S9", "visit": "V2", "eye": "OS"})
    shown = lab.get(f"images/{window.pk}")
    assert (shown["position_temporal"], shown["position_superior"]) == pytest.approx((2, 0))
    assert shown["um_per_px"] == pytest.approx(2.91 * 1.1)
    assert (shown["subject"]["code"], shown["subject"]["visit"], shown["eye"]) == ("S9", "V2", "OS")
    assert [one["code"] for one in lab.get("subjects")] == ["S9"]

    refusal = lab.post("images/move", image_ids=[window.pk], to={"subject": "S1"}, expect=400)
    assert "Choose the tile" in refusal["detail"]


def test_a_windows_channels_follow_its_tiles(lab):
    tile, window = tile_and_window(lab)
    lab.submit(window)

    def agree(channel_set):
        whole, cut = load_channels(fresh(tile)), load_channels(fresh(window))
        assert fresh(window).channel_set == channel_set == "+".join(sorted(cut))
        assert all(np.array_equal(whole[one][CUT.slices], cut[one]) for one in whole)

    lab.add_split_channel(tile)
    agree("confocal+split")
    lab.run_jobs()
    lab.post(f"past-imports/{lab.get('past-imports')[0]['id']}/undo")
    agree("confocal")
    lab.add_split_channel(tile)
    lab.post("images/modality", image_ids=[tile.pk], modality="confocal", to="split")
    agree("confocal+split")
    lab.post("images/part", image_ids=[tile.pk], modality="confocal")
    purge_deleted()
    agree("split")
    assert len(lab.listed()) == 3
    assert fresh(window).reference


def test_windows_are_deleted_restored_and_erased_with_their_tile(lab):
    files = set(stored_names())
    tile, window = tile_and_window(lab)
    lab.submit(window)
    lab.get(f"images/{window.pk}/pixels")
    lab.delete(tile)
    assert lab.listed() == []
    lab.post("deleted-images/restore", image_ids=[window.pk])
    assert lab.listed() == [tile.pk, window.pk]

    lab.delete(window)
    (successor,) = cut_windows([(tile, Cut(20, 60, 60))])
    refusal = lab.post("deleted-images/restore", image_ids=[window.pk], expect=409)
    assert "another window" in refusal["detail"]
    lab.delete(tile)
    lab.post("deleted-images/restore", image_ids=None)
    assert lab.listed() == [tile.pk, successor.pk]

    lab.run_jobs()
    lab.post(f"subjects/{tile.batch.subject_id}/erase", confirm_code="S1")
    assert not Image.with_deleted.exists()
    assert {name for name in stored_names() if not name.startswith("models/")} <= files


@pytest.mark.parametrize("is_graded", [False, True])
def test_undoing_an_import_keeps_a_tile_whose_window_was_graded(lab, is_graded):
    tile, window = tile_and_window(lab)
    if is_graded:
        lab.submit(window)
    said = lab.post(f"past-imports/{lab.get('past-imports')[0]['id']}/undo")["sentence"]
    assert lab.listed() == [tile.pk, window.pk] * is_graded
    assert ("Kept 1 image" if is_graded else "Removed 1 image") in said
    assert Image.with_deleted.count() == 2 * is_graded


def test_retina_that_is_checked_in_a_tile_and_in_its_window_counts_once(lab):
    tile, window = tile_and_window(lab, checked=True, split="test")
    lab.submit(window)
    assert fresh(window).reference.proposal.origin == "classical"

    whole, part = (labelled_image(fresh(one).reference) for one in (tile, window))
    areas = [one.region.geometry(one.shape).area for one in (whole, part)]
    assert areas == [160**2 - 60**2, 60**2]
    assert not whole.region.ungradable
    assert part.location == (whole.location or whole.name)

    shown = lab.caught_up("dashboard")
    assert {row["images"] for row in shown["scores"]} == {1}
    (light,) = (row for row in shown["reflectivity"] if row["eccentricity"] == "all")
    assert light["cones"] == fresh(tile).reference.graded_point_count


def test_a_masked_grader_learns_nothing_of_a_windows_tile(lab, seat, grader):
    tile, window = tile_and_window(lab)
    set_fovea(lab, tile)
    lab.set(masked_grading=True)
    masked = seat(grader)
    shown = masked.get(f"images/{masked.known(window).pk}")
    assert shown["is_window"]
    assert shown["name"] == window.masked_name != tile.masked_name
    assert (shown["tile_id"], shown["position_superior"], shown["width"]) == (None, None, None)


def test_an_export_holds_the_windows_pixels_and_imports_as_a_window_again(lab, api, lead):
    tile, window = tile_and_window(lab, channels=PAIR)
    set_fovea(lab, tile)
    lab.submit(window)
    files = lab.desk.export()
    (name,) = (one for one in files if one.startswith("images/") and "y50_confocal" in one)
    pixels = load_channels(window)[Modality.CONFOCAL]
    assert np.array_equal(tifffile.imread(io.BytesIO(files[name])), pixels)

    lab.desk.take_in({"export.zip": lab.desk.zip})
    assert lab.listed() == [tile.pk, window.pk]
    assert window.versions.count() == 1

    other = Desk(api(lead), create_project(name="Other", lead=lead))
    other.take_in({"export.zip": lab.desk.zip})
    new_tile, new_window = other.project.images.order_by("name")
    assert (new_window.cut_from, new_window.cut) == (new_tile, CUT)
    assert new_window.eccentricity_deg == pytest.approx(fresh(window).eccentricity_deg)
    assert graded_bounds(new_window) == SQUARE
    assert np.array_equal(load_channels(new_window)[Modality.CONFOCAL], pixels)
