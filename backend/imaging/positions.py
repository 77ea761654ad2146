"""Where an image lies on the retina."""

import math

from backend.imaging.models import Image, PositionUnit
from ml.names import um_per_degree


def set_position(
    *,
    image: Image,
    unit: str,
    temporal: float | None = None,
    superior: float | None = None,
    distance: float | None = None,
) -> None:
    """Two components, or a bare distance, or neither to forget it. The image is not saved."""
    if temporal is not None or superior is not None:
        temporal, superior, distance = temporal or 0.0, superior or 0.0, None
    image.position_unit = "" if temporal is None and distance is None else unit
    image.position_temporal, image.position_superior = temporal, superior
    image.position_distance = distance
    image.eccentricity_deg = eccentricity_of(image=image)


def eccentricity_of(*, image: Image) -> float | None:
    """Of the centre, in degrees. Store it again when scale, fovea or axial length change."""
    degree_um = um_per_degree(image.axial_length_mm)
    distance = image.position_distance
    if image.position_temporal is not None and image.position_superior is not None:
        distance = math.hypot(image.position_temporal, image.position_superior)
    if distance is not None:
        return distance if image.position_unit == PositionUnit.DEG else distance / degree_um
    if image.fovea_x_px is None or image.fovea_y_px is None or image.um_per_px is None:
        return None
    centre = ((image.width - 1) / 2, (image.height - 1) / 2)
    return math.dist(centre, (image.fovea_x_px, image.fovea_y_px)) * image.um_per_px / degree_um
