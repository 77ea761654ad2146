"""Gradient descent on the weighted cross-entropy, one image a step (the paper's section 3.3)."""

import math

import numpy as np
import torch
from torch import Tensor

from ml.detection.checkpoints import Checkpoint
from ml.detection.devices import best_device
from ml.detection.interface import Progress, Training
from ml.detection.rac_cnn.labels import Example, class_weights
from ml.detection.rac_cnn.network import RacCnn
from ml.errors import InputError

PAPER_EPOCHS = 100
QUICK_STEPS = 4000


def fit(network: RacCnn, run: Training, crop_px: int) -> int:
    """Gives the number of steps taken."""
    examples = [one for image in run.images if len((one := Example.of(image, run.card)).anchors)]
    if not examples:
        raise InputError("there is nothing to learn from: the graded regions are too small")
    device = best_device()
    network.to(device)
    as_published = run.card.preset == "paper"
    steps = run.steps or (PAPER_EPOCHS * len(examples) if as_published else QUICK_STEPS)
    optimiser = (
        torch.optim.SGD(network.parameters(), momentum=0.9, weight_decay=0.0005)
        if as_published
        else torch.optim.AdamW(network.parameters(), fused=True)
    )
    weights = torch.from_numpy(class_weights(examples)).to(device)
    checkpoint = Checkpoint(run, steps, network, optimiser)
    for step in range(checkpoint.resume(), steps):
        epoch, turn = divmod(step, len(examples))
        order = np.random.default_rng([run.card.seed, 0, epoch]).permutation(len(examples))
        example = examples[order[turn]]
        crop = example.crop(crop_px, np.random.default_rng([run.card.seed, 1, step]))
        planes, labels = (torch.from_numpy(array[None]).to(device) for array in crop)
        optimiser.param_groups[0]["lr"] = (
            paper_rate(epoch, math.ceil(steps / len(examples)))
            if as_published
            else quick_rate(step / steps)
        )
        loss = cross_entropy(network(planes), labels.long(), weights, example.unmarked)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        checkpoint.keep(step + 1)
        run.on_progress(Progress(step + 1, steps, loss.item()))
    return steps


def paper_rate(epoch: int, epochs: int) -> float:
    """From 0.1 in the first epoch to 0.0001 in the last, in equal logarithmic steps."""
    return 0.1 * 0.001 ** (epoch / max(epochs - 1, 1))


def quick_rate(share_done: float) -> float:
    return 0.003 * min(0.1 + share_done / 0.05, 1) * (1 + math.cos(math.pi * share_done)) / 2


def cross_entropy(
    logits: Tensor, labels: Tensor, weights: Tensor, unmarked: tuple[bool, ...]
) -> Tensor:
    """Equation 2, over the sum of the weights. Ungraded pixels weigh nothing.

    Where a kind was not graded, an unmarked pixel is right as either background or that kind.
    """
    log_p, classes = logits.log_softmax(1), labels.clamp(min=0)
    marked = log_p.gather(1, classes[:, None])[:, 0]
    right = torch.where(classes == 0, log_p[:, list(unmarked)].logsumexp(1), marked)
    weight = weights[classes] * (labels >= 0)
    return -(weight * right).sum() / weight.sum()
