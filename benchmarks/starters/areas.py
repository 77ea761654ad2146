"""The starters' area networks, which learn from labelled images with simulated flaws put in."""

from collections.abc import Sequence

import cv2
import numpy as np

from benchmarks.cunefare import load
from benchmarks.starters.simulated import simulated_pairs
from benchmarks.starters.visits import SUBJECTS, labelled_visits
from ml.alignment.average import covered
from ml.detection.areas.examples import Example, example, flawed, scene_of
from ml.detection.areas.network import CLASS_OF, GRADABLE, LOST
from ml.detection.areas.scenes import UNKNOWN, Scene
from ml.detection.interface import Detector
from ml.regions import Cause
from ml.samples import LabelledImage, Modality

_BORDER_PX = 45
# Nearer the fovea, the optics may not resolve the cones. Further out, rods may hide them.
_PLAIN_DEG = {Modality.CONFOCAL: (0.4, 4), Modality.SPLIT: (2, 10)}


def examples(detector: Detector, flawed_copies: int, rng: np.random.Generator) -> list[Example]:
    """Every labelled scene as it is, and flawed copies, drawn from each source by its share."""
    (modality,) = detector.card.channels
    graded = [scene_of(image, modality, rng)[0] for image in load(modality, "training")]
    simulated = [
        _simulated(image, modality, rng)
        for image in (*simulated_pairs(), *simulated_pairs(lesion_every=1))
    ]
    sources = [(graded, 0.7), (simulated, 0.3)]
    if modality is Modality.CONFOCAL:
        visits = [_visit(image, rng) for one in SUBJECTS for image in labelled_visits(one)]
        sources = [(graded, 0.42), (simulated, 0.26), (visits, 0.32)]
    scenes = [scene for source, _ in sources for scene in source]
    made = [example(scene, detector, {modality: scene.pixels}) for scene in scenes]
    for source, share in sources:
        for _ in range(round(share * flawed_copies)):
            scene = flawed(_any(source, rng), rng)
            made.append(example(scene, detector, {modality: scene.pixels}))
    return made


def _any(scenes: Sequence[Scene], rng: np.random.Generator) -> Scene:
    return scenes[rng.integers(len(scenes))]


def _simulated(image: LabelledImage, modality: Modality, rng: np.random.Generator) -> Scene:
    scene = scene_of(image, modality, rng)[0]
    nearest, furthest = _PLAIN_DEG[modality]
    if not nearest <= (image.eccentricity_deg or 0) <= furthest:
        scene.suspect[:] = CLASS_OF[Cause.UNRESOLVED]
    reach_px = round(2 * scene.spacing_px)
    bare = cv2.dilate(
        (~covered(scene.cones_xy, image.shape)).view(np.uint8), np.ones((reach_px,) * 2, np.uint8)
    )
    lesion = (bare > 0) & (scene.suspect == 0)
    scene.verdict[lesion] = LOST
    return scene


def _visit(image: LabelledImage, rng: np.random.Generator) -> Scene:
    """The other days tell where the cones are even in this day's smeared and noisy margins."""
    scene = scene_of(image, Modality.CONFOCAL, rng)[0]
    known = covered(scene.cones_xy, scene.pixels.shape).view(np.uint8)
    margin = (scene.verdict == UNKNOWN) & (cv2.erode(known, np.ones((21, 21), np.uint8)) > 0)
    inside_px = cv2.distanceTransform(np.isfinite(scene.pixels).view(np.uint8), cv2.DIST_L2, 5)
    causes = np.where(inside_px < _BORDER_PX, CLASS_OF[Cause.BORDER], CLASS_OF[Cause.BLUR])
    scene.verdict[margin], scene.suspect[margin] = GRADABLE, causes[margin]
    return scene
