"""Appends edits to a draft's log. The cost does not depend on how many points the draft has."""

from collections.abc import Sequence

from django.db import transaction
from scipy.spatial import KDTree

from backend.accounts.models import User
from backend.annotations.changes import FIRST_RANDOM_ID, Changes, PointChange, SentEdit, random_id
from backend.annotations.clashes import ClashFinder
from backend.annotations.comparison import same_cell_px
from backend.annotations.contents import DraftContents
from backend.annotations.drafts import draft_contents, edits_after
from backend.annotations.models import Draft, Edit
from backend.errors import ConflictError
from backend.imaging.models import Image
from backend.prepared import Given, Prepared
from ml.errors import InputError
from ml.points import Points

_LOCKED = Prepared(lambda: Draft.objects.select_for_update().filter(pk=Given("draft")))


def save_edits(*, draft: Draft, user: User, edits: Sequence[SentEdit]) -> Draft:
    """Saves all of the edits or none, each key once, and returns the draft as it then is."""
    for edit in edits:
        _check(edit, image=draft.image, user=user)
    # The edits that the author had not seen may be many, so they are read before the lock.
    early, finder = draft, ClashFinder()
    seen = min((edit["base_revision"] for edit in edits), default=draft.revision)
    _note_log(finder, early, after=seen)
    with transaction.atomic():
        locked = _LOCKED(draft=draft.pk)
        if locked is None:
            raise Draft.DoesNotExist
        draft = locked
        keys = [edit["key"] for edit in edits]
        known = set(draft.edits.filter(key__in=keys).order_by().values_list("key", flat=True))
        fresh = {edit["key"]: edit for edit in edits if edit["key"] not in known}
        if fresh:
            if draft.restart_revision != early.restart_revision:
                finder = ClashFinder()
            _note_log(finder, draft, after=max(seen, early.revision))
            _append(draft, user, list(fresh.values()), finder)
    return draft


def _check(edit: SentEdit, *, image: Image, user: User) -> None:
    if edit["author"] != user.pk:
        raise ConflictError("Someone else has signed in on this browser. Sign in as yourself.")
    for change in edit["changes"].get("points", ()):
        if (after := change["after"]) and not (
            -0.5 <= after["x"] <= image.width - 0.5 and -0.5 <= after["y"] <= image.height - 0.5
        ):
            raise InputError(f"The point ({after['x']:g}, {after['y']:g}) is outside the image.")


def _note_log(finder: ClashFinder, draft: Draft, *, after: int) -> None:
    if (oldest := max(draft.restart_revision, after)) < draft.revision:
        unseen = edits_after(draft, oldest).values_list("revision", "author__username", "changes")
        for revision, author, changes in unseen:
            finder.note(changes, author=author, revision=revision)


def _append(draft: Draft, user: User, edits: list[SentEdit], finder: ClashFinder) -> None:
    finder.take_up(draft.clashes)
    is_stale = [not draft.can_follow(edit["base_revision"]) for edit in edits]
    marks: DraftContents | None = draft_contents(draft) if any(is_stale) else None
    rows = []
    for edit, stale in zip(edits, is_stale, strict=True):
        changes = edit["changes"]
        if marks:
            changes = carried_over(changes, marks.points) if stale else changes
            marks = marks.after([changes])
        draft.revision += 1
        finder.check(changes, author=user.username, seen=edit["base_revision"])
        finder.note(changes, author=user.username, revision=draft.revision)
        rows.append(
            Edit(
                draft=draft,
                revision=draft.revision,
                key=edit["key"],
                author=user,
                changes=changes,
                seconds=edit["seconds"],
            )
        )
    Edit.objects.bulk_create(rows)
    draft.clashes = finder.clashes
    draft.save(update_fields=["revision", "clashes"])


def carried_over(changes: Changes, points: Points) -> Changes:
    """Moves changes that were made on replaced marks, as after a restore, to the same cells."""
    tree, reach_px = KDTree(points.xy), same_cell_px(points)
    carried: dict[int, PointChange] = {}
    for change in changes.get("points", ()):
        # The new marks may have a moved point at either end of its move.
        places = [
            (state["x"], state["y"]) for state in (change["before"], change["after"]) if state
        ]
        near = [int(points.ids[row]) for px, row in map(tree.query, places) if px <= reach_px]
        # A detector's number now belongs to some other point.
        own_id = change["id"] if change["id"] >= FIRST_RANDOM_ID else random_id()
        id_ = next((id_ for id_ in near if id_ not in carried), own_id)
        carried[id_] = {**change, "id": id_}
    return {**changes, "points": list(carried.values()), "settled": []}
