from django.urls import path

from backend.annotations.api import drafts, versions

IMAGE = "projects/<int:project_id>/images/<int:image_id>"
DRAFT = f"{IMAGE}/drafts/<uuid:draft_id>"
VERSION = f"{IMAGE}/versions/<int:version_id>"

urlpatterns = [
    path(f"{IMAGE}/draft", drafts.CurrentDraft.as_view()),
    path(f"{DRAFT}/snapshot", drafts.DraftSnapshot.as_view()),
    path(f"{DRAFT}/edits", drafts.DraftEdits.as_view()),
    path(f"{DRAFT}/submit", drafts.DraftSubmit.as_view()),
    path(f"{IMAGE}/versions", versions.VersionList.as_view()),
    path(VERSION, versions.VersionDetail.as_view()),
    path(f"{VERSION}/comparison", versions.VersionComparison.as_view()),
    path(f"{VERSION}/restore", versions.VersionRestore.as_view()),
    path(f"{VERSION}/approve", versions.VersionApprove.as_view()),
    path(f"{VERSION}/return", versions.VersionReturn.as_view()),
    path("projects/<int:project_id>/review", versions.ReviewQueue.as_view()),
]
