"""Each model's F1 on the test subjects, from the scores that the dashboard shows."""

from typing import Any

from backend.accounts.models import Project
from backend.iterations.figures.summaries import ALL, overlap_rows, score_rows
from ml.points import Kind


def accuracy_rows(*, project: Project, kind: Kind) -> list[dict[str, Any]]:
    """In the order in which the models were made."""
    rows = [r for r in score_rows(project) if r["eccentricity"] == ALL and r["kind"] == kind.label]
    flattered = {row["model"] for row in overlap_rows(project)}
    names = dict(project.trained_models.values_list("pk", "name"))
    return [
        row | {"model": names[row["model"]], "saw_test_data": row["model"] in flattered}
        for row in sorted(rows, key=lambda row: (row["channel_set"], row["model"]))
    ]
