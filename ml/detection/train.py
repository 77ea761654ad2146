"""Trains a model of any architecture, and keeps the record of what it learned from."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ml.detection.card import ModelCard, pixel_checksum, read_card
from ml.detection.direction import left_to_right
from ml.detection.interface import Parent, Progress, Training
from ml.detection.recipes import ARCHITECTURES, DEFAULT_ARCHITECTURE, resolve
from ml.errors import InputError
from ml.points import Kind
from ml.samples import LabelledImage, Modality, channels_to_read

if TYPE_CHECKING:
    from ml.detection.areas.network import AreaNetworks
    from ml.detection.model import Model


def train(
    images: Sequence[LabelledImage],
    held_out: Sequence[LabelledImage] = (),
    *,
    architecture: str = DEFAULT_ARCHITECTURE,
    preset: str | None = None,
    options: Mapping[str, str] | None = None,
    channels: Sequence[Modality] | None = None,
    parent: Path | None = None,
    seed: int = 0,
    steps: int | None = None,
    simulated: bool = False,
    on_progress: Callable[[Progress], None] = lambda _: None,
    checkpoint: Path | None = None,
    areas: "AreaNetworks | None" = None,
    replay: Sequence[LabelledImage] = (),
) -> "Model":
    """Learns from `images`, and tunes thresholds on `held_out` (or, with none, on `images`).

    The model reads `channels`: by default confocal and split detection, as far as every image has
    them. It finds the kinds that were graded. A `parent` of another architecture is passed over.
    `on_progress` may raise to cancel. A `checkpoint` of the same run is resumed, and kept current.
    The area networks start as the parent's or the starters', and learn from the images' regions,
    unless `areas` gives some to take as they are. Those of `replay` that show all the kinds are
    learned from too, but not recorded.
    """
    # These load torch, which the web process must not.
    from ml.detection.areas.training import learn_areas
    from ml.detection.devices import memory_explained
    from ml.detection.model import Model, area_networks, cell_weights
    from ml.detection.weights import read_weights

    preset, options = resolve(architecture, preset, options)
    kinds = tuple(kind for kind in Kind if any(_teaches(image, kind) for image in images))
    if not kinds:
        raise InputError("there is nothing to learn from: no image has a mark in its graded region")
    seen = [*images, *held_out]
    channels = shared_channels(seen, channels)
    ancestor = read_card(parent) if parent else None
    if ancestor is None or ancestor.architecture != architecture:
        parent, ancestor = None, ModelCard(architecture=architecture, channels=channels)
    trained, tuned = (
        {pixel_checksum(image.channels[one]) for image in part for one in channels}
        for part in (images, held_out)
    )
    trained |= {*ancestor.pixel_checksums} - {*ancestor.held_out_checksums}
    tuned |= {*ancestor.held_out_checksums}
    card = ModelCard(
        architecture=architecture,
        channels=channels,
        kinds=kinds,
        options=options,
        preset=preset,
        seed=seed,
        fine_tuned=parent is not None,
        subjects=tuple(sorted({image.subject for image in seen}.union(ancestor.subjects))),
        pixel_checksums=tuple(sorted(trained | tuned)),
        held_out_checksums=tuple(sorted(tuned - trained)),
        simulated=simulated or ancestor.simulated,
        credit=ancestor.credit,
    )
    weights = read_weights(parent) if parent else {}
    start = Parent(ancestor, cell_weights(weights)) if parent else None
    images, held_out = ([left_to_right(image) for image in part] for part in (images, held_out))
    replay = [one for one in replay if all(_teaches(one, kind) for kind in kinds)]
    run = Training(images, held_out, card, start, steps, on_progress, checkpoint, replay)
    with memory_explained():
        cells = import_module(ARCHITECTURES[architecture].module).train(run)
    if areas is None:
        areas = area_networks(card, weights)
        learn_areas(areas, cells, images)
    return Model(cells, areas)


def _teaches(image: LabelledImage, kind: Kind) -> bool:
    marks = image.points.of_kind(kind).xy
    return kind in image.kinds and bool(image.region.contains(marks, image.shape).any())


def shared_channels(
    images: Sequence[LabelledImage], asked: Sequence[Modality] | None
) -> tuple[Modality, ...]:
    """What a model of these images reads."""
    shared = [one for one in Modality if all(one in image.channels for image in images)]
    if asked:
        for image in images:
            if missing := [one.value for one in asked if one not in image.channels]:
                raise InputError(f"{image.name}: has no {missing[0]} channel to train on")
        return tuple(one for one in shared if one in asked)
    if not shared:
        raise InputError("the images share no channel: train on one modality at a time")
    return channels_to_read(shared)
