from datetime import datetime
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from backend.accounts.models import Membership
from backend.annotations.models import Authorship, Comment, Review, Version
from backend.grading.api.edit_serializers import coordinate, key
from backend.grading.visibility import shown_image_id, shown_name, shown_time, shown_version_id
from backend.web.fields import IdField
from ml.points import Kind, Source
from ml.regions import Cause

MAX_COMMENTS = 200
KINDS = [kind.label for kind in Kind]


def positions(**options: Any) -> serializers.ListField:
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
    id = serializers.SerializerMethodField(help_text="A stand-in under masked grading.")
    image = serializers.SerializerMethodField()
    parents = serializers.SerializerMethodField()
    created_at = serializers.SerializerMethodField(help_text="Masked graders get only their own.")
    reviewed_at = serializers.SerializerMethodField()
    submitted_by = serializers.CharField(
        source="submitter.username", allow_null=True, read_only=True
    )
    authors = AuthorshipSerializer(source="authorships", many=True, read_only=True)
    comments = CommentSerializer(many=True, read_only=True)
    kinds = serializers.ListField(child=serializers.ChoiceField(KINDS), read_only=True)
    review = serializers.ChoiceField(["", *Review.values], read_only=True)
    reviewer = serializers.CharField(source="reviewer.username", allow_null=True, read_only=True)
    is_reference = serializers.SerializerMethodField()
    image_name = serializers.SerializerMethodField()
    from_proposal = serializers.SerializerMethodField()

    class Meta:
        model = Version
        fields = read_only_fields = (
            *("id", "image", "image_name", "number", "origin", "grading_pass", "created_at"),
            *("authors", "submitted_by", "parents", "from_proposal", "is_reference", "kinds"),
            *("point_count", "graded_point_count"),
            *("added", "moved", "removed", "relabelled", "seconds_spent"),
            *("review", "reviewer", "reviewed_at", "comments"),
        )

    @property
    def membership(self) -> Membership:
        return self.context["membership"]

    def get_id(self, version: Version) -> int:
        return shown_version_id(version=version, membership=self.membership)

    def get_image(self, version: Version) -> int:
        return shown_image_id(image=version.image, membership=self.membership)

    def get_parents(self, version: Version) -> list[int]:
        return [self.get_id(parent) for parent in version.parents.all()]

    def get_created_at(self, version: Version) -> datetime | None:
        return shown_time(version.created_at, version=version, membership=self.membership)

    def get_reviewed_at(self, version: Version) -> datetime | None:
        return shown_time(version.reviewed_at, version=version, membership=self.membership)

    def get_is_reference(self, version: Version) -> bool:
        return version.image.reference_id == version.pk

    def get_image_name(self, version: Version) -> str:
        return shown_name(image=version.image, membership=self.membership)

    def get_from_proposal(self, version: Version) -> bool:
        return version.proposal_id is not None


class GradedRegionSerializer(serializers.Serializer[Any]):
    graded = serializers.ListField(child=positions(), help_text="None means the whole image.")
    ungradable = serializers.ListField(child=positions())
    causes = serializers.ListField(
        child=serializers.ChoiceField([cause.value for cause in Cause], allow_null=True),
        required=False,
        help_text="One for each ungradable outline. Left out where none has a cause.",
    )


class VersionPointSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    x = serializers.FloatField()
    y = serializers.FloatField()
    kind = serializers.ChoiceField(KINDS)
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
    since = serializers.ChoiceField(
        ["review", "reference"],
        required=False,
        help_text="In place of `against`: the last version that was accepted or returned, or the "
        "last that was accepted. Where there is none, what the image's grading began with.",
    )


class VersionComparisonSerializer(serializers.Serializer[Any]):
    ungraded = positions(help_text="Unchanged points that this version did not grade.")
    added = positions()
    removed = positions()
    relabelled = positions()
    moved = positions()
    moved_from = positions()
    region = GradedRegionSerializer()
    region_before = GradedRegionSerializer()
    kinds_before = serializers.ListField(child=serializers.ChoiceField(KINDS))
    number_before = serializers.IntegerField(allow_null=True, help_text="Null if of no version.")

    def get_fields(self) -> dict[str, Any]:
        unchanged = {f"unchanged_{kind.plural}": positions() for kind in Kind}
        return {**unchanged, **super().get_fields()}


class RestorationSerializer(serializers.Serializer[Any]):
    key = key()
    newest_seen = serializers.IntegerField(
        min_value=0,
        max_value=2**31 - 1,
        required=False,
        help_text="The newest version's number. If a newer one has come, nothing is restored.",
    )


class ReturnSerializer(serializers.Serializer[Any]):
    comments = serializers.ListField(child=CommentSerializer(), max_length=MAX_COMMENTS)


class UnreviewedShareSerializer(serializers.Serializer[Any]):
    username = serializers.CharField(source="user__username")
    corrections = serializers.IntegerField(source="all_corrections")
    seconds_spent = serializers.FloatField(source="seconds")


class ReviewContextSerializer(serializers.Serializer[Any]):
    authors = UnreviewedShareSerializer(
        many=True, help_text="Of every submit since a version was last accepted or returned."
    )
    returned = VersionSerializer(many=True, help_text="Since the reference, newest first.")
    returns_to = serializers.CharField(allow_null=True, help_text="Null: the shortest queue.")


class ReviewQueueSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField()
    oldest = VersionSerializer(many=True)
