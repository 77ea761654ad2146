"""Measuring one image, and keeping the result."""

from dataclasses import asdict
from typing import Any

import shapely
from django.db import transaction
from shapely.geometry.base import BaseGeometry

from backend.analysis.inputs import Inputs
from backend.analysis.models import Measurement
from backend.analysis.overlay import overlay_of
from backend.analysis.sampling import fovea_px, sample_windows
from backend.annotations.models import Version
from backend.imaging.models import Image
from backend.imaging.pixels import load_channels
from backend.iterations.models import StoredDetection
from ml.errors import InputError
from ml.metrics.image import measure_image, measured_window
from ml.metrics.mosaic import mosaic_metrics
from ml.metrics.tessellation import tessellate
from ml.points import Kind, Points
from ml.reflectivity import measure_reflectivity
from ml.regions import Region
from ml.samples import Channels


def measure(inputs: Inputs) -> None:
    stored = inputs.stored()
    if stored is None:
        return
    image, points, kinds = stored.image, stored.read_points(), stored.read_kinds()
    try:
        channels = load_channels(image)
    except (InputError, FileNotFoundError) as error:
        # By number, because a masked grader may read this.
        cause = f"The file of image {image.pk} is missing or damaged: run coneloop doctor."
        raise InputError(cause) from error
    region = stored.read_region() if isinstance(stored, Version) else Region()
    window = measured_window(channels, points, region)
    mosaics = measure_image(channels, points, region, kinds)
    results = {
        "key": inputs.key,
        "window_wkb": window.wkb,
        "metrics": {kind.label: mosaic.metrics for kind, mosaic in mosaics.items()},
        "overlays": {kind.label: overlay_of(m.density) for kind, m in mosaics.items() if m.density},
        "windows": {kind.label: _windows(image, points.of_kind(kind), window) for kind in kinds},
        "model_density": _model_density(inputs.detection_id, window),
        "reflectivity": _reflectivity(channels, points.of_kind(Kind.CONE), window),
    }
    with transaction.atomic():
        # The lock keeps a request and a job from both creating the row.
        if Image.objects.select_for_update(no_key=True).filter(pk=image.pk).first():
            Measurement.objects.update_or_create(image=image, defaults=results)


def _windows(image: Image, points: Points, window: BaseGeometry) -> list[dict[str, Any]]:
    fovea = fovea_px(image)
    if fovea is None or image.um_per_px is None:
        return []
    samples = sample_windows(image=image, xy=points.xy, graded=window, origin_px=fovea)
    return [asdict(sample) for sample in samples]


def _model_density(detection_id: int | None, window: BaseGeometry) -> dict[str, float | None]:
    detection = StoredDetection.objects.filter(pk=detection_id or 0).first()
    if detection is None:
        return {}
    found = Points.from_bytes(detection.points)
    return {
        kind.label: mosaic_metrics(tessellate(found.of_kind(kind).xy, window))["bound_density"]
        for kind in detection.model.card.kinds
    }


def _reflectivity(channels: Channels, cones: Points, window: BaseGeometry) -> dict[str, Any] | None:
    found = measure_reflectivity(channels, cones.xy[shapely.intersects_xy(window, *cones.xy.T)])
    if found is None:
        return None
    return {"groups": [asdict(group) for group in found.groups], "dark_cones": found.dark_cones}
