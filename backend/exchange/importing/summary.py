"""A plan in words and counts, for the preview and for the report afterwards."""

from typing import Any

from backend.exchange.importing.plan import Plan
from backend.exchange.importing.planned_images import PlannedImage
from ml.names import Position
from ml.points import Kind

MAX_REMARKS = 2000


def summary_of(plan: Plan) -> dict[str, Any]:
    entries = plan.entries
    placed = [entry.placed for entry in entries if entry.takes_points and entry.placed]
    new = [entry for entry in entries if not entry.existing]
    updated = sum(entry.changes_anything for entry in entries) - len(new)
    return {
        "new_images": len(new),
        "updated_images": updated,
        "unchanged_images": len(entries) - len(new) - updated,
        "images_with_points": len(placed),
        "points": sum(len(each.points) for each in placed),
        "duplicate_points": sum(len(each.duplicates) for each in placed),
        "points_outside": sum(len(each.outside) for each in placed),
        "without_scale": sum(not entry.facts.um_per_px for entry in new),
        "without_subject": len(plan.without_subject),
        "point_tools": sorted({entry.tool for entry in entries if entry.tool}),
        "multi_page_files": plan.multi_page_files[:20],
        "tables": plan.tables,
        "simulated": any(entry.simulated for entry in entries),
        "subjects": [
            {
                "code": subject.code,
                "split": subject.split,
                "is_new": subject.is_new,
                "images": len(subject.entries),
                "images_with_points": sum(entry.takes_points for entry in subject.entries),
            }
            for subject in plan.subjects
        ],
        "remark_count": len(plan.remarks),
        "remarks": [
            {"message": remark.message, "is_error": remark.is_error}
            for remark in plan.remarks[:MAX_REMARKS]
        ],
    }


def understood(entry: PlannedImage) -> dict[str, Any]:
    facts, placed = entry.facts, entry.placed
    known = entry.existing.channel_set.split("+") if entry.existing else []
    return {
        "key": entry.key,
        "name": entry.name,
        "outcome": "new" if not known else "updated" if entry.changes_anything else "unchanged",
        "channels": [*known, *entry.new_channels],
        "width": entry.shape[1],
        "height": entry.shape[0],
        "subject": facts.subject or "",
        "subject_is_fixed": bool(entry.existing or entry.listed),
        "visit": facts.visit or "",
        "eye": facts.eye or "",
        "position": _position_in_words(facts.position),
        "um_per_px": facts.um_per_px,
        "point_files": [file.name.rpartition("/")[2] for file in entry.point_files],
        "tool": entry.tool,
        "convention": entry.convention or None,
        "points_refused": entry.points_refused,
        **{kind.plural: len(placed.points.of_kind(kind)) if placed else None for kind in Kind},
        "notes": entry.notes,
    }


def _position_in_words(position: Position | None) -> str:
    if position is None:
        return ""
    unit = "°" if position.unit == "deg" else " µm"
    components = ((position.temporal, "TN"), (position.superior, "SI"))
    parts = [f"{abs(size):g}{unit} {sides[size < 0]}" for size, sides in components if size]
    return ", ".join(parts) or f"{position.distance or 0:g}{unit}"
