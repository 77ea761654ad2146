"""What is worked out once for each training image: its marks' spacing, and its polarity."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ml.cells import local_spacing_px
from ml.detection.peaks import values_at
from ml.points import Kind
from ml.samples import LabelledImage, Modality

_NEAR_MARKS = 24
_RANDOM_PLACES = 2000


@dataclass(frozen=True, eq=False)
class MarksOfKind:
    """One kind's marks in one image."""

    xy: NDArray[np.float64]
    tree: KDTree
    spacing_px: NDArray[np.float64]

    def spacing_near_px(self, place: NDArray[np.float64]) -> float | None:
        if len(self.xy) < 3:
            return None
        _, near = self.tree.query(place, k=min(_NEAR_MARKS, len(self.xy)))
        return float(np.median(self.spacing_px[near]))


class TrainingImage:
    """A labelled image, with what cutting crops from it needs."""

    def __init__(self, image: LabelledImage) -> None:
        self.image = image
        self.graded_area = image.region.geometry(image.shape)
        shapely.prepare(self.graded_area)
        graded = image.points[image.region.contains(image.points.xy, image.shape)]
        self.marks = {kind: _marks(graded.of_kind(kind).xy) for kind in image.kinds}
        self.slope = self._slope()
        # Crops are centred on marks and on random graded places, since empty retina teaches too.
        self.places = np.concatenate([graded.xy, self._random_places(len(graded))])

    def _slope(self) -> float:
        """Positive if split detection is brighter to the right of the cones, and 0 if unknown."""
        cones = self.marks.get(Kind.CONE)
        if Modality.SPLIT not in self.image.channels or cones is None:
            return 0.0
        pixels = self.image.channels[Modality.SPLIT]
        step = np.outer(np.maximum(0.15 * cones.spacing_px, 1), [1, 0])
        right, left = (values_at(pixels, cones.xy + side * step).astype(float) for side in (1, -1))
        return float(np.nansum(np.sign(right - left)))

    def _random_places(self, marks: int) -> NDArray[np.float64]:
        if self.graded_area.is_empty:
            return np.zeros((0, 2))
        low, high = np.reshape(self.graded_area.bounds, (2, 2))
        places = np.random.default_rng(0).uniform(low, high, (max(marks, _RANDOM_PLACES), 2))
        return places[shapely.intersects_xy(self.graded_area, *places.T)][: max(marks, 20)]


def typical_spacing_px(examples: Sequence[TrainingImage], kind: Kind) -> float:
    spacings = [example.marks[kind].spacing_px for example in examples if kind in example.marks]
    return float(np.median(np.concatenate(spacings)))


def _marks(xy: NDArray[np.float64]) -> MarksOfKind:
    distinct = np.unique(xy, axis=0)
    return MarksOfKind(distinct, KDTree(distinct), local_spacing_px(distinct))
