"""Where an image lies on the retina, and setting that, its scale and its eye on many at once."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from backend.imaging.models import Image, PositionUnit
from ml.errors import InputError
from ml.limits import scale_fault
from ml.names import um_per_degree

POSITION_FIELDS = ("position_unit", "position_temporal", "position_superior", "position_distance")
FOVEA_FIELDS = ("fovea_x_px", "fovea_y_px", "temporal_direction_deg")
SCALE_FACTS = {"um_per_px", "px_per_degree"}
# Of each eye, as instruments show the retina: anticlockwise from the right. Superior is up.
TEMPORAL_DIRECTION_DEG = {"OS": 0.0, "OD": 180.0}


def set_position(
    *,
    image: Image,
    unit: str,
    temporal: float | None = None,
    superior: float | None = None,
    distance: float | None = None,
) -> None:
    """Sets an image's position, unsaved: two components, a bare distance, or neither for none."""
    if temporal is not None or superior is not None:
        temporal, superior, distance = temporal or 0.0, superior or 0.0, None
    image.position_unit = "" if temporal is None and distance is None else unit
    image.position_temporal, image.position_superior = temporal, superior
    image.position_distance = distance
    image.eccentricity_deg = eccentricity_of(image=image)


def eccentricity_of(*, image: Image) -> float | None:
    """The eccentricity of the image's centre, in degrees, if it can be known.

    Store it again when the scale, the fovea or the axial length changes.
    """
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


@transaction.atomic
def describe_images(*, images: QuerySet[Image], details: Mapping[str, Any]) -> tuple[int, int]:
    """Sets details by hand. Returns how many images there were, and how many scales followed.

    `details` may hold eye, location, axial_length_mm, um_per_px or px_per_degree, and a position
    or a montage's fovea. A scale in pixels per degree follows the axial length.
    """
    fields = {key: new for key, new in details.items() if key not in ("position", "fovea")}
    facts = set(details)
    if facts & SCALE_FACTS:
        fields, facts = dict.fromkeys(SCALE_FACTS) | fields, facts | SCALE_FACTS
    if "position" in details:
        fields |= _position_fields(details["position"] or {"unit": ""})
    if "fovea" in details:
        fields |= details["fovea"] or dict.fromkeys(FOVEA_FIELDS)
    if details.get("position"):
        fields, facts = fields | dict.fromkeys(FOVEA_FIELDS), facts | {"fovea"}
    elif details.get("fovea"):
        fields, facts = fields | _position_fields({"unit": ""}), facts | {"position"}

    chosen = Image.with_deleted.filter(pk__in=list(images.values_list("pk", flat=True)))
    chosen.update(**fields)
    alike, rescaled = defaultdict(list), 0
    for image in chosen:
        if image.px_per_degree:
            um_per_px = um_per_degree(image.axial_length_mm) / image.px_per_degree
            if fault := scale_fault(um_per_px):
                raise InputError(f"Nothing was changed: with that, {fault}.")
            rescaled += image.um_per_px not in (None, um_per_px)
            image.um_per_px = um_per_px
        image.mark_by_hand(facts)
        alike[image.um_per_px, eccentricity_of(image=image), *image.set_by_hand].append(image.pk)
    for (scale, eccentricity_deg, *by_hand), image_ids in alike.items():
        Image.with_deleted.filter(pk__in=image_ids).update(
            um_per_px=scale, eccentricity_deg=eccentricity_deg, set_by_hand=by_hand
        )
    return len(chosen), rescaled


def _position_fields(position: Mapping[str, Any]) -> dict[str, Any]:
    placed = Image()
    set_position(image=placed, **position)
    return {field: getattr(placed, field) for field in POSITION_FIELDS}
