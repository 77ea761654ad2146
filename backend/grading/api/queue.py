from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.access import ProjectView
from backend.accounts.models import Role
from backend.annotations.models import GradingPass
from backend.grading.access import ImageView
from backend.grading.models import Assignment
from backend.grading.own_queue import queue_of, take_next
from backend.grading.queues import skip_image
from backend.grading.visibility import (
    images_known_as,
    shown_image_id,
    shown_name,
    unless_masked,
)
from backend.imaging.models import Status
from backend.web.fields import IdField, checked
from backend.web.pagination import (
    PageQuerySerializer,
    PageSerializer,
    page_of,
)


class QueueEntrySerializer(serializers.Serializer[Any]):
    image_id = serializers.IntegerField()
    name = serializers.CharField()
    reason = serializers.CharField(help_text="Why it was chosen. Empty under masked grading.")
    blind = serializers.BooleanField()
    returned = serializers.BooleanField()
    for_anybody = serializers.BooleanField()


class QueuePageSerializer(PageSerializer):
    results = QueueEntrySerializer(many=True)


class QueuePlaceSerializer(serializers.Serializer[Any]):
    after = IdField(required=False, allow_null=True, help_text="The image that is being left.")


class NextImageSerializer(serializers.Serializer[Any]):
    image_id = serializers.IntegerField(allow_null=True)


class SkipSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(max_length=500)


class OwnQueue(ProjectView):
    roles = {"GET": Role.GRADER}

    @extend_schema(parameters=[PageQuerySerializer], responses=QueuePageSerializer)
    def get(self, request: Request, project_id: int) -> Response:
        """The caller's queue, with the images that wait for anybody at its end."""
        query = checked(PageQuerySerializer, request.query_params)
        queue = queue_of(membership=self.membership)
        return Response(page_of(queue.values_list("pk", flat=True), query, rows=self._entries))

    def _entries(self, assignment_ids: list[int]) -> list[dict[str, Any]]:
        rows = Assignment.objects.select_related("image").in_bulk(assignment_ids)
        return [self._entry(rows[pk]) for pk in assignment_ids if pk in rows]

    def _entry(self, assignment: Assignment) -> dict[str, Any]:
        image, blind = assignment.image, assignment.grading_pass == GradingPass.BLIND
        return {
            "image_id": shown_image_id(image=image, membership=self.membership),
            "name": shown_name(image=image, membership=self.membership),
            # A selection's reason can speak of the subject.
            "reason": unless_masked(assignment.reason, instead="", membership=self.membership),
            "blind": blind,
            "returned": image.status == Status.RETURNED and not blind,
            "for_anybody": assignment.grader_id is None,
        }


class NextImage(ProjectView):
    roles = {"POST": Role.GRADER}

    @extend_schema(request=QueuePlaceSerializer, responses=NextImageSerializer)
    def post(self, request: Request, project_id: int) -> Response:
        """The next image to grade. One that waited for anybody becomes the caller's."""
        after = checked(QueuePlaceSerializer, request.data).get("after") or 0
        left = images_known_as(after, membership=self.membership).first()
        image = take_next(membership=self.membership, after_image_id=left.pk if left else None)
        shown = shown_image_id(image=image, membership=self.membership) if image else None
        return Response({"image_id": shown})


class SkipImage(ImageView):
    roles = {"POST": Role.GRADER}

    @extend_schema(request=SkipSerializer, responses={204: None})
    def post(self, request: Request, project_id: int, image_id: int) -> Response:
        """Marks the image as ungradable. No selection picks it until a lead brings it back."""
        skip_image(image=self.image, user=self.user, **checked(SkipSerializer, request.data))
        return Response(status=status.HTTP_204_NO_CONTENT)
