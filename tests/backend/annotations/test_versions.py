import numpy as np
import pytest

from backend.annotations.comparison import compare
from backend.annotations.models import Version
from backend.annotations.versions import labelled_image
from ml.points import Kind, Points
from tests.backend.annotations.tabs import LATTICE, image_url, placed
from tests.factories import make_image


def test_a_version_records_its_authors_their_corrections_and_their_time(
    tab, image, lead, grader, grader2
):
    # A change that was undone is no correction.
    one = tab(grader).add(100, 100).move(1, 21, 21)
    one.set(5, None).set(5, tab(grader).points[5]).sync()
    tab(grader2).remove(2).set(3, placed(60, 20, Kind.ROD)).sync()
    version = tab(lead).submit(seconds=10)

    assert [version[name] for name in ("added", "moved", "removed", "relabelled")] == [1, 1, 1, 1]
    assert version["seconds_spent"] == 16
    shares = {a["username"]: (a["corrections"], a["seconds_spent"]) for a in version["authors"]}
    assert shares == {"grader1": (2, 4), "grader2": (2, 2), "lead": (0, 10)}
    image.refresh_from_db()
    assert (image.reference_id, image.status) == (version["id"], "checked")


def test_later_edits_leave_a_version_as_it_was_and_make_its_child(tab, api, image, grader):
    opened = tab(grader).remove(1)
    first = opened.submit()
    url = f"{image_url(image)}/versions/{first['id']}"
    points = api(grader).get(url).json()["points"]

    second = opened.remove(2).submit()
    assert api(grader).get(url).json()["points"] == points
    assert len(points) == 11
    assert (second["number"], second["parents"], second["removed"]) == (2, [first["id"]], 1)


def test_a_repeated_submit_makes_one_version(tab, grader):
    opened = tab(grader)
    assert opened.submit(key="once")["id"] == opened.submit(key="once")["id"]
    assert Version.objects.count() == 1


def test_an_edit_that_arrives_after_a_colleagues_submit_waits_in_the_draft(tab, grader, grader2):
    late = tab(grader).remove(1)
    tab(grader2).remove(2).submit()
    late.sync()
    assert set(tab(grader2).points) == set(range(3, 13))


def test_training_gets_the_graded_kinds_and_region(tab, image, grader):
    outline = {"part": "graded", "corners": [[0, 0], [50, 0], [0, 50]]}
    opened = tab(grader)
    opened.submit()
    opened.add(30, 30, Kind.ROD).edit(
        kinds=["rod", "cone"], outlines=[{"id": 1, "outline": outline}]
    )
    opened.submit()

    cones_only, both = (labelled_image(version) for version in image.versions.order_by("pk"))
    assert (cones_only.kinds, both.kinds) == ((Kind.CONE,), (Kind.CONE, Kind.ROD))
    assert cones_only.region.is_whole
    assert both.region.graded == (((0, 0), (50, 0), (0, 50)),)
    assert both.points.of_kind(Kind.ROD).xy.tolist() == [[30, 30]]
    assert both.shape == image.shape


def test_any_two_versions_are_compared_and_one_with_its_proposals(tab, api, image, grader, viewer):
    opened = tab(grader)
    first = opened.remove(1).submit()
    opened.move(2, 120, 120).submit()
    third = opened.add(100, 100).submit()

    def comparison(version, **query):
        url = f"{image_url(image)}/versions/{version['id']}/comparison"
        return api(viewer).get(url, query).json()

    assert comparison(first)["removed"] == [[20, 20]]
    found = comparison(third, against=first["id"])
    assert (found["moved_from"], found["moved"]) == ([[40, 20]], [[120, 120]])
    assert (found["added"], found["removed"]) == ([[100, 100]], [])
    assert len(found["unchanged_cones"]) == 10
    assert comparison(first, against=third["id"])["removed"] == [[100, 100]]


def test_a_version_of_another_image_cannot_be_reached_through_this_one(tab, project, image, grader):
    mine, other = tab(grader).submit(), tab(grader, make_image(project)).submit()
    client, versions = tab(grader).client, f"{image_url(image)}/versions"
    assert client.get(f"{versions}/{other['id']}").status_code == 404
    assert (
        client.get(f"{versions}/{mine['id']}/comparison?against={other['id']}").status_code == 404
    )


@pytest.mark.parametrize("seed", range(5))
def test_points_from_elsewhere_are_paired_by_position_whatever_their_order(seed):
    rng = np.random.default_rng(seed)
    shifted = LATTICE[2:].copy()
    shifted[:3] += rng.uniform(1, 5, (3, 2))
    after = Points.at(rng.permutation([*shifted, (130, 130)]))

    found = compare(Points.at(LATTICE), after)
    assert found.removed.xy.tolist() == LATTICE[:2].tolist()
    assert found.added.xy.tolist() == [[130, 130]]
    assert found.moved_from.tolist() == LATTICE[2:5].tolist()
    assert found.moved.xy.tolist() == shifted[:3].tolist()
    assert len(found.unchanged) == 7


def test_restoring_makes_a_new_version_and_loses_no_unsubmitted_edit(tab, api, image, grader, lead):
    opened = tab(grader)
    first = opened.submit()
    opened.remove(1).submit()
    opened.add(100, 100).sync()

    versions = f"{image_url(image)}/versions"
    for _ in range(2):
        restored = api(lead).post(f"{versions}/{first['id']}/restore", {"key": "once"}).json()

    history = [(v["origin"], v["point_count"]) for v in api(lead).get(versions).json()]
    assert history == [("restored", 12), ("set_aside", 12), ("submitted", 11), ("submitted", 12)]
    assert (restored["parents"], restored["is_reference"]) == ([first["id"]], True)
    assert opened.sync().positions == sorted(map(tuple, LATTICE))
    assert api(lead).get(f"{versions}/{restored['id']}/comparison").json()["added"] == [[20, 20]]


def test_an_ungradable_areas_cause_lasts_through_submitting_and_restoring(tab, api, image, grader):
    corners = [[0, 0], [50, 0], [0, 50]]
    outlines = [
        {"part": "ungradable", "corners": corners},  # as a browser of 0.1.0 sends it
        {"part": "graded", "corners": corners},
        {"part": "ungradable", "corners": corners, "cause": "vessel"},
    ]
    opened = tab(grader).edit(outlines=[{"id": n, "outline": o} for n, o in enumerate(outlines)])
    url = f"{image_url(image)}/versions/{opened.submit()['id']}"
    assert api(grader).get(url).json()["region"]["causes"] == [None, "vessel"]

    opened.edit(outlines=[{"id": 2, "outline": None}]).submit()
    assert api(grader).post(f"{url}/restore", {"key": "k"}).status_code < 300
    restored = [each["outline"] for each in tab(grader).header["outlines"]]
    assert restored == [outlines[1], outlines[0], outlines[2]]
