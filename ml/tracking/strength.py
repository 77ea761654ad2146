"""How plainly the pixels show a cone at a place, whatever a detector said.

Detectors fill a gap in a regular mosaic, and miss a faint cone. To them a lost cone is often there.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from ml.alignment.seeds import Floats
from ml.cells import local_spacing_px
from ml.reflectivity import lobe_contrast, spot_contrast
from ml.samples import Channels, Modality

# About one healthy cone in a hundred is fainter than the first on any day, and an erased one is.
FAINTEST, PLAIN = 0.1, 0.2
_NEIGHBOURS, _BRIGHTER_PERCENTILE = 40, 70
# Split detection is noisier, but shows all cones alike. It has a say only where it shows most.
_SPLIT_NOISE, _RESOLVED_SHARE = 0.35, 0.8


def strength_at(channels: Channels, xy: Floats, is_marked: NDArray[np.bool_]) -> Floats:
    """Each cone's contrast over that of the brighter of the marked cones around it.

    It is taken from the channel that shows the cone better, and is NaN where neither can tell.
    """
    spacing_px, strength = local_spacing_px(xy), np.full(len(xy), np.nan)
    near = KDTree(xy[is_marked]).query(xy, k=min(_NEIGHBOURS, is_marked.sum()))[1]

    def relative(contrast: Floats) -> Floats:
        usual = np.percentile(contrast[is_marked][near], _BRIGHTER_PERCENTILE, axis=1)
        return np.asarray(contrast / usual.clip(1e-12))

    if Modality.CONFOCAL in channels:
        strength = relative(spot_contrast(channels[Modality.CONFOCAL], xy, spacing_px))
    if Modality.SPLIT in channels:
        lobes = relative(lobe_contrast(channels[Modality.SPLIT], xy, spacing_px)) - _SPLIT_NOISE
        is_resolved = (lobes[is_marked][near] > FAINTEST).mean(axis=1) >= _RESOLVED_SHARE
        strength = np.fmax(strength, np.where(is_resolved, lobes, np.nan))
    return strength
