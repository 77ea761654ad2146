"""Making versions: by submitting a draft, by restoring, and from points made elsewhere."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from django.db import transaction

from backend.accounts.models import Project, User
from backend.accounts.projects import lock_project
from backend.annotations.comparison import Comparison, compare
from backend.annotations.drafts import draft_marks, edits_after, lock_image, restart, set_base
from backend.annotations.marks import Marks, labels
from backend.annotations.models import (
    Authorship,
    Draft,
    DraftBase,
    GradingPass,
    Origin,
    Proposal,
    Review,
    Version,
)
from backend.annotations.reference import update_reference
from backend.errors import ConflictError
from backend.grading.outcomes import after_import_of_labels, after_submit
from backend.grading.visibility import is_blinded
from backend.imaging.models import Image
from ml.limits import check_point_count
from ml.points import Kind, Points
from ml.regions import Region


@transaction.atomic
def submit_draft(*, draft: Draft, user: User, key: str, seen: int, seconds: float) -> Version:
    """`seen` is the last revision that the user saw; `seconds`, the time since their last edit."""
    image = draft.image
    lock_project(project=image.project)
    lock_image(image)
    draft = image.drafts.select_for_update().get(pk=draft.pk)
    if repeated := image.versions.filter(key=key, authors=user).first():
        return repeated
    if draft.is_blind and not is_blinded(user=user, image=image):
        raise ConflictError("Your blind grading of this image was already submitted, or withdrawn.")
    if not draft.can_follow(seen):
        raise ConflictError("This image's marks have just been replaced. Check them, then submit.")
    if draft.clashes:
        raise ConflictError("Two people changed the same point. Settle the clash, then submit.")
    marks = draft_marks(draft)
    check_point_count("This image", len(marks.points))
    version = _from_draft(draft, marks, Origin.SUBMITTED, key=key, submitter=(user, seconds))
    set_base(draft=draft, marks=marks, start=version)
    if not draft.is_blind:
        _publish(version)
    after_submit(version=version, user=user)
    return version


@transaction.atomic
def record_version(
    *,
    image: Image,
    points: Points,
    region: Region,
    kinds: Sequence[Kind],
    origin: Origin,
    authors: Sequence[User] = (),
    parents: Sequence[Version] = (),
    proposal: Proposal | None = None,
    key: str = "",
) -> Version:
    """A main-pass version of points that did not come from the image's draft.

    The draft starts again from it. Whatever was unsubmitted there is kept, as a version set aside.
    """
    lock_project(project=image.project)
    lock_image(image)
    if key and (repeated := image.versions.filter(key=key).first()):
        return repeated
    draft = image.drafts.select_for_update().filter(grader=None).first()
    if draft and draft.is_edited:
        _from_draft(draft, draft_marks(draft), Origin.SET_ASIDE)
    version = _unsaved(image, Marks(points, tuple(kinds)), origin, key)
    version.region = region.to_json()
    version.proposal = proposal
    if proposal:
        _count(version, compare(proposal.read_points(), points))
    if origin == Origin.RESTORED:
        version.lineage = parents[0].lineage
    version.save()
    version.parents.set(parents)
    version.authors.set(authors, through_defaults={"corrections": version.corrections})
    if draft:
        restart(draft=draft, start=version)
    _publish(version)
    if origin == Origin.SUBMITTED and authors:
        after_submit(version=version, user=authors[0])
    else:
        after_import_of_labels(image_ids=[image.pk])
    return version


def restore_version(*, version: Version, user: User, key: str) -> Version:
    return record_version(
        image=version.image,
        points=version.read_points(),
        region=version.read_region(),
        kinds=version.read_kinds(),
        origin=Origin.RESTORED,
        authors=[user],
        parents=[version],
        key=key,
    )


def _from_draft(
    draft: Draft,
    marks: Marks,
    origin: Origin,
    *,
    key: str = "",
    submitter: tuple[User, float] | None = None,
) -> Version:
    base = DraftBase.objects.get(draft=draft).read_points()
    comparison = compare(base, marks.points, same_ids=True)
    seconds: defaultdict[int, float] = defaultdict(float)
    if submitter:
        seconds[submitter[0].pk] = submitter[1]
    last_editor: dict[int, int] = {}
    for edit in edits_after(draft, draft.base_revision):
        seconds[edit.author_id] += edit.seconds
        last_editor |= {change["id"]: edit.author_id for change in edit.changes.get("points", ())}
    corrections = Counter(last_editor[id_] for id_ in comparison.corrected_ids)

    version = _unsaved(draft.image, marks, origin, key, blind=draft.is_blind)
    version.proposal_id = draft.proposal_id
    version.seconds_spent = sum(seconds.values())
    if start := draft.parent or draft.proposal:
        version.lineage = start.lineage
    _count(version, comparison)
    version.save()
    version.parents.set([draft.parent] if draft.parent else [])
    Authorship.objects.bulk_create(
        Authorship(version=version, user_id=id_, seconds_spent=spent, corrections=corrections[id_])
        for id_, spent in seconds.items()
    )
    return version


def _unsaved(
    image: Image, marks: Marks, origin: Origin, key: str, *, blind: bool = False
) -> Version:
    # A lead vouches for what they import or settle, and a blind grading is never the reference.
    waits = origin in (Origin.SUBMITTED, Origin.RESTORED) and not blind
    waits = waits and Project.objects.get(pk=image.project_id).review_required
    return Version(
        image=image,
        number=image.versions.count() + 1,
        origin=origin,
        key=key,
        grading_pass=GradingPass.BLIND if blind else GradingPass.MAIN,
        points=marks.points.to_bytes(),
        point_count=len(marks.points),
        kinds=labels(marks.kinds),
        region=marks.region.to_json(),
        review=Review.WAITING if waits else "",
    )


def _count(version: Version, comparison: Comparison) -> None:
    version.added, version.removed = len(comparison.added), len(comparison.removed)
    version.moved, version.relabelled = len(comparison.moved), len(comparison.relabelled)


def _publish(version: Version) -> None:
    older = version.image.versions.exclude(pk=version.pk)
    older.filter(review=Review.WAITING).update(review=Review.SUPERSEDED)
    update_reference(image=version.image)
