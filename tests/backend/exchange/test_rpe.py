"""Real images of RPE cells through a project: import, proposals, training, Analysis and export."""

import pytest

from backend.annotations.drafts import draft_contents, draft_of
from ml.formats.read import read_marks
from ml.formats.registry import EXPORT_FORMATS
from ml.points import Kind
from ml.scoring import score_image
from tests.backend.iterations.study import finish, proposer
from tests.lab_files import image, lattice, matlab_list
from tests.requirements import real_data

BY_FOLDER = {"subject_from": "folder"}


def published(*stems, marked=True):
    names = [stem + end for stem in stems for end in (".tif", "_cellCenter.mat")[: 1 + marked]]
    return {name: real_data("rpe/regions", name).read_bytes() for name in names}


def stored(project):
    return sorted(
        (one.channel_set, one.reference and one.reference.kinds) for one in project.images.all()
    )


def test_marks_show_an_image_to_be_oct_and_unmarked_ones_follow(desk, project):
    desk.preview(
        published("0420/AVG_0420R_R_RPE_0") | published("0201/00", marked=False), **BY_FOLDER
    )

    notes = {row["name"]: row["notes"] for row in desk.rows()}
    assert notes == {
        "AVG_0420R_R_RPE_0": [],
        "00": ["It is read as en-face OCT, as the other images are."],
    }
    desk.finish(desk.confirm(), desk.url)
    desk.take_in(published("0201/01_reselect", marked=False), **BY_FOLDER)
    desk.take_in(published("0201/00", "0201/01_reselect"), **BY_FOLDER)
    assert stored(project) == [("oct", ["rpe"])] * 3


def test_cone_images_in_the_same_drop_stay_what_they_are(desk, project):
    cones = {"P1/a.tif": image(), "P1/a.csv": matlab_list(lattice(50, 30)), "P1/b.tif": image(1)}

    desk.take_in(published("0201/00") | cones, **BY_FOLDER)

    assert dict(project.images.values_list("name", "channel_set")) == {
        "00": "oct",
        "a": "confocal",
        "b": "confocal",
    }


def test_an_oct_file_is_no_channel_of_a_confocal_one(desk, project):
    desk.take_in({"a_confocal.tif": image(), "a_rpe_oct.tif": image(1)}, subject="P1")

    assert stored(project) == [("confocal", None), ("oct", None)]


def test_marks_on_an_image_that_was_taken_for_confocal_are_remarked_on(desk):
    desk.take_in(published("0201/00", marked=False), **BY_FOLDER)
    desk.preview(published("0201/00"), **BY_FOLDER)

    assert "no oct channel" in desk.rows()[0]["notes"][0]


@pytest.mark.parametrize("name", EXPORT_FORMATS)
def test_every_export_comes_back_as_rpe_cells_on_oct(desk, other_desk, name):
    desk.take_in(published("0420/AVG_0420R_R_RPE_0"), **BY_FOLDER)
    desk.export(format=name)
    other_desk.take_in({"export.zip": desk.zip}, subject="0420")

    ours, theirs = (one.project.images.get().reference.read_points() for one in (desk, other_desk))
    assert stored(other_desk.project) == [("oct", ["rpe"])]
    # Masks give their cells' centres of mass.
    assert theirs.xy == pytest.approx(ours.xy, abs=3 if name == "cellpose" else 0.3)


def test_a_project_proposes_learns_scores_and_reports_them(lab, project):
    marked = published("1610/1610_RPE_0", "1610/1610_RPE_1", "2875/2875_RPE_0")
    bare = published("1610/1610_RPE_2", "2875/2875_RPE_1", marked=False)
    splits = {"1610": "train", "2875": "test"}
    lab.desk.take_in(marked | bare, split_of=splits, um_per_px=1.2, **BY_FOLDER)
    lab.run_jobs()

    training, test = (project.images.get(name=one) for one in ("1610_RPE_2", "2875_RPE_1"))
    assert proposer(training) == "Starter (oct)"
    assert test.proposals.get().origin == "classical"
    for one in (training, test):
        marks = draft_contents(draft_of(image=one, grader=None))
        assert marks.kinds == (Kind.RPE,)
        marked_in = real_data("rpe/regions", one.name[:4], f"{one.name}_cellCenter.mat")
        truth = read_marks(marked_in)[0].points
        assert score_image(truth, marks.points, one.shape, kind=Kind.RPE).f1 > 0.85

    iteration = finish(project.iterations.get(pk=lab.post("iterations", steps=1)["id"]))
    assert (iteration.parent.name, iteration.model.card.kinds) == ("Starter (oct)", (Kind.RPE,))
    study = lab.caught_up("analysis")
    assert (study["kind"], study["count"]) == ("rpe", 3)
    assert study["histology"] == study["reflectivity"] == []
    assert [row["f1"] > 0.85 for row in study["accuracy"]] == [True, True]
    catalogue = lab.get(f"images/{study['images'][0]['id']}/analysis")["catalogue"]
    assert not any("peak" in row["name"] for row in catalogue)
    report = lab.download("report").replace("Coneloop", "")
    assert "<h2>RPE cells</h2>" in report
    assert not any(word in report for word in (" cone", "Curcio", "eflectivity", "hotoreceptor"))
