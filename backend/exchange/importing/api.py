from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.exceptions import NotFound
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.access import ProjectView
from backend.accounts.models import Role
from backend.exchange.importing.choices import Choices
from backend.exchange.importing.serializers import (
    ImportChoicesSerializer,
    ImportConfirmSerializer,
    ImportFilePageSerializer,
    ImportFileQuerySerializer,
    ImportFilesSerializer,
    ImportSerializer,
    PreviewDrawingSerializer,
    PreviewPageSerializer,
    PreviewQuerySerializer,
)
from backend.exchange.importing.services import (
    add_files,
    confirm_import,
    discard_import,
    start_preview,
)
from backend.exchange.models import Import, PreviewImage
from backend.web.pagination import page_of
from ml.names import name_key

LISTED_IMPORTS = 10


class ImportsView(ProjectView):
    @property
    def imports(self) -> QuerySet[Import]:
        own = self.project.imports.filter(created_by=self.user).exclude(choices={})
        return own.select_related("job").defer("inspections", "files")

    def transfer(self) -> Import:
        return get_object_or_404(self.imports, pk=self.kwargs["import_id"])

    def preview_image(self) -> PreviewImage:
        return get_object_or_404(self.transfer().previews, number=self.kwargs["number"])


class ImportList(ImportsView):
    roles = {"GET": Role.LEAD, "POST": Role.LEAD}

    @extend_schema(operation_id="imports_list", responses=ImportSerializer(many=True))
    def get(self, request: Request, project_id: int) -> Response:
        """Your latest imports, newest first."""
        latest = self.imports.order_by("-pk")[:LISTED_IMPORTS]
        return Response(ImportSerializer(latest, many=True).data)

    @extend_schema(request=None, responses={201: ImportSerializer})
    def post(self, request: Request, project_id: int) -> Response:
        """Begin an import. Then send its files, ask for a preview, and confirm."""
        choices = Choices().model_dump(mode="json")
        transfer = self.project.imports.create(created_by=self.user, choices=choices)
        return Response(ImportSerializer(transfer).data, status.HTTP_201_CREATED)


class ImportDetail(ImportsView):
    roles = {"GET": Role.LEAD, "DELETE": Role.LEAD}

    @extend_schema(responses=ImportSerializer)
    def get(self, request: Request, project_id: int, import_id: int) -> Response:
        return Response(ImportSerializer(self.transfer()).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, project_id: int, import_id: int) -> Response:
        """Discard an import that has not been confirmed."""
        discard_import(transfer=self.transfer())
        return Response(status=status.HTTP_204_NO_CONTENT)


class ImportFiles(ImportsView):
    roles = {"GET": Role.LEAD, "POST": Role.LEAD}
    parser_classes = [MultiPartParser]

    @extend_schema(parameters=[ImportFileQuerySerializer], responses=ImportFilePageSerializer)
    def get(self, request: Request, project_id: int, import_id: int) -> Response:
        """The files of the latest preview, those in zips too. The choice `removed` takes keys."""
        query = ImportFileQuerySerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        search = name_key(query.validated_data["search"])
        files = [file for file in self.transfer().files if search in name_key(file["name"])]
        return Response(ImportFilePageSerializer(page_of(files, query.validated_data)).data)

    @extend_schema(request=ImportFilesSerializer, responses={204: None})
    def post(self, request: Request, project_id: int, import_id: int) -> Response:
        """Add up to 100 files. A name sent again replaces its file, but for another image."""
        transfer = self.transfer()
        form = ImportFilesSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        add_files(transfer=transfer, files=form.validated_data["files"])
        return Response(status=status.HTTP_204_NO_CONTENT)


class ImportPreview(ImportsView):
    roles = {"GET": Role.LEAD, "POST": Role.LEAD}

    @extend_schema(parameters=[PreviewQuerySerializer], responses=PreviewPageSerializer)
    def get(self, request: Request, project_id: int, import_id: int) -> Response:
        """The images as the latest preview understood them, those that need a look first."""
        query = PreviewQuerySerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        rows = self.transfer().previews.defer("drawing").order_by("number")
        page = page_of(rows, query.validated_data, key="images")
        page["images"] = [
            {"number": row.number, "has_picture": bool(row.picture), **row.understood}
            for row in page["images"]
        ]
        page["need_a_look"] = rows.filter(needs_a_look=True).count()
        return Response(PreviewPageSerializer(page).data)

    @extend_schema(request=ImportChoicesSerializer, responses={202: ImportSerializer})
    def post(self, request: Request, project_id: int, import_id: int) -> Response:
        """Work out, as a job, what the import would do with these choices."""
        transfer = self.transfer()
        form = ImportChoicesSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        choices = Choices(**form.validated_data)
        transfer = start_preview(transfer=transfer, choices=choices, user=self.user)
        return Response(ImportSerializer(transfer).data, status.HTTP_202_ACCEPTED)


class PreviewDrawing(ImportsView):
    roles = {"GET": Role.LEAD}

    @extend_schema(operation_id="imports_preview_drawing", responses=PreviewDrawingSerializer)
    def get(self, request: Request, project_id: int, import_id: int, number: int) -> Response:
        return Response(self.preview_image().drawing)


class PreviewPicture(ImportsView):
    roles = {"GET": Role.LEAD}

    @extend_schema(responses={(200, "image/png"): OpenApiTypes.BINARY})
    def get(self, request: Request, project_id: int, import_id: int, number: int) -> FileResponse:
        name = self.preview_image().picture
        if not name or not default_storage.exists(name):
            raise NotFound("This image has no picture in the preview.")
        headers = {"Cache-Control": "no-store"}
        return FileResponse(default_storage.open(name), content_type="image/png", headers=headers)


class ImportConfirm(ImportsView):
    roles = {"POST": Role.LEAD}

    @extend_schema(request=ImportConfirmSerializer, responses={202: ImportSerializer})
    def post(self, request: Request, project_id: int, import_id: int) -> Response:
        """Import, as a job, what the latest preview showed."""
        transfer = self.transfer()
        form = ImportConfirmSerializer(data=request.data)
        form.is_valid(raise_exception=True)
        transfer = confirm_import(transfer=transfer, user=self.user, **form.validated_data)
        return Response(ImportSerializer(transfer).data, status.HTTP_202_ACCEPTED)
