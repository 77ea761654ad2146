"""Carrying out a plan: the files are stored first, then every row appears in one transaction."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.utils import timezone

from backend.accounts.projects import lock_project
from backend.alignment.following import follow_images
from backend.annotations.models import Origin
from backend.annotations.proposals import record_proposal
from backend.annotations.versions import import_first_versions
from backend.errors import ConflictError
from backend.exchange.facts import set_facts, update_facts
from backend.exchange.import_changes import undoable
from backend.exchange.importing.dropped import DroppedFile, one_line
from backend.exchange.importing.identity import newest_channel
from backend.exchange.importing.labels import with_other_kinds
from backend.exchange.importing.montages import add_to_montages
from backend.exchange.importing.plan import Plan
from backend.exchange.importing.planned_images import PlannedImage
from backend.exchange.importing.summary import summary_of
from backend.exchange.importing.windows import join_windows
from backend.exchange.models import Import
from backend.grading.status import update_status
from backend.grading.workflow import record_version
from backend.imaging.channel_sets import channel_set_of
from backend.imaging.models import Channel, Image, Subject
from backend.imaging.positions import follow_tiles
from backend.imaging.visits import drop_empty_visits, visit_of
from backend.imaging.windows import take_channels_of_tiles
from backend.iterations.proposing.cold_start import prepare_images
from backend.jobs.models import Job
from backend.jobs.progress import OnProgress, each
from backend.viewing.pyramids import pyramid_of
from ml.formats.placing import PlacedPoints
from ml.scoring import Grading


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
        images: dict[PlannedImage, Image] = {}
        with undoable(transfer=transfer, known=known):
            for planned in plan.subjects:
                subject, _ = project.subjects.get_or_create(
                    code=planned.code, defaults={"split": planned.split}
                )
                images |= _add_entries(transfer, subject, planned.entries, stored)
        add_to_montages(plan.montages, images)
        follow_images(project=project)
        transfer.summary, transfer.imported_at = summary_of(plan), timezone.now()
        transfer.inspections, transfer.files = {}, []
        transfer.save(update_fields=["summary", "imported_at", "inspections", "files"])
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
) -> dict[DroppedFile, str]:
    """Copies the image files into storage, and returns each one's name there.

    The names in storage say nothing about subjects.
    """
    files = {page.file: page for entry in entries for page in entry.new_channels.values()}
    stored = {}
    for number, page in enumerate(each(list(files.values()), report, "Storing the images", 0, 1)):
        name = f"{transfer.originals_folder}/{number}-{page.sha256[:16]}{page.file.suffix}"
        if not default_storage.exists(name):  # an earlier attempt may have stored it
            with page.file.path.open("rb") as file:
                name = default_storage.save(name, File(file))
        stored[page.file] = name
    return stored


def _add_entries(
    transfer: Import,
    subject: Subject,
    entries: Sequence[PlannedImage],
    stored: dict[DroppedFile, str],
) -> dict[PlannedImage, Image]:
    changing = [entry for entry in entries if entry.changes_anything]
    images = {entry: _updated(entry, entry.existing) for entry in changing if entry.existing}
    images |= _created(subject, [entry for entry in changing if not entry.existing])
    Channel.objects.bulk_create(
        Channel(
            image=image,
            modality=modality,
            original=stored[page.file],
            original_name=one_line(page.file.base_name, 255),
            page=page.number,
            sha256=page.sha256,
        )
        for entry, image in images.items()
        for modality, page in entry.new_channels.items()
    )
    join_windows(entries, images)
    if windows := follow_tiles(image.pk for image in images.values()):
        take_channels_of_tiles(windows)
        drop_empty_visits(subject.batches.all())
    first = {}
    for entry, image in images.items():
        if (placed := entry.placed) is None or not entry.takes_points:
            continue
        if entry.existing or entry.as_proposal:
            _add_points(transfer, image, placed, as_proposal=entry.as_proposal)
        else:
            first[image] = Grading(placed.points, placed.region, placed.kinds)
    import_first_versions(first, author=transfer.created_by)
    update_status(image_ids=[image.pk for image in first])
    return images


def _add_points(transfer: Import, image: Image, placed: PlacedPoints, *, as_proposal: bool) -> None:
    if as_proposal:
        record_proposal(
            image=image,
            points=placed.points,
            kinds=placed.kinds,
            origin="imported",
            region=placed.ungradable,
        )
        return
    grading, _ = with_other_kinds(placed, image.reference, image.shape)
    record_version(
        image=image,
        points=grading.points,
        region=grading.region,
        kinds=grading.kinds,
        origin=Origin.IMPORTED,
        authors=[transfer.created_by] if transfer.created_by else [],
        parents=[image.reference] if image.reference else [],
    )


def _created(subject: Subject, entries: Sequence[PlannedImage]) -> dict[PlannedImage, Image]:
    group = next(filter(None, (entry.facts.group for entry in entries)), subject.group)
    if group != subject.group:
        subject.group = group
        subject.mark_by_hand(["group"], by_hand=False)
        subject.save(update_fields=["group", "set_by_hand"])
    visits = {
        (label, date): visit_of(subject=subject, label=label or "", date=date)
        for label, date in dict.fromkeys((e.facts.visit, e.facts.date) for e in entries)
    }
    images = {}
    for entry in entries:
        images[entry] = image = Image(
            project=subject.project,
            name=entry.name,
            height=entry.shape[0],
            width=entry.shape[1],
            batch=visits[entry.facts.visit, entry.facts.date],
            channel_set=channel_set_of(entry.new_channels),
            simulated=entry.simulated,
        )
        set_facts(image, entry.facts)
    Image.objects.bulk_create(images.values())
    return images


def _updated(entry: PlannedImage, planned: Image) -> Image:
    # Graders went on working while the plan was made, so only what it changes is written.
    image = Image.objects.select_for_update().filter(pk=planned.pk).first()
    if image is None:
        raise ConflictError("An image was deleted while this import ran. Try again.")
    if entry.new_channels or entry.changed_facts:
        image.channel_set = channel_set_of([*image.channel_set.split("+"), *entry.new_channels])
        update_facts(image, entry.changed_facts)
    return image
