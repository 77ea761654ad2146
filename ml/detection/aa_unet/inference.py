"""From an image of any size and scale to candidate points, a tile and a zoom at a time."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import islice
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from torch import Tensor

from ml.detection.aa_unet.contrast import local_contrast
from ml.detection.aa_unet.crowding import coarser_spacing_px, discounted
from ml.detection.aa_unet.network import FLOW, HEAT, Networks
from ml.detection.aa_unet.readouts import (
    READOUTS,
    SAME_CELL_IN_SPACINGS,
    unmarked_spots,
    usual_score,
)
from ml.detection.aa_unet.spacing import CELL_PX, as_batch, spacing_octaves
from ml.detection.card import ModelCard
from ml.detection.devices import best_device, memory_explained, mixed_precision
from ml.detection.intensity import Plane, has_structure, resampled, without_padding
from ml.detection.peaks import clear_of_edge, values_at
from ml.detection.tiling import Tile, distinct, origin, tiles
from ml.padding import padding
from ml.points import Kind, Points, Source
from ml.samples import Channels, Modality

TILE_PX = 768
_CONTEXT_IN_SPACINGS = 4
# The U-Net is trained half an octave either side of its working spacing, so it needs few zooms.
_ZOOM_STEP_OCTAVES = 0.7
_NOT_WORTH_RESAMPLING_OCTAVES = 0.2
# Below this spacing, rounding to a pixel would disturb the mosaic's geometry.
_WHOLE_PIXELS_FROM_PX = 6.0
# Averaging over mirror images, along these axes, helps in split detection, and else only where
# the first view's peaks are low.
_TWO_VIEWS_BELOW, _FOUR_VIEWS_BELOW = 0.68, 0.58
_VIEWS: tuple[tuple[int, ...], ...] = ((), (-1, -2), (-1,), (-2,))
# On held-out training subjects, split detection is read best a little smaller than it was learned.
_SPLIT_ZOOM = 0.87
_POLARITY_SAMPLES, _POLARITY_SAMPLE_PX, _POLARITY_PRIOR = 48, 128, 1.03
# Sampling ends once one polarity leads by this factor, and by some dozens of sure cones.
_POLARITY_CLEAR_LEAD, _POLARITY_ENOUGH = 1.3, 20.0


class Finder:
    def __init__(self, networks: Networks, card: ModelCard) -> None:
        self._card, self._device = card, best_device()
        self._networks = deepcopy(networks)
        self._networks.fuse()
        with memory_explained():
            self._networks.placed_on(self._device)

    def candidates(self, channels: Channels) -> Points:
        """Every possible centre with its score, before any threshold."""
        images = [channels[modality] for modality in self._card.channels]
        height, width = images[0].shape
        with torch.inference_mode(), memory_explained():
            octaves = self._octaves(images)
            polarity = self._polarity(images, octaves)
            parts = [
                part
                for tile in tiles((height, width), TILE_PX, multiple_of=CELL_PX)
                for part in self._at_cones_scale(images, tile, _within(octaves, tile), polarity)
            ]
        return distinct(parts)

    def _octaves(self, images: Sequence[NDArray[Any]]) -> Plane:
        if self._card.scaling != "fixed":
            return spacing_octaves(self._networks.spacing_net, images, self._card)
        spacing_px = self._card.settings["working_spacing_px"] / self._card.settings["zoom"]
        shape = [-(-side // CELL_PX) for side in images[0].shape]
        return np.full(shape, np.log2(spacing_px), np.float32)

    def _polarity(self, images: Sequence[NDArray[Any]], octaves: Plane) -> float:
        """1 if split detection is dark on a cone's left, else -1: whichever gives surer peaks."""
        if Modality.SPLIT not in self._card.channels:
            return 1.0
        split = images[self._card.channels.index(Modality.SPLIT)]
        parts = list(tiles(split.shape, _POLARITY_SAMPLE_PX, multiple_of=CELL_PX))
        # In a fixed but scattered order, and only as many as it takes to find the samples.
        scattered = (parts[index] for index in np.random.default_rng(0).permutation(len(parts)))
        filled = (one for one in scattered if not padding(split[one.window(0, split.shape)]).all())
        usual = self._card.settings["polarity"]
        sureness = {usual: 0.0, -usual: 0.0}
        for tile in islice(filled, _POLARITY_SAMPLES):
            spacing_px = 2 ** float(np.median(_within(octaves, tile)))
            planes = [without_padding(image[tile.window(0, split.shape)]) for image in images]
            for polarity in sureness:
                working = self._working(planes, spacing_px, polarity)
                maps = self._view(local_contrast(as_batch(working, self._device)), ())
                sureness[polarity] += np.sum(expit(maps[:, HEAT].cpu().numpy()) ** 4)
            if max(sureness.values()) > (
                _POLARITY_CLEAR_LEAD * min(sureness.values()) + _POLARITY_ENOUGH
            ):
                break
        return -usual if sureness[-usual] > _POLARITY_PRIOR * sureness[usual] else usual

    def _working(self, planes: Sequence[Plane], spacing_px: float, polarity: float) -> list[Plane]:
        """At the scale and the polarity that the U-Net was trained on."""
        zoom = self._card.settings["working_spacing_px"] / spacing_px
        if self._card.channels == (Modality.SPLIT,):
            zoom *= _SPLIT_ZOOM
        if abs(np.log2(zoom)) < _NOT_WORTH_RESAMPLING_OCTAVES:
            zoom = 1.0
        signs = [polarity if one is Modality.SPLIT else 1 for one in self._card.channels]
        return [resampled(plane, zoom) * sign for plane, sign in zip(planes, signs, strict=True)]

    def _at_cones_scale(
        self, images: Sequence[NDArray[Any]], tile: Tile, octaves: Plane, polarity: float
    ) -> list[tuple[Points, float]]:
        """Reads a tile, and reads it again if rods have made its mosaic seem finer than it is."""
        parts, card = list(self._in_tile(images, tile, octaves, polarity)), self._card
        if (card.channels, card.kinds) != ((Modality.CONFOCAL,), (Kind.CONE,)):
            return parts
        found = Points.joined([points for points, _ in parts])
        read = values_at(octaves, (found.xy - [tile.left, tile.top] + 0.5) / CELL_PX - 0.5)
        if spacing_px := coarser_spacing_px(found.xy, found.score, 2**read):
            even = np.full_like(octaves, np.log2(spacing_px))
            return list(self._in_tile(images, tile, even, polarity))
        return parts

    def _in_tile(
        self, images: Sequence[NDArray[Any]], tile: Tile, octaves: Plane, polarity: float
    ) -> Iterator[tuple[Points, float]]:
        steps = np.rint((octaves - np.median(octaves)) / _ZOOM_STEP_OCTAVES)
        for step in np.unique(steps):
            count, zones, boxes, _ = cv2.connectedComponentsWithStats(
                (steps == step).view(np.uint8)
            )
            for zone in range(1, count):
                left, top, width, height = (int(one) * CELL_PX for one in boxes[zone, :4])
                left, top = left + tile.left, top + tile.top
                box = Tile(top, min(top + height, tile.bottom), left, min(left + width, tile.right))
                spacing_px = 2 ** float(np.median(octaves[zones == zone]))
                for points, radius_px in self._at_scale(images, box, spacing_px, polarity):
                    # A cone on a zone's border is reported from both sides, and one is kept.
                    corners = radius_px / 2 * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
                    cells = (points.xy - [tile.left, tile.top] + 0.5) / CELL_PX - 0.5
                    near = [values_at(zones, cells + one / CELL_PX) == zone for one in corners]
                    owned = np.any(near, axis=0) & box.holds(points.xy, radius_px / 2)
                    yield points[owned], radius_px

    def _at_scale(
        self, images: Sequence[NDArray[Any]], box: Tile, spacing_px: float, polarity: float
    ) -> Iterator[tuple[Points, float]]:
        card, (height, width) = self._card, images[0].shape
        window = box.window(max(32, round(_CONTEXT_IN_SPACINGS * spacing_px)), (height, width))
        planes = [without_padding(image[window]) for image in images]
        retina = np.any([has_structure(plane) for plane in planes], axis=0)
        if not retina.any():
            return
        working = self._working(planes, spacing_px, polarity)
        maps, brightness = self._maps(working)
        size = np.array(retina.shape[::-1])
        for kind, kind_maps in zip(card.kinds, maps, strict=True):
            xy, scores = READOUTS[card.options["readout"]](kind_maps, brightness)
            if brightness is not None and card.kinds == (Kind.CONE,):
                scores = discounted(xy, scores)
                spots, faint = unmarked_spots(brightness, xy, card.settings["working_spacing_px"])
                xy, scores = np.concatenate([xy, spots]), np.concatenate([scores, faint])
            xy = np.clip((xy + 0.5) * size / working[0].shape[::-1] - 0.5, 0, size - 1)
            if card.settings["whole_pixels"] and spacing_px >= _WHOLE_PIXELS_FROM_PX:
                xy = np.rint(xy)
            points = Points.at(xy + origin(window), kind=kind, source=Source.MODEL, score=scores)
            kept = values_at(retina, xy) & clear_of_edge(points.xy, (height, width), spacing_px)
            yield points[kept], SAME_CELL_IN_SPACINGS * spacing_px

    def _maps(self, planes: Sequence[Plane]) -> tuple[Plane, Plane | None]:
        """The U-Net's outputs (kind, output, y, x), and the contrast if the cells are bright."""
        height, width = planes[0].shape
        contrast = local_contrast(as_batch(planes, self._device))
        first = self._view(contrast, ())
        is_noisy = self._card.channels == (Modality.SPLIT,)
        usual = 0 if is_noisy else usual_score(first[0].cpu().numpy())
        views = 4 if usual < _FOUR_VIEWS_BELOW else 2 if usual < _TWO_VIEWS_BELOW else 1
        maps = sum((self._view(contrast, axes) for axes in _VIEWS[1:views]), first) / views
        is_confocal = self._card.channels[0] is Modality.CONFOCAL
        is_bright = is_confocal and not self._card.kinds[0].traits.is_dark
        brightness = contrast[0, 1, :height, :width].cpu().numpy() if is_bright else None
        return maps[..., :height, :width].cpu().numpy(), brightness

    def _view(self, contrast: Tensor, axes: tuple[int, ...]) -> Tensor:
        # Mirrored left to right, split detection has the opposite polarity.
        sign = -1 if -1 in axes and Modality.SPLIT in self._card.channels else 1
        mirrored = contrast.flip(axes) * sign if axes else contrast
        with mixed_precision(self._device):
            maps = self._networks.unet(mirrored)[0]
        for axis in axes:
            maps = maps.flip(axis)
            maps[:, FLOW][:, -1 - axis] *= -1
        return maps


def _within(octaves: Plane, tile: Tile) -> Plane:
    return octaves[
        tile.top // CELL_PX : -(-tile.bottom // CELL_PX),
        tile.left // CELL_PX : -(-tile.right // CELL_PX),
    ]
