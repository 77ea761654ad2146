"""Simulated flaws, put into labelled images for the area network to learn from.

Half of them must not be flagged: lost cones and dark patches are what a study measures.
"""

from collections.abc import Callable

import cv2
import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from ml.detection.areas.network import CLASS_OF, LOST
from ml.detection.areas.scenes import UNKNOWN, Painter, Scene
from ml.detection.peaks import values_at
from ml.regions import Cause


def add_flaws(scene: Scene, rng: np.random.Generator) -> None:
    """None to three of them, in place, and then perhaps another tone curve."""
    blank = np.isnan(scene.pixels)
    if blank.all():
        return
    scene.pixels = np.where(blank, np.nanmedian(scene.pixels), scene.pixels)
    painter = Painter(scene, rng)
    kinds: dict[Callable[[Painter], None], float] = {
        _lesion: 0.24,
        _scattered_loss: 0.05,
        _dark_patch: 0.1,
        _vessel: 0.24,
        _blur: 0.18,
        _unresolved: 0.11,
        _noisy_border: 0.06,
        _no_retina: 0.02,
    }
    chosen = rng.choice(len(kinds), rng.choice([0, 1, 1, 1, 2, 2, 3]), p=list(kinds.values()))
    # The retina's own changes come first, and the imaging's lie over them.
    for index in np.sort(chosen):
        list(kinds)[index](painter)
    _tone(painter)
    scene.pixels = np.where(blank, np.nan, scene.pixels).astype(np.float32)


def _lesion(p: Painter) -> None:
    """Cones are gone, from a patch or from one side, and what is left is as sharp as ever."""
    scene = p.scene
    depth = p.side() if p.chance(0.15) else p.blob(p.wide(2, 15))
    ground = p.ground()
    if p.chance(0.5):
        ground = ground + p.texture(p.wide(0.1, 0.6), p.wide(0.03, 0.35))
    if p.chance(0.3) and not scene.is_split:
        rods = (p.clouds(p.between(0.12, 0.22)) - p.between(0, 1.2)).clip(0)
        ground = ground + rods * p.contrast * p.wide(0.2, 1.5)
    ground = ground + p.grain(p.noise * p.between(0.4, 1.5))
    p.blend(ground, expit(depth / p.wide(0.03, 0.6)))
    scene.cones_xy = scene.cones_xy[values_at(depth, scene.cones_xy) < 0]
    p.settle(depth > 0, LOST)


def _scattered_loss(p: Painter) -> None:
    scene = p.scene
    if len(scene.cones_xy) < 2:
        return
    depth = p.blob(p.wide(6, 60))
    is_lost = p.rng.random(len(scene.cones_xy)) < p.between(0.1, 0.85)
    is_lost &= values_at(depth, scene.cones_xy) > 0
    grid = np.dstack([p.x, p.y])[::2, ::2] * scene.spacing_px
    cells = is_lost[KDTree(scene.cones_xy).query(grid)[1]].astype(np.float32)
    share = p.smooth(np.asarray(cv2.resize(cells, scene.pixels.shape[::-1])), 0.08)
    p.blend(p.ground() + p.grain(p.noise), share)
    scene.cones_xy = scene.cones_xy[~is_lost]
    p.settle(depth > 0, LOST)


def _dark_patch(p: Painter) -> None:
    """Cones that return little light. In split detection, a cyst's shading."""
    depth = p.blob(p.wide(3, 16))
    share = expit(depth / p.wide(0.1, 2))
    if p.scene.is_split:
        p.scene.pixels += share * p.texture(p.between(1.5, 4), p.between(1, 8))
        return
    p.dim(1 - share * (1 - p.wide(0.03, 0.6)))
    # Either way it is measured: as it is if the cones still show, and else as lost.
    p.doubt(depth > 0, LOST)


def _vessel(p: Painter) -> None:
    along, straight = p.turned()
    across = straight + p.between(0, 4) * np.sin(along / p.between(5, 14) + p.between(0, 7))
    usual = p.wide(2, 9) if p.scene.is_split else p.wide(1.3, 8)
    width = usual * np.exp(0.12 * p.clouds(4))
    profile = np.exp(-0.69 * np.abs(2 * across / width).clip(0, 4) ** p.between(2, 4))
    if p.chance(0.25):
        profile *= expit((along + p.between(8, 25)) / 3)
    shade = (p.between(0.4, 1.05) * profile * np.exp(0.16 * p.clouds(3))).clip(0, 0.98)
    bare = p.smooth(p.scene.pixels, p.wide(0.5, 2) if p.scene.is_split else p.wide(0.1, 0.7))
    if p.scene.is_split:
        shade = (1.3 * shade).clip(0, 1)
        p.blend(bare + p.grain(p.noise * p.between(0.2, 1)), shade)
        walls = np.gradient(p.smooth(profile, 0.5), axis=1) * p.scene.spacing_px * width
        p.scene.pixels += p.contrast * p.between(-2, 2) * walls
    else:
        p.blend(bare, shade)
        p.dim(1 - shade)
    p.settle(shade > 0.2, UNKNOWN)
    p.settle(shade > (0.7 if p.scene.is_split else 0.38), CLASS_OF[Cause.VESSEL])


def _blur(p: Painter) -> None:
    depth = p.somewhere()
    if p.chance(0.45):
        soft = p.smooth(p.scene.pixels, p.wide(0.2, 0.9))
    else:
        soft = p.smeared(p.smooth(p.scene.pixels, p.between(0, 0.25)))
    soft = soft + p.grain(p.noise * p.between(-0.6, 1))
    p.blend(soft, expit(depth / p.wide(0.05, 3)))
    p.doubt(depth > -3, CLASS_OF[Cause.BLUR])


def _unresolved(p: Painter) -> None:
    """Cones finer than the optics can part: speckle, or in split detection only mottle."""
    depth, scene = p.somewhere(), p.scene
    level = p.smooth(scene.pixels, 2)
    if scene.is_split:
        faint = p.between(0, 0.3) * (scene.pixels - level)
        mottle = p.texture(p.wide(0.1, 0.3), p.between(0.2, 0.9))
        merged = level + faint + mottle + p.texture(p.wide(0.5, 2), p.between(0, 2))
    else:
        grain = p.between(0.16, 0.5)
        speckle = (p.clouds(grain) ** 2 + p.clouds(grain) ** 2) / 2 - 1
        level = p.black + (level - p.black) * (dim := p.between(0.2, 1.1))
        merged = level + speckle * p.contrast * dim * p.between(0.5, 1.1)
    share = expit(depth / p.between(1, 5)) * min(1, p.between(0.2, 1.8))
    p.blend(merged + p.grain(p.noise), share)
    p.doubt(depth > -8, CLASS_OF[Cause.UNRESOLVED])


def _noisy_border(p: Painter) -> None:
    """At a stabilised image's edge few frames overlap, and they are badly registered."""
    axis = p.y if p.chance(0.6) else p.x
    depth = p.between(1, 6) - (axis if p.chance(0.5) else axis.max() - axis)
    streaks = cv2.blur(p.grain(p.wide(0.5, 4)), (int(p.rng.integers(1, 9)), 1))
    p.blend(p.smeared(p.scene.pixels) + streaks, expit(depth / 0.5))
    p.doubt(depth > -1, CLASS_OF[Cause.BORDER])


def _no_retina(p: Painter) -> None:
    field = p.texture(p.wide(0.04, 0.8), 1) / p.contrast
    p.scene.pixels = np.exp(0.4 * field) if p.chance(0.3) else field
    p.scene.cones_xy = p.scene.cones_xy[:0]
    p.settle(p.x >= 0, CLASS_OF[Cause.UNRESOLVED])


def _tone(p: Painter) -> None:
    if not p.scene.is_split and p.chance(0.4):
        light = p.scene.pixels - p.scene.pixels.min()
        light = light / (light.max() + 1e-6) + p.wide(0.005, 0.2)
        p.scene.pixels = np.log(light) if p.chance(0.4) else light ** p.wide(0.5, 1.5)
