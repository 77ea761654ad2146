"""Every refusal is JSON with a `detail` sentence, and `fields` when a form was wrong."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist, RequestDataTooBig, TooManyFilesSent
from rest_framework import status
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from backend.errors import DISK_FULL, ConflictError, is_disk_full
from ml.errors import InputError


def error_response(error: Exception, context: dict[str, Any]) -> Response | None:
    if is_disk_full(error):
        return Response({"detail": DISK_FULL}, status.HTTP_507_INSUFFICIENT_STORAGE)
    if isinstance(error, ConflictError):
        return Response({"detail": str(error)}, status.HTTP_409_CONFLICT)
    if isinstance(error, InputError):
        return Response({"detail": str(error)}, status.HTTP_400_BAD_REQUEST)
    if isinstance(error, ValidationError):
        detail = " ".join(dict.fromkeys(_sentences(error.detail)))
        return Response({"detail": detail, "fields": error.detail}, status.HTTP_400_BAD_REQUEST)
    if isinstance(error, RequestDataTooBig | TooManyFilesSent):
        detail = (
            f"A request can hold {settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20} MB of JSON, "
            f"or {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files."
        )
        return Response({"detail": detail}, status.HTTP_413_REQUEST_ENTITY_TOO_LARGE)
    if isinstance(error, ObjectDoesNotExist):
        error = NotFound()
    return exception_handler(error, context)


def _sentences(detail: Any, field: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            named = isinstance(name, str) and name != "non_field_errors"
            yield from _sentences(inner, name if named else field)
    elif isinstance(detail, list):
        for inner in detail:
            yield from _sentences(inner, field)
    else:
        yield f"{field.replace('_', ' ').capitalize()}: {detail}" if field else str(detail)
