"""Random views of the training images, cut straight from the stored pixels.

Nothing is resampled or tessellated in advance, so a montage costs no more than a small image.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from ml.detection.aa_unet.training_images import TrainingImage, typical_spacing_px
from ml.detection.card import ModelCard
from ml.detection.intensity import Plane, resampled, without_padding
from ml.detection.tiling import Tile, origin
from ml.points import Kind
from ml.samples import Modality

CROP_PX = 64
_CENTRE = (CROP_PX - 1) / 2
_GRID = np.stack(np.meshgrid(np.arange(CROP_PX), np.arange(CROP_PX)), axis=-1).astype(np.float32)
# Marks this far beyond the crop still shape the cells inside it.
_APRON_PX = 10
FAR_PX = 1000.0


@dataclass(frozen=True, eq=False)
class Crop:
    pixels: Plane  # channel, y, x; NaN where there is no data
    to_centre_px: Plane  # kind, (dx, dy), y, x: from each pixel to its nearest mark
    spacing_px: Plane  # kind
    graded: NDArray[np.bool_]  # kind, y, x
    in_image: NDArray[np.bool_]  # y, x; false where the image was mirrored to fill the crop


class Cropper:
    """Crops come out with split detection dark on the left, whatever the instrument's polarity."""

    def __init__(
        self, examples: Sequence[TrainingImage], card: ModelCard, like: Sequence[TrainingImage] = ()
    ) -> None:
        """Where too few marks give an image's spacing, it is that of `like`, or of the others."""
        self._examples = [example for example in examples if len(example.places)]
        self._card = card
        self._typical_px = {kind: typical_spacing_px(like or examples, kind) for kind in card.kinds}
        # A montage counts for more than a small image, but does not crowd the others out.
        weights = np.sqrt([len(example.places) for example in self._examples])
        self._shares = np.cumsum(weights) / weights.sum()

    def for_unet(self, rng: np.random.Generator) -> Crop:
        example, place = self._somewhere(rng)
        spacings_px = self._spacings_px(example, place)
        if self._card.scaling == "fixed":
            zoom = self._card.settings["zoom"] * 2 ** rng.uniform(-0.2, 0.2)
        else:
            zoom = self._card.settings["working_spacing_px"] / spacings_px[0]
            zoom *= 2 ** rng.triangular(-0.5, 0, 0.5)
        return self._cut(rng, example, place, zoom, spacings_px, mirrored=False)

    def for_spacing_net(self, rng: np.random.Generator) -> Crop:
        """At any scale: mostly ones that it must name, and some too fine or too coarse."""
        example, place = self._somewhere(rng)
        spacings_px = self._spacings_px(example, place)
        octave = rng.uniform(1.6, 4.3) if rng.random() < 0.7 else rng.uniform(0.3, 6.2)
        zoom = 2**octave / spacings_px[0]
        return self._cut(rng, example, place, zoom, spacings_px, mirrored=rng.random() < 0.8)

    def _somewhere(self, rng: np.random.Generator) -> tuple[TrainingImage, NDArray[np.float64]]:
        example = self._examples[int(np.searchsorted(self._shares[:-1], rng.random()))]
        return example, example.places[rng.integers(len(example.places))]

    def _spacings_px(self, example: TrainingImage, place: NDArray[np.float64]) -> list[float]:
        return [
            (kind in example.marks and example.marks[kind].spacing_near_px(place)) or typical_px
            for kind, typical_px in self._typical_px.items()
        ]

    def _cut(
        self,
        rng: np.random.Generator,
        example: TrainingImage,
        place: NDArray[np.float64],
        zoom: float,
        spacings_px: list[float],
        *,
        mirrored: bool,
    ) -> Crop:
        size = np.array(example.image.shape[::-1])
        # Edges must be seen, but a crop that is mostly beyond one is wasted.
        inset = np.minimum(0.4 * CROP_PX / zoom, size / 2)
        place = np.clip(place, inset - 0.5, size - inset - 0.5) + rng.uniform(-2, 2, 2) / zoom
        to_image = self._distortion(rng) / zoom
        sources = (_GRID - _CENTRE) @ to_image.T.astype(np.float32) + place
        x, y = sources[..., 0], sources[..., 1]
        in_image = (x >= -0.5) & (x <= size[0] - 0.5) & (y >= -0.5) & (y <= size[1] - 0.5)
        pixels = np.stack(
            [self._warp(example, one, place, to_image, zoom) for one in self._card.channels]
        )
        if not mirrored:
            pixels[:, ~in_image] = np.nan
        graded = in_image & np.isfinite(pixels[0]) & _graded(example, sources)
        offsets = [_to_centre_px(example, kind, place, to_image) for kind in self._card.kinds]
        return Crop(
            pixels,
            np.stack(offsets),
            np.array(spacings_px, np.float32) * np.float32(zoom),
            np.stack([graded & (kind in example.marks) for kind in self._card.kinds]),
            in_image,
        )

    def _distortion(self, rng: np.random.Generator) -> NDArray[np.float64]:
        # Split detection has a dark and a bright side, so it cannot be turned far.
        limit = 0.25 if Modality.SPLIT in self._card.channels else np.pi
        angle, stretch = rng.uniform(-limit, limit), np.exp(rng.normal(0, 0.06))
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        shape = np.array([[stretch, rng.normal(0, 0.06)], [0, 1 / stretch]])
        return turn @ shape * rng.choice([-1, 1], 2)

    def _warp(
        self,
        example: TrainingImage,
        modality: Modality,
        place: NDArray[np.float64],
        to_image: NDArray[np.float64],
        zoom: float,
    ) -> Plane:
        reach_px = int(np.abs(to_image).sum(axis=1).max() * CROP_PX / 2) + 4
        x, y = np.clip(place, 0, np.array(example.image.shape[::-1]) - 1).astype(int)
        window = Tile(y, y + 1, x, x + 1).window(reach_px, example.image.shape)
        whole = without_padding(example.image.channels[modality][window])
        plane = resampled(whole, zoom) if zoom < 0.8 else whole
        shrink = np.divide(plane.shape, whole.shape)[::-1]
        corner = place - origin(window) - to_image @ [_CENTRE, _CENTRE]
        matrix = np.column_stack([to_image * shrink[:, None], (corner + 0.5) * shrink - 0.5])
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(
            plane, matrix, (CROP_PX, CROP_PX), flags=flags, borderMode=cv2.BORDER_REFLECT
        )
        polarity = example.slope or self._card.settings["polarity"]
        inverted = modality is Modality.SPLIT and polarity * to_image[0, 0] < 0
        return np.asarray(-crop if inverted else crop, np.float32)


def _graded(example: TrainingImage, sources: NDArray[np.float64]) -> NDArray[np.bool_]:
    if example.image.region.is_whole:
        return np.ones((CROP_PX, CROP_PX), bool)
    coarse = sources[::2, ::2]
    inside = shapely.intersects_xy(example.graded_area, coarse[..., 0], coarse[..., 1])
    # An unmarked cone just beyond the outline would spread its cell and its heat over the rim.
    mask = inside.repeat(2, 0).repeat(2, 1).view(np.uint8)
    return cv2.erode(mask, np.ones((5, 5), np.uint8)) > 0


def _to_centre_px(
    example: TrainingImage, kind: Kind, place: NDArray[np.float64], to_image: NDArray[np.float64]
) -> Plane:
    """The Voronoi tessellation of the marks as the crop shows them, by a distance transform."""
    side = CROP_PX + 2 * _APRON_PX
    xy = np.zeros((0, 2))
    if marks := example.marks.get(kind):
        reach_px = np.abs(to_image).sum(axis=1).max() * side / 2
        near = marks.xy[marks.tree.query_ball_point(place, reach_px, p=np.inf)]
        xy = (near - place) @ np.linalg.inv(to_image).T + _CENTRE
        xy = xy[(np.abs(xy - _CENTRE) < side / 2 - 1).all(axis=1)]
    if not len(xy):
        return np.full((2, CROP_PX, CROP_PX), FAR_PX, np.float32)
    columns, rows = (np.rint(xy).astype(int) + _APRON_PX).T
    seeds = np.ones((side, side), np.uint8)
    seeds[rows, columns] = 0
    _, cells = cv2.distanceTransformWithLabels(
        seeds, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    centres = np.zeros((cells.max() + 1, 2), np.float32)
    centres[cells[rows, columns]] = xy
    inner = cells[_APRON_PX:-_APRON_PX, _APRON_PX:-_APRON_PX]
    return (centres.take(inner.astype(np.intp), axis=0) - _GRID).transpose(2, 0, 1)
