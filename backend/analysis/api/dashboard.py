from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.models import Role
from backend.analysis.dashboard.evidence import rows_beyond
from backend.analysis.dashboard.outlook import Trend, forecast, progress
from backend.analysis.dashboard.state import state_of
from backend.analysis.models import DashboardFigures
from backend.analysis.serializers import KINDS
from backend.analysis.updating import current_figures
from backend.grading.visibility import (
    blinded_image_ids,
    unless_masked,
)
from backend.imaging.models import Split, Status
from backend.iterations.api.iterations import IterationSerializer, IterationsView
from backend.iterations.api.library import (
    ModelBriefSerializer,
    ModelInUseSerializer,
    in_use_rows,
    library_of,
)
from backend.jobs.api import JobSerializer
from backend.jobs.models import ACTIVE
from ml.reflectivity import GROUP_NAMES

BIN_HELP = 'Whole degrees, "unknown" or "all".'


class LabellingCountSerializer(serializers.Serializer[Any]):
    split = serializers.ChoiceField(Split.choices)
    status = serializers.ChoiceField(Status.choices)
    images = serializers.IntegerField()


class ModelScoreSerializer(serializers.Serializer[Any]):
    model = serializers.IntegerField()
    channel_set = serializers.CharField(help_text="Of the test images.")
    kind = serializers.ChoiceField(KINDS)
    eccentricity = serializers.CharField(help_text=BIN_HELP)
    images = serializers.IntegerField()
    subjects = serializers.IntegerField()
    f1 = serializers.FloatField(allow_null=True)
    f1_low = serializers.FloatField(allow_null=True, help_text="95%, by resampling subjects.")
    f1_high = serializers.FloatField(allow_null=True)
    precision = serializers.FloatField(allow_null=True)
    recall = serializers.FloatField(allow_null=True)
    mean_distance_px = serializers.FloatField(allow_null=True)
    true_positives = serializers.IntegerField()
    false_positives = serializers.IntegerField()
    false_negatives = serializers.IntegerField()


class OverlapSerializer(serializers.Serializer[Any]):
    """A model that has learned from test images, or from subjects with test subjects' codes."""

    model = serializers.IntegerField()
    images = serializers.IntegerField()
    subjects = serializers.ListField(child=serializers.CharField())


class CorrectionRoundSerializer(serializers.Serializer[Any]):
    """Means per image. Round 0 is before the first iteration."""

    round = serializers.IntegerField()
    images = serializers.IntegerField()
    added = serializers.FloatField()
    moved = serializers.FloatField()
    removed = serializers.FloatField()
    relabelled = serializers.FloatField()
    per_image = serializers.FloatField()
    cumulative_per_image = serializers.FloatField()
    per_100_cells = serializers.FloatField(allow_null=True)


class ForecastSerializer(serializers.Serializer[Any]):
    """The corrections that the current model's proposals are expected to need."""

    per_100_cells = serializers.FloatField()
    kinds = serializers.ListField(child=serializers.ChoiceField(KINDS))
    corrected_images = serializers.IntegerField(
        help_text="Those that it rests on. With none, it is the errors in the test images."
    )


class GradingProgressSerializer(serializers.Serializer[Any]):
    """The best F1 before the latest training images were added, and since."""

    trend = serializers.ChoiceField([one.value for one in Trend])
    kind = serializers.ChoiceField(KINDS)
    added_images = serializers.IntegerField()
    f1_before = serializers.FloatField()
    f1_now = serializers.FloatField()


class ReflectivityGroupSerializer(serializers.Serializer[Any]):
    name = serializers.ChoiceField(GROUP_NAMES)
    share_percent = serializers.FloatField()
    mean = serializers.FloatField()


class ReflectivitySharesSerializer(serializers.Serializer[Any]):
    eccentricity = serializers.CharField(help_text=BIN_HELP)
    images = serializers.IntegerField()
    cones = serializers.IntegerField()
    groups = ReflectivityGroupSerializer(many=True)
    paired_cones = serializers.IntegerField(help_text="Those that the absolute test applies to.")
    dark_cones = serializers.IntegerField()


class DashboardSerializer(serializers.Serializer[Any]):
    counts = LabellingCountSerializer(many=True)
    graders = serializers.IntegerField()
    iterations = IterationSerializer(many=True)
    models = ModelBriefSerializer(many=True)
    in_use = ModelInUseSerializer(many=True)
    scores = ModelScoreSerializer(many=True)
    overlaps = OverlapSerializer(many=True)
    corrections = CorrectionRoundSerializer(many=True)
    reflectivity = ReflectivitySharesSerializer(many=True)
    up_to_date = serializers.BooleanField(
        help_text="While false, a job is catching up, and the last four lists are out of date."
    )
    forecast = ForecastSerializer(allow_null=True)
    progress = GradingProgressSerializer(allow_null=True, help_text="Null until it can be told.")
    busy = serializers.BooleanField(help_text="Whether a job may be about to change the figures.")
    updating = JobSerializer(allow_null=True, help_text="That job, for leads.")
    withheld = serializers.BooleanField(
        help_text="Rows are left out whose only images are the caller's to grade blind."
    )


class Dashboard(IterationsView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(responses=DashboardSerializer)
    def get(self, request: Request, project_id: int) -> Response:
        """Every model is scored against the test labels as they now stand."""
        project, state = self.project, state_of(self.project)
        current, update = current_figures(project=project, state=state)
        figures = current or DashboardFigures.objects.filter(project=project).first()
        figures = figures or DashboardFigures()
        scored = {row["channel_set"] for row in figures.scores}
        hidden: dict[str, list[str]] = unless_masked(
            {}, instead={"subjects": []}, membership=self.membership
        )
        dashboard: dict[str, Any] = {
            "counts": [
                {"split": split, "status": status, "images": images}
                for (split, status), images in state.image_counts.items()
            ],
            "graders": project.memberships.filter(role=Role.GRADER).count(),
            "iterations": self.iterations.defer("losses").reverse(),
            "models": library_of(project),
            "in_use": [row for row in in_use_rows(state.in_use) if row["channel_set"] in scored],
            "scores": figures.scores,
            "overlaps": [row | hidden for row in figures.overlaps],
            "corrections": figures.corrections,
            "reflectivity": figures.reflectivity,
            "up_to_date": current is not None,
            "updating": update if self.membership.is_at_least(Role.LEAD) else None,
            "withheld": False,
            "busy": project.jobs.filter(state__in=ACTIVE).exists(),
        }
        if blinded := list(blinded_image_ids(user=self.user)):
            owed = project.images.filter(pk__in=blinded)
            rows = rows_beyond(owed, figures=figures, project=project)
            dashboard |= rows | {"withheld": any(rows[name] != dashboard[name] for name in rows)}
        shown: dict[str, Any] = {
            name: dashboard[name] if current else [] for name in ("scores", "corrections")
        }
        dashboard["forecast"] = forecast(in_use=state.in_use, **shown)
        dashboard["progress"] = progress(iterations=dashboard["iterations"], **shown)
        return Response(DashboardSerializer(dashboard, context=self.shown_to).data)
