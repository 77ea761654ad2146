import json

import pytest
from click.testing import CliRunner

from backend.cli.main import main
from ml.simulator import simulate_cones
from ml.simulator.files import image_files, point_file


@pytest.fixture
def crossval(tmp_path):
    def run(subjects, *more):
        for seed in range(subjects):
            image = simulate_cones(size_px=64, seed=seed)
            for name, content in {**image_files(image), **point_file(image)}.items():
                (tmp_path / name).write_bytes(content)
        arguments = [tmp_path, "--points", tmp_path, "--arch", "rac-cnn", "--steps", 2, *more]
        return CliRunner().invoke(main, ["crossval", *map(str, arguments)], catch_exceptions=False)

    return run


def test_the_table_has_the_model_beside_the_second_grader(crossval, tmp_path):
    heading, _, model, grader = crossval(2, "--second", tmp_path).stdout.splitlines()

    assert heading.startswith("2 simulated subjects")
    assert model.startswith("RAC-CNN (cones)")
    assert grader.startswith("Second grader (cones)")
    assert grader.endswith("1.000 (0.000) 1.000")


def test_json_gives_mean_sd_and_median(crossval):
    (row,) = json.loads(crossval(2, "--json").stdout)["rows"]

    assert (row["kind"], row["images"], set(row["dice"])) == ("cone", 2, {"mean", "sd", "median"})


def test_one_subject_is_refused(crossval):
    result = crossval(1)

    assert result.exit_code == 1
    assert "at least 2 subjects" in result.stderr
