"""Routes below /api/projects/{project_id}/images/{image_id}."""

from typing import Any

from rest_framework.request import Request

from backend.accounts.access import ProjectView
from backend.grading.visibility import image_known_as
from backend.imaging.models import Image


class ImageView(ProjectView):
    image: Image

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.image = image_known_as(
            kwargs["image_id"], membership=self.membership, draft_id=kwargs.get("draft_id")
        )
        if request.resolver_match:  # The audit log reads this, and must not get a stand-in id.
            request.resolver_match.kwargs["image_id"] = self.image.pk
