from collections.abc import Sequence
from typing import Any

import shapely
from django.db.models import F
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.access import ProjectView
from backend.accounts.models import Role, User
from backend.annotations.provenance import provenances
from backend.grading.access import ImageView
from backend.grading.api.version_serializers import KINDS, GradedRegionSerializer, positions
from backend.grading.disputes import SIDES, About, Dispute, difference_of
from backend.grading.models import SecondGrading
from backend.grading.second_gradings import second_gradings_in
from backend.grading.settling import awaiting_mend, settle, unsubmitted_authors, version_to_settle
from backend.imaging.models import Image
from backend.web.fields import IdField, checked
from backend.web.pagination import (
    PageQuerySerializer,
    PageSerializer,
    page_of,
)
from ml.regions import Region, Shape
from ml.scoring import Grading


class SecondGradingSerializer(serializers.Serializer[Any]):
    image_id = serializers.IntegerField()
    name = serializers.CharField()
    first_graders = serializers.ListField(child=serializers.CharField())
    second_graders = serializers.ListField(child=serializers.CharField())
    dice = serializers.DictField(
        child=serializers.FloatField(allow_null=True), help_text="For each kind."
    )
    disagreements = serializers.IntegerField()
    settled = serializers.BooleanField()
    returned = serializers.BooleanField(help_text="It cannot be settled until it is resubmitted.")


class SecondGradingPageSerializer(PageSerializer):
    results = SecondGradingSerializer(many=True)


class DisputeSerializer(serializers.Serializer[Any]):
    about = serializers.ChoiceField(
        [each.value for each in About],
        help_text="A kind of cell or an area that only one of the two graded, or one place.",
    )
    x = serializers.FloatField()
    y = serializers.FloatField()
    first = serializers.ChoiceField(
        KINDS, allow_null=True, help_text="Null for the side that marked, or graded, nothing here."
    )
    second = serializers.ChoiceField(KINDS, allow_null=True)
    marks = positions(help_text="Of a kind or an area: what its one grader checked.")
    bounds = serializers.ListField(
        child=serializers.FloatField(), help_text="Of a kind or an area: left, top, right, bottom."
    )
    outlines = serializers.ListField(child=positions(), help_text="An area's edges.")


class SettlementSerializer(serializers.Serializer[Any]):
    grading = SecondGradingSerializer()
    first_version_id = serializers.IntegerField()
    first_region = GradedRegionSerializer()
    second_region = GradedRegionSerializer()
    undisputed = positions(help_text="The points that both graded, and alike.")
    uncompared = positions(help_text="The first grading's other points that are in no dispute.")
    disputes = DisputeSerializer(many=True)
    unsubmitted_by = serializers.ListField(
        child=serializers.CharField(), help_text="Whose edits settling would set aside."
    )


class SettlementDecisionSerializer(serializers.Serializer[Any]):
    first_version_id = IdField()
    sides = serializers.ListField(
        child=serializers.ChoiceField(SIDES), help_text="One for each dispute."
    )


class SecondGradingList(ProjectView):
    roles = {"GET": Role.LEAD}

    @extend_schema(parameters=[PageQuerySerializer], responses=SecondGradingPageSerializer)
    def get(self, request: Request, project_id: int) -> Response:
        """Images that were graded twice: the unsettled first, by their number of disagreements."""
        query = checked(PageQuerySerializer, request.query_params)
        gradings = second_gradings_in(self.project).select_related("image")
        order = (F("settled").desc(nulls_first=True), "-disagreements", "pk")
        return Response(page_of(gradings.order_by(*order), query, rows=_described))


class Settlement(ImageView):
    roles = {"GET": Role.LEAD, "POST": Role.LEAD}

    @property
    def grading(self) -> SecondGrading:
        return get_object_or_404(SecondGrading, image=self.image)

    @extend_schema(responses=SettlementSerializer)
    def get(self, request: Request, project_id: int, image_id: int) -> Response:
        """Where the two gradings differ."""
        grading, shape = self.grading, self.image.shape
        grading.first = version_to_settle(grading=grading)  # to name its graders; not saved
        both = first, second = grading.first.read_grading(), grading.second.read_grading()
        difference = difference_of(first, second, shape)
        # Not through the serializer, which would take seconds over a montage's points.
        return Response(
            {
                "grading": _described([grading])[0],
                "first_version_id": grading.first.pk,
                "first_region": first.region.to_json(),
                "second_region": second.region.to_json(),
                "undisputed": first.points.xy[difference.agreed].round(2).tolist(),
                "uncompared": first.points.xy[difference.uncompared].round(2).tolist(),
                "disputes": _drawn(difference.disputes, both, shape),
                "unsubmitted_by": unsubmitted_authors(image=self.image),
            }
        )

    @extend_schema(request=SettlementDecisionSerializer, responses={204: None})
    def post(self, request: Request, project_id: int, image_id: int) -> Response:
        """Makes the reference version: the first grading, changed where the second is right."""
        given = checked(SettlementDecisionSerializer, request.data)
        settle(grading=self.grading, user=self.user, **given)
        return Response(status=status.HTTP_204_NO_CONTENT)


def _described(gradings: list[SecondGrading]) -> list[dict[str, Any]]:
    images = Image.objects.filter(pk__in=[each.image_id for each in gradings])
    version_ids = [pk for each in gradings for pk in (each.first_id, each.second_id)]
    found = provenances(images=images, version_ids=version_ids)
    users = User.objects.in_bulk({pk for each in found.values() for pk in each.grader_ids})
    returned = set(awaiting_mend(images).values_list("pk", flat=True))

    def graders(version_id: int) -> list[str]:
        return sorted(users[pk].username for pk in found[version_id].grader_ids)

    return [
        {
            "image_id": each.image_id,
            "name": each.image.name,
            "first_graders": graders(each.first_id),
            "second_graders": graders(each.second_id),
            "dice": {kind.label: score.f1 for kind, score in each.read_scores().items()},
            "disagreements": each.disagreements,
            "settled": each.settled_id is not None,
            "returned": each.image_id in returned,
        }
        for each in gradings
    ]


def _drawn(disputes: list[Dispute], both: Sequence[Grading], shape: Shape) -> list[dict[str, Any]]:
    is_graded = [grading.is_graded(shape) for grading in both]
    drawn = []
    for dispute in disputes:
        shown: dict[str, Any] = {"about": dispute.about, "x": dispute.x, "y": dispute.y}
        for side, kind in zip(SIDES, (dispute.first, dispute.second), strict=True):
            shown[side] = None if kind is None else kind.label
        shown |= {"marks": [], "bounds": [], "outlines": []}
        if dispute.about != About.POINT:
            by = dispute.graded_by
            rows = dispute.rows[by][is_graded[by][dispute.rows[by]]]
            edges = shapely.get_rings(shapely.get_parts(dispute.area))
            shown["marks"] = both[by].points.xy[rows].round(2).tolist()
            shown["bounds"] = list((dispute.area or Region().geometry(shape)).bounds)
            shown["outlines"] = [shapely.get_coordinates(edge).round(2).tolist() for edge in edges]
        drawn.append(shown)
    return drawn
