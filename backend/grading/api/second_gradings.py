from typing import Any

import numpy as np
from django.db.models import F, Prefetch
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.access import ProjectView
from backend.accounts.models import Role
from backend.annotations.models import Version
from backend.grading.models import SecondGrading
from backend.grading.second_gradings import disputes, second_gradings_in
from backend.grading.settling import settle, version_to_settle
from backend.imaging.access import ImageView
from backend.web.fields import IdField, checked
from backend.web.pagination import (
    PageQuerySerializer,
    PageSerializer,
    page_of,
)
from ml.points import Kind

KINDS = [kind.label for kind in Kind]


class SecondGradingSerializer(serializers.Serializer[SecondGrading]):
    image_id = serializers.IntegerField()
    name = serializers.CharField(source="image.name")
    first_graders = serializers.ListField(child=serializers.CharField(), source="first.authors.all")
    second_graders = serializers.ListField(
        child=serializers.CharField(), source="second.authors.all"
    )
    dice = serializers.SerializerMethodField(help_text="For each kind.")
    disagreements = serializers.IntegerField()
    settled = serializers.SerializerMethodField()

    def get_dice(self, grading: SecondGrading) -> dict[str, float | None]:
        return {kind.label: score.f1 for kind, score in grading.read_scores().items()}

    def get_settled(self, grading: SecondGrading) -> bool:
        return grading.settled_id is not None


class SecondGradingPageSerializer(PageSerializer):
    results = SecondGradingSerializer(many=True)


class DisputeSerializer(serializers.Serializer[Any]):
    x = serializers.FloatField()
    y = serializers.FloatField()
    first = serializers.ChoiceField(KINDS, source="first.label", allow_null=True)
    second = serializers.ChoiceField(KINDS, source="second.label", allow_null=True)


class SettlementSerializer(serializers.Serializer[Any]):
    grading = SecondGradingSerializer()
    first_version_id = serializers.IntegerField()
    undisputed = serializers.ListField(child=serializers.ListField(child=serializers.FloatField()))
    uncompared = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()),
        help_text="The first grading's points that one of the two graders did not check.",
    )
    disputes = DisputeSerializer(many=True)


class SettlementDecisionSerializer(serializers.Serializer[Any]):
    first_version_id = IdField()
    sides = serializers.ListField(
        child=serializers.ChoiceField(["first", "second"]), help_text="One for each dispute."
    )


class SecondGradingList(ProjectView):
    roles = {"GET": Role.LEAD}

    @extend_schema(parameters=[PageQuerySerializer], responses=SecondGradingPageSerializer)
    def get(self, request: Request, project_id: int) -> Response:
        """Images that were graded twice: the unsettled first, by their number of disagreements."""
        query = checked(PageQuerySerializer, request.query_params)
        gradings = second_gradings_in(self.project)
        versions = Version.objects.defer("points").prefetch_related("authors")
        rows = (
            gradings.select_related("image")
            .prefetch_related(Prefetch("first", versions), Prefetch("second", versions))
            .order_by(F("settled").desc(nulls_first=True), "-disagreements", "pk")
        )
        return Response(SecondGradingPageSerializer(page_of(rows, query)).data)


class Settlement(ImageView):
    roles = {"GET": Role.LEAD, "POST": Role.LEAD}

    @property
    def grading(self) -> SecondGrading:
        return get_object_or_404(SecondGrading, image=self.image)

    @extend_schema(responses=SettlementSerializer)
    def get(self, request: Request, project_id: int, image_id: int) -> Response:
        """Where the two gradings differ."""
        grading = self.grading
        first = version_to_settle(grading=grading)
        found, points = disputes(first=first, second=grading.second), first.read_points()
        by_first, by_second = (
            version.read_grading().is_graded(self.image.shape, points)
            for version in (first, grading.second)
        )
        disputed = {each.first_id for each in found}
        undisputed = np.array([id_ not in disputed for id_ in points.ids.tolist()], bool)
        settlement = {
            "grading": grading,
            "first_version_id": first.pk,
            "undisputed": points.xy[undisputed & by_first & by_second].round(2).tolist(),
            "uncompared": points.xy[undisputed & ~(by_first & by_second)].round(2).tolist(),
            "disputes": found,
        }
        return Response(SettlementSerializer(settlement).data)

    @extend_schema(request=SettlementDecisionSerializer, responses={204: None})
    def post(self, request: Request, project_id: int, image_id: int) -> Response:
        """Makes the reference version: the first grading, changed where the second is right."""
        given = checked(SettlementDecisionSerializer, request.data)
        settle(grading=self.grading, user=self.user, **given)
        return Response(status=status.HTTP_204_NO_CONTENT)
