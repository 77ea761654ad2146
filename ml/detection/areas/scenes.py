"""A labelled piece of retina, and the shapes and textures that flaws are painted into it with."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.detection.areas.network import GRADABLE, LOST
from ml.detection.intensity import Plane, blurred

# Beside the network's classes: no verdict, and ungradable for a cause that nobody gave.
UNKNOWN, ANY_CAUSE = -1, -2


@dataclass(eq=False)
class Scene:
    """One channel of an image, and what is known about each of its pixels."""

    pixels: Plane  # NaN is padding
    cones_xy: NDArray[np.float64]
    spacing_px: float
    is_split: bool
    verdict: NDArray[np.int8]
    # Where this holds a class, that is the verdict if the detector goes wrong there.
    suspect: NDArray[np.int8]


class Painter:
    """Lengths are in spacings, and amplitudes in units of the cones' contrast."""

    def __init__(self, scene: Scene, rng: np.random.Generator) -> None:
        self.scene, self.rng = scene, rng
        self.y, self.x = np.indices(scene.pixels.shape, np.float32) / np.float32(scene.spacing_px)
        self.contrast = float(np.std(scene.pixels - self.smooth(scene.pixels, 0.5))) + 1e-6
        self.noise = float(np.std(scene.pixels - cv2.medianBlur(scene.pixels, 3))) / self.contrast
        darkest, middle = np.percentile(scene.pixels, [0.5, 50])
        self.black = darkest - self.between(0, 0.8) * (middle - darkest)

    # Shapes, each as the depth within it, which is negative outside.

    def somewhere(self) -> Plane:
        if self.chance(0.12):
            return np.full_like(self.x, 20)
        return self.side() if self.chance(0.6) else self.blob(self.wide(4, 20))

    def side(self) -> Plane:
        return np.asarray(self.turned()[1] + self.between(0, 1) * self.clouds(4), np.float32)

    def blob(self, radius: float) -> Plane:
        along, across = self.turned()
        stretch, power = self.wide(1, 1.45), self.rng.choice([2, 2, 2, 8])
        reach = (np.abs(along / stretch) ** power + np.abs(across * stretch) ** power) ** (
            1 / power
        )
        ragged = self.between(-0.1, 0.2) * radius * self.clouds(radius / 2)
        return np.asarray(radius - reach + ragged, np.float32)

    def turned(self) -> tuple[Plane, Plane]:
        """Coordinates about a random place, at a random angle."""
        angle = self.between(0, 2 * np.pi) if self.chance(0.8) else self.rng.integers(4) * np.pi / 2
        x, y = (axis - self.between(0.05, 0.95) * axis.max() for axis in (self.x, self.y))
        cos, sin = float(np.cos(angle)), float(np.sin(angle))
        return x * cos + y * sin, y * cos - x * sin

    # Changes.

    def blend(self, other: NDArray[Any], share: NDArray[Any]) -> None:
        self.scene.pixels = np.asarray(
            self.scene.pixels + share * (other - self.scene.pixels), np.float32
        )

    def dim(self, passed: NDArray[Any]) -> None:
        lit = self.black + (self.scene.pixels - self.black) * passed
        noise = self.grain(self.noise * self.between(0.1, 0.9)) * np.sqrt(
            1 - passed.clip(0, 1) ** 2
        )
        self.scene.pixels = np.asarray(lit + noise, np.float32)

    def settle(self, where: NDArray[np.bool_], verdict: int) -> None:
        scene = self.scene
        if verdict in (GRADABLE, LOST, UNKNOWN):
            # Neither makes good what was bad, or unknown, before.
            was_sound = np.isin(scene.verdict, (GRADABLE, LOST)) & (scene.suspect == 0)
            scene.verdict[where] = np.where(was_sound[where], verdict, UNKNOWN)
        else:
            scene.verdict[where] = verdict
        scene.suspect[where] = 0

    def doubt(self, where: NDArray[np.bool_], verdict: int) -> None:
        self.scene.suspect[where & (self.scene.verdict == GRADABLE)] = verdict

    # Textures.

    def ground(self) -> Plane:
        """What shows where a cone is missing."""
        level = self.smooth(self.scene.pixels, self.wide(1.2, 8))
        if self.scene.is_split:
            return level
        return np.asarray(self.black + (level - self.black) * self.between(0, 1) ** 1.5, np.float32)

    def smeared(self, pixels: Plane) -> Plane:
        """Along a line, or as two images that do not coincide."""
        doubled = self.chance(0.25)
        length_px = self.scene.spacing_px * (
            self.between(0.35, 0.8) if doubled else self.wide(0.7, 4)
        )
        reach, angle = int(length_px / 2) + 1, self.between(0, np.pi)
        steps = np.linspace(-0.5, 0.5, 2 if doubled else 40)[:, None] * length_px
        columns, rows = np.rint(reach + steps * [np.cos(angle), np.sin(angle)]).astype(int).T
        kernel = np.zeros((2 * reach + 1,) * 2, np.float32)
        np.add.at(kernel, (rows, columns), 1 / len(steps))
        return np.asarray(cv2.filter2D(pixels, -1, kernel), np.float32)

    def smooth(self, plane: NDArray[Any], sigma: float) -> Plane:
        sigma_px = max(sigma * self.scene.spacing_px, 0.1)
        shrink = min(1, 3 / sigma_px)
        size = [max(1, round(side * shrink)) for side in plane.shape[::-1]]
        small = cv2.resize(plane.astype(np.float32), size, interpolation=cv2.INTER_AREA)
        wide = blurred(np.asarray(small, np.float32), sigma_px * shrink)
        return np.asarray(
            cv2.resize(wide, plane.shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32
        )

    def clouds(self, sigma: float) -> Plane:
        field = self.smooth(self.rng.standard_normal(self.x.shape, np.float32), sigma)
        return np.asarray((field - field.mean()) / (field.std() + 1e-9), np.float32)

    def texture(self, sigma: float, amplitude: float) -> Plane:
        return self.clouds(sigma) * np.float32(max(amplitude, 0) * self.contrast)

    def grain(self, amplitude: float) -> Plane:
        return self.texture(self.between(0, 0.7) / self.scene.spacing_px, amplitude)

    def between(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def wide(self, low: float, high: float) -> float:
        """As likely in each octave."""
        return float(np.exp(self.between(np.log(low), np.log(high))))

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)
