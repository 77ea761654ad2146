from django.urls import path

from backend.grading.api import assignments, queue, second_gradings

PROJECT = "projects/<int:project_id>"
IMAGE = f"{PROJECT}/images/<int:image_id>"

urlpatterns = [
    path(f"{PROJECT}/queue", queue.OwnQueue.as_view()),
    path(f"{PROJECT}/queue/next", queue.NextImage.as_view()),
    path(f"{IMAGE}/skip", queue.SkipImage.as_view()),
    path(f"{PROJECT}/team", assignments.Team.as_view()),
    path(f"{PROJECT}/images/assign", assignments.AssignImages.as_view()),
    path(f"{PROJECT}/images/unassign", assignments.UnassignImages.as_view()),
    path(f"{PROJECT}/images/unskip", assignments.UnskipImages.as_view()),
    path(f"{PROJECT}/agreement", second_gradings.Agreement.as_view()),
    path(f"{PROJECT}/second-gradings", second_gradings.SecondGradingList.as_view()),
    path(f"{IMAGE}/settlement", second_gradings.Settlement.as_view()),
]
