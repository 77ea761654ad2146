"""A simulated visit: a grid of tiles round the fovea and an arm along each meridian."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from ml.names import UM_PER_DEGREE
from ml.points import Points
from ml.regions import Shape
from ml.samples import CONE_CHANNELS, Modality
from ml.simulator.eye import Eye
from ml.simulator.images import TYPICAL_UM_PER_PX
from ml.simulator.mosaic import Floats
from ml.simulator.retina import Retina

_FIXATION_SD_IN_TILES, _CROP_IN_TILES = 0.04, 0.08
_MOTION_ROWS = 30
_BLURRED_SHARE, _BLUR_UM = 0.1, (0.5, 1.4)
_STRANGERS_DEG = (0.5, 6.0)


@dataclass(frozen=True, eq=False)
class SimulatedTile:
    name: str
    video: str
    nominal: tuple[float, float]  # in steps, with x to the right and y up
    shape: Shape
    field: float  # of view, against that of the grid's tiles
    is_stranger: bool  # it shows another eye's retina
    retina: Retina
    centre_px: Floats  # on the retina
    rotation_deg: float
    motion_px: Floats  # how far the eye had moved at each row
    blur_px: float
    seed: int

    def to_retina(self, xy: Floats) -> Floats:
        """Where the tile's pixels truly lie, in the retina's pixels from the fovea."""
        moved = (xy + self._motion_at(xy) - self._middle) @ [1, 1j] * self._turn
        return np.stack([moved.real, moved.imag], axis=-1) + self.centre_px

    def from_retina(self, xy: Floats) -> Floats:
        turned = (xy - self.centre_px) @ [1, 1j] / self._turn
        still = found = np.stack([turned.real, turned.imag], axis=-1) + self._middle
        for _ in range(6):
            found = still - self._motion_at(found)
        return found

    @cached_property
    def cones(self) -> Points:
        """The true centres. A cone has one id in all the tiles of its retina."""
        every, size = self.retina.cones_xy, np.array(self.shape[::-1])
        near = np.flatnonzero(np.abs(every[:, 0] - self.centre_px[0]) < self.field * size.max())
        near = near[np.abs(every[near, 1] - self.centre_px[1]) < self.field * size.max()]
        xy = self.from_retina(every[near])
        inside = ((xy >= 0) & (xy <= size - 1)).all(axis=1)
        return Points.at(xy[inside], ids=near[inside] + 1)

    def read(self, channel: Modality) -> NDArray[Any]:
        """Draws the pixels, with a gain and noise of the tile's own."""
        rng = np.random.default_rng((self.seed, CONE_CHANNELS.index(channel)))
        grid = np.indices(self.shape[::-1], np.float64).T
        blur_px = np.hypot(self.blur_px, 0.4 * np.sqrt(self.field**2 - 1))
        values = self.retina.pixels_at(channel, self.to_retina(grid), blur_px)
        values = values * rng.uniform(0.85, 1.15) + rng.normal(0, 2.5, self.shape)
        return np.rint(values).clip(1, 255).astype(np.uint8)

    @property
    def _middle(self) -> Floats:
        return (np.array(self.shape[::-1]) - 1) / 2

    @property
    def _turn(self) -> complex:
        return self.field * np.exp(1j * np.radians(self.rotation_deg))

    def _motion_at(self, xy: Floats) -> Floats:
        rows = np.arange(len(self.motion_px))
        return np.stack([np.interp(xy[..., 1], rows, one) for one in self.motion_px.T], axis=-1)


@dataclass(frozen=True, eq=False)
class Visit:
    subject: str
    eye: str
    um_per_px: float  # of the tiles whose field is 1
    tiles: list[SimulatedTile]

    @property
    def fovea(self) -> tuple[SimulatedTile, Floats]:
        """The tile nearest to the fovea, and where the fovea lies in it."""
        own = (tile for tile in self.tiles if not tile.is_stranger)
        tile = min(own, key=lambda tile: np.hypot(*tile.centre_px))
        return tile, tile.from_retina(np.zeros(2))


def simulate_visit(
    *,
    grid: int = 3,
    arm: int = 2,
    strangers: int = 1,
    tile_px: int = 256,
    um_per_px: float = TYPICAL_UM_PER_PX,
    overlap: float = 0.4,
    arm_field: float = 1.0,
    motion_px: float = 1.5,
    rotation_deg: float = 1.5,
    eye: str = "OS",
    seed: int = 0,
) -> Visit:
    """`grid` x `grid` tiles, `arm` more along each meridian, and `strangers` of another eye.

    Fixation scatters the tiles, and each is turned by up to `rotation_deg`. Eye motion shifts its
    rows with an SD of `motion_px`, and one in ten is blurred. Cells and pixels are made on demand.
    """
    rng = np.random.default_rng((5, seed))
    half, step_px = (grid - 1) / 2, tile_px * (1 - overlap)
    places = [(x - half, half - y, 1.0) for y in range(grid) for x in range(grid)]
    along = half + (1 - arm_field) / 2 + arm_field * np.arange(1, arm + 1)
    for right, up in ((1, 0), (0, 1), (-1, 0), (0, -1)):
        places += [(right * far + 0.0, up * far + 0.0, arm_field) for far in along.tolist()]
    centres = np.array([(x, -y) for x, y, _ in places]) * step_px
    centres += rng.normal(0, _FIXATION_SD_IN_TILES * tile_px, centres.shape)
    reach_px = 0.6 * tile_px * max(arm_field, 1) + 30
    own = Retina((seed, 0), Eye.drawn(seed, achromatopsia=False), um_per_px, centres, reach_px)
    views = [(own, centre, *place) for centre, place in zip(centres, places, strict=True)]
    for number in range(1, strangers + 1):
        centre = np.array([rng.uniform(*_STRANGERS_DEG) * UM_PER_DEGREE / um_per_px, 0])
        other = Eye.drawn(seed + 1000 * number, achromatopsia=False)
        retina = Retina((seed, number), other, um_per_px, centre[None], reach_px)
        # It claims the place of the tile that it follows.
        after = rng.integers(len(views))
        views.insert(after + 1, (retina, centre, *views[after][2:4], 1.0))

    subject, tiles = f"SIM_{seed:04d}", []
    for video, (retina, centre, x, y, field) in enumerate(views, 1):
        height, width = (
            np.rint(tile_px * rng.uniform(1 - _CROP_IN_TILES, 1, 2)).astype(int).tolist()
        )
        walk = gaussian_filter1d(rng.normal(size=(height, 2)).cumsum(axis=0), _MOTION_ROWS / 4, 0)
        walk -= walk.mean(axis=0)
        is_blurred = rng.random() < _BLURRED_SHARE
        tile = SimulatedTile(
            name=f"{subject}_simulated_{eye}_{video:04d}",
            video=f"{video:04d}",
            nominal=(x, y),
            shape=(height, width),
            field=field,
            is_stranger=retina is not own,
            retina=retina,
            centre_px=centre,
            rotation_deg=rng.uniform(-rotation_deg, rotation_deg),
            motion_px=walk * motion_px / walk.std(),
            blur_px=is_blurred * rng.uniform(*_BLUR_UM) / um_per_px,
            seed=int(rng.integers(2**31)),
        )
        tiles.append(tile)
    return Visit(subject, eye, um_per_px, tiles)
