"""Selection queues a window of a large image in place of all of it."""

import numpy as np
import shapely

from ml.points import Points
from ml.regions import Region, outlines_of
from ml.selection.windows import SIDE_PX, window_to_grade
from tests.backend.analysis.marked import lattice
from tests.backend.iterations.study import add_images, iterate
from tests.ml.metrics.lattices import hexagonal


def test_the_window_is_where_the_model_is_unsure_on_retina_that_is_gradable_and_not_taken():
    points = Points.at(hexagonal(12, 1000), score=0.9)
    for x, score in ((150, 0.3), (500, 0.4), (850, 0.5)):
        points.score[np.abs(points.xy - (x, 500)).max(axis=1) < 60] = score
    blurred = Region(ungradable=tuple(outlines_of(shapely.box(0, 200, 330, 800))))
    cut = window_to_grade(
        (1000, 1000),
        points,
        blurred,
        taken=shapely.box(400, 400, 600, 600),
        near_misses=Points.empty(),
        seed=0,
    )
    assert cut.square.contains(shapely.box(800, 450, 900, 550))


def test_an_iteration_queues_a_window_of_a_large_image(project, grader, run_jobs):
    add_images(project, "S1", 2, checked=True)
    large = lattice(project, side=520, checked=False, subject="S2")
    iteration = iterate(project, share_percent=100)
    run_jobs()
    (window,) = large.windows.all()
    large.refresh_from_db()
    assert (window.status, large.status) == ("queued", "unlabelled")
    assert [one.image for one in iteration.selections.all()] == [window]
    region = window.proposals.last().read_region()
    assert Region(region.graded).geometry(window.shape).area == SIDE_PX**2
