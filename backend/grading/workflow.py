"""Opening an image's draft, submitting it, and making versions in other ways."""

from collections.abc import Collection, Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef
from rest_framework.exceptions import PermissionDenied

from backend.accounts.models import Role, User
from backend.accounts.projects import lock_project
from backend.annotations.drafts import (
    draft_of,
    edits_after,
    lock_image,
    restart_drafts,
)
from backend.annotations.models import (
    Draft,
    GradingPass,
    Origin,
    Proposal,
    Review,
    Version,
)
from backend.annotations.versions import (
    DraftVersion,
    NewVersion,
    set_aside,
    version_from_draft,
    version_from_points,
)
from backend.errors import ConflictError
from backend.grading.models import SecondGrading
from backend.grading.queues import (
    close_assignment,
    has_role,
    keep_ended_blind_work,
    open_main_assignments,
    withdraw_blind,
)
from backend.grading.review import approve_version
from backend.grading.second_graders import keep_second_grading_share
from backend.grading.second_gradings import record_second_grading, second_grading_of
from backend.grading.status import refresh_status, update_after_grading
from backend.grading.visibility import is_blinded, require_editable, show_marks_to
from backend.imaging.models import Image
from ml.limits import check_point_count
from ml.points import Kind, Points
from ml.regions import Region
from ml.scoring import Grading


def open_draft(*, image: Image, user: User) -> Draft:
    """The user's private draft while they owe a blind grading, and otherwise the shared one."""
    if is_blinded(user=user, image=image):
        return draft_of(image=image, grader=user)
    show_marks_to(user=user, image=image)
    return draft_of(image=image, grader=None)


def submit_draft(*, draft: Draft, user: User, key: str, seen: int, seconds: float) -> Version:
    """Makes a version of the draft, once for each key, and takes the image out of its queue.

    `seen` is the last revision that the user saw; `seconds`, the time since their last edit.
    If the marks have been submitted as they are, that version stands, and keeps its authors.
    The version is worked out before the lock is taken: an edit that comes meanwhile comes after it.
    """
    image = draft.image
    while True:
        latest = image.versions.latest_main()
        made = version_from_draft(draft, Origin.SUBMITTED, key=key, submitter=(user, seconds))
        scored = second_grading_of(second=made.new.version) if draft.is_blind else None
        with transaction.atomic():
            lock_project(project=image.project)
            lock_image(image)
            draft = image.drafts.select_for_update().get(pk=draft.pk)
            if repeated := image.versions.filter(key=key, authors=user).first():
                return repeated
            has_same_base = draft.base_revision == made.draft.base_revision
            is_current = has_same_base and image.versions.latest_main() == latest
            made.draft.image = made.new.version.image = draft.image
            # After a colleague's submit there may be nothing left to work out again.
            judged = made.draft if is_current else draft
            _require_submittable(judged, user, seen)
            if standing := _already_submitted(judged, user):
                return _vouched_for(standing, user)
            if is_current:
                return _submit(made, draft, user, scored)


def _submit(made: DraftVersion, locked: Draft, user: User, scored: SecondGrading | None) -> Version:
    check_point_count("This image", len(made.marks.points))
    version = made.new.save()
    made.become_base(locked)
    if locked.is_blind:
        close_assignment(image=locked.image, grading_pass=GradingPass.BLIND, user=user)
        if scored:
            record_second_grading(scored)
        keep_ended_blind_work(draft=locked)
    else:
        _publish([version.image_id])
        refresh_status(version.image)
        _after_submit(version)
    return _vouched_for(version, user)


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
) -> Version:
    """Makes a main-pass version of points that did not come from the image's draft."""
    new = version_from_points(
        image=image,
        grading=Grading(points, region, tuple(kinds)),
        origin=origin,
        authors=authors,
        parents=parents,
        proposal=proposal,
    )
    return put_in_place(new)


@transaction.atomic
def put_in_place(new: NewVersion) -> Version:
    """Saves a main-pass version that did not come from its image's draft.

    The draft starts again from it. Whatever was unsubmitted there is kept, as a version set aside.
    """
    image = new.version.image
    lock_project(project=image.project)
    lock_image(image)
    if draft := image.drafts.select_for_update().filter(grader=None).first():
        set_aside(draft)
    version = new.save()
    # Whoever was asked to look at an image again still is, once it is settled.
    start_from_latest([image.pk], keep_queued=version.origin in (Origin.SUBMITTED, Origin.SETTLED))
    refresh_status(image)
    if version.origin == Origin.SUBMITTED and new.shares:
        _after_submit(version)
    return version


def start_from_latest(image_ids: Collection[int], *, keep_queued: bool = False) -> None:
    """Makes locked images' latest versions count, and starts their drafts again from those."""
    restart_drafts(Draft.objects.filter(image__in=image_ids, grader=None))
    _publish(image_ids)
    if not keep_queued:
        open_main_assignments(image_ids).delete()


def restore_version(*, version: Version, user: User, key: str, seen: int | None) -> Version:
    """Makes a new version with this one's marks. `seen` is the newest number that was shown."""
    image = version.image
    new = version_from_points(
        image=image,
        grading=version.read_grading(),
        origin=Origin.RESTORED,
        authors=[user],
        parents=[version],
        key=key,
    )
    with transaction.atomic():
        lock_project(project=image.project)
        if repeated := image.versions.filter(key=key).first():
            return repeated
        _require_restorable(version, user, seen)
        # Nobody is a second opinion on their own marks.
        withdraw_blind(image.assignments.filter(grader__in=version.authors.all()))
        return _vouched_for(put_in_place(new), user)


def _require_restorable(version: Version, user: User, seen: int | None) -> None:
    image = version.image
    if version.grading_pass == GradingPass.BLIND and not has_role(user, Role.LEAD, image.project):
        raise PermissionDenied("Only a lead can put a blind grading in the first grading's place.")
    require_editable(user=user, image=image)
    if seen is not None and image.versions.main_pass().filter(number__gt=seen).exists():
        raise ConflictError("The image has a newer version now. Look at that before you restore.")


def _require_submittable(draft: Draft, user: User, seen: int) -> None:
    if not draft.is_blind:
        require_editable(user=user, image=draft.image)
    elif not is_blinded(user=user, image=draft.image):
        raise ConflictError("Your blind grading of this image was already submitted, or withdrawn.")
    if not draft.can_follow(seen):
        raise ConflictError("This image's marks have just been replaced. Check them, then submit.")
    if draft.clashes:
        raise ConflictError("Two people changed the same point. Settle the clash, then submit.")
    if unseen := edits_after(draft, seen).exclude(author=user).first():
        name = unseen.author.username
        raise ConflictError(f"{name} has just changed the marks. Check them, then submit.")


def _already_submitted(draft: Draft, user: User) -> Version | None:
    """The version that holds the draft as it is, unless to submit it again would say something.

    It does where the user was asked to look at the image, or nobody here has vouched for it.
    """
    version = draft.parent
    if version is None or draft.is_edited or draft.is_blind:
        return None
    queued = open_main_assignments([draft.image_id]).first()
    if queued and queued.grader in (user, None):
        return None
    if version.review != Review.RETURNED:
        return None if version.origin == Origin.IMPORTED else version
    if queued and queued.grader:
        name = queued.grader.username
        raise ConflictError(
            f"These marks were returned to {name}, and have not been changed since."
        )
    return None


def _vouched_for(version: Version, user: User) -> Version:
    """What a lead submits or restores does not wait for a lead."""
    if version.review == Review.WAITING and has_role(user, Role.LEAD, version.image.project):
        approve_version(version=version, user=user)
    return version


def _publish(image_ids: Collection[int]) -> None:
    """Follows a new version of each image: it supersedes any that waits, and ends a skip."""
    later = Version.objects.filter(image=OuterRef("image"), pk__gt=OuterRef("pk")).main_pass()
    waiting = Version.objects.filter(image__in=image_ids, review=Review.WAITING)
    waiting.filter(Exists(later)).update(review=Review.SUPERSEDED)
    update_after_grading(image_ids=image_ids)


def _after_submit(version: Version) -> None:
    """Takes the image out of the main pass's queue, and perhaps starts a second grading."""
    image = version.image
    # The image stays that of whoever graded it, although a colleague submits it, or adds a mark.
    had = image.assignments.filter(grading_pass=GradingPass.MAIN, skip_reason="").order_by("pk")
    last = had.last()
    if last is None or last.done_at is None:
        holder = last.grader if last else None
        if holder is None or not image.versions.main_pass().filter(authors=holder).exists():
            holder = version.authorships.order_by("-corrections", "pk")[0].user
        close_assignment(image=image, grading_pass=GradingPass.MAIN, user=holder)
    keep_second_grading_share(project=image.project, newest=image)
