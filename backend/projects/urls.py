from django.urls import path

from backend.projects.api import (
    audit,
    deletion,
    details,
    jobs,
    members,
    mending,
    past_imports,
    projects,
    subjects,
    visits,
)

PROJECT = "projects/<int:project_id>"

urlpatterns = [
    path("projects", projects.ProjectList.as_view()),
    path(PROJECT, projects.ProjectDetail.as_view()),
    path("audit", audit.LabAudit.as_view()),
    path(f"{PROJECT}/audit", audit.ProjectAudit.as_view()),
    path(f"{PROJECT}/jobs", jobs.JobList.as_view()),
    path(f"{PROJECT}/jobs/<int:job_id>", jobs.JobDetail.as_view()),
    path(f"{PROJECT}/jobs/<int:job_id>/cancel", jobs.JobCancel.as_view()),
    path(f"{PROJECT}/jobs/<int:job_id>/retry", jobs.JobRetry.as_view()),
    path(f"{PROJECT}/team", members.Team.as_view()),
    path(f"{PROJECT}/members", members.MemberList.as_view()),
    path(f"{PROJECT}/members/<int:user_id>", members.MemberDetail.as_view()),
    path(f"{PROJECT}/members/<int:user_id>/password", members.MemberPassword.as_view()),
    path(f"{PROJECT}/subjects", subjects.SubjectList.as_view()),
    path(f"{PROJECT}/subjects/<int:subject_id>", subjects.SubjectDetail.as_view()),
    path(f"{PROJECT}/subjects/<int:subject_id>/erase", subjects.SubjectErasure.as_view()),
    path(f"{PROJECT}/subjects/<int:subject_id>/merge", subjects.SubjectMerge.as_view()),
    path(f"{PROJECT}/visits/<int:visit_id>", visits.VisitDetail.as_view()),
    path(f"{PROJECT}/visits/<int:visit_id>/merge", visits.VisitMerge.as_view()),
    path(f"{PROJECT}/past-imports", past_imports.PastImports.as_view()),
    path(f"{PROJECT}/past-imports/<int:import_id>/undo", past_imports.UndoImport.as_view()),
    path(f"{PROJECT}/images/move", mending.MoveImages.as_view()),
    path(f"{PROJECT}/images/modality", mending.ChangeModality.as_view()),
    path(f"{PROJECT}/images/part", mending.PartChannels.as_view()),
    path(f"{PROJECT}/images/describe", details.DescribeImages.as_view()),
    path(f"{PROJECT}/images/delete", deletion.DeleteImages.as_view()),
    path(f"{PROJECT}/deleted-images", deletion.DeletedImages.as_view()),
    path(f"{PROJECT}/deleted-images/restore", deletion.RestoreImages.as_view()),
    path(f"{PROJECT}/delete", deletion.DeleteProject.as_view()),
    path("deleted-projects", deletion.DeletedProjects.as_view()),
    path("deleted-projects/<int:project_id>/restore", deletion.RestoreProject.as_view()),
]
