from importlib import import_module

import pytest
from django.apps import apps

from backend.grading.models import SecondGrading
from backend.iterations.proposing.cold_start import prepare_images
from ml.points import Kind, Source
from tests.backend.annotations.tabs import LATTICE, placed, propose
from tests.backend.seats import plain_image

PROPOSED = set(map(tuple, LATTICE))
LEFT, RIGHT = ([[x, -1], [x + 51, -1], [x + 51, 81], [x, 81]] for x in (-1, 50))


def outline(part, corners, **more):
    return [{"id": 1, "outline": {"part": part, "corners": corners, **more}}]


def disputes(seat, path):
    names = ("about", "x", "y", "first", "second")
    return [tuple(one[name] for name in names) for one in seat.get(path)["disputes"]]


def reference(seat, image):
    versions = f"images/{image.pk}/versions"
    (found,) = (one for one in seat.get(versions) if one["is_reference"])
    return seat.get(f"{versions}/{found['id']}")


@pytest.fixture
def twice(seat, lead, grader, grader2):
    """twice(image, first, second) has each grader make their edits, and submit."""

    def grade(image, first, second):
        first(seat(grader).open(image)).submit()
        seat(lead).assign([image], [grader2], blind=True)
        second(seat(grader2).open(image)).submit()
        return f"images/{image.pk}/settlement"

    return grade


@pytest.fixture
def image(project):
    return plain_image(project)


@pytest.fixture
def path(twice, image):
    """The first adds a cone. The second takes one away, adds another, and nudges a third."""
    return twice(
        image, lambda tab: tab.add(50, 30), lambda tab: tab.remove(1).add(70, 50).move(12, 81, 60)
    )


def settle(seat, path, *sides, expect=None):
    version_id = seat.get(path)["first_version_id"]
    return seat.post(path, first_version_id=version_id, sides=sides, expect=expect)


def test_a_lead_settles_each_disagreement_into_one_version(seat, lead, image, path):
    boss = seat(lead)
    assert disputes(boss, path) == [
        ("point", 20, 20, "cone", None),
        ("point", 50, 30, "cone", None),
        ("point", 70, 50, None, "cone"),
    ]
    assert boss.get("agreement")["unsettled"] == 1
    settle(boss, path, "second", "first", expect=400)
    settle(boss, path, "second", "first", "second")
    assert set(boss.open(image).positions) == PROPOSED - {(20, 20)} | {(50, 30), (70, 50)}
    settled, second, first = boss.get(f"images/{image.pk}/versions")
    assert (settled["origin"], settled["is_reference"]) == ("settled", True)
    assert sorted(settled["parents"]) == [first["id"], second["id"]]
    assert boss.get("agreement")["unsettled"] == 0
    assert boss.get("second-gradings")["results"][0]["settled"]
    settle(boss, path, "first", "first", "first", expect=409)


def test_settling_undoes_no_correction_made_since(seat, lead, grader, image, path):
    seen = seat(lead).get(path)["first_version_id"]
    seat(grader).open(image).remove(1).move(2, 42, 20).submit()
    seat(lead).post(path, first_version_id=seen, sides=["first"] * 3, expect=409)
    settle(seat(lead), path, "first", "first")
    expected = PROPOSED - {(20, 20), (40, 20)} | {(42, 20), (50, 30)}
    assert set(seat(lead).open(image).positions) == expected


def test_a_cell_marked_as_either_kind_is_one_disagreement(seat, lead, image, twice):
    propose(image, kinds=(Kind.CONE, Kind.ROD))
    path = twice(image, lambda tab: tab, lambda tab: tab.set(1, placed(20, 20, Kind.ROD)))
    assert disputes(seat(lead), path) == [("point", 20, 20, "cone", "rod")]
    settle(seat(lead), path, "second")
    points = seat(lead).open(image).points.values()
    assert [one["kind"] for one in points if (one["x"], one["y"]) == (20, 20)] == [Kind.ROD]
    assert len(points) == 12
    assert seat(lead).open(image).points[1]["kind"] == Kind.ROD


def test_only_what_both_graded_is_scored_and_called_agreed(seat, lead, image, twice):
    shadow = {"part": "ungradable", "corners": [[10, 10], [50, 10], [50, 30], [10, 30]]}
    path = twice(
        image,
        lambda tab: tab,
        lambda tab: tab.remove(1).remove(2).edit(outlines=[{"id": 1, "outline": shadow}]),
    )
    settlement = seat(lead).get(path)
    assert (len(settlement["undisputed"]), settlement["grading"]["dice"]) == (10, {"cone": 1})
    assert disputes(seat(lead), path) == [("area", 30, 20, "cone", None)]


@pytest.mark.parametrize(("side", "count"), [("first", 12), ("second", 6)])
def test_a_lead_chooses_between_the_regions(seat, lead, image, twice, side, count):
    blur = outline("ungradable", RIGHT, cause="blur")
    path = twice(image, lambda tab: tab, lambda tab: tab.edit(outlines=blur))
    regions = seat(lead).get(path)
    settle(seat(lead), path, side)
    settled = reference(seat(lead), image)
    assert (settled["graded_point_count"], settled["region"]) == (count, regions[f"{side}_region"])


@pytest.mark.parametrize(("side", "rods"), [("first", []), ("second", [(70, 50)])])
def test_rods_that_one_alone_graded_are_theirs_or_are_not_counted(
    seat, lead, image, twice, side, rods
):
    path = twice(
        image,
        lambda tab: tab.add(30, 30, Kind.ROD),
        lambda tab: tab.add(70, 50, Kind.ROD).edit(kinds=["cone", "rod"]),
    )
    ((about, _, _, *graded),) = disputes(seat(lead), path)
    assert (about, graded) == ("kind", [None, "rod"])
    settle(seat(lead), path, side)
    points = reference(seat(lead), image)["points"]
    assert [(p["x"], p["y"]) for p in points if p["kind"] == "rod" and p["graded"]] == rods


def test_two_gradings_of_different_areas_do_not_agree_and_can_be_joined(seat, lead, image, twice):
    boss = seat(lead)
    path = twice(
        image,
        lambda tab: tab.edit(outlines=outline("graded", LEFT)),
        lambda tab: tab.remove(4).edit(outlines=outline("graded", RIGHT)),
    )
    # As 0.1.0 stored it.
    SecondGrading.objects.update(disagreements=0)
    upgrade = import_module("backend.grading.migrations.0003_count_disputed_areas_and_kinds")
    upgrade.count_disagreements(apps, None)
    (listed,) = boss.get("second-gradings")["results"]
    assert (listed["disagreements"], listed["dice"]) == (2, {})
    agreement = boss.get("agreement")
    assert (agreement["rows"], agreement["unsettled"]) == ([], 1)

    graders = ["first" if first else "second" for *_, first, _ in disputes(boss, path)]
    assert "No part" in settle(boss, path, *graders[::-1], expect=400)["detail"]
    settle(boss, path, *graders)
    settled = reference(boss, image)
    assert (settled["graded_point_count"], settled["region"]["graded"]) == (11, [])


def test_no_kind_counts_as_graded_where_nobody_graded_it(seat, lead, image, twice):
    path = twice(
        image,
        lambda tab: tab,
        lambda tab: tab.edit(kinds=["cone", "rod"], outlines=outline("graded", LEFT)),
    )
    refusal = settle(seat(lead), path, "second", "first", expect=400)
    assert refusal["detail"].startswith("Nobody graded the rods in the areas")


def test_a_returned_image_stays_with_its_grader_until_it_is_mended(
    seat, lead, grader, image, twice
):
    boss = seat(lead)
    boss.set(review_required=True)
    path = twice(image, lambda tab: tab.remove(1).remove(2), lambda tab: tab)
    first = boss.get(path)["first_version_id"]
    comments = [{"text": "Two are missing", "x": None, "y": None}]
    boss.post(f"images/{image.pk}/versions/{first}/return", comments=comments)
    assert boss.get("second-gradings")["results"][0]["returned"]
    settle(boss, path, "first", "first", expect=409)
    assert seat(grader).queue() == [image.pk]
    seat(grader).open(image).add(20, 20).submit()
    settle(boss, path, "second")
    assert reference(boss, image)["graded_point_count"] == 12


def test_a_lead_is_told_all_who_graded_first_and_of_unsubmitted_edits(
    seat, lead, grader, image, path
):
    seat(lead).open(image).remove(5).submit()
    seat(lead).assign([image], [grader])
    seat(grader).open(image).remove(6).sync()
    shown = seat(lead).get(path)
    assert shown["grading"]["first_graders"] == ["grader1", "lead"]
    assert shown["unsubmitted_by"] == ["grader1"]
    settle(seat(lead), path, *["first"] * 4)
    assert seat(grader).queue() == [image.pk]


def test_agreement_is_the_mean_over_images_against_the_first_grader(seat, project, viewer, twice):
    assert seat(viewer).get("agreement")["rows"] == []
    twice(plain_image(project), lambda tab: tab, lambda tab: tab)
    twice(plain_image(project), lambda tab: tab, lambda tab: tab.remove(1).remove(2).add(70, 50))
    (row,) = seat(viewer).get("agreement")["rows"]
    assert (row["method"], row["kind"], row["images"]) == ("Second grader", "cone", 2)
    # Twelve of twelve; then ten of twelve, and one more.
    assert row["true_positive_rate"]["mean"] == pytest.approx((1 + 10 / 12) / 2)
    assert row["false_discovery_rate"]["mean"] == pytest.approx((0 + 1 / 11) / 2)
    assert row["dice"]["mean"] == pytest.approx((1 + 20 / 23) / 2)
    assert row["dice"]["sd"] == pytest.approx((1 - 20 / 23) / 2**0.5)


def test_the_model_stands_beside_the_second_grader(seat, project, lead, twice, run_jobs):
    def rows():
        seat(lead).get("dashboard")
        run_jobs()
        return {row["method"]: row for row in seat(lead).get("agreement")["rows"]}

    once, again = (plain_image(project, subject="T", split="test") for _ in range(2))
    seat(lead).submit(once)
    prepare_images(project=project)
    twice(plain_image(project), lambda tab: tab, lambda tab: tab)
    found = rows()
    assert list(found) == ["Second grader", "Model, on the test images"]
    (overall,) = (
        row for row in seat(lead).get("dashboard")["scores"] if row["eccentricity"] == "all"
    )
    assert found["Model, on the test images"]["dice"]["mean"] == pytest.approx(overall["f1"])

    twice(again, lambda tab: tab, lambda tab: tab.remove(1))
    assert {method: row["images"] for method, row in rows().items()} == {
        "Second grader": 2,
        "Second grader, on test images": 1,
        "Model, on the same images": 1,
    }


def test_a_point_keeps_its_id_and_source_through_settling(seat, lead, image, path):
    boss = seat(lead)
    settle(boss, path, "second", "first", "second")
    versions = f"images/{image.pk}/versions"
    settled, second, first = (boss.get(f"{versions}/{one['id']}") for one in boss.get(versions))
    (taken,) = (point for point in second["points"] if (point["x"], point["y"]) == (70, 50))
    assert settled["points"] == [*(one for one in first["points"] if one["id"] != 1), taken]


@pytest.mark.parametrize("start", ["classical", "model"])
def test_a_proposed_point_that_settling_brings_back_is_the_detectors(
    seat, lead, image, twice, start
):
    """A model numbers these cells backwards, so the blind grader's 1 is the first grader's 12."""
    if start == "model":
        propose(image, LATTICE[::-1], origin="model")
    corner = {"classical": 1, "model": 12}[start]
    path = twice(image, lambda tab: tab.remove(corner), lambda tab: tab)
    settle(seat(lead), path, "second")
    points = seat(lead).open(image).points
    (back,) = (id_ for id_, point in points.items() if (point["x"], point["y"]) == (20, 20))
    assert (len(points), points[back]["source"]) == (12, Source.CLASSICAL)
    assert (back == 1) == (start == "classical")
