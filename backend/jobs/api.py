from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.access import ProjectView
from backend.accounts.models import Role
from backend.jobs.kinds import JOB_KINDS
from backend.jobs.models import Job, JobState
from backend.jobs.services import cancel_job, live_workers, retry_job

LISTED_JOBS = 100


class JobSerializer(serializers.ModelSerializer[Job]):
    """Arguments and results stay out: the route that started a job decides who sees those."""

    title = serializers.SerializerMethodField()
    no_worker = serializers.SerializerMethodField()

    class Meta:
        model = Job
        fields = read_only_fields = (
            "id",
            "kind",
            "title",
            "state",
            "no_worker",
            "cancel_requested",
            "progress",
            "message",
            "seconds_left",
            "error",
            "created_at",
            "started_at",
            "finished_at",
        )

    def get_title(self, job: Job) -> str:
        return JOB_KINDS[job.kind].title

    def get_no_worker(self, job: Job) -> bool:
        """Whether the job waits for a kind of worker of which none is running."""
        queue = JOB_KINDS[job.kind].queue
        return job.state == JobState.QUEUED and not live_workers().filter(queue=queue).exists()


class JobsView(ProjectView):
    @property
    def jobs(self) -> QuerySet[Job]:
        jobs = self.project.jobs.filter(parent=None)
        # Messages and errors name files, and files are named after subjects.
        return jobs.filter(created_by=self.user) if self.membership.is_masked else jobs


class JobList(JobsView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(operation_id="jobs_list", responses=JobSerializer(many=True))
    def get(self, request: Request, project_id: int) -> Response:
        """The project's latest background work, newest first."""
        return Response(JobSerializer(self.jobs.order_by("-pk")[:LISTED_JOBS], many=True).data)


class JobDetail(JobsView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(responses=JobSerializer)
    def get(self, request: Request, project_id: int, job_id: int) -> Response:
        return Response(JobSerializer(get_object_or_404(self.jobs, pk=job_id)).data)


class JobCancel(JobsView):
    roles = {"POST": Role.LEAD}

    @extend_schema(request=None, responses=JobSerializer)
    def post(self, request: Request, project_id: int, job_id: int) -> Response:
        job = get_object_or_404(self.jobs, pk=job_id)
        cancel_job(job=job)
        return Response(JobSerializer(job).data)


class JobRetry(JobsView):
    roles = {"POST": Role.LEAD}

    @extend_schema(request=None, responses=JobSerializer)
    def post(self, request: Request, project_id: int, job_id: int) -> Response:
        job = get_object_or_404(self.jobs, pk=job_id)
        retry_job(job=job)
        return Response(JobSerializer(job).data)
