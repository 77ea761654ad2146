from django.urls import path

from backend.accounts import api

urlpatterns = [
    path("me", api.Me.as_view()),
    path("projects/<int:project_id>", api.ProjectDetail.as_view()),
]
