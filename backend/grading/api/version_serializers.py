from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from backend.annotations.models import Authorship, Comment, Review, Version
from backend.grading.api.edit_serializers import coordinate, key
from backend.grading.visibility import shown_name
from backend.web.fields import IdField
from ml.points import Kind, Source
from ml.regions import Cause

MAX_COMMENTS = 200


def _positions(**options: Any) -> serializers.ListField:
    return serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()), **options
    )


class AuthorshipSerializer(serializers.ModelSerializer[Authorship]):
    username = serializers.CharField(source="user.username", read_only=True)

    class Meta:
        model = Authorship
        fields = read_only_fields = ("username", "seconds_spent", "corrections")


class CommentSerializer(serializers.Serializer[Comment]):
    text = serializers.CharField(max_length=2000)
    x = coordinate(allow_null=True)
    y = coordinate(allow_null=True)


class VersionSerializer(serializers.ModelSerializer[Version]):
    authors = AuthorshipSerializer(source="authorships", many=True, read_only=True)
    comments = CommentSerializer(many=True, read_only=True)
    kinds = serializers.ListField(
        child=serializers.ChoiceField([kind.label for kind in Kind]), read_only=True
    )
    review = serializers.ChoiceField(["", *Review.values], read_only=True)
    reviewer = serializers.CharField(source="reviewer.username", allow_null=True, read_only=True)
    is_reference = serializers.SerializerMethodField()
    image_name = serializers.SerializerMethodField()
    from_proposal = serializers.SerializerMethodField()

    class Meta:
        model = Version
        fields = read_only_fields = (
            *("id", "image", "image_name", "number", "origin", "grading_pass", "created_at"),
            *("authors", "parents", "from_proposal", "is_reference", "kinds"),
            *("point_count", "graded_point_count"),
            *("added", "moved", "removed", "relabelled", "seconds_spent"),
            *("review", "reviewer", "reviewed_at", "comments"),
        )

    def get_is_reference(self, version: Version) -> bool:
        return version.image.reference_id == version.pk

    def get_image_name(self, version: Version) -> str:
        return shown_name(image=version.image, membership=self.context["membership"])

    def get_from_proposal(self, version: Version) -> bool:
        return version.proposal_id is not None


class GradedRegionSerializer(serializers.Serializer[Any]):
    graded = serializers.ListField(child=_positions(), help_text="None means the whole image.")
    ungradable = serializers.ListField(child=_positions())
    causes = serializers.ListField(
        child=serializers.ChoiceField([cause.value for cause in Cause], allow_null=True),
        required=False,
        help_text="One for each ungradable outline. Left out where none has a cause.",
    )


class VersionPointSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    x = serializers.FloatField()
    y = serializers.FloatField()
    kind = serializers.ChoiceField([kind.label for kind in Kind])
    source = serializers.CharField()  # type: ignore[assignment]
    graded = serializers.BooleanField(help_text="In the graded region, and of a graded kind.")


class VersionWithPointsSerializer(VersionSerializer):
    region = serializers.SerializerMethodField()
    points = serializers.SerializerMethodField()

    class Meta(VersionSerializer.Meta):
        fields = (*VersionSerializer.Meta.fields, "region", "points")  # type: ignore[assignment]

    @extend_schema_field(GradedRegionSerializer)
    def get_region(self, version: Version) -> dict[str, Any]:
        return version.read_region().to_json()

    @extend_schema_field(VersionPointSerializer(many=True))
    def get_points(self, version: Version) -> list[dict[str, Any]]:
        grading = version.read_grading()
        points, is_graded = grading.points, grading.is_graded(version.image.shape)
        kinds, sources = [kind.label for kind in Kind], [each.name.lower() for each in Source]
        columns = (points.ids, points.xy, points.kind, points.source, is_graded)
        return [
            {"id": id_, "x": x, "y": y, "kind": kinds[kind], "source": sources[source]}
            | {"graded": graded}
            for id_, (x, y), kind, source, graded in zip(
                *(c.tolist() for c in columns), strict=True
            )
        ]


class AgainstSerializer(serializers.Serializer[Any]):
    against = IdField(
        required=False,
        help_text="Another version of the image. By default, what this one started from.",
    )


class VersionComparisonSerializer(serializers.Serializer[Any]):
    ungraded = _positions(help_text="Unchanged points that this version did not grade.")
    added = _positions()
    removed = _positions()
    relabelled = _positions()
    moved = _positions()
    moved_from = _positions()
    region = GradedRegionSerializer()
    region_before = GradedRegionSerializer()

    def get_fields(self) -> dict[str, Any]:
        unchanged = {f"unchanged_{kind.plural}": _positions() for kind in Kind}
        return {**unchanged, **super().get_fields()}


class RestorationSerializer(serializers.Serializer[Any]):
    key = key()


class ReturnSerializer(serializers.Serializer[Any]):
    comments = serializers.ListField(child=CommentSerializer(), max_length=MAX_COMMENTS)


class ReviewQueueSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField()
    oldest = VersionSerializer(many=True)
