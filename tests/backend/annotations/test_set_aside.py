"""Edits that a restore replaced are offered back to their author, and an open editor is told."""

import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.backend.annotations.tabs import image_url

SHADOW = {"part": "ungradable", "corners": [[0, 0], [30, 0], [0, 30]]}
SMEAR = {"part": "ungradable", "corners": [[90, 90], [130, 90], [90, 130]], "cause": "blur"}


@pytest.fixture
def restore(api, lead, image):
    def restore_version(version):
        url = f"{image_url(image)}/versions/{version['id']}/restore"
        assert api(lead).post(url, {"key": f"restore {random.random()}"}).status_code == 200

    return restore_version


def offer(tab):
    return {
        name: part for name, part in tab.client.get(f"{tab.url}/set-aside").json().items() if part
    }


def put_back(tab):
    return tab.sync().edit(**offer(tab)).sync()


def outlines(tab):
    tab.load()
    return [listed["outline"] for listed in tab.header["outlines"]]


def test_each_grader_gets_back_only_their_own_work(tab, restore, grader, grader2):
    one = tab(grader).edit(outlines=[{"id": 7, "outline": SHADOW}])
    first = one.submit()
    one.remove(12).submit()
    one.remove(1).move(2, 43, 22).add(110, 110).edit(kinds=["cone", "rod"])
    one.edit(outlines=[{"id": 7, "outline": None}, {"id": 8, "outline": SMEAR}]).sync()
    two = tab(grader2).remove(3).sync()
    restore(first)

    positions = set(put_back(one).positions)
    assert {(43, 22), (110, 110), (60, 20), (80, 60)} <= positions
    assert len(positions) == 12
    assert (outlines(one), one.header["kinds"]) == ([SMEAR], ["cone", "rod"])
    assert not offer(one)
    assert set(put_back(two).positions) == positions - {(60, 20)}
    authors = {each["username"]: each["corrections"] for each in one.submit()["authors"]}
    assert authors == {"grader1": 3, "grader2": 1}


def test_the_offer_outlasts_another_restore_and_ends_when_it_is_declined(tab, restore, grader):
    one = tab(grader)
    first = one.submit()
    one.remove(1).sync()
    restore(first), restore(first)
    assert len(offer(one)["points"]) == 1
    assert one.client.delete(f"{one.url}/set-aside").status_code == 204
    assert not offer(one)


def test_nothing_is_offered_that_the_new_marks_have(tab, restore, grader, image):
    one = tab(grader)
    one.remove(1).move(2, 50, 30).add(110, 110).edit(outlines=[{"id": 8, "outline": SMEAR}]).sync()
    restore(tab(grader).submit())
    assert not offer(one)
    one.sync().remove(4).move(5, 30, 50).add(120, 20).sync()
    restore({"id": image.versions.get(number=1).pk})
    restore({"id": image.versions.get(origin="set_aside").pk})
    assert not offer(one)


@pytest.mark.parametrize("seed", range(10))
def test_saved_and_late_edits_together_come_to_what_the_grader_had(tab, restore, grader, seed):
    """The restore brings the marks that the edits began from, at any moment among them."""
    rng, one = random.Random(seed), tab(grader)
    first = one.submit()
    free = rng.sample([(x, y) for x in range(20, 150, 20) for y in range(80, 150, 20)], 12)
    last_saved = rng.randrange(12)
    for step in range(12):
        id_ = rng.choice(list(one.points)[-4:])
        action = rng.choice(["add", "move", "remove"])
        arguments = {"add": free[step], "move": (id_, *free[step]), "remove": (id_,)}
        getattr(one, action)(*arguments[action])
        if step == last_saved:
            one.sync()
            restore(first)
    wanted = one.positions
    assert put_back(one).positions == wanted


def test_a_poll_tells_of_a_submit_and_reads_no_marks(tab, grader, grader2):
    one = tab(grader)
    assert one.opened["situation"]["version"] == 0
    tab(grader2).submit()
    with CaptureQueriesContext(connection) as queries:
        told = one.client.get(f"{one.url}/edits", {"since": one.revision}).json()["situation"]
    assert (told["version"], told["status"]) == (1, "checked")
    statements = [query["sql"] for query in queries]
    assert len(statements) <= 7
    assert all(sql.startswith("SELECT") and '."points"' not in sql for sql in statements)
