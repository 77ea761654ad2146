"""Storing a version, with its authors and its counts of corrections. The image is locked."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from backend.accounts.models import Project, User
from backend.annotations.comparison import Comparison, compare
from backend.annotations.drafts import edits_after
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
from backend.imaging.models import Image
from ml.points import Kind, Points
from ml.regions import Region


def version_from_draft(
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


def version_from_points(
    *,
    image: Image,
    points: Points,
    region: Region,
    kinds: Sequence[Kind],
    origin: Origin,
    authors: Sequence[User],
    parents: Sequence[Version],
    proposal: Proposal | None,
    key: str,
) -> Version:
    """Stores points that did not come from the image's draft as a main-pass version."""
    version = _unsaved(image, Marks(points, tuple(kinds)), origin, key)
    version.region = region.to_json()
    version.proposal = proposal
    if proposal:
        _count(version, compare(proposal.read_points(), points))
    if origin in (Origin.RESTORED, Origin.SETTLED):
        version.lineage = parents[0].lineage
    version.save()
    version.parents.set(parents)
    version.authors.set(authors, through_defaults={"corrections": version.corrections})
    return version
