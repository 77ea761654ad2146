from django.urls import path

from backend.imaging.api import deletion, details, images, subjects

PROJECT = "projects/<int:project_id>"

urlpatterns = [
    path(f"{PROJECT}/images", images.ImageList.as_view()),
    path(f"{PROJECT}/images/<int:image_id>", images.ImageDetail.as_view()),
    path(f"{PROJECT}/images/describe", details.DescribeImages.as_view()),
    path(f"{PROJECT}/images/delete", deletion.DeleteImages.as_view()),
    path(f"{PROJECT}/deleted-images", deletion.DeletedImages.as_view()),
    path(f"{PROJECT}/deleted-images/restore", deletion.RestoreImages.as_view()),
    path(f"{PROJECT}/delete", deletion.DeleteProject.as_view()),
    path("deleted-projects", deletion.DeletedProjects.as_view()),
    path("deleted-projects/<int:project_id>/restore", deletion.RestoreProject.as_view()),
    path(f"{PROJECT}/subjects", subjects.SubjectList.as_view()),
    path(f"{PROJECT}/subjects/<int:subject_id>", subjects.SubjectDetail.as_view()),
    path(f"{PROJECT}/subjects/<int:subject_id>/erase", subjects.SubjectErasure.as_view()),
]
