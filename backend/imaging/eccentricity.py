"""Bins of eccentricity. Each is centred on its value, and holds its lower edge.

Scores and reflectivity are pooled by whole degrees, as in Table 1 of Kulyabin et al. Densities
change too fast for that near the fovea, and are pooled by tenths of a degree.
"""

import math

from django.db.models import QuerySet

from backend.imaging.models import Image
from ml.windows import CENTRE

# The names of the bins that are not a whole number of degrees.
ALL, UNKNOWN = "all", "unknown"


def degree_bin(eccentricity_deg: float | None) -> str:
    return UNKNOWN if eccentricity_deg is None else str(math.floor(eccentricity_deg + 0.5))


def in_degree_bin(images: QuerySet[Image], name: str) -> QuerySet[Image]:
    if name == ALL:
        return images
    if name == UNKNOWN:
        return images.filter(eccentricity_deg=None)
    return images.filter(
        eccentricity_deg__gte=int(name) - 0.5, eccentricity_deg__lt=int(name) + 0.5
    )


def meridian_of(image: Image) -> str:
    """The meridian that is nearest to the image's centre. Empty if its direction is not known."""
    temporal, superior = image.position_temporal, image.position_superior
    if temporal is None or superior is None:
        return ""
    if tenth_bin(image.eccentricity_deg) == 0:
        return CENTRE
    if abs(temporal) > abs(superior):
        return "temporal" if temporal > 0 else "nasal"
    return "superior" if superior > 0 else "inferior"


def tenth_bin(eccentricity_deg: float | None) -> float | None:
    return None if eccentricity_deg is None else math.floor(10 * eccentricity_deg + 0.5) / 10
