import json

import pytest
from click.testing import CliRunner

from backend.cli.main import main
from ml.formats.columns import coneloop_csv
from ml.points import Kind
from ml.simulator import simulate
from ml.simulator.files import image_files, point_file
from tests.requirements import real_data


def score(images, points, found, *more):
    arguments = ["score", images, "--points", points, "--found", found, *more]
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize(
    ("modality", "method", "dice", "images"),
    [
        ("Confocal", "CNN", 0.9921, 320),
        ("Confocal", "GTDP", 0.9907, 320),
        ("Split Detector", "CNN", 0.9632, 40),
        ("Split Detector", "AFLD", 0.9576, 40),
    ],
)
def test_the_published_detections_get_their_known_dice(modality, method, dice, images):
    folders = [
        real_data("cunefare", modality, f"Validation {name}")
        for name in ("Images", "Manual Coord", f"{method} Coord")
    ]

    result = json.loads(score(*folders, "--json").stdout)

    assert result["f1"] == pytest.approx(dice, abs=0.0001)
    assert result["images"] == images


@pytest.fixture
def folders(tmp_path):
    """Two pairs, in which every cone was found, and no rod."""
    images, points, found = (tmp_path / name for name in ("images", "points", "found"))
    for seed in (1, 2):
        pair = simulate(eccentricity_deg=4, size_px=80, seed=seed)
        cones = {f"{pair.name}.csv": coneloop_csv(pair.points.of_kind(Kind.CONE)).encode()}
        for folder, files in (
            (images, image_files(pair)),
            (points, point_file(pair)),
            (found, cones),
        ):
            folder.mkdir(exist_ok=True)
            for name, content in files.items():
                (folder / name).write_bytes(content)
    return images, points, found


def test_each_kind_is_scored_apart_and_simulated_images_are_called_so(folders):
    result = json.loads(score(*folders, "--json").stdout)
    text = score(*folders)

    assert (result["f1"], result["precision"], result["recall"], result["images"]) == (1, 1, 1, 2)
    assert (result["rods"]["f1"], result["rods"]["precision"]) == (0, None)
    assert "Images with rods graded   2" in text.stdout
    assert "simulated" in text.stderr


def test_an_image_without_detections_is_an_error_rather_than_left_out(folders):
    lost = min(folders[2].iterdir())
    lost.unlink()

    result = score(*folders)

    assert result.exit_code == 1
    assert lost.stem in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_an_image_without_checked_points_is_left_out_with_a_note(folders):
    min(folders[1].iterdir()).unlink()

    result = score(*folders, "--json")

    assert json.loads(result.stdout)["images"] == 1
    assert "no checked points: 1" in result.stderr
