"""Removing for good: a subject who withdrew consent, and what was deleted over 30 days ago.

Files go before the rows that name them, so that a purge which is cut short can be finished.
"""

from collections import defaultdict

from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.models import Count, F, QuerySet

from backend.accounts import audit
from backend.accounts.models import Project
from backend.accounts.projects import lock_project
from backend.alignment.following import follow_images
from backend.alignment.models import Montage
from backend.analysis.models import DashboardFigures
from backend.bulk import in_turns
from backend.errors import ConflictError
from backend.exchange.cleanup import forget_transfers
from backend.imaging.erased import Erased, leave_trace
from backend.imaging.models import Batch, Channel, Image, Subject, undo_limit
from backend.imaging.visits import drop_empty_visits
from backend.imaging.windows import with_windows
from backend.iterations.library.lineage import models_that_learned_from
from backend.iterations.models import Iteration, TrainedModel, UsedVersion
from backend.iterations.training.starting import discard_unfinished
from backend.jobs.models import JobState
from backend.jobs.services import cancel_job, lock_jobs
from backend.storage import stored_names
from backend.viewing.models import Pyramid
from backend.viewing.pyramids import delete_tiles
from backend.web.wording import counted, listed
from ml.errors import InputError


def erase_subject(*, subject: Subject, confirmed_code: str) -> list[TrainedModel]:
    """Erases a subject's images, labels and copies for good.

    Returns the models that learned from the subject. What becomes of them is the lead's call.
    """
    if confirmed_code != subject.code:
        raise InputError("To erase the subject, type its code exactly.")
    project, images = subject.project, Image.with_deleted.filter(batch__subject=subject)
    with transaction.atomic():
        lock_jobs(project.jobs.all())
        lock_project(project=project)
        if project.jobs.filter(state=JobState.RUNNING).exists():
            raise ConflictError(
                "Background work is running, and may be reading this subject's images. "
                "Let it finish or cancel it, then erase."
            )
        models = models_that_learned_from(subject=subject)
        # One that waits, or is tried again, would learn from the subject after all.
        unfinished = project.iterations.filter(finished_at=None)
        if iteration := unfinished.filter(used_versions__version__image__in=images).first():
            cancel_job(job=iteration.job)
            discard_unfinished(project)
        leave_trace(subject=subject)
        audit.forget_particulars(project=project, codes=subject.codes)
        for judged in project.iterations.exclude(verdict=""):
            if any(code in judged.verdict for code in subject.codes):
                judged.verdict = judged.brief_verdict
                judged.save(update_fields=["verdict"])
        # From here on nobody sees or restores them, and the hourly purge would finish the rest.
        images.update(deleted_at=undo_limit())
        follow_images(project=project)
    _forget_copies(project)
    purge_images(images)
    subject.delete()
    transaction.on_commit(_forget_old_pages)
    return models


def purge_deleted() -> None:
    """Removes for good the projects and images that can no longer be restored."""
    for project in Project.objects.filter(deleted_at__lte=undo_limit()):
        _forget_copies(project)
        discard_unfinished(project)
        purge_images(Image.with_deleted.filter(project=project))
        for name in list(stored_names(f"models/{project.pk}")):
            default_storage.delete(name)
        audit.forget_particulars(project=project, codes=None)
        project.delete()
        audit.record(
            action="Purged a project that was deleted 30 days ago",
            detail=f"Removed the project {project.name} for good, 30 days after its deletion.",
        )
    due = Image.with_deleted.filter(deleted_at__lte=undo_limit())
    for project in Project.objects.filter(pk__in=due.values("project")):
        for sentence in _removal_in_words(project, due.filter(project=project)):
            audit.record(action="Purged deleted images", project=project, detail=sentence)
        purge_images(due.filter(project=project))


def _removal_in_words(project: Project, images: QuerySet[Image]) -> list[str]:
    """A sentence for each subject, which keeps the images' names until that subject is erased."""
    names, erased = defaultdict(list), Erased(project)
    for code, name in images.order_by("name").values_list("batch__subject__code", "name"):
        names[code].append(name)
    return [
        f"Removed {counted(len(own), 'deleted image')} "
        + (
            "for good."
            if erased.subject(code)
            else f"of {audit.quoted(code)} for good: {listed(own)}."
        )
        for code, own in names.items()
    ]


def _forget_copies(project: Project) -> None:
    """Whatever else may hold a subject's pixels or name, and can be made again or done without."""
    forget_transfers(project=project)
    DashboardFigures.objects.filter(project=project).delete()
    # Messages and results name files, and files are named after subjects.
    project.jobs.update(message="", result=None)
    project.jobs.exclude(error="").update(error="The cause was erased along with a subject.")


def _forget_old_pages() -> None:
    """Empties SQLite's log, which holds earlier copies of what `secure_delete` overwrote."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def purge_images(images: QuerySet[Image]) -> int:
    """Removes images with their files, labels and windows, and the visits that are left empty."""
    count = 0
    # An image's points take about a byte for each of its pixels.
    sized = images.values_list("pk", F("width") * F("height"))
    for some in in_turns(sized, lambda row: row[1]):
        image_ids = list(with_windows(pk for pk, _ in some).values_list("pk", flat=True))
        channels = Channel.objects.filter(image__in=image_ids)
        for pyramid in Pyramid.objects.filter(channel__in=channels):
            delete_tiles(pyramid=pyramid)
        # The pages of one file can be several images.
        originals = set(channels.values_list("original", flat=True))
        shared = Channel.objects.filter(original__in=originals).exclude(image__in=image_ids)
        for name in originals.difference(shared.values_list("original", flat=True)):
            default_storage.delete(name)
        with transaction.atomic():
            uses = UsedVersion.objects.filter(version__image__in=image_ids)
            for pk, used in uses.values_list("iteration").annotate(Count("pk")):
                Iteration.objects.filter(pk=pk).update(purged_images=F("purged_images") + used)
            purged = Image.with_deleted.filter(pk__in=image_ids)
            visit_ids = set(purged.values_list("batch", flat=True))
            purged.delete()
            Montage.with_visitless.filter(batch__in=visit_ids, tiles=None).delete()
            drop_empty_visits(Batch.objects.filter(pk__in=visit_ids))
        count += len(image_ids)
    return count
