from django.urls import path

from backend.viewing.hints_api import ConeGroups, Doubts
from backend.viewing.kinds_api import KindList
from backend.viewing.pixels_api import ImagePixels, Thumbnail, Tile

IMAGE = "projects/<int:project_id>/images/<int:image_id>"

urlpatterns = [
    path("kinds", KindList.as_view()),
    path(f"{IMAGE}/pixels", ImagePixels.as_view()),
    path(f"{IMAGE}/thumbnail", Thumbnail.as_view()),
    path(f"{IMAGE}/tiles/<str:modality>/<int:level>/<int:column>/<int:row>", Tile.as_view()),
    path(f"{IMAGE}/doubts", Doubts.as_view()),
    path(f"{IMAGE}/cone-groups", ConeGroups.as_view()),
]
