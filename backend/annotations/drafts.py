"""Opening a draft, reading it, and giving it a new base. Locks: job, project, image, draft."""

import numpy as np
from django.db import connection, transaction
from django.db.models import Case, F, OuterRef, QuerySet, Subquery, When
from django.db.models.lookups import IsNull

from backend.accounts.models import User
from backend.annotations.changes import Outline
from backend.annotations.contents import DraftContents, kind_labels, outlines_of
from backend.annotations.models import Draft, DraftBase, Edit, Proposal, Version
from backend.annotations.proposals import propose_if_missing, starting_proposal, usable_proposals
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
            restart_drafts(drafts)
            draft.refresh_from_db()
    return draft


def lock_image(image: Image) -> None:
    Image.with_deleted.select_for_update(no_key=True).only("pk").get(pk=image.pk)


def lock_drafts(drafts: QuerySet[Draft]) -> None:
    """No edit is saved to these from here to the commit."""
    if connection.features.has_select_for_update:  # SQLite's transactions lock everything.
        list(drafts.select_for_update(of=["self"]).order_by("pk").values("revision"))


def draft_contents(draft: Draft) -> DraftContents:
    return read_draft(draft)[0]


def read_draft(draft: Draft) -> tuple[DraftContents, int]:
    """The marks as they now stand, and the revision that they stand at."""
    base, now = read_base(draft)
    log = edits_after(now, now.base_revision).values_list("changes", flat=True)
    return base.after(log), now.revision


def read_base(draft: Draft) -> tuple[DraftContents, Draft]:
    """The marks that the log starts from, and the draft as it stood when they were read."""
    # One query reads the base and the revisions that go with it, whatever is saved meanwhile.
    rows = Draft.objects.select_related("image", "base", "parent").defer("parent__points")
    while (now := rows.get(pk=draft.pk)).base_is_due:
        marks = _marks_at_start(now)
        with transaction.atomic():
            same = Draft.objects.filter(pk=now.pk, restart_revision=now.restart_revision)
            if same.filter(base_is_due=True).update(base_is_due=False):
                _store_base(now, marks)
    base = now.base
    points = _inside(now.parent.read_points(), now.image) if now.parent else base.read_points()
    outlines = {listed["id"]: listed["outline"] for listed in base.outlines}
    return DraftContents(points, base.read_kinds(), outlines, base.ticked), now


def edits_after(draft: Draft, revision: int) -> QuerySet[Edit]:
    return draft.edits.filter(revision__gt=revision, revision__lte=draft.revision)


def restart_drafts(drafts: QuerySet[Draft]) -> None:
    """Starts locked drafts again, from their images' latest marks. Browsers load them again.

    Their unsubmitted edits will be offered back to their authors. No points are read here.
    """
    Edit.objects.filter(draft__in=drafts, revision__gt=F("draft__base_revision")).update(
        set_aside=True
    )
    latest, shared, blind = (
        Subquery(rows.filter(image=OuterRef("image")).order_by("-pk").values("pk")[:1])
        for rows in (Version.objects.main_pass(), usable_proposals(), usable_proposals(blind=True))
    )
    following = F("revision") + 1
    drafts.update(
        parent=Case(When(grader=None, then=latest)),
        proposal=Case(When(grader__isnull=False, then=blind), When(IsNull(latest, True), shared)),
        revision=following,
        base_revision=following,
        restart_revision=following,
        base_is_due=True,
        clashes=[],
    )


def set_base(*, draft: Draft, marks: DraftContents, revision: int, version: Version) -> None:
    """Folds a locked draft's log, up to that revision, into the version that was made of it."""
    draft.parent, draft.proposal, draft.base_revision = version, None, revision
    if revision == draft.revision:
        draft.clashes = []
    draft.save(update_fields=["parent", "proposal", "base_revision", "clashes"])
    _store_base(draft, marks)


def _store_base(draft: Draft, marks: DraftContents) -> None:
    DraftBase.objects.filter(draft=draft).delete()
    DraftBase.objects.create(
        draft=draft,
        points=b"" if draft.parent_id else marks.points.to_bytes(),
        kinds=kind_labels(marks.kinds),
        outlines=marks.listed_outlines,
        ticked=marks.ticked,
    )


def _marks_at_start(draft: Draft) -> DraftContents:
    if start := draft.parent or draft.proposal:
        points = _inside(start.read_points(), draft.image)
        outlines = _outlines_after(draft, start.read_region())
        return DraftContents(points, start.read_kinds(), outlines)
    kind = main_kind(modalities_in(draft.image.channel_set))
    return DraftContents(Points.empty(), (kind,), _outlines_after(draft, Region()))


def _inside(points: Points, image: Image) -> Points:
    """Undoing a deletion sends the point back, and a point outside the image is refused."""
    for column, size in zip(points.xy.T, image.shape[::-1], strict=True):
        np.clip(column, -0.5, size - 0.5, out=column)
    return points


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
