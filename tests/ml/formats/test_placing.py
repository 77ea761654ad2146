import numpy as np
import pytest

from ml import limits
from ml.errors import InputError
from ml.formats.conversion import Canvas
from ml.formats.coverage import marked_region
from ml.formats.marks import Convention
from ml.formats.placing import Reading
from ml.formats.point_files import read_points
from tests.lab_files import lattice, matlab_list, write

SHAPE = (100, 200)
MOSAIC = lattice(200, 100)


def placed(tmp_path, content, **options):
    return read_points(write(tmp_path, {"a.csv": content}), Canvas(SHAPE), Reading(**options))


def test_duplicates_and_strays_are_counted(tmp_path):
    found = placed(tmp_path, matlab_list([*MOSAIC, MOSAIC[0], MOSAIC[5], (500, 500)]))
    assert len(found.points) == len(MOSAIC)
    assert (len(found.duplicates), found.outside.tolist()) == (2, [[500, 500]])
    assert len(found.notes) == 2


@pytest.mark.parametrize(
    ("xy", "cause", "convention"),
    [
        (MOSAIC[:, ::-1], "only with x and y swapped", Convention.YX_FROM_1),
        (MOSAIC - 2, "coordinates are 0, so it seems to count from 0", Convention.XY_FROM_0),
    ],
)
def test_a_contradicted_convention_is_refused_until_one_is_chosen(tmp_path, xy, cause, convention):
    with pytest.raises(InputError, match=cause):
        placed(tmp_path, matlab_list(xy))
    assert len(placed(tmp_path, matlab_list(xy), convention=convention).points) == len(xy)


def test_points_of_another_image_are_refused(tmp_path):
    with pytest.raises(InputError, match="may belong to another image"):
        placed(tmp_path, matlab_list(MOSAIC * 5))


def test_imagej_results_in_microns_are_not_taken_for_pixels(tmp_path):
    rows = "".join(f"{n},{x},{y}\n" for n, (x, y) in enumerate(MOSAIC * 0.45))
    with pytest.raises(InputError, match="calibrated units"):
        placed(tmp_path, f" ,X,Y\n{rows}")


def test_the_point_limit_is_stated(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "POINTS_PER_IMAGE", 100)
    with pytest.raises(InputError, match="more than the limit of 100 points"):
        placed(tmp_path, matlab_list(MOSAIC))


@pytest.mark.parametrize("seed", range(10))
def test_marks_all_over_an_image_grade_all_of_it_however_irregular(seed):
    scattered = np.random.default_rng(seed).uniform(0, 1, (40 + 30 * seed, 2)) * (199, 99)
    assert marked_region(scattered, SHAPE).is_whole


@pytest.mark.parametrize("seed", range(10))
def test_marks_on_part_of_an_image_grade_only_that_part(seed):
    random = np.random.default_rng(seed)
    xy = MOSAIC + random.uniform(-0.7, 0.7, MOSAIC.shape)
    centres = random.uniform((10, 10), (190, 90), (1 + seed % 2, 2))
    nearest = np.linalg.norm(xy[:, None] - centres, axis=2).min(axis=1)
    graded = marked_region(xy[nearest < 22], SHAPE).contains(xy, SHAPE)
    assert graded[nearest < 22].all()
    assert not graded[nearest > 30].any()


def test_a_large_unmarked_centre_is_not_graded():
    distance = np.linalg.norm(MOSAIC - (100, 50), axis=1)
    ring = MOSAIC[(distance > 32) & (abs(MOSAIC[:, 0] - 100) < 55)]
    graded = marked_region(ring, SHAPE).contains(MOSAIC, SHAPE)
    assert not graded[distance < 25].any()
