import zlib
from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.detection.card import ModelCard, pixel_checksum
from ml.holdout import Basis, hold_out
from ml.points import Kind, Points
from ml.samples import LabelledImage, Modality

GRID = Points.at([(x, y) for x in range(5, 60, 5) for y in range(5, 30, 5)])


def image(subject, location="", repeat=0):
    name = f"{subject}-{location}-{repeat}"
    pixels = np.random.default_rng(zlib.crc32(name.encode())).random((32, 64))
    return LabelledImage(name, subject, {Modality.CONFOCAL: pixels}, GRID, location=location)


def subjects(*names):
    return [image(name, place, repeat) for name in names for place in "LR" for repeat in (0, 1)]


def card(trained, held_out=()):
    def checksums(images):
        return [pixel_checksum(one.channels[Modality.CONFOCAL]) for one in images]

    return ModelCard(
        architecture="aa-unet",
        channels=[Modality.CONFOCAL],
        subjects=sorted({one.subject for one in [*trained, *held_out]}),
        pixel_checksums=checksums([*trained, *held_out]),
        held_out_checksums=checksums(held_out),
    )


def who(images):
    return {one.subject for one in images}


def test_a_fifth_of_the_subjects_are_held_out_whole_in_whatever_order_they_come():
    images = subjects(*"abcdefghij")

    split = hold_out(images)

    assert (split.basis, split.fair, len(who(split.held_out))) == (Basis.SUBJECTS, True, 2)
    assert not who(split.held_out) & who(split.training)
    assert len(split.held_out) + len(split.training) == len(images)
    assert who(hold_out(images[::-1]).held_out) == who(split.held_out)


def test_with_one_subject_the_repeats_of_a_location_stay_together():
    split = hold_out(subjects("a"))

    assert (split.basis, split.fair) == (Basis.LOCATIONS, True)
    assert {one.location for one in split.held_out}.isdisjoint(
        one.location for one in split.training
    )


def test_with_one_location_each_mark_is_either_learned_or_judged():
    split = hold_out([image("a", "L", 0), image("a", "L", 1)])

    assert split.basis is Basis.STRIP
    for learned, judged in zip(split.training, split.held_out, strict=True):
        left, right = (one.region.contains(GRID.xy, one.shape) for one in (learned, judged))
        assert (left != right).all()
        assert 0.1 < right.mean() < 0.3


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.permutations("abcdefgh"))
def test_as_a_project_grows_held_out_subjects_stay_and_were_never_trained_on(order):
    earlier, trained, held = [], set(), set()
    for count in range(1, len(order) + 1):
        split = hold_out(subjects(*order[:count]), earlier)
        trained |= set(who(split.training))
        if count >= 3:
            assert split.basis is Basis.SUBJECTS
            assert held <= who(split.held_out)
            assert not trained & who(split.held_out)
            held = who(split.held_out)
        earlier = [card(split.training, split.held_out)]


def test_a_subject_that_an_ancestor_knows_from_other_images_is_not_held_out():
    for newcomer in "abc":
        ancestor = card([image(name, "elsewhere") for name in "abc" if name != newcomer])

        assert who(hold_out(subjects(*"abc"), [ancestor]).held_out) == {newcomer}


def test_when_an_ancestor_has_trained_on_everything_the_hold_out_is_called_unfair():
    images = subjects(*"abc")

    split = hold_out(images, [card(images)])

    assert (split.basis, split.fair) == (Basis.LOCATIONS, False)


def test_an_unmastered_subject_is_both_learned_and_judged():
    images = subjects(*"abcde")
    for hard in "abcde":
        split = hold_out(images, unmastered={hard})

        assert who(split.held_out) & who(split.training) == {hard}
        assert len(who(split.held_out)) == 2
        assert sorted([*split.held_out, *split.training], key=images.index) == images


def test_the_only_subject_with_rods_is_never_held_out():
    both = Points.joined([GRID, Points.at(GRID.xy + 2, kind=Kind.ROD)])
    for owner in "abc":
        images = [
            replace(one, points=both, kinds=(Kind.CONE, Kind.ROD)) if one.subject == owner else one
            for one in subjects(*"abc")
        ]

        assert owner not in who(hold_out(images).held_out)


def test_a_subject_without_marks_cannot_be_the_judge():
    for blank in "abc":
        images = [
            replace(one, points=Points.empty()) if one.subject == blank else one
            for one in subjects(*"abc")
        ]

        assert blank not in who(hold_out(images).held_out)
