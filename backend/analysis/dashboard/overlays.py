"""What lies behind a figure in one image, as points to draw."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from backend.analysis.models import Measurement
from backend.annotations.comparison import CHANGES, compare_stored
from backend.annotations.models import Version
from backend.iterations.models import StoredDetection
from backend.iterations.scores import match_version
from backend.viewing.reflectivity import graded_cones
from ml.points import Kind
from ml.reflectivity import GROUP_NAMES

Positions = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Overlay:
    layers: dict[str, Positions]
    # From each true point to its detection, or from where a point was to where it went.
    links: Positions = field(default_factory=lambda: np.zeros((0, 2, 2)))


def scored(*, version: Version, detection: StoredDetection, kind: Kind) -> Overlay:
    truth, found = version.read_points(), detection.read_points()
    matching = match_version(version, found, kind)
    marked, hits = truth.xy[matching.hits[:, 0]], found.xy[matching.hits[:, 1]]
    layers = {"marked": marked, "hits": hits, "misses": truth.xy[matching.misses]}
    return Overlay(layers | {"false": found.xy[matching.false]}, np.stack([marked, hits], axis=1))


def corrected(*, version: Version) -> Overlay:
    """The reference version, against the proposal that the image's grading began with."""
    changes = compare_stored(version.net_corrections.proposal, version)
    graded = version.read_grading().is_graded(version.image.shape, changes.unchanged)
    layers = {"unchanged": changes.unchanged.xy[graded]}
    layers |= {name: getattr(changes, name).xy for name in CHANGES}
    return Overlay(layers, np.stack([changes.moved_from, changes.moved.xy], axis=1))


def reflecting(*, version: Version, measured: Measurement) -> Overlay:
    if not measured.reflectivity:
        return Overlay({})
    points, region = version.read_points(), version.read_region()
    cones = graded_cones(image=version.image, points=points, region=region).xy
    group_of = np.frombuffer(measured.group_of, np.uint8)
    layers = {name: cones[group_of == index] for index, name in enumerate(GROUP_NAMES)}
    if measured.reflectivity["dark_cones"] is not None:
        layers["dark_cones"] = cones[np.frombuffer(measured.is_dark, bool)]
    return Overlay(layers)
