"""An import in the browser: upload, preview as often as the lead likes, then confirm."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count, Sum

from backend.accounts.models import User
from backend.errors import ConflictError
from backend.exchange.cleanup import remove_import
from backend.exchange.importing.choices import Choices
from backend.exchange.importing.dropped import one_line
from backend.exchange.models import Import, Upload
from backend.jobs.models import JobState
from backend.jobs.services import cancel_job, start_job
from ml import limits
from ml.errors import InputError
from ml.formats.archives import leaves_its_folder, safe_file_name


def add_files(*, transfer: Import, files: Sequence[tuple[str, "File[Any]"]]) -> None:
    """Stores uploaded files with the import.

    A name that is sent again replaces its file, so a retried request doubles nothing.
    """
    _check_limits(transfer, files)
    uploads = []
    for given, file in files:
        name = one_line(given.replace("\\", "/"), 600)
        stored = (
            f"{transfer.uploads_folder}/{uuid4().hex}/{safe_file_name(PurePosixPath(name).name)}"
        )
        uploads.append((name, default_storage.save(stored, file), file.size))
    with transaction.atomic():
        transfer = _still_open(transfer)
        for name, stored, size in uploads:
            fields = {"stored": stored, "size": size}
            if not Upload.objects.update_or_create(transfer=transfer, name=name, defaults=fields)[
                1
            ]:
                transfer.inspections = {}
        transfer.job = transfer.summary = None
        transfer.save()


def _check_limits(transfer: Import, files: Sequence[tuple[str, "File[Any]"]]) -> None:
    for name, file in files:
        limits.check_file_size(name, file.size)
        if leaves_its_folder(name):
            raise InputError(f"{name}: its path leads outside the dropped folder")
    so_far = transfer.uploads.aggregate(count=Count("pk"), size=Sum("size", default=0))
    if (
        so_far["count"] + len(files) > limits.IMPORT_FILES
        or so_far["size"] + sum(file.size for _, file in files) > limits.IMPORT_BYTES
    ):
        raise InputError(
            f"One import takes at most {limits.IMPORT_FILES:,} files and "
            f"{limits.IMPORT_BYTES // limits.GB} GB. Import the rest afterwards."
        )


@transaction.atomic
def start_preview(*, transfer: Import, choices: Choices, user: User) -> Import:
    transfer = _still_open(transfer)
    if not transfer.uploads.exists():
        raise ConflictError("Add some files first.")
    transfer.choices = choices.model_dump(mode="json")
    return _start(transfer, "import-preview", user)


@transaction.atomic
def confirm_import(*, transfer: Import, user: User) -> Import:
    transfer = _locked(transfer)
    job, summary = transfer.job, transfer.summary
    if transfer.is_confirmed:  # pressed twice
        return transfer
    if not summary or not job or (job.kind != "import" and job.state != JobState.DONE):
        raise ConflictError("Wait for the preview, and look at it first.")
    if summary["multi_page_files"] and not transfer.choices["pages"]:
        raise ConflictError("Say whether the pages are channels or separate images.")
    if summary["without_subject"]:
        raise ConflictError("Every image needs a subject. Say where to take it from.")
    return _start(transfer, "import", user)


def discard_import(*, transfer: Import) -> None:
    with transaction.atomic():
        transfer = _still_open(transfer)
        transfer.uploads.all().delete()
        transfer.job = transfer.summary = None
        transfer.save()
    remove_import(transfer=transfer)


def _start(transfer: Import, kind: str, user: User) -> Import:
    arguments = {"import_id": transfer.pk}
    transfer.job = start_job(project=transfer.project, kind=kind, arguments=arguments, user=user)
    transfer.save()
    return transfer


def _locked(transfer: Import) -> Import:
    return Import.objects.select_for_update().get(pk=transfer.pk)


def _still_open(transfer: Import) -> Import:
    """Locks an import that is not yet confirmed, and calls off any preview that is under way."""
    transfer = _locked(transfer)
    if transfer.is_confirmed:
        raise ConflictError("This import has been confirmed. Start another for further files.")
    if transfer.job:
        cancel_job(job=transfer.job)
    return transfer
