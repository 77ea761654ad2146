"""Making a montage, and what a lead does on its page."""

import io

import numpy as np
import PIL.Image
import pytest

from backend.accounts.models import AuditEntry
from backend.alignment.models import Montage
from backend.imaging.pixels import load_channels
from ml.samples import Modality
from tests.backend.alignment.conftest import simulated
from tests.backend.seats import Seat

ALL = [1, 2, 3, 4]


def test_tiles_get_their_positions_from_the_fovea_and_the_stranger_gets_none(bench):
    bench.take_in(strangers=1).place()
    stranger = next(int(tile.video) for tile in bench.visit.tiles if tile.is_stranger)
    own = sorted({1, 2, 3, 4, 5} - {stranger})
    assert bench.pieces() == [own, [stranger]]
    assert [piece["basis"] for piece in bench.montage["pieces"]] == ["main", "nominal"]
    bench.assert_true_positions([])

    bench.set_fovea().assert_true_positions(own)
    assert bench.montage["fovea"] == pytest.approx(bench.true_fovea(), abs=0.1)
    assert [bench.tile(video)["position_from"] for video in (own[0], stranger)] == ["montage", None]
    assert len(bench.listed(eccentricity="0")) == 4

    before = bench.positions()
    bench.set_fovea(bench.true_fovea() - (1000, 0))
    moved = np.subtract(bench.positions()[own[0]], before[own[0]])
    assert moved == pytest.approx((1000 * bench.visit.um_per_px, 0), abs=1)
    assert bench.tile(own[0])["meridian"] == "temporal"
    assert bench.get(f"images/{bench.image(own[0]).pk}")["meridian"] == "temporal"
    assert AuditEntry.objects.latest("pk").action == "Set a montage's fovea"

    bench.send("delete", f"{bench.path}/fovea")
    bench.assert_true_positions([])
    assert not bench.project.images.exclude(eccentricity_deg=None, temporal_direction_deg=None)


def test_temporal_is_to_the_left_in_a_right_eye(bench):
    bench.take_in(eye="OD").place().set_fovea().assert_true_positions(ALL, mirrored=True)


def test_positions_wait_for_a_scale_and_meridians_for_an_eye(bench):
    bench.take_in(without=["scales"])
    bench.mend("images/move", ALL, to={"eye": ""})
    bench.place().set_fovea()
    assert bench.tile(1)["eccentricity_deg"] is None
    bench.mend("images/describe", ALL, details={"um_per_px": 2 * bench.visit.um_per_px})
    distance_um = np.hypot(*bench.visit.tiles[0].centre_px) * 2 * bench.visit.um_per_px
    assert bench.image(1).position_distance == pytest.approx(distance_um, abs=8)
    assert bench.tile(1)["meridian"] == ""
    bench.mend("images/move", ALL, to={"eye": "OS"})
    bench.assert_true_positions(ALL, times=2)
    bench.mend("images/describe", [2], details={"um_per_px": 0.3})
    assert [bench.tile(video)["scale_disagrees"] for video in ALL] == [False, True, False, False]


def test_a_position_set_by_hand_stays_and_an_imported_one_gives_way_for_now(bench):
    bench.take_in()
    sheet = "image,eccentricity\n" + "".join(f"{bench.image(v).name},7\n" for v in (1, 2))
    bench.desk.take_in({"sheet.csv": sheet})
    bench.mend("images/describe", [3], details={"position": {"unit": "deg", "distance": 9}})
    bench.place().set_fovea().assert_true_positions([1, 2, 4])
    assert (bench.tile(3)["eccentricity_deg"], bench.tile(3)["position_from"]) == (9, "hand")

    assert bench.desk.preview({"sheet.csv": sheet})["updated_images"] == 0
    assert "stays as its montage has it" in bench.desk.rows()[0]["notes"][0]
    bench.leave_out(1)
    assert (bench.tile(1)["eccentricity_deg"], bench.tile(1)["position_from"]) == (7, "import")
    bench.mend("images/describe", [3], details={"position": None})
    bench.assert_true_positions([2, 3, 4])
    bench.send("delete", bench.path)
    assert [bench.image(video).eccentricity_deg for video in ALL] == [7, 7, None, None]


def test_leaving_out_the_foveas_tile_moves_nothing_else_and_it_comes_back_at_once(placed):
    held_by = Montage.objects.get().fovea_image.name
    video = int(held_by.split("_")[4])
    placed.leave_out(video)
    others = [one for one in ALL if one != video]
    assert placed.pieces() == [others]
    placed.assert_true_positions(others)
    placed.leave_out(video, False)
    assert placed.pieces() == [ALL]
    placed.assert_true_positions(ALL)


def test_a_piece_comes_loose_when_its_joins_are_rejected_and_snaps_where_it_belongs(placed):
    home, image_id = placed.tile(4)["place"]["centre"], placed.image(4).pk
    offset = np.subtract(home, placed.tile(1)["place"]["centre"])
    placed.set_fovea(placed.tile(1)["place"]["centre"])
    for join in placed.montage["joins"]:
        if image_id in (join["first"], join["second"]):
            placed.post(f"{placed.path}/reject-join", first=join["first"], second=join["second"])
    assert placed.pieces() == placed.place(afresh=True).pieces() == [[1, 2, 3], [4]]
    assert placed.tile(4)["eccentricity_deg"] is None

    def drop(by, **options):
        montage, first = placed.montage, placed.tile(1)["place"]["centre"]
        piece = montage["pieces"][1]
        x, y = first + by - np.array([piece["width"], piece["height"]]) / 2
        body = {"revision": montage["revision"], "piece": 2, "x": x, "y": y} | options
        return placed.post(f"{placed.path}/move", **body)

    assert "moved meanwhile" in drop(offset, revision=0, expect=409)["detail"]
    assert drop(np.array([-2000, 0])) == {"snapped": False}
    apart = np.subtract(placed.tile(4)["place"]["centre"], placed.tile(1)["place"]["centre"])
    assert apart == pytest.approx((-2000, 0), abs=2)
    assert placed.tile(4)["eccentricity_deg"] is None
    # Beside a loose piece, but in no tile, the fovea still goes with the main one.
    placed.set_fovea(np.subtract(placed.tile(4)["place"]["centre"], (300, 0)))
    assert placed.montage["fovea_piece"] == 1
    assert drop(offset + 25) == {"snapped": True}
    assert placed.pieces() == placed.place(afresh=True).pieces() == [ALL]
    assert placed.tile(4)["position_from"] == "montage"


def test_tiles_are_added_later_and_meet_one_that_was_left_out_meanwhile(bench):
    bench.take_in(without=["_0004"]).place().set_fovea((100, 100))
    bench.set_fovea(bench.tile(1)["place"]["centre"] - bench.visit.tiles[0].centre_px)
    bench.leave_out(3)
    bench.take_in()
    assert bench.montage["unplaced_images"] == 1
    assert bench.place().pieces() == [[1, 2, 4]]
    bench.leave_out(3, False)
    bench.work().assert_true_positions(ALL)
    pairs = [{join["first"], join["second"]} for join in bench.montage["joins"]]
    assert {bench.image(3).pk, bench.image(4).pk} in pairs
    assert bench.montage["unplaced_images"] == 0


def test_one_image_makes_no_montage(bench):
    image = bench.take_in(without=["_0002", "_0003", "_0004"]).image(1)
    assert (
        "two images"
        in bench.post("montages", visit_id=image.batch_id, eye="OS", expect=400)["detail"]
    )
    assert not bench.get("montages")


def test_the_density_centroid_is_offered_only_where_there_is_a_fovea(bench):
    bench.take_in(grid=3, tile_px=220).place()
    found = bench.get(f"{bench.path}/centroid")
    assert np.hypot(*(found["at"] - bench.true_fovea())) * bench.visit.um_per_px < 15
    for video in (1, 2, 4, 5, 7, 8):
        bench.leave_out(video)
    beside = bench.get(f"{bench.path}/centroid")
    assert beside["at"] is None
    assert beside["why_not"].startswith("There is no density centroid: ")


def test_the_picture_shows_each_channel_where_the_layout_says_at_every_level(bench, viewer):
    bench.take_in(
        channels=(Modality.CONFOCAL, Modality.SPLIT),
        tile_px=570,
        um_per_px=0.2,
        without=["_0003", "_0004"],
    ).place()
    client, base = Seat(viewer, bench.project).client, f"/api/projects/{bench.project.pk}"
    pixels, place = bench.montage["pixels"], bench.tile(1)["place"]
    assert [one["levels"] for one in pixels["channels"]] == [2, 2]

    def square(modality, level):
        content = client.get(f"{base}/{bench.path}/tiles/{modality}/{level}/0/0").content
        width = min(512, -(-pixels["width"] // 2**level))
        return np.frombuffer(content, np.uint8).reshape(-1, width).astype(float)

    def alike(one, other):
        return np.corrcoef(one.ravel(), other.ravel())[0, 1]

    x, y = np.round(place["centre"]).astype(int) // 2 * 2
    for modality, own in load_channels(bench.image(1)).items():
        full, half = square(modality, 0), square(modality, 1)
        middle = np.array(own.shape) // 2
        shown = full[y - 10 : y + 10, x - 10 : x + 10]
        near = (
            own[middle[0] + dy :, middle[1] + dx :]
            for dy in range(-13, -7)
            for dx in range(-13, -7)
        )
        assert max(alike(shown, one[:20, :20]) for one in near) > 0.85
        halved = full.reshape(256, 2, 256, 2).mean(axis=(1, 3))
        assert alike(halved[30:, 30:], half[30:256, 30:256]) > 0.85

    address = f"{base}/{bench.path}/tiles/confocal/1/0/0"
    held = {"HTTP_IF_NONE_MATCH": client.get(address)["ETag"]}
    assert client.get(address, **held).status_code == 304
    cut_out = client.get(f"{base}/{bench.path}/cut-out", {"image_id": bench.image(1).pk})
    size = PIL.Image.open(io.BytesIO(cut_out.content)).size
    assert size == pytest.approx(np.ptp(place["outline"], axis=0), abs=2)
    bench.leave_out(1)
    assert client.get(address, **held).status_code == 200
    for beyond in ("confocal/2/0/0", "confocal/0/9/0", "infrared/0/0/0"):
        assert client.get(f"{base}/{bench.path}/tiles/{beyond}").status_code == 404


def test_a_sheet_alone_is_for_the_one_visit_that_has_its_numbers(bench):
    sheet = {"positions.csv": simulated()[1]["positions.csv"]}
    bench.take_in(without=["positions"])
    summary = bench.desk.take_in(sheet)
    assert (summary["hinted_images"], summary["tables"]) == (4, ["positions.csv"])
    assert bench.desk.preview(sheet)["updated_images"] == 0

    _, others = simulated(seed=1)
    assert bench.desk.preview(others)["updated_images"] == 0
    assert bench.desk.rows()[0]["hint"] == "0.5 left, 0.5 up, field of view 1"
    bench.desk.take_in(others)
    (remark,) = bench.desk.preview(sheet)["remarks"]
    assert "several visits have its video numbers" in remark["message"]
