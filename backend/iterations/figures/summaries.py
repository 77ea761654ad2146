"""The dashboard's figures, from the rows of single images."""

import math
from collections import defaultdict
from dataclasses import asdict
from typing import Any

import numpy as np
from django.db.models import Count

from backend.accounts.models import Project
from backend.annotations.comparison import CHANGES
from backend.imaging.channel_sets import readable
from backend.imaging.models import Split
from backend.iterations.figures.corrections import corrected_images
from backend.iterations.figures.scores import standing_scores
from backend.iterations.labels import images_in
from backend.iterations.models import StoredDetection
from ml.reflectivity import GROUP_NAMES
from ml.scoring import Score, f1_interval, summarise

Row = dict[str, Any]
# The names of the eccentricity bins that are not a whole number of degrees.
ALL, UNKNOWN = "all", "unknown"


def bin_of(eccentricity_deg: float | None) -> str:
    return UNKNOWN if eccentricity_deg is None else str(math.floor(eccentricity_deg + 0.5))


def score_rows(project: Project) -> list[Row]:
    """Split by the images' channels, so that the models in one table saw the same test images."""
    scores = standing_scores().filter(model__project=project, model__ready=True).order_by("image")
    groups: dict[tuple[int, str, str, str], list[tuple[Score, str]]] = defaultdict(list)
    for model, kind, channels, degrees, subject, *counts in scores.values_list(
        *("model", "kind", "image__channel_set", "image__eccentricity_deg"),
        *("image__batch__subject__code", "true_positives", "false_positives", "false_negatives"),
        "mean_distance_px",
    ):
        for name in (ALL, bin_of(degrees)):
            groups[model, readable(channels), kind, name].append((Score(*counts), subject))
    rows = []
    for (model, channel_set, kind, name), members in groups.items():
        images, subjects = zip(*members, strict=True)
        low, high = f1_interval(images, subjects) or (None, None)
        rows.append(
            {"model": model, "channel_set": channel_set, "kind": kind, "eccentricity": name}
            | {"subjects": len(set(subjects)), "f1_low": low, "f1_high": high}
            | asdict(summarise(images))
        )
    return rows


def overlap_rows(project: Project) -> list[Row]:
    """Models that learned from test images, or from subjects with a test subject's code."""
    graded = images_in(project, Split.TEST).exclude(reference=None)
    codes = set(graded.values_list("batch__subject__code", flat=True).distinct())
    learned = StoredDetection.objects.filter(image__in=graded, learned=True)
    images = dict(learned.values_list("model").annotate(Count("pk")))
    rows = []
    for model in project.trained_models.order_by("pk"):
        subjects = sorted(filter(model.card.learned_subject, codes))
        if subjects or model.pk in images:
            rows.append(
                {"model": model.pk, "images": images.get(model.pk, 0), "subjects": subjects}
            )
    return rows


def correction_rows(project: Project) -> list[Row]:
    """Figure 8 of Kulyabin et al.: the mean per image in each round, and its running total."""
    rounds = sorted(corrected_images(project).values_list(*("round", *CHANGES)))
    groups = defaultdict(list)
    for number, *counts in rounds:
        groups[number].append(counts)
    rows, cumulative = [], 0.0
    for number, images in groups.items():
        added, moved, removed, relabelled = means = np.mean(images, axis=0).tolist()
        cumulative += sum(means)
        rows.append(
            {"round": number, "images": len(images), "per_image": sum(means)}
            | {"added": added, "moved": moved, "removed": removed, "relabelled": relabelled}
            | {"cumulative_per_image": cumulative}
        )
    return rows


def reflectivity_rows(project: Project) -> list[Row]:
    """Shares count every cone alike. A group's brightness is the mean of the images' means."""
    measured = project.images.filter(reference__reflectivity__non_reflecting_percent__isnull=False)
    fields = [f"reference__reflectivity__{name}" for name in ("counts", "means", "dark_cones")]
    groups = defaultdict(list)
    for degrees, *values in measured.values_list("eccentricity_deg", *fields):
        for name in (ALL, bin_of(degrees)):
            groups[name].append(values)
    rows = []
    for name, images in groups.items():
        counts = np.sum([counts for counts, _, _ in images], axis=0).tolist()
        means = np.mean([means for _, means, _ in images], axis=0).tolist()
        pairs = [(dark, sum(cones)) for cones, _, dark in images if dark is not None]
        rows.append(
            {
                "eccentricity": name,
                "images": len(images),
                "cones": sum(counts),
                "groups": [
                    {"name": group, "share_percent": 100 * count / sum(counts), "mean": mean}
                    for group, count, mean in zip(GROUP_NAMES, counts, means, strict=True)
                ],
                "paired_cones": sum(cones for _, cones in pairs),
                "dark_cones": sum(dark for dark, _ in pairs),
            }
        )
    return rows
