"""Putting the report together."""

from collections.abc import Iterator
from typing import Any

from django.template.loader import render_to_string
from django.utils import timezone

from backend.accounts.models import Membership
from backend.analysis.accuracy import accuracy_rows
from backend.analysis.models import Source
from backend.analysis.report import figures
from backend.analysis.report.methods import methods
from backend.analysis.results import project_results
from backend.analysis.study import Study, grouped
from backend.errors import ConflictError
from ml import histology
from ml.metrics.catalogue import written
from ml.points import Kind

MOST_SUBJECTS_ACROSS_VISITS = 12


def report_html(*, membership: Membership, source: Source) -> str:
    project, found = membership.project, project_results(membership=membership)
    found.require_complete()
    results = found.of(source)
    if not results:
        raise ConflictError(f"No image has {source.label}, so there is nothing to report.")
    has_f1 = source is Source.CHECKED and not found.withheld
    studies = [Study(results, kind=kind) for kind in Kind]
    context = {
        "project": project,
        "today": timezone.localdate(),
        "source": source.label,
        "is_checked": source is Source.CHECKED,
        "withheld": found.withheld,
        "methods": methods(project=project, results=results, source=source),
        "sections": [
            {
                "study": study,
                "figures": list(_figures(study)),
                "subjects": list(_subject_rows(study)),
                "reflectivity": study.reflectivity(),
                "peaks": list(_peak_rows(study)),
                "accuracy": accuracy_rows(project=project, kind=study.kind) if has_f1 else [],
            }
            for study in studies
            if study.results
        ],
    }
    return render_to_string("analysis/report.html", context)


def _figures(study: Study) -> Iterator[tuple[str, str]]:
    """Each picture, with its caption."""
    cell = study.kind.label.capitalize()
    density = f"Bound density ({study.density_unit})"
    if curve := study.curve():
        reference = study.histology()
        credit = f" The dashed line is histology ({histology.CREDIT})." if reference else ""
        yield (
            figures.against_eccentricity(curve, reference, "density", density),
            f"{cell} density against eccentricity, a line for each subject.{credit}",
        )
        spacing = f"Inter-cell distance ({study.length_unit})"
        hexagons = " The dashed line is a hexagonal mosaic of the histological density."
        yield (
            figures.against_eccentricity(curve, reference, "spacing", spacing),
            f"{cell} spacing against eccentricity."
            + (hexagons if reference and reference[0]["spacing"] else ""),
        )
    followed = grouped(study.visits(), lambda row: row["subject"])
    for rows in followed[:MOST_SUBJECTS_ACROSS_VISITS]:
        caption = f"{cell} density of {rows[0]['subject']} across visits, a line for each place."
        if len(followed) > MOST_SUBJECTS_ACROSS_VISITS:
            caption += f" {MOST_SUBJECTS_ACROSS_VISITS} of {len(followed)} such subjects are shown."
        yield figures.across_visits(rows, density), caption
    if shares := study.reflectivity():
        yield (
            figures.reflectivity_shares(shares),
            "Reflectivity groups. They are relative: every healthy retina has a dark group too.",
        )
    pairs, agreement = study.model_against_grader()
    if pairs:
        caption = (
            f"Bland-Altman plot of the current model's {cell.lower()} density, on test images."
        )
        if agreement:
            caption += (
                f" Bias {written(agreement.bias)}, 95% limits of agreement "
                f"{written(agreement.lower)} to {written(agreement.upper)} {study.density_unit}."
            )
        yield figures.bland_altman(pairs, agreement, study.density_unit), caption


def _subject_rows(study: Study) -> Iterator[dict[str, Any]]:
    for row in study.by_degree():
        yield row | {field: written(row[field]) for field in ("density", "spacing")}


def _peak_rows(study: Study) -> Iterator[dict[str, Any]]:
    """Of the images that hold a fovea."""
    for one in study.comparable if study.kind is Kind.CONE else ():
        image, metrics = one.image, one.measurement.metrics[study.kind.label]
        x, y = image.fovea_x_px, image.fovea_y_px
        marked = x is not None and y is not None and 0 <= x < image.width and 0 <= y < image.height
        if marked or image.eccentricity_deg == 0:
            names = ("peak_density", "centroid_density")
            yield {"image": image.name} | {
                name: written(one.value(name, metrics)) for name in names
            }
