"""What an AOSLO makes of a mosaic."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ml.points import Kind
from ml.simulator.eye import Eye
from ml.simulator.mosaic import Cells, Floats

Profile = Callable[[Floats, Floats], Floats]  # of x and y, in radii from a cell's centre


@dataclass(frozen=True)
class Canvas:
    size_px: int
    um_per_px: float

    def paint(
        self, xy_um: Floats, radius_um: Floats, weight: Floats | float, profile: Profile
    ) -> Floats:
        """The sum of one profile for each cell. A profile must fade out within 1.5 radii."""
        size = self.size_px
        image = np.zeros(size * size)
        centre, radius = xy_um / self.um_per_px - 0.5, radius_um / self.um_per_px
        weights = np.broadcast_to(weight, radius.shape)
        reach = int(np.ceil(1.5 * radius.max(initial=0)))
        offsets = np.arange(-reach, reach + 1)
        at_once = max(1, 1_000_000 // len(offsets) ** 2)
        for start in range(0, len(centre), at_once):
            part = slice(start, start + at_once)
            x, y, r, w = (v[part, None, None] for v in (*centre.T, radius, weights))
            columns = np.rint(x).astype(int) + offsets
            rows = np.rint(y).astype(int) + offsets[:, None]
            inside = (columns >= 0) & (columns < size) & (rows >= 0) & (rows < size)
            values = w * profile((columns - x) / r, (rows - y) / r)
            np.add.at(image, (rows * size + columns)[inside], values[inside])
        return image.reshape(size, size)

    def blur(self, image: Floats, sigma_um: float) -> Floats:
        return ndimage.gaussian_filter(image, sigma_um / self.um_per_px)

    def clouds(self, grain_um: float, rng: np.random.Generator, *, tall: float = 1.0) -> Floats:
        """Smooth noise with an SD of 1."""
        sigma_y, sigma_x = grain_um * tall / self.um_per_px, grain_um / self.um_per_px
        # The padding lets a small image lie within one cloud.
        size = self.size_px + int(4 * sigma_y)
        spectrum = np.fft.rfft2(rng.standard_normal((size, size), dtype=np.float32))
        field = np.fft.irfft2(
            ndimage.fourier_gaussian(spectrum, (sigma_y, sigma_x), size), (size, size)
        )
        return (field / field.std())[: self.size_px, : self.size_px]


def vessel_shadows(canvas: Canvas, eccentricity_deg: float, rng: np.random.Generator) -> Floats:
    """The share of light that passes the capillaries. The central degree has none."""
    side_um = canvas.size_px * canvas.um_per_px
    y, x = (axis * canvas.um_per_px for axis in np.ogrid[: canvas.size_px, : canvas.size_px])
    passed = np.ones((canvas.size_px, canvas.size_px))
    for _ in range(rng.poisson(side_um / 200) if eccentricity_deg >= 1 else 0):
        angle, phase = rng.uniform(0, 2 * np.pi, 2)
        dx, dy = x - rng.uniform(0, side_um), y - rng.uniform(0, side_um)
        along = dx * np.cos(angle) + dy * np.sin(angle)
        across = dy * np.cos(angle) - dx * np.sin(angle) + 8 * np.sin(along / 30 + phase)
        passed *= 1 - rng.uniform(0.45, 0.75) * np.exp(-((across / rng.uniform(5, 9)) ** 2))
    return passed


def confocal(
    eye: Eye,
    mosaic: Mapping[Kind, Cells],
    shadows: Floats,
    canvas: Canvas,
    rng: np.random.Generator,
) -> NDArray[np.uint8]:
    """Each cell guides light back as a spot, over a haze of scattered light."""
    cones, rods = mosaic[Kind.CONE], mosaic[Kind.ROD]
    spot = _spot(rng)
    # Rods near the fovea are too thin to return much light.
    rod_light = rng.lognormal(0, 1.3 * eye.reflectance_spread, len(rods.xy_um)) * np.interp(
        rods.eccentricity_deg, (1, 3), (0.2, 0.7)
    )
    spots = canvas.paint(rods.xy_um, _spot_um(eye, 0.1 * rods.diameter_um), rod_light, spot)
    spots += _cone_light(eye, cones, spot, canvas, rng)

    inner_segments = canvas.paint(cones.xy_um, cones.diameter_um / 2, 1.0, _disc).clip(0, 1)
    speckle = np.exp(0.35 * canvas.clouds(0.7, rng))
    haze = (0.07 + 0.3 * canvas.blur(spots, 2.5)) * speckle * (1 - 0.35 * inner_segments)
    # Interference between neighbours leaves no spot quite round.
    spots *= np.exp(0.1 * canvas.clouds(0.8, rng))
    # Off the axis the mirror corrects less, and some of each spot's light ends up as speckle.
    strayed = np.interp(
        np.median(np.append(cones.eccentricity_deg, 0)), (2, 4), (0, eye.strayed_share)
    )
    if strayed:
        grains = (canvas.clouds(0.8, rng) ** 2 + canvas.clouds(0.8, rng) ** 2) / 2
        spots += strayed * (canvas.blur(spots, 1.2) * canvas.blur(grains, 0.3) - spots)
    light = (spots + haze) * shadows * np.exp(0.17 * canvas.clouds(9, rng))
    light *= rng.uniform(115, 150) / np.percentile(light, 99)
    # Photon noise, lightly smoothed as registering and averaging frames does.
    light += 0.2 * eye.noise * np.sqrt(light + 10) * canvas.clouds(0.2, rng)
    return _eight_bit(light + 3)


def split_detector(
    eye: Eye,
    mosaic: Mapping[Kind, Cells],
    shadows: Floats,
    canvas: Canvas,
    rng: np.random.Generator,
) -> NDArray[np.uint8]:
    """Each inner segment is a lens: dark on its left and bright on its right, guiding or not."""
    relief = np.zeros_like(shadows)
    for cells in mosaic.values():
        # Contrast falls with size, so that rods and foveal cones are all but invisible.
        contrast = np.interp(cells.diameter_um, (2, 4, 7), (0.15, 0.6, 1.0))
        contrast *= rng.lognormal(0, 0.22, len(contrast))
        relief += canvas.paint(cells.xy_um, cells.diameter_um / 2, contrast, _lens)
    relief = canvas.blur(relief, 1.5 * eye.blur_um) * np.sqrt(shadows)
    relief *= 58 * eye.split_contrast * np.exp(0.2 * canvas.clouds(12, rng))
    vessel_walls = 120 * np.gradient(shadows, canvas.um_per_px, axis=1)
    inner_retina = 15 * canvas.clouds(8, rng, tall=1.5) + 9 * canvas.clouds(1.6, rng, tall=1.8)
    grain = eye.noise * (7 * canvas.clouds(0.85, rng, tall=1.2) + 2 * canvas.clouds(0.25, rng))
    return _eight_bit(126 + relief + vessel_walls + inner_retina + grain)


def _cone_light(
    eye: Eye, cones: Cells, spot: Profile, canvas: Canvas, rng: np.random.Generator
) -> Floats:
    count = len(cones.xy_um)
    light = rng.lognormal(0, eye.reflectance_spread, count)
    # A few healthy cones are dim at any one time. In achromatopsia nearly all are dark.
    share = 1.0 if eye.achromatopsia else np.interp(cones.eccentricity_deg, (2, 5), (0.015, 0.1))
    dim = rng.random(count) < share
    light[dim] *= 0.03 if eye.achromatopsia else 0.25
    # A wide cone guides higher modes too, and its spot breaks into two uneven lobes.
    spread_um = np.interp(cones.diameter_um, (2, 4.5, 7.5), (0.3, 0.6, 1.1)) * rng.random(count)
    angle = rng.uniform(0, 2 * np.pi, count)
    lobe_um = spread_um[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    first = rng.uniform(0.3, 0.7, count)
    radius_um = _spot_um(eye, np.minimum(0.17 * cones.diameter_um, 0.75))
    return canvas.paint(cones.xy_um + lobe_um, radius_um, light * first, spot) + canvas.paint(
        cones.xy_um - lobe_um, radius_um, light * (1 - first), spot
    )


def _spot_um(eye: Eye, sigma_um: Floats) -> Floats:
    """The radius (two SDs) of a Gaussian spot after the optics have blurred it."""
    return 2 * np.hypot(sigma_um, eye.blur_um)


def _spot(rng: np.random.Generator) -> Profile:
    """A Gaussian, drawn out one way by the astigmatism that the mirror has left."""
    stretch, angle = rng.uniform(1, 1.2), rng.uniform(0, np.pi)

    def profile(x: Floats, y: Floats) -> Floats:
        along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        return np.exp(-2 * ((along / stretch) ** 2 + across**2))

    return profile


def _disc(x: Floats, y: Floats) -> Floats:
    return np.exp(-((x**2 + y**2) ** 2))


def _lens(x: Floats, y: Floats) -> Floats:
    return 2.2 * x * np.exp(-2 * (x**2 + y**2) ** 2)


def _eight_bit(image: Floats) -> NDArray[np.uint8]:
    return np.rint(image).clip(0, 255).astype(np.uint8)
