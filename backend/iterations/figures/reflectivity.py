"""Grouping the cones of checked images by their brightness."""

import numpy as np
from numpy.typing import NDArray

from backend.annotations.models import Version
from backend.imaging.channel_sets import sets_including
from backend.imaging.pixels import load_channels
from backend.iterations.labels import reference_ids, version_batches
from backend.iterations.models import ImageReflectivity
from backend.jobs.progress import Stage
from ml.points import Kind
from ml.reflectivity import measure_reflectivity
from ml.samples import Modality


def measure_checked_images(stage: Stage) -> None:
    """Each reference version is measured once."""
    images = stage.run.project.images.filter(channel_set__in=sets_including(Modality.CONFOCAL))
    ids = reference_ids(images.filter(reference__reflectivity=None))
    done = 0
    for versions in version_batches(ids):
        rows = []
        for version in versions:
            stage.report(done := done + 1, len(ids))
            rows.append(_measure(version))
        with stage.run.committing():
            ImageReflectivity.objects.bulk_create(rows, ignore_conflicts=True)


def graded_cones(version: Version) -> NDArray[np.float64]:
    xy = version.read_points().of_kind(Kind.CONE).xy
    inside = version.read_region().contains(xy, version.image.shape)
    return xy[inside & (Kind.CONE in version.read_kinds())]


def _measure(version: Version) -> ImageReflectivity:
    found = measure_reflectivity(load_channels(version.image), graded_cones(version))
    if found is None:
        return ImageReflectivity(version=version)
    return ImageReflectivity(
        version=version,
        counts=[group.count for group in found.groups],
        means=[group.mean for group in found.groups],
        non_reflecting_percent=found.non_reflecting_percent,
        dark_cones=found.dark_cones,
        group_of=found.group_of.tobytes(),
        is_dark=b"" if found.dark is None else found.dark.tobytes(),
    )
