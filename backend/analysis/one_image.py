"""One image's results, as far as one member may see them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import shapely

from backend.accounts.models import Membership
from backend.analysis.models import Measurement
from backend.analysis.overlay import scale_colours
from backend.analysis.sampling import fovea_px, sample_windows
from backend.analysis.updating import Standing, bring_up_to_date
from backend.errors import ConflictError
from backend.grading.visibility import (
    require_unblinded,
    shown_name,
)
from backend.imaging.models import Image
from ml.errors import InputError
from ml.metrics.catalogue import BY_NAME, IMAGE_METRICS, MOSAIC_METRICS, with_units
from ml.points import Kind


def image_analysis(*, image: Image, membership: Membership) -> dict[str, Any]:
    standing = _standing(image, membership)
    scaled = image.um_per_px is not None
    about = {
        "name": shown_name(image=image, membership=membership),
        "simulated": membership.project.simulated,
        "um_per_px": image.um_per_px,
        "fovea": fovea_px(image),
        "job": standing.job,
        "catalogue": [
            {"name": m.name, "key": m.key(scaled=scaled), "title": m.label}
            | {"unit": m.unit(scaled=scaled).symbol}
            for m in IMAGE_METRICS
        ],
    }
    if not standing.measured:
        return about | {"points": None, "mosaics": [], "outlines": [], "reflectivity": None}
    measurement = Measurement.objects.get(image=image)
    edges = shapely.get_rings(shapely.get_parts(shapely.from_wkb(bytes(measurement.window_wkb))))
    return about | {
        "points": standing.measured[0].source,
        "mosaics": [
            {
                "kind": kind,
                "metrics": with_units(metrics, image.um_per_px),
                "density_map": _scaled_overlay(measurement.overlays.get(kind), image),
            }
            for kind, metrics in sorted(measurement.metrics.items())
        ],
        "outlines": [shapely.get_coordinates(edge).tolist() for edge in edges],
        "reflectivity": measurement.reflectivity,
    }


def image_windows(
    *,
    image: Image,
    membership: Membership,
    kind: Kind,
    eccentricities: Sequence[float],
    unit: str,
    side: float | None,
    bound_cells: int,
) -> dict[str, Any]:
    """Counted from the fovea's pixel, or from the cone density centroid where that is not set."""
    standing = _standing(image, membership)
    stored = standing.measured[0].stored() if standing.measured else None
    if stored is None:
        raise ConflictError("This image has not been measured yet.")
    if kind not in stored.read_kinds():
        raise InputError(f"The {kind.label}s of this image have not been marked.")
    measurement = Measurement.objects.get(image=image)
    cones = measurement.metrics.get(Kind.CONE.label, {})
    origin = fovea_px(image) or (cones.get("centroid_x"), cones.get("centroid_y"))
    if None in origin:
        raise InputError(
            "This image's fovea is not set, and its cones show no fovea to count from."
        )
    samples = sample_windows(
        image=image,
        xy=stored.read_points().of_kind(kind).xy,
        graded=shapely.from_wkb(bytes(measurement.window_wkb)),
        origin_px=origin,
        eccentricities=eccentricities,
        unit=unit,
        side=side,
        bound_cells=bound_cells,
    )
    return {
        "points": standing.measured[0].source,
        "counted_from": "fovea" if fovea_px(image) else "centroid",
        "left_out": sum(4 if each else 1 for each in set(eccentricities)) - len(samples),
        "windows": [
            asdict(sample)
            | {"metrics": with_units(sample.metrics, image.um_per_px, MOSAIC_METRICS)}
            for sample in samples
        ],
    }


def _standing(image: Image, membership: Membership) -> Standing:
    require_unblinded(user=membership.user, image=image)
    return bring_up_to_date(project=membership.project, user=membership.user, image=image)


def _scaled_overlay(overlay: dict[str, Any] | None, image: Image) -> dict[str, Any] | None:
    if overlay is None:
        return None
    low, high = (
        BY_NAME["bound_density"].value({"bound_density": overlay[end]}, image.um_per_px)
        for end in ("low", "high")
    )
    return overlay | {"low": low, "high": high, "colours": scale_colours()}
