from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.access import ProjectView
from backend.accounts.models import Role
from backend.analysis.agreement import agreement_rows
from backend.analysis.serializers import KINDS
from backend.annotations.models import GradingPass
from backend.grading.queues import open_assignments
from backend.grading.second_gradings import second_gradings_in


class AgreementSpreadSerializer(serializers.Serializer[Any]):
    mean = serializers.FloatField()
    sd = serializers.FloatField(allow_null=True)


class AgreementRowSerializer(serializers.Serializer[Any]):
    method = serializers.CharField()
    kind = serializers.ChoiceField(KINDS)
    images = serializers.IntegerField()
    true_positive_rate = AgreementSpreadSerializer(allow_null=True)
    false_discovery_rate = AgreementSpreadSerializer(allow_null=True)
    dice = AgreementSpreadSerializer(allow_null=True)


class GraderAgreementSerializer(serializers.Serializer[Any]):
    rows = AgreementRowSerializer(many=True)
    graded_twice = serializers.IntegerField(help_text="With those that have nothing to compare.")
    waiting = serializers.IntegerField(help_text="Second gradings that are still in queues.")
    unsettled = serializers.IntegerField(help_text="Images with disagreements to settle.")


class Agreement(ProjectView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(responses=GraderAgreementSerializer)
    def get(self, request: Request, project_id: int) -> Response:
        """The second grader and the model, each scored against the first grading."""
        waiting = open_assignments(project=self.project).filter(grading_pass=GradingPass.BLIND)
        twice = second_gradings_in(self.project)
        unsettled = twice.filter(settled=None, disagreements__gt=0)
        agreement = {
            "rows": agreement_rows(project=self.project, user=self.user),
            "graded_twice": twice.count(),
            "waiting": waiting.count(),
            "unsettled": unsettled.count(),
        }
        return Response(GraderAgreementSerializer(agreement).data)
