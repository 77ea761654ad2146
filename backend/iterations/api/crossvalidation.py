from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.access import ProjectView
from backend.accounts.models import Role
from backend.iterations.api.recipes import RecipeSerializer, TrainingRunSerializer
from backend.iterations.training.crossvalidation import start_cross_validation
from backend.iterations.training.recipes import Recipe


class SpreadSerializer(serializers.Serializer[Any]):
    mean = serializers.FloatField()
    sd = serializers.FloatField(allow_null=True)
    median = serializers.FloatField()


class CrossValidationRowSerializer(serializers.Serializer[Any]):
    method = serializers.CharField()
    kind = serializers.CharField()
    images = serializers.IntegerField()
    true_positive_rate = SpreadSerializer(allow_null=True)
    false_discovery_rate = SpreadSerializer(allow_null=True)
    dice = SpreadSerializer(allow_null=True)


class CrossValidationSerializer(TrainingRunSerializer):
    subjects = serializers.IntegerField()
    table = CrossValidationRowSerializer(many=True)


class CrossValidations(ProjectView):
    roles = {"GET": Role.VIEWER, "POST": Role.LEAD}

    @extend_schema(responses=CrossValidationSerializer(many=True))
    def get(self, request: Request, project_id: int) -> Response:
        """The project's cross-validations, newest first."""
        runs = self.project.cross_validations.select_related("job").order_by("-pk")
        context = {"membership": self.membership}
        return Response(CrossValidationSerializer(runs, many=True, context=context).data)

    @extend_schema(request=RecipeSerializer, responses={201: CrossValidationSerializer})
    def post(self, request: Request, project_id: int) -> Response:
        """Leave each training subject out in turn, and train from scratch on the others."""
        form = RecipeSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        recipe = Recipe(**form.validated_data)
        run = start_cross_validation(project=self.project, user=self.user, recipe=recipe)
        shown = CrossValidationSerializer(run, context={"membership": self.membership})
        return Response(shown.data, status.HTTP_201_CREATED)
