from typing import Any

from django.db.models import Prefetch, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.access import ProjectView
from backend.accounts.models import Role
from backend.annotations.comparison import compare_versions
from backend.annotations.models import Comment, Version
from backend.grading.api.version_serializers import (
    AgainstSerializer,
    RestorationSerializer,
    ReturnSerializer,
    ReviewQueueSerializer,
    VersionComparisonSerializer,
    VersionSerializer,
    VersionWithPointsSerializer,
)
from backend.grading.review import approve_version, return_version, waiting_versions
from backend.grading.visibility import (
    blinded_image_ids,
    require_unblinded,
)
from backend.grading.workflow import restore_version
from backend.imaging.access import ImageView
from backend.web.fields import checked
from ml.points import Kind

LISTED_FOR_REVIEW = 100


def _for_listing(versions: QuerySet[Version]) -> QuerySet[Version]:
    return (
        versions.defer("points", "region")
        .select_related("image", "reviewer")
        .prefetch_related(
            "authorships__user", "comments", Prefetch("parents", Version.objects.only("pk"))
        )
    )


class VersionsView(ImageView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        require_unblinded(user=self.user, image=self.image)

    @property
    def version(self) -> Version:
        return get_object_or_404(self.image.versions, pk=self.kwargs["version_id"])

    def described(self, version: Version | QuerySet[Version], **options: Any) -> Response:
        context = {"membership": self.membership}
        return Response(VersionSerializer(version, context=context, **options).data)


class VersionList(VersionsView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(operation_id="versions_list", responses=VersionSerializer(many=True))
    def get(self, request: Request, **path: int) -> Response:
        """Every version of the image, newest first."""
        return self.described(_for_listing(self.image.versions.order_by("-pk")), many=True)


class VersionDetail(VersionsView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(responses=VersionWithPointsSerializer)
    def get(self, request: Request, **path: int) -> Response:
        context = {"membership": self.membership}
        return Response(VersionWithPointsSerializer(self.version, context=context).data)


class VersionComparison(VersionsView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(parameters=[AgainstSerializer], responses=VersionComparisonSerializer)
    def get(self, request: Request, **path: int) -> Response:
        """Where the version differs from another."""
        query = checked(AgainstSerializer, request.query_params)
        other_id = query.get("against")
        other = get_object_or_404(self.image.versions, pk=other_id) if other_id else None
        version = self.version
        found, region_before = compare_versions(version=version, against=other)
        graded = version.read_grading().is_graded(self.image.shape, found.unchanged)
        positions = {
            **{
                f"unchanged_{kind.plural}": found.unchanged[graded].of_kind(kind).xy
                for kind in Kind
            },
            "ungraded": found.unchanged[~graded].xy,
            "added": found.added.xy,
            "removed": found.removed.xy,
            "relabelled": found.relabelled.xy,
            "moved": found.moved.xy,
            "moved_from": found.moved_from,
        }
        regions = {"region": version.read_region(), "region_before": region_before}
        return Response(
            {name: xy.round(2).tolist() for name, xy in positions.items()}
            | {name: region.to_json() for name, region in regions.items()}
        )


class VersionRestore(VersionsView):
    roles = {"POST": Role.GRADER}

    @extend_schema(request=RestorationSerializer, responses=VersionSerializer)
    def post(self, request: Request, **path: int) -> Response:
        """Makes a new version with this one's marks."""
        given = checked(RestorationSerializer, request.data)
        key = given["key"]
        return self.described(restore_version(version=self.version, user=self.user, key=key))


class VersionApprove(VersionsView):
    roles = {"POST": Role.LEAD}

    @extend_schema(request=None, responses=VersionSerializer)
    def post(self, request: Request, **path: int) -> Response:
        """Makes a version that waits for review the image's reference."""
        version = self.version
        approve_version(version=version, user=self.user)
        return self.described(version)


class VersionReturn(VersionsView):
    roles = {"POST": Role.LEAD}

    @extend_schema(request=ReturnSerializer, responses=VersionSerializer)
    def post(self, request: Request, **path: int) -> Response:
        """Sends a version that waits for review back to its grader, with comments."""
        given = checked(ReturnSerializer, request.data)
        comments = [Comment(**comment) for comment in given["comments"]]
        version = self.version
        return_version(version=version, user=self.user, comments=comments)
        return self.described(version)


class ReviewQueue(ProjectView):
    roles = {"GET": Role.LEAD}

    @extend_schema(responses=ReviewQueueSerializer)
    def get(self, request: Request, project_id: int) -> Response:
        """The versions that have waited longest for review."""
        blind = blinded_image_ids(user=self.user)
        waiting = waiting_versions(project=self.project).exclude(image__in=blind)
        oldest = _for_listing(waiting.order_by("pk"))[:LISTED_FOR_REVIEW]
        queue = {"count": waiting.count(), "oldest": oldest}
        return Response(ReviewQueueSerializer(queue, context={"membership": self.membership}).data)
