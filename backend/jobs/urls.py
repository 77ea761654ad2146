from django.urls import path

from backend.jobs import api

urlpatterns = [
    path("projects/<int:project_id>/jobs", api.JobList.as_view()),
    path("projects/<int:project_id>/jobs/<int:job_id>", api.JobDetail.as_view()),
    path("projects/<int:project_id>/jobs/<int:job_id>/cancel", api.JobCancel.as_view()),
    path("projects/<int:project_id>/jobs/<int:job_id>/retry", api.JobRetry.as_view()),
]
