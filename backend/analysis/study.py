"""The project's figures for one kind of cell and one source of points, for page and report."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, TypeVar

import numpy as np

from backend.analysis.results import Result
from backend.iterations.figures.summaries import bin_of
from ml import histology
from ml.metrics.agreement import Agreement, limits_of_agreement
from ml.metrics.catalogue import DENSITY, LENGTH, Measured
from ml.points import Kind
from ml.reflectivity import GROUP_NAMES

Row = dict[str, Any]
T = TypeVar("T")


@dataclass(frozen=True)
class Place:
    """An image, or one sampling window of a montage."""

    result: Result
    eccentricity_deg: float | None
    label: str
    metrics: Measured


class Study:
    def __init__(self, results: Iterable[Result], *, kind: Kind) -> None:
        self.kind = kind
        self.results = [one for one in results if kind.label in one.measurement.metrics]
        with_scale = [one for one in self.results if one.image.um_per_px]
        # Pixels and micrometres cannot share an axis.
        self.comparable = with_scale or self.results
        self.scaled = bool(with_scale)
        self.density_unit = (DENSITY.physical if self.scaled else DENSITY.in_pixels).symbol
        self.length_unit = (LENGTH.physical if self.scaled else LENGTH.in_pixels).symbol
        self.without_scale = len(self.results) - len(with_scale)
        self._places = [place for one in self.comparable for place in self._places_of(one)]
        self.without_eccentricity = sum(p.eccentricity_deg is None for p in self._places)

    def curve(self) -> list[Row]:
        """Each subject's mean at each tenth of a degree."""
        placed = [place for place in self._places if place.eccentricity_deg is not None]
        placed.sort(key=lambda place: (place.result.subject.code, place.eccentricity_deg))
        groups = grouped(placed, lambda p: (p.result.subject.pk, round(p.eccentricity_deg or 0, 1)))
        return [
            {"eccentricity_deg": _mean(place.eccentricity_deg for place in group), **_means(group)}
            for group in groups
        ]

    def by_degree(self) -> list[Row]:
        """Each subject's mean at the nearest whole degree, and where that is unknown."""
        places = sorted(
            self._places, key=lambda p: (p.result.subject.code, p.eccentricity_deg or 0)
        )
        return [
            {"degrees": bin_of(group[0].eccentricity_deg), **_means(group)}
            for group in grouped(
                places, lambda p: (p.result.subject.pk, bin_of(p.eccentricity_deg))
            )
        ]

    def histology(self) -> list[Row]:
        """As far out as the project's own images go. It has no meaning in pixels."""
        furthest = max((place.eccentricity_deg or 0 for place in self._places), default=0)
        if not self.scaled or self.without_eccentricity == len(self._places):
            return []
        degrees = np.linspace(0, np.clip(1.1 * furthest, 1, histology.ECCENTRICITY_DEG[-1]), 80)
        density = histology.density_per_mm2(self.kind, degrees)
        # Rods lie in strings between the cones, so their density does not give their spacing.
        is_mosaic = self.kind is Kind.CONE
        return [
            {
                "eccentricity_deg": at,
                "density": value,
                "spacing": float(histology.hexagonal_spacing_um(value)) if is_mosaic else None,
            }
            for at, value in zip(degrees.tolist(), density.tolist(), strict=True)
        ]

    def visits(self) -> list[Row]:
        """Each place of each subject who was imaged more than once, visit by visit."""
        rows = []
        for places in grouped(self._places, lambda place: place.result.subject.pk):
            batches = sorted(
                {place.result.image.batch for place in places},
                key=lambda batch: (str(batch.date or "~"), _in_number_order(batch.label)),
            )
            for batch in batches if len(batches) > 1 else ():
                visit = {"visit": batch.label or "unknown", "date": batch.date}
                seen = [place for place in places if place.result.image.batch_id == batch.pk]
                for group in grouped(seen, lambda place: place.label):
                    rows.append({**visit, "place": group[0].label, **_means(group)})
        return rows

    def reflectivity(self) -> list[Row]:
        """Shares count each cone alike. A group's brightness is the mean of the images' means."""
        measured = [one for one in self.results if one.measurement.reflectivity]
        rows = []
        for results in grouped(measured if self.kind is Kind.CONE else [], lambda r: r.subject.pk):
            images: list[Any] = [one.measurement.reflectivity for one in results]
            counts, means = (
                np.array([[group[field] for group in image["groups"]] for image in images])
                for field in ("count", "mean")
            )
            shares = 100 * counts.sum(axis=0) / counts.sum()
            paired = [image["dark_cones"] is not None for image in images]
            dark = sum(image["dark_cones"] or 0 for image in images)
            rows.append(
                {
                    "subject": results[0].subject.code,
                    "groups": [
                        {"name": name, "share_percent": share, "mean": mean}
                        for name, share, mean in zip(
                            GROUP_NAMES, shares, means.mean(0), strict=True
                        )
                    ],
                    "dark_cones_percent": 100 * dark / counts[paired].sum()
                    if any(paired)
                    else None,
                }
            )
        return sorted(rows, key=lambda row: row["subject"])

    def model_against_grader(self) -> tuple[list[Row], Agreement | None]:
        rows, differences = [], []
        for one in self.comparable:
            found = {"bound_density": one.measurement.model_density.get(self.kind.label)}
            model = one.value("bound_density", found)
            grader = one.value("bound_density", one.measurement.metrics[self.kind.label])
            if model and grader:
                differences.append(model - grader)
                rows.append(
                    {"image_id": one.image.pk, "image": one.image.name, "subject": one.subject.code}
                    | {"model": model, "grader": grader}
                    | {"mean": (model + grader) / 2, "difference": model - grader}
                )
        return rows, limits_of_agreement(differences)

    def _places_of(self, result: Result) -> list[Place]:
        image, label = result.image, self.kind.label
        if result.measurement.windows[label]:
            return [
                Place(
                    result,
                    window["eccentricity"],
                    f"{image.eye} {window['eccentricity']:g}° {window['meridian']}".strip(),
                    window["metrics"],
                )
                for window in result.measurement.windows[label]
            ]
        return [
            Place(
                result,
                image.eccentricity_deg,
                _place_name(result),
                result.measurement.metrics[label],
            )
        ]


def _in_number_order(label: str) -> str:
    """Month 6 comes before month 12."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), label.casefold())


def _place_name(result: Result) -> str:
    """Visits are compared place by place, as places differ more in density than years do."""
    image = result.image
    degrees = None if image.eccentricity_deg is None else f"{image.eccentricity_deg:.1f}°"
    temporal, superior = image.position_temporal or 0, image.position_superior or 0
    meridian = None
    if abs(temporal) > abs(superior):
        meridian = "temporal" if temporal > 0 else "nasal"
    elif superior:
        meridian = "superior" if superior > 0 else "inferior"
    return " ".join(filter(None, [image.eye, degrees, meridian, image.location])) or "unknown place"


def _means(places: Sequence[Place]) -> Row:
    subject = places[0].result.subject
    density, spacing = (
        _mean(place.result.value(name, place.metrics) for place in places)
        for name in ("bound_density", "intercell_distance")
    )
    about = {"subject": subject.code, "group": subject.group, "samples": len(places)}
    return {**about, "density": density, "spacing": spacing}


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
