"""What differs from one simulated subject to the next."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ml import histology
from ml.points import Kind

# In achromatopsia, Cunefare et al. (2019) marked about a third of the healthy number of cones.
ACHROMATOPSIA_SHARE = {Kind.CONE: 0.35, Kind.ROD: 0.75}


@dataclass(frozen=True)
class Eye:
    achromatopsia: bool
    cone_factor: float  # against histology
    rod_factor: float
    disorder: float  # jitter of the packed mosaic, as a share of a cell's diameter
    reflectance_spread: float  # SD of the logarithm
    blur_um: float  # SD of the point spread function
    noise: float  # against a typical instrument
    split_contrast: float
    strayed_share: float  # of the confocal light, from 4 degrees out

    @classmethod
    def drawn(cls, seed: int, *, achromatopsia: bool) -> Self:
        rng = np.random.default_rng(seed)
        return cls(
            achromatopsia=achromatopsia,
            cone_factor=rng.uniform(0.85, 1.15),
            rod_factor=rng.uniform(0.8, 1.0),
            disorder=rng.uniform(0.03, 0.055),
            reflectance_spread=rng.uniform(0.35, 0.5),
            blur_um=rng.uniform(0.55, 0.68),
            noise=rng.uniform(0.7, 1.3),
            split_contrast=rng.uniform(0.8, 1.25),
            strayed_share=rng.uniform(0.3, 0.5),
        )

    def healthy_per_um2(
        self, kind: Kind, eccentricity_deg: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        factor = self.cone_factor if kind is Kind.CONE else self.rod_factor
        return factor * histology.density_per_mm2(kind, eccentricity_deg) / 1e6

    def per_um2(self, kind: Kind, eccentricity_deg: NDArray[np.float64]) -> NDArray[np.float64]:
        share = ACHROMATOPSIA_SHARE[kind] if self.achromatopsia else 1.0
        return share * self.healthy_per_um2(kind, eccentricity_deg)
