"""Carrying out a plan: the files are stored first, then every row appears in one transaction."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.utils import timezone

from backend.accounts.models import Project
from backend.accounts.projects import lock_project
from backend.annotations.models import Origin
from backend.annotations.proposals import record_proposal
from backend.errors import ConflictError
from backend.exchange.facts import set_facts, update_facts
from backend.exchange.importing.dropped import one_line
from backend.exchange.importing.identity import newest_channel
from backend.exchange.importing.plan import Plan
from backend.exchange.importing.planned_images import PlannedImage
from backend.exchange.importing.summary import summary_of
from backend.exchange.models import Import
from backend.exchange.undo.recording import undoable
from backend.grading.workflow import record_version
from backend.imaging.channel_sets import channel_set_of
from backend.imaging.models import Channel, Image, Subject
from backend.imaging.visits import visit_of
from backend.iterations.proposing.cold_start import prepare_images
from backend.jobs.models import Job
from backend.jobs.progress import OnProgress, each
from backend.viewing.pyramids import pyramid_of


def commit_import(
    *,
    transfer: Import,
    plan: Plan,
    report: OnProgress,
    transaction: Callable[[], AbstractContextManager[Any]],
) -> Job | None:
    """Stores the plan's files and adds its rows.

    Returns the job that gives the new images their proposals, if any is needed.
    """
    project = transfer.project
    stored = _store_originals(transfer, plan.entries, report)
    report(1, "Adding the images to the project")
    with transaction():
        lock_project(project=project)
        if newest_channel(project) != plan.newest_channel:
            raise ConflictError("Another import has just changed this project. Try again.")
        known = [one.existing for one in plan.entries if one.existing and one.changes_anything]
        with undoable(transfer=transfer, known=known):
            for planned in plan.subjects:
                subject, _ = project.subjects.get_or_create(
                    code=planned.code, defaults={"split": planned.split}
                )
                _add_entries(transfer, plan, subject, planned.entries, stored)
        transfer.summary, transfer.imported_at = summary_of(plan), timezone.now()
        transfer.inspections = {}
        transfer.save(update_fields=["summary", "imported_at", "inspections"])
        if any(entry.changes_anything for entry in plan.entries):
            return prepare_images(project=project, user=transfer.created_by)
    return None


def build_tiles(*, transfer: Import, report: OnProgress) -> None:
    """Cuts the new images into tiles, so that their first views are quick."""
    channels = Channel.objects.filter(original__startswith=transfer.originals_folder, pyramid=None)
    for channel in each(list(channels), report, "Preparing the images for viewing", 0, 1):
        pyramid_of(channel=channel)


def _store_originals(
    transfer: Import, entries: Sequence[PlannedImage], report: OnProgress
) -> dict[str, str]:
    """Copies the image files into storage, and returns each one's name there by its dropped name.

    The names in storage say nothing about subjects.
    """
    files = {page.file.name: page for entry in entries for page in entry.new_channels.values()}
    stored = {}
    for number, page in enumerate(each(list(files.values()), report, "Storing the images", 0, 1)):
        name = f"{transfer.originals_folder}/{number}-{page.sha256[:16]}{page.file.suffix}"
        if not default_storage.exists(name):  # an earlier attempt may have stored it
            with page.file.path.open("rb") as file:
                name = default_storage.save(name, File(file))
        stored[page.file.name] = name
    return stored


def _add_entries(
    transfer: Import,
    plan: Plan,
    subject: Subject,
    entries: Sequence[PlannedImage],
    stored: dict[str, str],
) -> None:
    channels = []
    for entry in (one for one in entries if one.changes_anything):
        facts = entry.facts
        if facts.group and facts.group != subject.group and entry.existing is None:
            subject.group = facts.group
            subject.save(update_fields=["group"])
        image = _saved_image(transfer.project, entry, subject)
        channels += [
            Channel(
                image=image,
                modality=modality,
                original=stored[page.file.name],
                original_name=one_line(page.file.base_name, 255),
                page=page.number,
                sha256=page.sha256,
            )
            for modality, page in entry.new_channels.items()
        ]
        if (placed := entry.placed) is None or not entry.takes_points:
            continue
        if not plan.choices.checked:
            record_proposal(
                image=image,
                points=placed.points,
                kinds=placed.kinds,
                origin="imported",
                region=placed.ungradable,
            )
            continue
        record_version(
            image=image,
            points=placed.points,
            region=placed.region,
            kinds=placed.kinds,
            origin=Origin.IMPORTED,
            authors=[transfer.created_by] if transfer.created_by else [],
            parents=[image.reference] if image.reference else [],
        )
    Channel.objects.bulk_create(channels)


def _saved_image(project: Project, entry: PlannedImage, subject: Subject) -> Image:
    if entry.existing is None:
        batch = visit_of(subject=subject, label=entry.facts.visit or "", date=entry.facts.date)
        height, width = entry.shape
        image = Image(project=project, name=entry.name, width=width, height=height, batch=batch)
        image.channel_set, image.simulated = channel_set_of(entry.new_channels), entry.simulated
        set_facts(image, entry.facts)
        image.save()
        return image
    # Graders went on working while the plan was made, so only what it changes is written.
    current = Image.objects.select_for_update().filter(pk=entry.existing.pk).first()
    if current is None:
        raise ConflictError("An image was deleted while this import ran. Try again.")
    image = current
    if entry.new_channels or entry.changed_facts:
        image.channel_set = channel_set_of([*image.channel_set.split("+"), *entry.new_channels])
        update_facts(image, entry.changed_facts)
    return image
