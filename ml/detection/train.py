"""Trains a model of any architecture, and keeps the record of what it learned from."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path

from ml.detection.card import ModelCard, pixel_checksum, read_card
from ml.detection.interface import Progress, TrainedDetector, Training
from ml.detection.recipes import ARCHITECTURES, DEFAULT_ARCHITECTURE, resolve
from ml.errors import InputError
from ml.points import Kind
from ml.samples import LabelledImage, Modality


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
) -> TrainedDetector:
    """Learns from `images`, and tunes thresholds on `held_out` (or, with none, on `images`).

    The model reads `channels`: by default confocal and split detection, as far as every image has
    them. It finds the kinds that were graded. A `parent` of another architecture is passed over.
    `on_progress` may raise to cancel. A `checkpoint` of the same run is resumed, and kept current.
    """
    preset, options = resolve(architecture, preset, options)
    kinds = tuple(kind for kind in Kind if any(_teaches(image, kind) for image in images))
    if not kinds:
        raise InputError("there is nothing to learn from: no image has a mark in its graded region")
    seen = [*images, *held_out]
    channels = _channels(seen, channels)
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
    run = Training(images, held_out, card, parent, steps, on_progress, checkpoint)
    return import_module(ARCHITECTURES[architecture].module).train(run)


def _teaches(image: LabelledImage, kind: Kind) -> bool:
    marks = image.points.of_kind(kind).xy
    return kind in image.kinds and bool(image.region.contains(marks, image.shape).any())


def _channels(
    images: Sequence[LabelledImage], asked: Sequence[Modality] | None
) -> tuple[Modality, ...]:
    shared = [one for one in Modality if all(one in image.channels for image in images)]
    if asked:
        for image in images:
            if missing := [one.value for one in asked if one not in image.channels]:
                raise InputError(f"{image.name}: has no {missing[0]} channel to train on")
        return tuple(one for one in shared if one in asked)
    if not shared:
        raise InputError("the images share no channel: train on one modality at a time")
    return tuple(one for one in shared if one is not Modality.DARK_FIELD) or tuple(shared)
