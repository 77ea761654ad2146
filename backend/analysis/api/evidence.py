"""From a figure of the dashboard to its images, worst first, and to the points in one of them."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.access import ProjectView
from backend.accounts.models import Role
from backend.analysis.api.dashboard import BIN_HELP
from backend.analysis.dashboard import evidence, overlays
from backend.analysis.inputs import measurable
from backend.analysis.models import Measurement
from backend.analysis.serializers import KINDS
from backend.analysis.updating import require_current_figures
from backend.grading.access import ImageView
from backend.grading.visibility import (
    blinded_image_ids,
    require_not_grading,
    require_unmasked,
    show_marks_to,
)
from backend.imaging.channel_sets import READABLE_SETS
from backend.iterations.proposing.detecting import detection_key
from backend.web.pagination import PageSerializer, page_of
from ml.points import Kind


class FigureQuerySerializer(serializers.Serializer[Any]):
    figure = serializers.ChoiceField(["scores", "corrections", "reflectivity"], default="scores")
    model = serializers.IntegerField(default=0, help_text="For scores.")
    kind = serializers.ChoiceField(KINDS, default=Kind.CONE.label, help_text="For scores.")


class FigureImagesQuerySerializer(FigureQuerySerializer):
    channel_set = serializers.ChoiceField(READABLE_SETS, required=False)
    eccentricity = serializers.RegexField(
        r"^(all|unknown|[0-9]{1,4})$", default="all", help_text=BIN_HELP
    )
    round = serializers.IntegerField(
        min_value=0, max_value=10**6, required=False, help_text="For corrections."
    )
    offset = serializers.IntegerField(min_value=0, max_value=10**9, default=0)


class FigureImageSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    eccentricity_deg = serializers.FloatField(allow_null=True)
    value = serializers.FloatField(
        allow_null=True, help_text="F1, corrections, or the percentage of non-reflecting cones."
    )


class FigureImagesSerializer(PageSerializer):
    images = FigureImageSerializer(many=True)


def _positions() -> serializers.ListField:
    return serializers.ListField(child=serializers.ListField(child=serializers.FloatField()))


class FigureOverlaySerializer(serializers.Serializer[Any]):
    layers = serializers.DictField(child=_positions())
    links = serializers.ListField(child=_positions())
    graded = serializers.ListField(child=_positions())
    ungradable = serializers.ListField(child=_positions())


class FigureImages(ProjectView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(
        operation_id="dashboard_images_list",
        parameters=[FigureImagesQuerySerializer],
        responses=FigureImagesSerializer,
    )
    def get(self, request: Request, project_id: int) -> Response:
        """The images behind a figure, worst first."""
        require_unmasked(membership=self.membership)  # Each figure is of one split's subjects.
        form = FigureImagesQuerySerializer(data=request.query_params)
        form.is_valid(raise_exception=True)
        query = form.validated_data
        require_current_figures(project=self.project)
        blinded = blinded_image_ids(user=self.user)
        images = evidence.narrowed(
            self.project.images.exclude(pk__in=blinded),
            channel_set=query.get("channel_set"),
            eccentricity=query["eccentricity"],
        )
        if query["figure"] == "scores":
            model = get_object_or_404(self.project.trained_models, pk=query["model"])
            images = evidence.by_score(images, model=model, kind=query["kind"])
        elif query["figure"] == "corrections":
            images = evidence.by_corrections(
                images, project=self.project, number=query.get("round")
            )
        else:
            images = evidence.by_darkness(images)
        return Response(FigureImagesSerializer(page_of(images, query, key="images")).data)


class FigureOverlay(ImageView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(parameters=[FigureQuerySerializer], responses=FigureOverlaySerializer)
    def get(self, request: Request, project_id: int, image_id: int) -> Response:
        """Hits, misses and false detections; or the corrections; or the groups by brightness."""
        require_unmasked(membership=self.membership)
        form = FigureQuerySerializer(data=request.query_params)
        form.is_valid(raise_exception=True)
        query, image = form.validated_data, self.image
        show_marks_to(user=self.user, image=image)
        version = get_object_or_404(image.versions, pk=image.reference_id)
        require_current_figures(project=self.project)
        if query["figure"] == "scores":
            require_not_grading(user=self.user, image=image)
            model = get_object_or_404(self.project.trained_models, pk=query["model"])
            key = detection_key(model, image.channel_set, image.channel_changes)
            detection = get_object_or_404(model.detections, image=image, key=key)
            kind = Kind[query["kind"].upper()]
            overlay = overlays.scored(version=version, detection=detection, kind=kind)
        elif query["figure"] == "corrections":
            overlay = overlays.corrected(version=version)
        else:
            measured = get_object_or_404(
                Measurement, image=image, image__in=measurable(self.project.images.all())
            )
            overlay = overlays.reflecting(version=version, measured=measured)
        # Not through the serializer, which would take seconds over a montage's points.
        layers = {name: xy.round(2).tolist() for name, xy in overlay.layers.items()}
        links = overlay.links.round(2).tolist()
        return Response({"layers": layers, "links": links, **version.read_region().to_json()})
