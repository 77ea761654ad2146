from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.access import ProjectView
from backend.accounts.models import Role
from backend.imaging.models import Batch
from backend.projects.api.outcome import MergeSerializer, NameField, OutcomeSerializer, told
from backend.projects.visits import change_visit, merge_visit
from backend.web.fields import checked


class VisitChangeSerializer(serializers.Serializer[Any]):
    label = NameField(required=False, allow_blank=True)  # type: ignore[assignment]
    date = serializers.DateField(required=False, allow_null=True)


class VisitView(ProjectView):
    def visit(self, visit_id: int) -> Batch:
        return get_object_or_404(Batch, subject__project=self.project, pk=visit_id)


class VisitDetail(VisitView):
    roles = {"PATCH": Role.LEAD}

    @extend_schema(request=VisitChangeSerializer, responses=OutcomeSerializer)
    def patch(self, request: Request, project_id: int, visit_id: int) -> Response:
        """Names or dates a visit: one of a subject's `batches`."""
        visit = self.visit(visit_id)
        changes = checked(VisitChangeSerializer, request.data)
        return told(request, change_visit(visit=visit, changes=changes))


class VisitMerge(VisitView):
    roles = {"POST": Role.LEAD}

    @extend_schema(request=MergeSerializer, responses=OutcomeSerializer)
    def post(self, request: Request, project_id: int, visit_id: int) -> Response:
        """Gives all of the visit's images to another visit of the same subject."""
        visit = self.visit(visit_id)
        into = self.visit(checked(MergeSerializer, request.data)["into"])
        return told(request, merge_visit(visit=visit, into=into))
