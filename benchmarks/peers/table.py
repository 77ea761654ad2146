"""Table 1 of Kulyabin et al. (2024) on the confocal validation images, once the peers have run."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks import cunefare
from benchmarks.detection import scores
from benchmarks.markdown import print_table
from benchmarks.models import trained
from benchmarks.peers.protocol import WORK
from ml.detection.aa_unet import model
from ml.detection.interface import Detector
from ml.detection.model import cell_weights
from ml.detection.weights import read_weights
from ml.points import Points
from ml.samples import Modality
from ml.scoring import Score, f1_interval, score_image, summarise

validation = partial(cunefare.load, Modality.CONFOCAL, "validation")


def scored(found: list[Points]) -> list[Score]:
    pairs = zip(validation(), found, strict=True)
    return [score_image(image.points, points, image.shape) for image, points in pairs]


def peer_scores(peer: str) -> list[Score]:
    with np.load(WORK / peer / "validation.npz") as found:
        return scored([Points.at(found[image.name]) for image in validation()])


def own_scores(detector: Detector) -> list[Score]:
    return scores(detector, validation())


def figures(each: list[Score]) -> list[str]:
    summary = summarise(each)
    interval = f1_interval(each, [image.subject for image in validation()]) or ()
    return [
        *(f"{rate:.4f}" for rate in (summary.recall, summary.precision, summary.f1)),
        " to ".join(f"{end:.4f}" for end in interval),
        f"{summary.mean_distance_px:.2f}",
        f"{(summary.false_positives + summary.false_negatives) / summary.images:.1f}",
    ]


def own_figures(attention: str, readout: str) -> list[str]:
    name = "confocal" if attention == "on" else "confocal-without-attention"
    training = cunefare.load(Modality.CONFOCAL, "training")
    card = trained(name, training, options={"attention": attention}).card
    weights = cell_weights(read_weights(cunefare.WORK / "models" / f"{name}.safetensors"))
    options = {**card.options, "readout": readout}
    return figures(own_scores(model.load(card.replace(options=options), weights)))


def rows() -> Iterator[list[str]]:
    for peer in ("StarDist", "Cellpose"):
        yield [peer, *figures(peer_scores(peer.lower()))]
    for attention in ("on", "off"):
        for readout in ("heat-map", "flows"):
            measure = partial(own_figures, attention, readout)
            result = cunefare.remembered(f"peers/attention-{attention}-{readout}", measure)
            yield [f"Coneloop, attention {attention}, centres from the {readout}", *result]


if __name__ == "__main__":
    columns = ["Recall", "Precision", "F1", "95% interval", "Distance, px", "Corrections"]
    print_table(["Model", *columns], rows())
