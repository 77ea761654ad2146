"""Setting the position, scale and eye of many images at once."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from backend.imaging.models import Image
from backend.imaging.positions import eccentricity_of, set_position

POSITION_FIELDS = ("position_unit", "position_temporal", "position_superior", "position_distance")
FOVEA_FIELDS = ("fovea_x_px", "fovea_y_px", "temporal_direction_deg")


@transaction.atomic
def describe_images(*, images: QuerySet[Image], details: Mapping[str, Any]) -> int:
    """`details` may hold eye, um_per_px, axial_length_mm, and a position or a montage's fovea."""
    fields = {key: new for key, new in details.items() if key not in ("position", "fovea")}
    if "position" in details:
        fields |= _position_fields(details["position"] or {"unit": ""})
    if "fovea" in details:
        fields |= details["fovea"] or dict.fromkeys(FOVEA_FIELDS)
    if details.get("position"):
        fields |= dict.fromkeys(FOVEA_FIELDS)
    elif details.get("fovea"):
        fields |= _position_fields({"unit": ""})

    chosen = Image.objects.filter(pk__in=list(images.values_list("pk", flat=True)))
    chosen.update(**fields)
    by_eccentricity = defaultdict(list)
    for image in chosen:
        by_eccentricity[eccentricity_of(image=image)].append(image.pk)
    return sum(
        Image.objects.filter(pk__in=image_ids).update(eccentricity_deg=eccentricity_deg)
        for eccentricity_deg, image_ids in by_eccentricity.items()
    )


def _position_fields(position: Mapping[str, Any]) -> dict[str, Any]:
    placed = Image()
    set_position(image=placed, **position)
    return {field: getattr(placed, field) for field in POSITION_FIELDS}
