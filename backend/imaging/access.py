"""Routes below /api/projects/{project_id}/images/{image_id}."""

from typing import Any

from rest_framework.exceptions import NotFound
from rest_framework.request import Request

from backend.accounts.access import ProjectView
from backend.imaging.models import Image


class ImageView(ProjectView):
    image: Image

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        images = self.project.images.select_related("batch__subject")
        image = images.filter(pk=kwargs["image_id"]).first()
        if image is None:
            raise NotFound("This project has no such image. It may have been deleted.")
        self.image = image
