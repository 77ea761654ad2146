from django.urls import path

from backend.grading.api import assignments, drafts, images, queue, second_gradings, versions

PROJECT = "projects/<int:project_id>"
IMAGE = f"{PROJECT}/images/<int:image_id>"
DRAFT = f"{IMAGE}/drafts/<uuid:draft_id>"
VERSION = f"{IMAGE}/versions/<int:version_id>"

urlpatterns = [
    path(f"{PROJECT}/images", images.ImageList.as_view()),
    path(IMAGE, images.ImageDetail.as_view()),
    path(f"{PROJECT}/queue", queue.OwnQueue.as_view()),
    path(f"{PROJECT}/queue/next", queue.NextImage.as_view()),
    path(f"{IMAGE}/skip", queue.SkipImage.as_view()),
    path(f"{PROJECT}/images/assign", assignments.AssignImages.as_view()),
    path(f"{PROJECT}/images/unassign", assignments.UnassignImages.as_view()),
    path(f"{PROJECT}/images/unskip", assignments.UnskipImages.as_view()),
    path(f"{IMAGE}/draft", drafts.CurrentDraft.as_view()),
    path(f"{DRAFT}/snapshot", drafts.DraftSnapshot.as_view()),
    path(f"{DRAFT}/edits", drafts.DraftEdits.as_view()),
    path(f"{DRAFT}/set-aside", drafts.SetAsideEdits.as_view()),
    path(f"{DRAFT}/submit", drafts.DraftSubmit.as_view()),
    path(f"{IMAGE}/versions", versions.VersionList.as_view()),
    path(VERSION, versions.VersionDetail.as_view()),
    path(f"{VERSION}/comparison", versions.VersionComparison.as_view()),
    path(f"{VERSION}/restore", versions.VersionRestore.as_view()),
    path(f"{VERSION}/approve", versions.VersionApprove.as_view()),
    path(f"{VERSION}/unapprove", versions.VersionUnapprove.as_view()),
    path(f"{VERSION}/review", versions.VersionReview.as_view()),
    path(f"{VERSION}/return", versions.VersionReturn.as_view()),
    path(f"{PROJECT}/review", versions.ReviewQueue.as_view()),
    path(f"{PROJECT}/second-gradings", second_gradings.SecondGradingList.as_view()),
    path(f"{IMAGE}/settlement", second_gradings.Settlement.as_view()),
]
