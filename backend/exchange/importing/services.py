"""An import in the browser: upload, preview as often as the lead likes, then confirm."""

import hashlib
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count, Max, Sum

from backend.accounts.models import User
from backend.errors import ConflictError
from backend.exchange.cleanup import remove_import
from backend.exchange.importing.choices import Choices
from backend.exchange.importing.dropped import one_line
from backend.exchange.models import Import, Upload
from backend.jobs.models import JobState
from backend.jobs.services import cancel_job, lock_jobs, start_job
from ml import limits
from ml.errors import InputError
from ml.formats.archives import leaves_its_folder, safe_file_name


def add_files(*, transfer: Import, files: Sequence[tuple[str, "File[Any]"]]) -> None:
    """Stores uploaded files with the import.

    All that is sent between two previews is one drop, unless a name comes again with other
    contents. The same file twice in a drop is stored once, so a retried request doubles nothing.
    """
    _check_limits(transfer, files)
    uploads = []
    for given, file in files:
        name, digest = one_line(given.replace("\\", "/"), 600), hashlib.sha256()
        for chunk in file.chunks():
            digest.update(chunk)
        stored = (
            f"{transfer.uploads_folder}/{uuid4().hex}/{safe_file_name(PurePosixPath(name).name)}"
        )
        stored = default_storage.save(stored, file)
        uploads.append(Upload(name=name, stored=stored, size=file.size, sha256=digest.hexdigest()))
    with transaction.atomic():
        transfer = _still_open(transfer)
        drop = transfer.uploads.aggregate(last=Max("drop", default=0))["last"] + bool(transfer.job)
        same_names = transfer.uploads.filter(drop=drop, name__in=[each.name for each in uploads])
        held = dict(same_names.values_list("name", "sha256"))
        if any(held.get(each.name, each.sha256) != each.sha256 for each in uploads):
            drop, held = drop + 1, {}
        new = []
        for upload in uploads:
            if held.get(upload.name, upload.sha256) != upload.sha256:
                drop, held = drop + 1, {}
            if upload.name not in held:
                upload.transfer, upload.drop, held[upload.name] = transfer, drop, upload.sha256
                new.append(upload)
        Upload.objects.bulk_create(new)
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
def confirm_import(*, transfer: Import, user: User, preview: int | None = None) -> Import:
    """`preview` is the job of the preview that the user saw."""
    transfer = _locked(transfer)
    job, summary = transfer.job, transfer.summary
    if transfer.is_confirmed:  # pressed twice
        return transfer
    if not summary or not job or (job.kind != "import" and job.state != JobState.DONE):
        raise ConflictError("Wait for the preview, and look at it first.")
    if preview not in (None, job.pk):
        raise ConflictError("The preview has changed since this page showed it. Look at it again.")
    if open_ := [each for each in summary.get("questions", []) if each["answer"] is None]:
        raise ConflictError(f"Answer this first. {open_[0]['text']}")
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
    lock_jobs(transfer.project.jobs.filter(kind="import-preview"))
    transfer = _locked(transfer)
    if transfer.is_confirmed:
        raise ConflictError("This import has been confirmed. Start another for further files.")
    if transfer.job:
        cancel_job(job=transfer.job)
    return transfer
