"""Model-labelled cones for the repeat visits of Schmidt, Boehm, Foote and Roorda (2018).

On one day a rod can be as bright as a cone. In the average of many days it is not, so the cones
are found there, and carried back to each day's image.
"""

from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_fill_holes
from scipy.spatial import KDTree

from benchmarks.cunefare import REAL_DATA
from ml.alignment.align import align
from ml.alignment.average import average, covered
from ml.alignment.seeds import Floats
from ml.cells import local_spacing_px
from ml.detection.intensity import Plane, blurred, flattened, without_padding
from ml.detection.peaks import find_peaks, values_at
from ml.images.read import read_image
from ml.names import parse_name
from ml.points import Points, Source
from ml.regions import Region, area_of, outlines_of
from ml.samples import LabelledImage, Modality

# The centre's width, in px, of a difference of Gaussians that fits each subject's cones.
SUBJECTS = {"20076R": 1.6, "20053R": 1.1}
# Over two days a cone can stay dim. This subject was imaged nearer the fovea, among few rods.
_FEW_DAYS = {"20053R"}
_SURROUND = 2.5
_MIN_IMAGES = 5
# A spot's strength is its height over the 70th percentile of its 40 neighbours'. In the average,
# cones lie near 1 and rods near 0. A dim cone still has a cone's room around it.
_CONE_STRENGTH, _DIM_STRENGTH, _DIM_ROOM_IN_SPACINGS = 0.27, 0.05, 0.75


@cache
def labelled_visits(subject: str) -> list[LabelledImage]:
    """Every image of the subject, graded wherever it is aligned with enough of the others."""
    paths = sorted((REAL_DATA / "repeat-visits" / subject).rglob("*.tif"))
    images = [read_image(path) for path in paths]
    spots = [_strong_spots(without_padding(pixels), SUBJECTS[subject]) for pixels in images]
    frame_xy, shape = spots[len(spots) // 2], images[len(spots) // 2].shape
    aligned = [
        (path, pixels, xy, alignment)
        for path, pixels, xy in zip(paths, images, spots, strict=True)
        if (alignment := align(frame_xy, xy))
    ]
    mean, count = average(
        shape, [(pixels, one.warp, frame_xy[one.pairs[:, 0]]) for _, pixels, _, one in aligned]
    )
    cones = _cones(
        np.where(count >= _MIN_IMAGES, mean, np.nan), SUBJECTS[subject], subject in _FEW_DAYS
    )
    inner = cones[values_at(_shrunk(count >= _MIN_IMAGES, 24), cones)]
    labelled = []
    for path, pixels, xy, alignment in aligned:
        known = binary_fill_holes(covered(alignment.warp(inner), pixels.shape))
        known &= _shrunk(binary_fill_holes(covered(xy[alignment.pairs[:, 1]], pixels.shape)), 6)
        region = Region(tuple(outlines_of(area_of(known, tolerance_px=2))))
        mapped = alignment.warp(cones)
        labelled.append(
            LabelledImage(
                name=path.stem,
                subject=subject,
                channels={Modality.CONFOCAL: pixels},
                points=Points.at(mapped[Region().contains(mapped, shape)], source=Source.MODEL),
                region=region,
            )
        )
    return labelled


def one_a_day(images: list[LabelledImage]) -> list[LabelledImage]:
    return list({parse_name(image.name).visit: image for image in images}.values())


def _spots(plane: Plane, sigma_px: float) -> tuple[Floats, Floats]:
    values = flattened(plane)
    xy, heights = find_peaks(blurred(values, sigma_px) - blurred(values, _SURROUND * sigma_px), 0)
    inside = values_at(_shrunk(np.isfinite(plane), 2), xy)
    xy, heights = xy[inside], heights[inside]
    return xy, heights / np.percentile(heights[KDTree(xy).query(xy, k=41)[1]], 70, axis=1)


def _strong_spots(plane: Plane, sigma_px: float) -> Floats:
    xy, strength = _spots(plane, sigma_px)
    return xy[strength > _CONE_STRENGTH]


def _cones(mean: Plane, sigma_px: float, with_dim: bool) -> Floats:
    xy, strength = _spots(mean, sigma_px)
    sure = xy[strength > _CONE_STRENGTH]
    if not with_dim:
        return sure
    distance_px, nearest = KDTree(sure).query(xy)
    has_room = distance_px > _DIM_ROOM_IN_SPACINGS * local_spacing_px(sure)[nearest]
    return np.concatenate([sure, xy[has_room & (strength > _DIM_STRENGTH)]])


def _shrunk(mask: NDArray[Any], by_px: int) -> NDArray[np.bool_]:
    return cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 5) > by_px
