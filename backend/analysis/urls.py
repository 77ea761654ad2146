from django.urls import path

from backend.analysis import api

PROJECT = "projects/<int:project_id>/analysis"
IMAGE = "projects/<int:project_id>/images/<int:image_id>/analysis"

urlpatterns = [
    path(PROJECT, api.StudyDetail.as_view()),
    path(f"{PROJECT}/table", api.MetricsTable.as_view()),
    path(f"{PROJECT}/report", api.Report.as_view()),
    path(IMAGE, api.ImageAnalysis.as_view()),
    path(f"{IMAGE}/windows", api.ImageWindows.as_view()),
]
