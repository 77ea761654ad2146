"""Opening a draft, reading it, and giving it a new base. Locks go project, image, draft."""

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from backend.accounts.models import User
from backend.annotations.changes import Outline
from backend.annotations.contents import DraftContents, kind_labels, outlines_of
from backend.annotations.models import Draft, DraftBase, Edit, Proposal, Version
from backend.annotations.proposals import propose_if_missing, starting_proposal
from backend.imaging.channel_sets import modalities_in
from backend.imaging.models import Image
from backend.imaging.windows import within_window
from ml.points import Points
from ml.regions import Region
from ml.samples import main_kind


def draft_of(*, image: Image, grader: User | None) -> Draft:
    """A blind grader's private draft, or with None the shared one. It is made on first use."""
    drafts = image.drafts.filter(grader=grader)
    draft = drafts.first()
    if draft and (draft.is_edited or draft.parent_id):
        return draft
    if grader or not image.versions.latest_main():
        propose_if_missing(image=image, blind=grader is not None)
    if draft and draft.proposal == _start_of(draft):
        return draft
    with transaction.atomic():
        lock_image(image)
        draft, created = drafts.select_for_update().get_or_create(image=image, grader=grader)
        start = _start_of(draft)
        if created or not (draft.is_edited or draft.parent_id or draft.proposal == start):
            restart(draft=draft, start=start)
    return draft


def lock_image(image: Image) -> None:
    Image.with_deleted.select_for_update(no_key=True).only("pk").get(pk=image.pk)


def draft_contents(draft: Draft) -> DraftContents:
    return read_draft(draft)[0]


def read_draft(draft: Draft) -> tuple[DraftContents, int]:
    """The marks as they now stand, and the revision that they stand at."""
    # One query reads the base and the revisions that go with it, whatever is saved meanwhile.
    base = DraftBase.objects.select_related("draft").get(draft=draft)
    outlines = {listed["id"]: listed["outline"] for listed in base.outlines}
    marks = DraftContents(base.read_points(), base.read_kinds(), outlines, base.ticked)
    log = edits_after(base.draft, base.draft.base_revision).values_list("changes", flat=True)
    return marks.after(log), base.draft.revision


def edits_after(draft: Draft, revision: int) -> QuerySet[Edit]:
    return draft.edits.filter(revision__gt=revision, revision__lte=draft.revision)


def restart(*, draft: Draft, start: Version | Proposal | None) -> None:
    """Replaces a locked draft's marks. Browsers that have it open load it again.

    Its unsubmitted edits will be offered back to their authors.
    """
    edits_after(draft, draft.base_revision).update(set_aside=True)
    kind = main_kind(modalities_in(draft.image.channel_set))
    marks = DraftContents(Points.empty(), (kind,), _outlines_after(draft, Region()))
    if start:
        points = start.read_points()
        # Undoing a deletion sends the point back, and a point outside the image is refused.
        np.clip(points.xy, -0.5, np.array(draft.image.shape[::-1]) - 0.5, out=points.xy)
        outlines = _outlines_after(draft, start.read_region())
        marks = DraftContents(points, start.read_kinds(), outlines)
    draft.revision += 1
    draft.restart_revision = draft.revision
    set_base(draft=draft, marks=marks, start=start)


def set_base(*, draft: Draft, marks: DraftContents, start: Version | Proposal | None) -> None:
    draft.parent = start if isinstance(start, Version) else None
    draft.proposal = start if isinstance(start, Proposal) else None
    draft.base_revision = draft.revision
    draft.clashes = []
    draft.save()
    DraftBase.objects.filter(draft=draft).delete()
    DraftBase.objects.create(
        draft=draft,
        points=marks.points.to_bytes(),
        kinds=kind_labels(marks.kinds),
        outlines=marks.listed_outlines,
        ticked=marks.ticked,
    )


def _outlines_after(draft: Draft, region: Region) -> dict[int, Outline]:
    """The region's outlines. One that the draft's base has too keeps its id, which edits name."""
    old = DraftBase.objects.filter(draft=draft).values_list("outlines", flat=True).first() or []
    return {
        next((one["id"] for one in old if one["outline"] == outline), id_): outline
        for id_, outline in outlines_of(within_window(draft.image, region)).items()
    }


def _start_of(draft: Draft) -> Version | Proposal | None:
    version = None if draft.is_blind else draft.image.versions.latest_main()
    return version or starting_proposal(image=draft.image, blind=draft.is_blind)
