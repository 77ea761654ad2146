import random

import pytest

from backend.annotations.models import Draft, Edit
from backend.annotations.saving import save_edits
from ml.points import Kind
from tests.backend.annotations.tabs import placed


def test_edits_to_different_points_merge(tab, grader, grader2):
    one, two = tab(grader), tab(grader2)
    one.move(1, 21, 21).add(100, 100)
    two.remove(2).add(110, 110)
    one.sync(), two.sync(), one.sync()

    assert one.points == two.points
    assert {(21, 21), (100, 100), (110, 110)} < set(one.positions)
    assert (40, 20) not in one.positions
    assert not one.clashes


def test_a_clash_keeps_both_changes_and_is_shown_to_both(tab, grader, grader2):
    one, two = tab(grader), tab(grader2)
    one.move(1, 21, 21).sync()
    two.remove(1).sync()

    assert one.sync().clashes == two.clashes == tab(grader).sync().clashes
    assert two.clashes == [
        {
            "point": 1,
            "twin": None,
            "x": 21,
            "y": 21,
            "earlier": {"author": "grader1", "state": placed(21, 21)},
            "later": {"author": "grader2", "state": None},
        }
    ]


def test_edits_from_before_and_while_a_save_waits_for_its_lock_both_clash(tab, grader, grader2):
    one, two = tab(grader), tab(grader2)
    one.move(1, 21, 21).sync()
    as_read = Draft.objects.get()
    one.move(2, 41, 21).sync()
    saved = save_edits(draft=as_read, user=grader2, edits=two.remove(1).remove(2).unsent)
    assert [clash["point"] for clash in saved.clashes] == [1, 2]


def test_a_clash_holds_up_a_submit_until_it_is_settled(tab, grader, grader2):
    one, two = tab(grader), tab(grader2)
    one.move(1, 21, 21).sync()
    # The second move follows from the first, yet must not hide the clash.
    two.move(1, 19, 19).move(1, 18, 18).sync()
    assert two.try_to_submit().status_code == 409

    assert two.edit(settled=[1]).submit()["moved"] == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lambda tab: tab.remove(1), lambda tab: tab.remove(1)),
        (lambda tab: tab.move(1, 21, 21), lambda tab: tab.move(1, 21, 21)),
        (lambda tab: tab.move(1, 21, 21), lambda tab: tab.sync().remove(1)),
        (lambda tab: tab.add(100, 100), lambda tab: tab.add(103, 100, Kind.ROD)),
        (lambda tab: tab, lambda tab: tab.move(1, 21, 21).move(1, 22, 22).remove(1)),
    ],
    ids=["both delete", "both agree", "seen first", "neighbours", "one's own edits"],
)
def test_no_clash_is_made_up(tab, grader, grader2, first, second):
    one, two = tab(grader), tab(grader2)
    first(one).sync()
    assert not second(two).sync().clashes


def test_two_marks_on_one_cell_clash_until_one_is_deleted(tab, grader, grader2):
    one, two = tab(grader), tab(grader2)
    one.add(99.9, 100).sync()
    (clash,) = two.add(100.4, 100.2).sync().clashes

    assert two.points[clash["twin"]] == placed(99.9, 100)
    assert two.points[clash["point"]] == placed(100.4, 100.2)
    assert not two.remove(clash["twin"]).sync().clashes


@pytest.mark.parametrize("seed", range(8))
def test_however_edits_interleave_each_counts_once_and_no_overwrite_is_silent(
    tab, grader, grader2, seed
):
    chance = random.Random(seed)
    tabs = [tab(grader), tab(grader2), tab(grader)]
    expected, made, overwritten = dict(tabs[0].points), [], set()

    def send(opened):
        """What the server should make of these edits, worked out from whole states."""
        for edit in opened.unsent:
            if edit not in made:
                made.append(edit)
                (change,) = edit["changes"]["points"]
                if expected.pop(change["id"], None) not in (change["before"], change["after"]):
                    overwritten.add(change["id"])
                expected.update({change["id"]: change["after"]} if change["after"] else {})

    for step in range(45):
        opened, action = chance.choice(tabs), chance.random()
        if action < 0.15:
            opened.add(100 + step, 3 * step)
        elif action < 0.5:
            opened.move(chance.choice(list(opened.points)), step + 0.5, chance.uniform(0, 90))
        elif action < 0.65:
            opened.remove(chance.choice(list(opened.points)))
        else:
            send(opened)
            # Sometimes the answer is lost, and the edits stay in the outbox.
            opened.send() if action < 0.8 else opened.sync()
    for opened in tabs * 2:
        send(opened)
        opened.sync()

    assert all(opened.points == expected for opened in [*tabs, tab(grader)])
    assert list(Edit.objects.values_list("key", flat=True)) == [edit["key"] for edit in made]
    assert {clash["point"] for clash in tabs[0].clashes} == overwritten
