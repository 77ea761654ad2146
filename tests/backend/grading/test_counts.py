"""Each page counts an image's points and corrections as its picture draws them."""

from importlib import import_module

import pytest
from django.apps import apps

from backend.annotations.models import NetCorrections, Version
from ml.points import Kind
from tests.backend.annotations.tabs import placed
from tests.backend.seats import plain_image

LEFT_HALF = {"part": "graded", "corners": [[0, 0], [50, 0], [50, 79], [0, 79]]}
CHANGES = ("added", "moved", "removed", "relabelled")


@pytest.fixture
def image(project):
    return plain_image(project)


def test_only_checked_points_are_counted_and_drawn_as_checked(seat, lead, grader, image):
    boss, path = seat(lead), f"images/{image.pk}"
    boss.set(review_required=True)
    tab = seat(grader).open(image).edit(outlines=[{"id": 1, "outline": LEFT_HALF}])
    # Six of the twelve lie in the region, and one of those is a rod where only cones are graded.
    version = f"{path}/versions/{tab.set(1, placed(20, 20, Kind.ROD)).submit()['id']}"
    (waiting,) = boss.get("review")["oldest"]
    boss.post(f"{version}/approve")
    for shown in (waiting, boss.get("images")["results"][0], boss.get(f"{path}/versions")[0]):
        assert (shown["graded_point_count"], shown["point_count"]) == (5, 12)
    assert sum(point["graded"] for point in boss.get(version)["points"]) == 5
    drawn = boss.get(f"{version}/comparison")
    assert (len(drawn["unchanged_cones"]), len(drawn["ungraded"])) == (5, 6)


def test_graders_agree_only_on_what_both_checked(seat, lead, grader, grader2, image):
    seat(grader).submit(image)
    seat(lead).assign([image], [grader2], blind=True)
    seat(grader2).open(image).edit(outlines=[{"id": 1, "outline": LEFT_HALF}]).remove(1).submit()
    settlement = seat(lead).get(f"images/{image.pk}/settlement")
    assert (len(settlement["undisputed"]), settlement["uncompared"]) == (5, [])
    disputes = [(each["about"], len(each["marks"])) for each in settlement["disputes"]]
    assert disputes == [("area", 6), ("point", 0)]


def test_the_list_of_corrections_agrees_with_their_picture(seat, lead, grader, grader2, image):
    boss, path = seat(lead), f"images/{image.pk}"

    def corrections():
        (listed,) = boss.get("dashboard/images", figure="corrections")["images"]
        layers = boss.get(f"dashboard/{path}", figure="corrections")["layers"]
        drawn = {change: len(layers[change]) for change in CHANGES if layers[change]}
        assert listed["value"] == sum(drawn.values())
        return drawn

    tab = seat(grader).open(image)
    for id_, x in ((1, 21), (2, 41), (3, 61)):
        tab.remove(id_).add(x, 20)
    first = tab.submit()
    assert corrections() == {"added": first["added"], "removed": first["removed"]}
    assert (first["added"], first["removed"]) == (3, 3)

    seat(grader).open(image).remove(5).remove(6).move(7, 61, 41).submit()
    assert corrections() == {"added": 3, "moved": 1, "removed": 5}
    boss.post(f"{path}/versions/{first['id']}/restore", key="back")
    assert corrections() == {"added": 3, "removed": 3}

    boss.assign([image], [grader2], blind=True)
    seat(grader2).open(image).remove(12).submit()
    standing = boss.get(f"{path}/settlement")["first_version_id"]
    boss.post(f"{path}/settlement", first_version_id=standing, sides=["second"])
    assert corrections() == {"added": 3, "removed": 4}


def test_an_upgrade_counts_earlier_versions_as_new_ones_are_counted(seat, grader, image):
    def counts():
        return list(Version.objects.order_by("pk").values("graded_point_count", *net))

    net = [f"net_corrections__{change}" for change in CHANGES]
    seat(grader).open(image).remove(1).add(21, 20).submit()
    seat(grader).open(image).edit(outlines=[{"id": 1, "outline": LEFT_HALF}]).remove(2).submit()
    expected = counts()
    assert [list(row.values()) for row in expected] == [[12, 1, 0, 1, 0], [5, 1, 0, 2, 0]]
    NetCorrections.objects.all().delete()
    Version.objects.update(graded_point_count=0)
    migration = import_module("backend.annotations.migrations.0004_count_stored_versions")
    migration.count_stored_versions(apps, None)
    assert counts() == expected
