"""Labelled images as examples for the area network, as they are or with simulated flaws."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ml.cells import local_spacing_px
from ml.detection.areas.evidence import counted, evidence, on_grid, spacing_px_of
from ml.detection.areas.finding import within
from ml.detection.areas.flaws import add_flaws
from ml.detection.areas.network import CLASS_OF, GRADABLE
from ml.detection.areas.scenes import ANY_CAUSE, UNKNOWN, Scene
from ml.detection.intensity import Plane, blurred, resampled, without_padding
from ml.detection.interface import Detector
from ml.detection.tiling import Tile, origin
from ml.points import Kind, Points
from ml.regions import Region, Shape
from ml.samples import Channels, LabelledImage, Modality

_SCENE_PX, _SCENE_IN_SPACINGS, _WIDEST_SPACING_PX = 768, 48, 13.0
# A detection is right if it lies this close to a cone. The scoring protocol's tolerance is so wide
# that marks strewn at the right density would pass.
_RIGHT_IN_SPACINGS = 0.4
# The local share of cones and detections that have no partner.
_SOUND_UP_TO, _UNGRADABLE_FROM, _ERROR_SIGMA_IN_SPACINGS = 0.13, 0.22, 2.0


@dataclass(frozen=True, eq=False)
class Example:
    evidence: Plane
    verdict: NDArray[np.int8]


def scene_of(
    image: LabelledImage, modality: Modality, rng: np.random.Generator
) -> tuple[Scene, Channels]:
    """A part of the image, around something that a grader drew or marked, and all its channels."""
    cones = image.points.of_kind(Kind.CONE)
    anchors = np.concatenate([*map(np.array, image.region.ungradable or [cones.xy])])
    size, half = np.array(image.shape[::-1]), _SCENE_PX // 2
    x, y = np.clip(rng.choice(anchors), half, np.maximum(size - half, half)).astype(int)
    window = Tile(y, y, x, x).window(half, image.shape)
    channels = {one: without_padding(pixels[window]) for one, pixels in image.channels.items()}
    shape, region = channels[modality].shape, image.region.shifted(-origin(window))
    verdict = np.full(shape, GRADABLE, np.int8)
    for outline, cause in zip(region.ungradable, region.causes, strict=True):
        verdict[Region((outline,)).mask(shape)] = CLASS_OF[cause] if cause else ANY_CAUSE
    verdict[~Region(region.graded).mask(shape)] = UNKNOWN
    xy = within(cones, window).xy
    spacing_px = float(np.median(local_spacing_px(xy))) if len(xy) else _WIDEST_SPACING_PX
    is_split = modality is Modality.SPLIT
    return Scene(
        channels[modality], xy, spacing_px, is_split, verdict, np.zeros_like(verdict)
    ), channels


def flawed(scene: Scene, rng: np.random.Generator) -> Scene:
    """A copy of another size and scale, mirrored out if the scene is small, with flaws in it."""
    zoom = (
        min(scene.spacing_px, _WIDEST_SPACING_PX) * 2 ** rng.uniform(-0.6, 0.3) / scene.spacing_px
    )
    zoom = max(zoom, 4.5 / scene.spacing_px)
    side_px = round(_SCENE_IN_SPACINGS * scene.spacing_px * rng.choice([0.4, 0.7, 1, 1]))
    (rows, to_y), (columns, to_x) = (_mirrored(side, side_px, rng) for side in scene.pixels.shape)
    pixels = scene.pixels[np.ix_(rows, columns)]
    if scene.is_split:
        # Mirrored left to right, split detection has the opposite polarity.
        backwards = np.gradient(columns) < 0
        pixels = np.where(backwards, 2 * np.nanmedian(scene.pixels) - pixels, pixels)
    x, y = scene.cones_xy.T
    xy = np.concatenate([np.column_stack([a * x + b, c * y + d]) for a, b in to_x for c, d in to_y])
    xy = xy[Region().contains(xy, (len(rows), len(columns)))]
    pixels = resampled(pixels.astype(np.float32), zoom)
    verdict, suspect = (
        _resized(one[np.ix_(rows, columns)], pixels.shape) for one in (scene.verdict, scene.suspect)
    )
    xy = (xy + 0.5) * np.divide(pixels.shape, (len(rows), len(columns)))[::-1] - 0.5
    copy = replace(
        scene,
        pixels=pixels,
        cones_xy=xy,
        spacing_px=scene.spacing_px * zoom,
        verdict=verdict,
        suspect=suspect,
    )
    if rng.random() < 0.35:
        _spread_out(copy, rng)
    add_flaws(copy, rng)
    return copy


def example(scene: Scene, detector: Detector, channels: Channels) -> Example:
    """What the detector makes of the channels, and the verdict on each cell of the scene."""
    found = detector.detect(channels)
    candidates = Points.joined([found.points, found.near_misses]).of_kind(Kind.CONE)
    measures = evidence(scene.pixels, candidates, spacing_px_of(candidates))
    grid = (measures.shape[1], measures.shape[2])
    verdict, suspect = _resized(scene.verdict, grid), _resized(scene.suspect, grid)
    if suspect.any():
        wrong = _wrong_share(scene, found.points.of_kind(Kind.CONE).xy, grid)
        doubted = np.where(wrong > _UNGRADABLE_FROM, suspect, UNKNOWN)
        verdict = np.where(suspect > 0, np.where(wrong < _SOUND_UP_TO, GRADABLE, doubted), verdict)
    return Example(measures, np.where(measures[0] > 0.5, verdict, UNKNOWN).astype(np.int8))


def _wrong_share(scene: Scene, found_xy: NDArray[np.float64], grid: Shape) -> Plane:
    """NaN where there is neither a cone nor a detection."""
    shape, reach_px = scene.pixels.shape, _RIGHT_IN_SPACINGS * scene.spacing_px
    xy = np.concatenate([scene.cones_xy, found_xy])
    apart_px = [
        KDTree(found_xy).query(scene.cones_xy)[0],
        KDTree(scene.cones_xy).query(found_xy)[0],
    ]
    sigma = _ERROR_SIGMA_IN_SPACINGS * scene.spacing_px * grid[0] / shape[0]
    imaged = on_grid(np.isfinite(scene.pixels), grid) > 0.5
    wrong, every = (
        blurred(counted(xy, weights, shape, grid) * imaged, sigma)
        for weights in (np.concatenate(apart_px) > reach_px, None)
    )
    return np.where(every > 0.1, wrong / every.clip(0.1), np.nan).astype(np.float32)


def _spread_out(scene: Scene, rng: np.random.Generator) -> None:
    """Widens the spacing with the distance from some place, as it does around a fovea."""
    height, width = shape = scene.pixels.shape
    centre = rng.uniform(0.2, 0.8) * width + 1j * rng.uniform(0.2, 0.8) * height
    reach_px = rng.uniform(12, 35) * scene.spacing_px
    before = np.ravel(np.arange(width) + 1j * np.arange(height)[:, None] - centre)
    # What lay at a distance r comes to lie at r + r² / (4 reach).
    source = centre + before * 2 / (1 + np.sqrt(1 + np.abs(before) / reach_px))
    where = source.view(np.float64).reshape(*shape, 2).astype(np.float32)
    scene.pixels = np.asarray(
        cv2.remap(scene.pixels, where, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    )
    rows, columns = np.rint(where).astype(int).T[::-1]
    scene.verdict, scene.suspect = (
        one[rows, columns].T.copy() for one in (scene.verdict, scene.suspect)
    )
    offsets = scene.cones_xy @ [1, 1j] - centre
    xy = (centre + offsets * (1 + np.abs(offsets) / (4 * reach_px))).view(np.float64).reshape(-1, 2)
    scene.cones_xy = xy[Region().contains(xy, (height, width))]
    scene.spacing_px *= 1.2


def _mirrored(
    length: int, wanted: int, rng: np.random.Generator
) -> tuple[NDArray[np.intp], list[tuple[int, int]]]:
    """Which pixels of an axis a span shows, and each (gain, offset) that puts them there."""
    start = int(rng.integers(length - wanted + 1 if length > wanted else length))
    folded = np.arange(start, start + wanted) % (2 * length)
    copies = range((start + wanted) // (2 * length) + 1)
    maps = [(1, 2 * length * copy - start) for copy in copies]
    maps += [(-1, 2 * length * (copy + 1) - 1 - start) for copy in copies]
    return np.minimum(folded, 2 * length - 1 - folded), maps


def _resized(classes: NDArray[np.int8], shape: tuple[int, ...]) -> NDArray[np.int8]:
    return np.asarray(
        cv2.resize(classes, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT), np.int8
    )
