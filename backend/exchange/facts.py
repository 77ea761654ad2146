"""An image's facts as files carry them, to and from its row."""

from typing import Any, cast

from backend.imaging.models import Image
from backend.imaging.positions import eccentricity_of
from ml.formats.facts import Facts, Fovea
from ml.names import Position


def facts_of(image: Image) -> Facts:
    subject = image.batch.subject
    position = fovea = None
    if image.position_unit:
        components = image.position_temporal, image.position_superior, image.position_distance
        position = Position(cast(Any, image.position_unit), *components)
    elif image.eccentricity_deg is not None and image.fovea_x_px is None:
        position = Position("deg", distance=image.eccentricity_deg)
    if image.fovea_x_px is not None and image.fovea_y_px is not None:
        fovea = Fovea(image.fovea_x_px, image.fovea_y_px, image.temporal_direction_deg)
    return Facts(
        subject=subject.code,
        split=cast(Any, subject.split),
        group=subject.group or None,
        visit=image.batch.label or None,
        date=image.batch.date,
        eye=image.eye or None,
        axial_length_mm=image.axial_length_mm,
        um_per_px=image.um_per_px,
        position=position,
        location=image.location or None,
        fovea=fovea,
    )


def set_facts(image: Image, facts: Facts) -> None:
    """Writes facts into an image's own fields, unsaved. Subject and visit are rows of their own."""
    position, fovea = facts.position, facts.fovea
    image.eye = facts.eye or ""
    image.axial_length_mm = facts.axial_length_mm
    image.um_per_px = facts.um_per_px
    image.location = facts.location or ""
    image.position_unit = position.unit if position else ""
    image.position_temporal = position.temporal if position else None
    image.position_superior = position.superior if position else None
    image.position_distance = position.distance if position else None
    image.fovea_x_px = fovea.x_px if fovea else None
    image.fovea_y_px = fovea.y_px if fovea else None
    image.temporal_direction_deg = fovea.temporal_direction_deg if fovea else None
    image.eccentricity_deg = eccentricity_of(image=image)
