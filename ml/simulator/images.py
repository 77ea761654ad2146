"""A simulated subject's images, with the true centres as labels."""

from dataclasses import astuple, replace

import numpy as np

from ml.points import Kind, Points
from ml.samples import LabelledImage, Modality
from ml.simulator import optics
from ml.simulator.eye import Eye
from ml.simulator.mosaic import Cells, Patch, grow_mosaic

TYPICAL_UM_PER_PX = 0.45


def simulate(
    *,
    eccentricity_deg: float = 1.0,
    size_px: int = 200,
    um_per_px: float = TYPICAL_UM_PER_PX,
    seed: int = 0,
    achromatopsia: bool = False,
    location: int = 0,
    visit: int = 0,
    vessels: bool = True,
    lesion_um: float = 0.0,
) -> LabelledImage:
    """A confocal and split-detector pair, labelled for cones and rods.

    The seed is the subject. Another `location` is other retina at the same eccentricity; another
    `visit` shows the same cells, with new reflectance and noise. Density changes across the
    image, so a large one at 0 degrees is a foveal montage. A lesion is a central disc, of that
    diameter, that has lost its cones.
    """
    eye = Eye.drawn(seed, achromatopsia=achromatopsia)
    place = (seed, round(eccentricity_deg * 1000), location)
    anatomy = np.random.default_rng((1, *place))
    imaging = np.random.default_rng((2, *place, visit))
    canvas = optics.Canvas(size_px, um_per_px)
    mosaic = grow_mosaic(eye, Patch(eccentricity_deg, size_px * um_per_px), anatomy)
    cones = mosaic[Kind.CONE]
    lives = np.hypot(*(cones.xy_um - size_px * um_per_px / 2).T) >= lesion_um / 2
    mosaic[Kind.CONE] = Cells(*(values[lives] for values in astuple(cones)))
    shadows = optics.vessel_shadows(canvas, eccentricity_deg if vessels else 0, anatomy)

    parts = []
    for kind, cells in mosaic.items():
        xy = cells.xy_um / um_per_px - 0.5
        parts.append(Points.at(xy[((xy >= 0) & (xy <= size_px - 1)).all(axis=1)], kind=kind))
    subject = f"SIM_{seed:04d}"
    where = f"{eccentricity_deg:g}degT_L{location}"
    return LabelledImage(
        name=f"{subject}_simulated_{'achromatopsia_' if achromatopsia else ''}{where}_V{visit}",
        subject=subject,
        channels={
            Modality.CONFOCAL: optics.confocal(eye, mosaic, shadows, canvas, imaging),
            Modality.SPLIT: optics.split_detector(eye, mosaic, shadows, canvas, imaging),
        },
        points=Points.joined(parts),
        kinds=(Kind.CONE, Kind.ROD),
        location=where,
        eccentricity_deg=eccentricity_deg,
    )


def simulate_cones(
    *,
    eccentricity_deg: float = 0.7,
    size_px: int = 150,
    um_per_px: float = TYPICAL_UM_PER_PX,
    seed: int = 0,
    location: int = 0,
    visit: int = 0,
) -> LabelledImage:
    """The confocal channel alone, labelled for cones alone: what most studies have."""
    pair = simulate(
        eccentricity_deg=eccentricity_deg,
        size_px=size_px,
        um_per_px=um_per_px,
        seed=seed,
        location=location,
        visit=visit,
    )
    return replace(
        pair,
        channels={Modality.CONFOCAL: pair.channels[Modality.CONFOCAL]},
        points=pair.points.of_kind(Kind.CONE),
        kinds=(Kind.CONE,),
    )
