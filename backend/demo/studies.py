"""The images of the demo's studies."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import product

from backend.imaging.models import Split
from ml.points import Kind
from ml.samples import LabelledImage, Modality
from ml.simulator import simulate, simulate_cones

UM_PER_PX, _COARSE_UM_PER_PX = 0.45, 0.95
MONTAGE_PX = 760
_FIRST_VISIT = date(2025, 1, 6)


@dataclass(frozen=True)
class DemoImage:
    sample: LabelledImage
    split: Split
    day: date
    labelled: bool
    group: str = "healthy"
    is_montage: bool = False
    um_per_px: float = UM_PER_PX


def learning_study() -> Iterator[DemoImage]:
    """Dark cones among bright rods, which are new to the starter. Only test images have labels."""
    places = {
        Split.TRAIN: product(range(21, 25), (tenths / 10 for tenths in range(30, 60, 3))),
        Split.TEST: product(range(25, 28), (3, 4, 5, 6)),
    }
    for split, own in places.items():
        for seed, degrees in own:
            pair = simulate(
                eccentricity_deg=degrees,
                size_px=128,
                um_per_px=_COARSE_UM_PER_PX,
                seed=seed,
                achromatopsia=True,
            )
            sample = replace(
                pair,
                channels={Modality.CONFOCAL: pair.channels[Modality.CONFOCAL]},
                points=pair.points.of_kind(Kind.CONE),
                kinds=(Kind.CONE,),
            )
            is_test = split == Split.TEST
            yield DemoImage(
                sample, split, _day(seed), is_test, "achromatopsia", um_per_px=_COARSE_UM_PER_PX
            )


def cone_study() -> Iterator[DemoImage]:
    """Six subjects from the fovea to 2 degrees. The first came back a year later."""
    for seed, degrees in product(range(1, 7), (0.2, 0.4, 0.7, 1.0, 1.5, 2.0)):
        split = Split.TEST if seed >= 5 else Split.TRAIN
        labelled = seed <= 2 or (split == Split.TEST and degrees != 1.0)
        yield DemoImage(_cones(seed, degrees), split, _day(seed), labelled)
    for seed, degrees in product((3, 4), (0.5, 0.8, 1.2)):
        yield DemoImage(_cones(seed, degrees), Split.TRAIN, _day(seed), labelled=False)
    for degrees in (0.4, 0.7, 1.5):
        yield DemoImage(_cones(1, degrees, visit=1), Split.TRAIN, _day(1, visit=1), labelled=True)
    montage = simulate_cones(eccentricity_deg=0, size_px=MONTAGE_PX, um_per_px=UM_PER_PX, seed=2)
    yield DemoImage(montage, Split.TRAIN, _day(2), labelled=True, is_montage=True)


def rod_and_cone_study() -> Iterator[DemoImage]:
    """Pairs from 3 to 7 degrees, of five healthy subjects and one with achromatopsia."""
    for seed, degrees in product(range(11, 17), (3, 5, 7)):
        achromatopsia = seed == 13
        pair = simulate(
            eccentricity_deg=degrees, um_per_px=UM_PER_PX, seed=seed, achromatopsia=achromatopsia
        )
        split = Split.TEST if seed >= 15 else Split.TRAIN
        labelled = seed == 11 or (seed != 14 and degrees != 5)
        yield DemoImage(
            pair, split, _day(seed), labelled, "achromatopsia" if achromatopsia else "healthy"
        )


def _cones(seed: int, degrees: float, *, visit: int = 0) -> LabelledImage:
    return simulate_cones(
        eccentricity_deg=degrees, size_px=180, um_per_px=UM_PER_PX, seed=seed, visit=visit
    )


def _day(seed: int, *, visit: int = 0) -> date:
    return _FIRST_VISIT + timedelta(weeks=seed + 52 * visit)
