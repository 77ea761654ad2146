from dataclasses import replace

import numpy as np
import pytest
import torch

from ml.detection.card import ModelCard
from ml.detection.rac_cnn.fitting import cross_entropy, paper_rate
from ml.detection.rac_cnn.labels import UNGRADED, Example, class_weights, label_map
from ml.points import Kind, Points
from ml.regions import Region
from ml.samples import LabelledImage, Modality

KINDS = (Kind.CONE, Kind.ROD)
CARD = ModelCard(architecture="rac-cnn", channels=[Modality.CONFOCAL], kinds=KINDS)
IMAGE = LabelledImage(
    "a",
    "s",
    {Modality.CONFOCAL: np.random.default_rng(0).random((20, 30))},
    Points.at([(10.4, 9.6), (10.2, 10.7), (25.5, 3.5)], kind=[Kind.CONE, Kind.ROD, Kind.ROD]),
    kinds=KINDS,
)


def test_cones_are_discs_and_rods_are_blocks_that_win_overlaps():
    labels = label_map(IMAGE, KINDS)

    assert np.bincount(labels.ravel()).tolist() == [600 - 41, 37 - 4, 8]
    assert (labels[10:12, 10:12] == 2).all()
    assert (labels[3:5, 25:27] == 2).all()
    assert labels[10, 6:8].tolist() == [0, 1]


def test_a_disc_at_a_corner_does_not_wrap_round():
    assert label_map(replace(IMAGE, points=Points.at([(0, 0)])), KINDS).sum() == 13


def test_class_weights_balance_each_kind_against_the_background():
    assert class_weights([Example.of(IMAGE, CARD)]) == pytest.approx([1, 559 / 33, 559 / 8])


def test_a_small_image_is_padded_with_pixels_that_have_no_label():
    planes, labels = Example.of(IMAGE, CARD).crop(200, np.random.default_rng(0))

    assert planes.shape == (1, 200, 200)
    assert (labels != UNGRADED).sum() == 600


def gradient(image):
    example = Example.of(image, CARD)
    logits = torch.zeros(1, 3, *image.shape, requires_grad=True)
    labels = torch.from_numpy(example.labels[None]).long()
    cross_entropy(logits, labels, torch.ones(3), example.unmarked).backward()
    return logits.grad[0]


def test_nothing_is_learned_outside_the_graded_region():
    pull = gradient(replace(IMAGE, region=Region((((-1, -1), (14.5, -1), (14.5, 20), (-1, 20)),))))

    assert pull[:, :, :15].all()
    assert not pull[:, :, 15:].any()


def test_an_image_graded_for_cones_alone_does_not_teach_that_there_are_no_rods():
    background, _, rod = gradient(replace(IMAGE, kinds=(Kind.CONE,)))

    assert torch.equal(rod, background)
    assert gradient(IMAGE)[2, 0, 0] > 0


def test_the_published_rate_falls_logarithmically():
    assert [paper_rate(epoch, 100) for epoch in (0, 33, 99)] == pytest.approx([0.1, 0.01, 0.0001])
