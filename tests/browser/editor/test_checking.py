import re

import numpy as np
import pytest
from playwright.sync_api import expect

from ml.points import Points
from tests.browser.editor.conftest import nearest, propose
from tests.browser.fixtures import assert_accessible


def test_the_doubt_walk_mends_a_missed_cone_and_a_double_mark_with_one_key_each(image, grade):
    truth = image.sample.points.xy
    missed, doubled = nearest(truth, (40, 110)), nearest(truth, (110, 40))
    near_misses = Points.at(missed, score=0.99)
    propose(image, without=[missed], extra=[doubled + np.array([1.5, 0])], near_misses=near_misses)
    editor = grade(image)
    card = editor.page.get_by_role("region", name="Doubt walk")
    editor.press("d")
    expect(card).to_contain_text("errors probably remain")
    for step in (1, 2):
        expect(card).to_contain_text(f"Place {step} of")
        centre, _ = editor.view
        is_missed = np.hypot(*(centre - missed)) < 0.1
        assert is_missed or np.hypot(*(centre - doubled)) < 2
        expect(card).to_contain_text("nearly marked" if is_missed else "very close")
        editor.press("y" if is_missed else "n")
    assert editor.distance_to_mark(missed) < 0.1
    assert len(editor.saved().points) == len(truth)

    editor.press("Control+z")
    expect(card).to_contain_text("Place 2")
    assert abs(len(editor.saved().points) - len(truth)) == 1
    assert_accessible(editor.page)


def test_an_answered_doubt_is_not_asked_again(image, grade):
    propose(image, without=[(40, 110), (110, 40)])
    editor = grade(image)
    card = editor.page.get_by_role("region", name="Doubt walk")
    editor.press("d")
    expect(card).to_contain_text("gap")
    first, _ = editor.view
    editor.press("n")
    second, _ = editor.view
    editor.expect_saved()
    editor.page.reload()
    editor.settle()
    editor.press("d")
    expect(card).to_be_visible()
    assert editor.view[0] == pytest.approx(second)
    assert np.hypot(*(first - second)) > 5


def test_the_doubt_walk_ends_and_says_what_probably_remains(image, grade):
    propose(image, without=[(40, 110)])
    editor = grade(image)
    card = editor.page.get_by_role("region", name="Doubt walk")
    editor.press("d")
    expect(card).to_contain_text("Place 1 of")
    places = int(re.search(r"of (\d+)", card.inner_text())[1])
    assert places < len(image.sample.points) / 10
    editor.press(*["y"] * places)
    expect(card).to_be_hidden()
    expect(editor.page.get_by_text(re.compile("No further place.*remain"))).to_be_visible()


def test_the_grid_goes_square_by_square_and_remembers(image, grade):
    propose(image)
    editor = grade(image)
    editor.press("x")
    assert editor.view[0] == pytest.approx((24.5, 24.5))
    editor.press("x", "x")
    assert editor.view[0] == pytest.approx((124.5, 24.5))
    editor.expect_saved()
    editor.page.reload()
    expect(editor.page.get_by_text("2 of 9 squares checked")).to_be_visible()
    editor.settle()
    editor.press(*"x" * 8)
    expect(editor.page.get_by_text("Every square is checked.")).to_be_visible()
