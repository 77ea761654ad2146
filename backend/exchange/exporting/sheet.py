"""`images.csv`: a metadata sheet, for what another tool's own files cannot say."""

from collections.abc import Sequence

from ml.formats.cropping import Crop
from ml.formats.interface import ExportedImage
from ml.formats.safe_csv import csv_text
from ml.names import Position

Row = dict[str, object]
# Every sheet has these. It has the others only where some image has a value for them.
_ALWAYS = (
    *("image", "subject", "split", "group", "visit", "date", "eye"),
    *("axial length (mm)", "um per px", "eccentricity (deg)"),
)


def sheet_text(images: Sequence[tuple[ExportedImage, Crop | None]]) -> str:
    positions = [image.facts.position for image, _ in images]
    units = {one.unit for one in positions if one and one.distance is None}
    unit = units.pop() if len(units) == 1 else None
    rows = [_row(image, crop, unit) for image, crop in images]
    header = [
        name for name in rows[0] if name in _ALWAYS or any(row[name] is not None for row in rows)
    ]
    return "\ufeff" + csv_text([header, *([row[name] for name in header] for row in rows)])


def _row(image: ExportedImage, crop: Crop | None, unit: str | None) -> Row:
    facts, position, fovea = image.facts, image.facts.position, image.facts.fovea
    return {
        "image": image.file_name,
        **{name: getattr(facts, name) for name in ("subject", "split", "group", "visit", "date")},
        "eye": facts.eye,
        "axial length (mm)": facts.axial_length_mm,
        "um per px": facts.um_per_px,
        "eccentricity (deg)": position and position.eccentricity_deg(facts.axial_length_mm),
        **_components(position, unit),
        "location": facts.location,
        "fovea x (px)": fovea and fovea.x_px,
        "fovea y (px)": fovea and fovea.y_px,
        "temporal direction (deg)": fovea and fovea.temporal_direction_deg,
        "pixels per degree": facts.px_per_degree,
        "crop left (px)": crop and crop.left,
        "crop top (px)": crop and crop.top,
    }


def _components(position: Position | None, unit: str | None) -> Row:
    """The unit is in the headings if all images share it, and otherwise in each cell."""
    row: Row = {}
    for side in ("temporal", "superior"):
        size = getattr(position, side, None)
        if unit:
            row[f"{side} ({unit})"] = size
        else:
            row[side] = f"{size} {position.unit}" if position and size is not None else None
    return row
