"""Teaches an area network, from nothing or from what graders drew."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ml.detection.areas.examples import Example, example, flawed, scene_of
from ml.detection.areas.network import CLASS_OF, GRADABLE, LOST, AreaNetwork, AreaNetworks, risk_of
from ml.detection.areas.scenes import UNKNOWN
from ml.detection.interface import Detector
from ml.points import Kind
from ml.regions import Cause
from ml.samples import LabelledImage

_VESSEL = CLASS_OF[Cause.VESSEL]
_CROP_CELLS, _BATCH = 48, 8
_MAX_IMAGES, _FLAWED_COPIES = 16, 24
_FINE_TUNING_STEPS, _FINE_TUNING_RATE = 150, 3e-3
# A network that gives the graders' verdict on all but this share of their retina is left alone.
_AGREES_UP_TO = 0.01


def learn_areas(
    networks: AreaNetworks, detector: Detector, images: Sequence[LabelledImage]
) -> None:
    """Fine-tunes in place, wherever the networks disagree with the graders' regions."""
    rng = np.random.default_rng(detector.card.seed % 2**32)
    # In proportion to the run, so that a short one stays short.
    steps = min(_FINE_TUNING_STEPS, 2 * detector.card.steps)
    flawed_copies = -(-_FLAWED_COPIES * steps // _FINE_TUNING_STEPS)
    graded = [
        one for one in images if Kind.CONE in one.kinds and len(one.points.of_kind(Kind.CONE))
    ]
    shuffled = [graded[index] for index in rng.permutation(len(graded))]
    sample = sorted(shuffled, key=lambda image: not image.region.ungradable)[:_MAX_IMAGES]
    for modality, network in networks.each().items():
        scenes = [scene_of(image, modality, rng) for image in sample]
        examples = [example(scene, detector, channels) for scene, channels in scenes]
        if _disagreement(network, examples) <= _AGREES_UP_TO:
            continue
        # So that images without a vessel or a lesion do not make it forget what those are.
        if detector.card.channels == (modality,):
            copies = [flawed(scenes[index % len(scenes)][0], rng) for index in range(flawed_copies)]
            examples *= -(-flawed_copies // len(examples))
            examples += [example(one, detector, {modality: one.pixels}) for one in copies]
        fit(network, examples, rng, steps=steps, rate=_FINE_TUNING_RATE)


def fit(
    network: AreaNetwork,
    examples: Sequence[Example],
    rng: np.random.Generator,
    *,
    steps: int,
    rate: float,
) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, max(steps, 20), pct_start=0.1)
    for _ in range(steps):
        crops = [_crop(examples[index], rng) for index in rng.integers(len(examples), size=_BATCH)]
        evidence, verdict = (torch.stack(part) for part in zip(*crops, strict=True))
        # In float32: in bfloat16, training dilated convolutions crashes torch on some CPUs.
        outputs = network(evidence.contiguous(memory_format=torch.channels_last))
        optimiser.zero_grad()
        _loss(outputs, verdict).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()


def _loss(outputs: Tensor, verdict: Tensor) -> Tensor:
    """Whether a cell can be graded matters more than why, and hiding lost cones costs most."""
    chances = outputs.log_softmax(1)
    counts = (verdict == GRADABLE) | (verdict == LOST)
    as_counted = torch.logaddexp(chances[:, GRADABLE], chances[:, LOST])
    whether = torch.where(counts, as_counted, chances[:, GRADABLE + 1 : LOST].logsumexp(1))
    why = chances.gather(1, verdict.clamp(min=0)[:, None])[:, 0] - whether
    weights = (verdict != UNKNOWN) + (verdict == LOST) * 1.0 + (verdict == _VESSEL) * 1.0
    return -(weights * (whether + 0.3 * why * (verdict >= 0))).sum() / weights.sum().clamp(min=1)


def _crop(one: Example, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    top, left = (rng.integers(max(side - _CROP_CELLS, 0) + 1) for side in one.verdict.shape)
    part = np.s_[..., top : top + _CROP_CELLS, left : left + _CROP_CELLS]
    axes = [axis for axis in (-1, -2) if rng.random() < 0.5]
    evidence, verdict = (
        torch.from_numpy(some[part]).flip(axes) for some in (one.evidence, one.verdict)
    )
    margins = (0, _CROP_CELLS - verdict.shape[1], 0, _CROP_CELLS - verdict.shape[0])
    return functional.pad(evidence, margins), functional.pad(verdict.long(), margins, value=UNKNOWN)


def _disagreement(network: AreaNetwork, examples: Sequence[Example]) -> float:
    wrong = judged = 0
    for one in examples:
        is_out = risk_of(network.chances(one.evidence)) > 0.5
        drawn = ~np.isin(one.verdict, (GRADABLE, LOST))
        wrong += int(np.sum((is_out != drawn) & (one.verdict != UNKNOWN)))
        judged += int(np.sum(one.verdict != UNKNOWN))
    return wrong / max(judged, 1)
