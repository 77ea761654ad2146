from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from backend.accounts.access import ProjectView
from backend.accounts.models import Project, Role, User


class UserSerializer(serializers.ModelSerializer[User]):
    class Meta:
        model = User
        fields = read_only_fields = ("id", "username", "is_superuser")


class ProjectSerializer(serializers.ModelSerializer[Project]):
    role = serializers.ChoiceField(Role.choices, read_only=True)

    class Meta:
        model = Project
        fields = read_only_fields = (
            "id",
            "name",
            "role",
            "simulated",
            "review_required",
            "masked_grading",
        )


class Me(APIView):
    @extend_schema(responses=UserSerializer)
    def get(self, request: Request) -> Response:
        return Response(UserSerializer(request.user).data)


class ProjectDetail(ProjectView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(responses=ProjectSerializer)
    def get(self, request: Request, project_id: int) -> Response:
        self.project.role = self.membership.role
        return Response(ProjectSerializer(self.project).data)
