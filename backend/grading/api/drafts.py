from typing import Any
from uuid import UUID

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.models import Role
from backend.annotations.drafts import edits_after, read_draft
from backend.annotations.models import Draft
from backend.annotations.saving import save_edits
from backend.grading.access import ImageView
from backend.grading.api.edit_serializers import (
    DraftUpdateSerializer,
    EditBatchSerializer,
    OpenedDraftSerializer,
    SinceSerializer,
    SubmissionSerializer,
)
from backend.grading.api.version_serializers import VersionSerializer
from backend.grading.queues import keep_ended_blind_work
from backend.grading.visibility import (
    show_marks_to,
)
from backend.grading.workflow import open_draft, submit_draft
from backend.web.fields import checked


class CurrentDraft(ImageView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(responses=OpenedDraftSerializer)
    def get(self, request: Request, **path: int) -> Response:
        """The caller's private draft if they owe a blind grading, and otherwise the shared one."""
        draft = open_draft(image=self.image, user=self.user)
        opened = {
            "id": draft.pk,
            "user": self.user.pk,
            "width": self.image.width,
            "height": self.image.height,
            "editable": self.membership.is_at_least(Role.GRADER),
            "blind": draft.is_blind,
        }
        return Response(OpenedDraftSerializer(opened).data)


class DraftView(ImageView):
    draft: Draft

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        draft = self.image.drafts.filter(pk=kwargs["draft_id"]).first()
        if draft is None or draft.grader_id not in (None, self.user.pk):
            raise NotFound("This image has no such draft.")
        if not draft.is_blind:
            show_marks_to(user=self.user, image=self.image)
        self.draft = draft


class DraftSnapshot(DraftView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, **path: int | UUID) -> HttpResponse:
        """The draft's marks in a compact form, with the revision that they stand at."""
        marks, revision = read_draft(self.draft)
        return HttpResponse(
            marks.snapshot(revision=revision),
            content_type="application/octet-stream",
            headers={"Cache-Control": "no-store"},
        )


class DraftEdits(DraftView):
    roles = {"GET": Role.VIEWER, "POST": Role.GRADER}

    @extend_schema(parameters=[SinceSerializer], responses=DraftUpdateSerializer)
    def get(self, request: Request, **path: int | UUID) -> Response:
        """What has happened to the draft since a revision."""
        query = checked(SinceSerializer, request.query_params)
        return _update_since(self.draft, query.get("since"))

    @extend_schema(request=EditBatchSerializer, responses=DraftUpdateSerializer)
    def post(self, request: Request, **path: int | UUID) -> Response:
        """Saves all the edits or none. Once this answers, they are on the disk."""
        batch = checked(EditBatchSerializer, request.data)
        draft = save_edits(draft=self.draft, user=self.user, edits=batch["edits"])
        keep_ended_blind_work(draft=draft)
        return _update_since(draft, batch.get("since"))


class DraftSubmit(DraftView):
    roles = {"POST": Role.GRADER}

    @extend_schema(request=SubmissionSerializer, responses=VersionSerializer)
    def post(self, request: Request, **path: int | UUID) -> Response:
        """Makes an immutable version of the draft as it stands."""
        given = checked(SubmissionSerializer, request.data)
        version = submit_draft(
            draft=self.draft,
            user=self.user,
            key=given["key"],
            seen=given["revision"],
            seconds=given["seconds"],
        )
        return Response(VersionSerializer(version, context={"membership": self.membership}).data)


def _update_since(draft: Draft, since: int | None) -> Response:
    since = draft.revision if since is None else since
    follows = draft.can_follow(since)
    edits = edits_after(draft, since).values("key", "changes")
    # The log was validated on its way in, and goes out as it is stored.
    return Response(
        {
            "revision": draft.revision,
            "restarted": not follows,
            "edited": draft.is_edited,
            "edits": list(edits) if follows and since < draft.revision else [],
            "clashes": draft.clashes,
        }
    )
