from django.urls import path

from backend.alignment import api
from backend.alignment.pictures_api import CutOut, PictureTile
from backend.alignment.windows.api import MontageWindows, ProtocolDetail, StitchedWindows

MONTAGES = "projects/<int:project_id>/montages"
MONTAGE = f"{MONTAGES}/<int:montage_id>"

urlpatterns = [
    path(MONTAGES, api.MontageList.as_view()),
    path(MONTAGE, api.MontageDetail.as_view()),
    path(f"{MONTAGE}/fovea", api.Fovea.as_view()),
    path(f"{MONTAGE}/centroid", api.DensityCentroid.as_view()),
    path(f"{MONTAGE}/move", api.PieceMove.as_view()),
    path(f"{MONTAGE}/leave-out", api.LeavingOut.as_view()),
    path(f"{MONTAGE}/reject-join", api.JoinRejection.as_view()),
    path("projects/<int:project_id>/protocol", ProtocolDetail.as_view()),
    path(f"{MONTAGE}/windows", MontageWindows.as_view()),
    path("projects/<int:project_id>/images/<int:image_id>/windows", StitchedWindows.as_view()),
    path(f"{MONTAGE}/cut-out", CutOut.as_view()),
    path(
        f"{MONTAGE}/tiles/<str:modality>/<int:level>/<int:column>/<int:row>", PictureTile.as_view()
    ),
]
