"""The commands on real images of RPE cells, with no setting."""

import json
import shutil

import pytest

from ml.detection.card import read_card
from ml.formats.read import read_marks
from ml.formats.tools.metricks import matlab_csv
from ml.points import Kind
from ml.samples import Modality
from tests.backend.cli.test_detect_and_train import coneloop
from tests.requirements import real_data

STEMS = ("0201/00", "0420/AVG_0420R_R_RPE_0", "1610/1610_RPE_0")


@pytest.fixture(autouse=True)
def _folders(tmp_path, monkeypatch):
    """`marked` is as published. `bare` has the images alone, and `lists` their x and y alone."""
    monkeypatch.chdir(tmp_path)
    for stem in STEMS:
        image, marks = (real_data("rpe/regions", stem + end) for end in (".tif", "_cellCenter.mat"))
        marked, bare, lists = (tmp_path / one / stem for one in ("marked", "bare", "lists"))
        for path in (marked, bare, lists):
            path.parent.mkdir(parents=True)
        for file, to in ((image, marked), (marks, marked), (image, bare)):
            shutil.copy(file, to.parent)
        lists.with_name(f"{lists.name}.csv").write_text(matlab_csv(read_marks(marks)[0].points))


@pytest.mark.parametrize("given", ["marked", "bare --modality oct --model classical"])
@pytest.mark.parametrize("points", ["marked", "lists"])
def test_they_are_detected_and_scored(given, points):
    coneloop(f"detect {given} --out out")
    result = json.loads(coneloop(f"score bare --points {points} --found out --json").stdout)

    assert (result["kind"], result["images"]) == ("rpe", 3)
    assert result["f1"] == result["rpes"]["f1"] > 0.85


def test_a_name_with_rpe_and_no_marks_is_asked_about():
    assert (
        "If it is OCT of the RPE" in coneloop("detect bare/1610 --out o --model classical").stderr
    )


def test_they_are_measured_with_nothing_of_cones():
    line = "metrics bare/0201/00.tif --points marked/0201/00_cellCenter.mat"
    values, text = json.loads(coneloop(f"{line} --json").stdout), coneloop(line).output

    assert values["kind"] == "rpe"
    assert values["intercell_distance_px"] == pytest.approx(values["yellott_spacing_px"], rel=0.15)
    assert "RPE cells" in text
    assert not any(word in text.lower() for word in ("cone", "peak"))


@pytest.mark.parametrize("options", ["marked", "lists --modality oct --arch rac-cnn"])
def test_a_model_learns_them_and_then_reads_bare_images_as_oct(tmp_path, options):
    done = coneloop(f"train bare --out m.safetensors --steps 2 --points {options}")
    card = read_card(tmp_path / "m.safetensors")

    assert (card.channels, card.kinds) == ((Modality.OCT,), (Kind.RPE,))
    assert "for RPE cells in oct images" in done.stdout
    assert coneloop("detect bare --out out --model m.safetensors").exit_code == 0


def test_they_are_cross_validated():
    assert "AA-U-Net (RPE cells)" in coneloop("crossval marked --points marked --steps 1").stdout
