"""What the app does with a detector's ungradable areas, and with an image's two channels."""

from dataclasses import replace

import pytest

from backend.iterations.library.model_files import open_detector
from backend.iterations.proposing import detecting
from backend.iterations.proposing.cold_start import prepare_upgraded_projects
from backend.viewing import reflectivity
from ml.detection import starters
from ml.points import Points
from ml.regions import Cause, Region
from ml.samples import shape_of
from tests.backend.iterations.study import proposer
from tests.backend.lab import PAIR, starter_with

SIDE_PX, DISPUTED_XY = 160, (30.0, 30.0)
VESSEL = Region(ungradable=(((60, -1), (100, -1), (100, 160), (60, 160)),), causes=(Cause.VESSEL,))
COMBINED = "Starter (confocal) + Starter (split)"


@pytest.fixture
def vessel(monkeypatch):
    """Every model gives up on the same quarter of each image, and disputes one place."""

    class Shadowed:
        def __init__(self, detector):
            self.detector, self.card = detector, detector.card

        def detect(self, channels):
            found = self.detector.detect(channels)
            found = replace(found, region=Region(), disputed=Points.at([DISPUTED_XY]))
            return found.leaving_out(VESSEL, shape_of(channels))

    def opened(model):
        return Shadowed(open_detector(model)) if model else open_detector(model)

    monkeypatch.setattr(detecting, "open_detector", opened)
    monkeypatch.setattr(reflectivity, "gradable_in_every_channel", lambda _: VESSEL)


def outlines(tab):
    return [one["outline"] for one in tab.header["outlines"]]


def test_a_draft_starts_with_the_models_areas_and_a_grader_can_remove_them(
    lab, seat, grader, vessel
):
    kept, cleared = lab.take_in("S1", 2, size_px=SIDE_PX)
    seat(grader).submit(kept)
    tab = seat(grader).open(cleared)
    assert [(one["part"], one["cause"]) for one in outlines(tab)] == [("ungradable", "vessel")]
    tab.edit(outlines=[{"id": tab.header["outlines"][0]["id"], "outline": None}]).submit()

    regions = [image.versions.get().read_region() for image in (kept, cleared)]
    assert regions == [VESSEL, Region()]


def test_unchecked_densities_leave_the_areas_out_and_say_how_much(lab, vessel):
    (image,) = lab.take_in("S1", size_px=SIDE_PX)

    (row,), (point,) = lab.table(), lab.get("analysis", points="proposals")["curve"]

    true_per_px2 = len(image.sample.points) / SIDE_PX**2
    assert float(row["unbound_density_per_px2"]) == pytest.approx(true_per_px2, rel=0.08)
    assert float(row["ungradable_percent"]) == point["ungradable_percent"] == pytest.approx(25)
    assert (point["detector"], point["channels"]) == ("Starter (confocal)", "confocal")
    assert "a mean of 25.0%" in lab.download("report", points="proposals")


def test_cones_where_a_model_gave_up_count_as_missed(lab, vessel):
    lab.take_in("S1", split="test", checked=True, size_px=SIDE_PX)

    assert 0.65 < lab.get("dashboard")["scores"][0]["recall"] < 0.8


def test_test_images_and_blind_gradings_get_nothing_of_a_model(lab, seat, grader, grader2, vessel):
    (test,) = lab.take_in("S1", split="test", size_px=SIDE_PX, channels=PAIR)
    (twice,) = lab.take_in("S2", size_px=SIDE_PX, channels=PAIR)
    lab.caught_up("analysis")
    assert "channels" in {place["why"] for place in seat(grader).get(f"images/{twice.pk}/doubts")}
    seat(grader).submit(twice)
    lab.assign([twice], [grader2], blind=True)

    for image in (test, twice):
        tab, hints = seat(grader2).open(image), f"images/{image.pk}"
        assert outlines(tab) == []
        assert [x for x, _ in tab.positions if 62 < x < 98]
        assert {one["why"] for one in seat(grader2).get(f"{hints}/doubts")} <= {"gap", "crowded"}
        assert {one["dark_points"] for one in seat(grader2).get(f"{hints}/cone-groups")} == {None}


def test_dark_cones_count_only_where_both_channels_are_gradable(lab, vessel):
    (image,) = lab.take_in("S1", checked=True, size_px=SIDE_PX, channels=PAIR)

    found = lab.get(f"images/{image.pk}/analysis")["reflectivity"]

    xy = image.reference.read_points().xy
    assert found["paired_cones"] == VESSEL.contains(xy, image.shape).sum() < len(xy)


def test_a_subjects_density_does_not_depend_on_its_split(lab):
    lab.take_in("S1", 2)
    lab.take_in("S1", channels=PAIR)
    as_training = lab.table()

    lab.move("S1", "test")

    assert lab.table() == [row | {"split": "test"} for row in as_training]
    lab.upload_model("Strict", starter_with("confocal", thresholds=(0.6,)))
    lab.choose("Strict")
    as_test = lab.table()
    assert {row["detector"] for row in as_test} == {"Strict", "Strict + Starter (split)"}
    lab.move("S1", "train")
    assert lab.table() == [row | {"split": "train"} for row in as_test]


def test_whoever_may_grade_a_test_image_is_not_shown_where_the_models_points_lie(
    lab, seat, grader, viewer, vessel
):
    (image,) = lab.take_in("S1", split="test", size_px=200)
    page = f"images/{image.pk}/analysis"
    fovea = {"fovea_x_px": 30, "fovea_y_px": 80, "temporal_direction_deg": 0}
    lab.post("images/describe", image_ids=[image.pk], details={"fovea": fovea})
    whole = lab.caught_up(page)["mosaics"][0]["metrics"]

    for person in (lab, seat(grader)):
        shown = person.get(page)
        assert (shown["outlines"], shown["mosaics"][0]["density_map"]) == ([], None)
        person.get(f"{page}/windows", eccentricities=0, side=5, expect=403)
        person.get(f"dashboard/images/{image.pk}", model=1, expect=404)
    shown = seat(viewer).get(page)
    assert shown["outlines"]
    assert shown["mosaics"][0]["density_map"]
    assert shown["mosaics"][0]["metrics"] == whole
    assert [one.origin for one in image.proposals.all()] == ["classical"]


def test_pairs_are_read_in_both_channels_until_a_lead_fixes_one(lab):
    (pair,) = lab.take_in("S1", channels=PAIR)
    lab.take_in("S2", split="test", checked=True, channels=PAIR)
    assert proposer(pair) == lab.in_use()["confocal+split"] == COMBINED
    assert {row["model"] for row in lab.get("dashboard")["scores"]} == set(lab.model_ids().values())
    lab.get(f"models/{lab.model_ids()[COMBINED]}/file", expect=404)

    lab.choose("Starter (split)", channel_set="confocal+split")
    (row,) = (row for row in lab.table() if row["source"] == "proposals")
    assert (row["detector"], row["channels"]) == (proposer(pair), "split")

    lab.choose(COMBINED)
    lab.upload_model("Ours", starter_with("split", seed=7))
    lab.choose("Ours")
    lab.run_jobs()
    assert proposer(pair) == "Starter (confocal) + Ours"
    assert lab.in_use() == {
        "confocal": "Starter (confocal)",
        "split": "Ours",
        "confocal+split": proposer(pair),
    }


def test_a_new_starter_takes_over_and_the_old_one_and_every_draft_stay(
    lab, seat, grader, monkeypatch, tmp_path
):
    begun, untouched = lab.take_in("S1", 2)
    lab.take_in("S2", split="test", checked=True)
    marks = seat(grader).open(begun).add(3, 4).sync().positions
    (tmp_path / "confocal.safetensors").write_bytes(starter_with("confocal", thresholds=(0.6,)))
    monkeypatch.setattr(starters, "FOLDER", tmp_path)

    for _ in range(2):
        prepare_upgraded_projects()
        lab.run_jobs()

    assert proposer(untouched) == lab.in_use()["confocal"] == "Starter 2 (confocal)"
    assert seat(grader).open(begun).positions == marks
    assert lab.project.jobs.filter(kind="prepare").count() == 3
    scored = {row["model"] for row in lab.get("dashboard")["scores"]}
    assert scored == {lab.model_ids()[f"Starter{n} (confocal)"] for n in ("", " 2")}
