from django.db.models import OuterRef, QuerySet, Subquery
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.access import ProjectView, UserView
from backend.accounts.models import AuditEntry, Role, User
from backend.grading.visibility import blinded_image_ids
from backend.imaging.models import Image, Subject
from backend.web.fields import checked
from backend.web.pagination import PageQuerySerializer, PageSerializer, page_of


class AuditEntrySerializer(serializers.Serializer[AuditEntry]):
    id = serializers.IntegerField()
    at = serializers.DateTimeField()
    username = serializers.CharField(source="user.username", allow_null=True)
    project = serializers.CharField(source="project.name", allow_null=True)
    action = serializers.CharField()
    detail = serializers.CharField()
    image = serializers.CharField(source="image_name", allow_null=True)
    subject = serializers.CharField(source="subject_code", allow_null=True)
    address = serializers.CharField()


class AuditPageSerializer(PageSerializer):
    results = AuditEntrySerializer(many=True)


def _page(entries: QuerySet[AuditEntry], request: Request, reader: User) -> Response:
    query = checked(PageQuerySerializer, request.query_params)
    entries = entries.exclude(image_id__in=blinded_image_ids(user=reader))
    named = entries.select_related("user", "project").annotate(
        image_name=Subquery(Image.with_deleted.filter(pk=OuterRef("image_id")).values("name")),
        subject_code=Subquery(Subject.objects.filter(pk=OuterRef("subject_id")).values("code")),
    )
    return Response(AuditPageSerializer(page_of(named.order_by("-pk"), query)).data)


class ProjectAudit(ProjectView):
    roles = {"GET": Role.LEAD}

    @extend_schema(parameters=[PageQuerySerializer], responses=AuditPageSerializer)
    def get(self, request: Request, project_id: int) -> Response:
        """Who changed or downloaded what in the project, newest first."""
        return _page(AuditEntry.objects.filter(project=self.project), request, self.user)


class LabAudit(UserView):
    @extend_schema(parameters=[PageQuerySerializer], responses=AuditPageSerializer)
    def get(self, request: Request) -> Response:
        """Every project's log, with sign-ins, passwords and tokens. For administrators."""
        if not self.user.is_superuser:
            raise PermissionDenied("Only an administrator can read the whole lab's log.")
        return _page(AuditEntry.objects.all(), request, self.user)
