"""Label maps and class weights (the paper's section 3.2), and the crops that are trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ml.detection.card import ModelCard
from ml.detection.intensity import standardise, without_padding
from ml.points import Kind
from ml.samples import LabelledImage

# Class 0 is the background, and the card's kinds follow.
UNGRADED = -1
CONE_RADIUS_PX = 3.5
_DISC = np.array(
    [(x, y) for x in range(-3, 4) for y in range(-3, 4) if np.hypot(x, y) <= CONE_RADIUS_PX]
)
_BLOCK = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])


def label_map(image: LabelledImage, kinds: Sequence[Kind]) -> NDArray[np.int8]:
    labels = np.zeros(image.shape, np.int8)
    # Rods are drawn last, and so win overlaps.
    for kind in sorted(kinds, key=lambda kind: kind.traits.fills_gaps):
        if kind in image.kinds:
            rounded, stamp = (np.floor, _BLOCK) if kind.traits.fills_gaps else (np.rint, _DISC)
            xy = (rounded(image.points.of_kind(kind).xy)[:, None] + stamp).reshape(-1, 2)
            x, y = xy[((xy >= 0) & (xy < image.shape[::-1])).all(axis=1)].astype(np.intp).T
            labels[y, x] = 1 + kinds.index(kind)
    labels[~image.region.mask(image.shape)] = UNGRADED
    return labels


@dataclass(frozen=True, eq=False)
class Example:
    planes: NDArray[np.float32]  # channel, row, column
    labels: NDArray[np.int8]
    # For each class, whether unmarked pixels may belong to it: a kind that was not graded may.
    unmarked: tuple[bool, ...]
    # Some graded pixels, as (row, column), for crops to be placed over.
    anchors: NDArray[np.intp]

    @classmethod
    def of(cls, image: LabelledImage, card: ModelCard) -> Self:
        planes = [standardise(without_padding(image.channels[one])) for one in card.channels]
        labels = label_map(image, card.kinds)
        unmarked = (True, *(kind not in image.kinds for kind in card.kinds))
        return cls(np.stack(planes), labels, unmarked, np.argwhere(labels[::4, ::4] >= 0) * 4)

    def crop(
        self, side_px: int, random: np.random.Generator
    ) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
        """A random square, upside down half the time, and padded if the image is smaller."""
        anchor = self.anchors[random.integers(len(self.anchors))]
        furthest = np.maximum(np.array(self.labels.shape) - side_px, 0)
        top, left = np.clip(anchor - random.integers(side_px, size=2), 0, furthest)
        rows, columns = slice(top, top + side_px), slice(left, left + side_px)
        order = random.choice([1, -1])
        planes, labels = (
            self.planes[:, rows, columns][:, ::order],
            self.labels[rows, columns][::order],
        )
        missing = [(0, side_px - size) for size in labels.shape]
        return padded(planes, missing), np.pad(labels, missing, constant_values=UNGRADED)


def padded(planes: NDArray[Any], missing: Sequence[tuple[int, int]]) -> NDArray[np.float32]:
    # Mirrored, not blank: the network normalises by the statistics of all that it is shown.
    return np.pad(planes, [(0, 0), *missing], mode="symmetric")


def class_weights(examples: Sequence[Example]) -> NDArray[np.float32]:
    """Equation 1: background pixels over a class's pixels, in the images where it was graded."""
    classes = len(examples[0].unmarked)
    pixels = np.array(
        [np.bincount(one.labels[one.labels >= 0], minlength=classes) for one in examples]
    )
    graded = ~np.array([one.unmarked for one in examples])
    weights = (pixels[:, :1] * graded).sum(axis=0) / np.maximum(pixels.sum(axis=0), 1)
    return np.where(weights > 0, weights, 1).astype(np.float32)
