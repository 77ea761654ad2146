"""Recording what an import changes, by comparing the project before and after it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db.models import Max, QuerySet
from pydantic import TypeAdapter

from backend.accounts.models import Project
from backend.annotations.models import Origin, Proposal, Version
from backend.exchange.facts import facts_of
from backend.exchange.models import Import, ImportChange
from backend.imaging.models import Image, Subject, undo_limit
from ml.formats.facts import Facts

Values = dict[str, Any]
FACTS = TypeAdapter(Facts)


def undoable_imports(*, project: Project) -> QuerySet[Import]:
    """The imports of the last 30 days of which anything is left to undo."""
    recent = project.imports.filter(imported_at__gt=undo_limit(), undone_at=None)
    return recent.filter(pk__in=ImportChange.objects.values("transfer"))


@contextmanager
def undoable(*, transfer: Import, known: Sequence[Image]) -> Iterator[None]:
    """Records what the block does to a locked project. `known` are the stored images it changes."""
    project = transfer.project
    known_ids = [image.pk for image in known]
    images, subjects = _of_images(known_ids), _of_subjects(project)
    added: list[QuerySet[Any]] = [
        rows.filter(pk__gt=rows.model._base_manager.aggregate(last=Max("pk", default=0))["last"])
        for rows in (
            Image.with_deleted.filter(project=project),
            Version.objects.filter(image__project=project, origin=Origin.IMPORTED),
            Proposal.with_unfinished.filter(image__project=project, origin="imported"),
        )
    ]
    yield
    new_images, versions, proposals = added
    version_ids, proposal_ids = _ids_by_image(versions), _ids_by_image(proposals)
    changed = _differences(images, _of_images(known_ids))
    ImportChange.objects.bulk_create(
        ImportChange(
            transfer=transfer,
            image_id=pk,
            is_new_image=pk not in images,
            values=changed.get(pk, {}),
            version_ids=version_ids[pk],
            proposal_ids=proposal_ids[pk],
        )
        for pk in [*known_ids, *new_images.values_list("pk", flat=True)]
    )
    ImportChange.objects.bulk_create(
        ImportChange(transfer=transfer, subject_id=pk, values=values)
        for pk, values in _differences(subjects, _of_subjects(project)).items()
    )


def image_values(image: Image) -> Values:
    """The image's own facts, and its visit as a label and a date."""
    values = FACTS.dump_python(facts_of(image), mode="json", exclude={"subject", "split", "group"})
    values["visit"] = [image.batch.label, values.pop("date")]
    return values | {"set_by_hand": image.set_by_hand}


def subject_values(subject: Subject) -> Values:
    """The subject's group, and each visit's date under the visit's id."""
    dates = {str(visit.pk): visit.date and str(visit.date) for visit in subject.batches.all()}
    return dates | {"group": subject.group, "set_by_hand": subject.set_by_hand}


def _of_images(image_ids: list[int]) -> dict[int, Values]:
    images = Image.with_deleted.select_related("batch__subject").in_bulk(image_ids)
    return {pk: image_values(image) for pk, image in images.items()}


def _of_subjects(project: Project) -> dict[int, Values]:
    return {one.pk: subject_values(one) for one in project.subjects.prefetch_related("batches")}


def _differences(before: dict[int, Values], after: dict[int, Values]) -> dict[int, Values]:
    differences: defaultdict[int, Values] = defaultdict(dict)
    for pk, values in before.items():
        for name, old in values.items():
            if (new := after[pk].get(name, old)) != old:
                differences[pk][name] = [old, new]
    return differences


def _ids_by_image(rows: QuerySet[Any]) -> defaultdict[int, list[int]]:
    ids = defaultdict(list)
    for image_id, pk in rows.values_list("image", "pk"):
        ids[image_id].append(pk)
    return ids
