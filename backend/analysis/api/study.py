from django.http import HttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.access import ProjectView
from backend.accounts.models import Project, Role
from backend.analysis import serializers
from backend.analysis.models import PointSource
from backend.analysis.one_image import image_analysis, image_windows
from backend.analysis.overview import overview
from backend.analysis.report.document import report_html
from backend.analysis.results import project_results
from backend.analysis.table import tidy_rows
from backend.grading.access import ImageView
from backend.web.fields import checked
from ml.formats.archives import safe_file_name
from ml.formats.safe_csv import csv_text
from ml.points import Kind


class StudyDetail(ProjectView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(
        parameters=[serializers.StudyQuerySerializer], responses=serializers.StudySerializer
    )
    def get(self, request: Request, project_id: int) -> Response:
        """The project's figures. Images that are not measured yet start a job, which is named."""
        query = checked(serializers.StudyQuerySerializer, request.query_params)
        figures = overview(
            membership=self.membership,
            kind=Kind[query["kind"].upper()] if "kind" in query else None,
            source=PointSource(query["points"]),
            subject_id=query.get("subject"),
            page=query["page"],
        )
        return Response(serializers.StudySerializer(figures).data)


class MetricsTable(ProjectView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(responses={(200, "text/csv"): str})
    def get(self, request: Request, project_id: int) -> HttpResponse:
        """Every metric of every image. Refused with 409 while some are still being measured."""
        found = project_results(membership=self.membership)
        found.available.require_complete()
        text = csv_text(tidy_rows(found.results))
        # Without the mark, Excel takes UTF-8 for the machine's own code page.
        return _download(self.project, "metrics.csv", "text/csv", "\ufeff" + text)


class Report(ProjectView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(
        parameters=[serializers.SourceQuerySerializer], responses={(200, "text/html"): str}
    )
    def get(self, request: Request, project_id: int) -> HttpResponse:
        """One HTML file with figures and methods. Refused with 409 while measuring goes on."""
        source = PointSource(
            checked(serializers.SourceQuerySerializer, request.query_params)["points"]
        )
        html = report_html(membership=self.membership, source=source)
        return _download(self.project, "report.html", "text/html", html)


class ImageAnalysis(ImageView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(responses=serializers.ImageAnalysisSerializer)
    def get(self, request: Request, project_id: int, image_id: int) -> Response:
        """The metrics of the reference version, or else of the current model's points."""
        figures = image_analysis(image=self.image, membership=self.membership)
        return Response(serializers.ImageAnalysisSerializer(figures).data)


class ImageWindows(ImageView):
    roles = {"GET": Role.VIEWER}

    @extend_schema(
        parameters=[serializers.WindowsQuerySerializer],
        responses=serializers.SamplingWindowsSerializer,
    )
    def get(self, request: Request, project_id: int, image_id: int) -> Response:
        """Sampling windows at these eccentricities, along the four meridians."""
        query = checked(serializers.WindowsQuerySerializer, request.query_params)
        query["kind"] = Kind[query["kind"].upper()]
        windows = image_windows(image=self.image, membership=self.membership, **query)
        return Response(serializers.SamplingWindowsSerializer(windows).data)


def _download(project: Project, suffix: str, content_type: str, text: str) -> HttpResponse:
    name = safe_file_name(f"{project.name[:100]} {suffix}")
    headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
    return HttpResponse(text, f"{content_type}; charset=utf-8", headers=headers)
