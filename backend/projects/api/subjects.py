from typing import Any

from django.db import transaction
from django.db.models import Count, Prefetch, Q, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts import audit
from backend.accounts.access import ProjectView
from backend.accounts.models import Role
from backend.grading.visibility import (
    require_unmasked,
)
from backend.imaging.models import Batch, Split, Subject
from backend.iterations.library.lineage import models_that_learned_from
from backend.iterations.proposing.cold_start import prepare_images
from backend.projects.erasure import erase_subject
from backend.projects.subjects import move_subject
from backend.web.fields import checked


class BatchSerializer(serializers.ModelSerializer[Batch]):
    class Meta:
        model = Batch
        fields = read_only_fields = ("id", "label", "date")


class SubjectSerializer(serializers.ModelSerializer[Subject]):
    batches = BatchSerializer(many=True, read_only=True)
    images = serializers.IntegerField(read_only=True)
    checked_images = serializers.IntegerField(read_only=True)

    class Meta:
        model = Subject
        fields = read_only_fields = (
            *("id", "code", "split", "group"),
            *("batches", "images", "checked_images"),
        )


class SubjectChangeSerializer(serializers.Serializer[Any]):
    split = serializers.ChoiceField(Split.choices, required=False)
    group = serializers.CharField(max_length=100, required=False, allow_blank=True)


class ErasureConfirmationSerializer(serializers.Serializer[Any]):
    confirm_code = serializers.CharField(max_length=100)


class ErasureSerializer(serializers.Serializer[Any]):
    models = serializers.ListField(child=serializers.CharField(), help_text="That learned from it.")


class SubjectsView(ProjectView):
    @property
    def counted(self) -> QuerySet[Subject]:
        live = Q(batches__images__deleted_at=None)
        return self.project.subjects.annotate(
            images=Count("batches__images", filter=live),
            checked_images=Count("batches__images__reference", filter=live),
        ).prefetch_related(Prefetch("batches", Batch.objects.order_by("date", "label")))


class SubjectList(SubjectsView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(responses=SubjectSerializer(many=True))
    def get(self, request: Request, project_id: int) -> Response:
        require_unmasked(membership=self.membership)
        return Response(SubjectSerializer(self.counted.order_by("code"), many=True).data)


class SubjectDetail(SubjectsView):
    roles = {"PATCH": Role.LEAD}

    @extend_schema(request=SubjectChangeSerializer, responses=SubjectSerializer)
    def patch(self, request: Request, project_id: int, subject_id: int) -> Response:
        """Sets a subject's split or group. A move that would flatter a model is refused."""
        subject = get_object_or_404(self.counted, pk=subject_id)
        given = checked(SubjectChangeSerializer, request.data)
        with transaction.atomic():
            if given.get("split", subject.split) != subject.split:
                move_subject(subject=subject, split=given["split"])
                prepare_images(project=self.project, user=self.user)
            subject.group = given.get("group", subject.group)
            subject.save(update_fields=["group"])
        # A group is often a diagnosis, which must not outlive an erasure.
        audit.note(request, f"split: {subject.split}" if "split" in given else "group")
        return Response(SubjectSerializer(subject).data)


class SubjectErasure(ProjectView):
    roles = {"GET": Role.LEAD, "POST": Role.LEAD}

    @extend_schema(responses=ErasureSerializer)
    def get(self, request: Request, project_id: int, subject_id: int) -> Response:
        """The models that learned from the subject, which a lead should know of beforehand."""
        subject = get_object_or_404(self.project.subjects, pk=subject_id)
        return Response({"models": [one.name for one in models_that_learned_from(subject=subject)]})

    @extend_schema(request=ErasureConfirmationSerializer, responses=ErasureSerializer)
    def post(self, request: Request, project_id: int, subject_id: int) -> Response:
        """Erases the subject's images and labels for good, and the project's stored exports."""
        subject = get_object_or_404(self.project.subjects, pk=subject_id)
        code = checked(ErasureConfirmationSerializer, request.data)["confirm_code"]
        names = [model.name for model in erase_subject(subject=subject, confirmed_code=code)]
        # The code stays, as the proof, and so that a restored backup can be erased again.
        audit.note(request, f"{code}; learned from by: {', '.join(names) or 'no model'}")
        return Response({"models": names})
