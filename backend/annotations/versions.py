"""Storing a version of a locked image, with its authors and corrections, and reading it back."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from backend.accounts.models import Project, User
from backend.annotations.comparison import Comparison, compare, compare_stored, first_proposal
from backend.annotations.contents import DraftContents, kind_labels
from backend.annotations.drafts import draft_contents, edits_after, set_base
from backend.annotations.models import (
    Authorship,
    Draft,
    DraftBase,
    GradingPass,
    NetCorrections,
    Origin,
    Proposal,
    Review,
    Version,
)
from backend.imaging.models import Image
from backend.imaging.pixels import load_channels
from backend.imaging.windows import less_checked_windows, within_window
from ml.samples import LabelledImage
from ml.scoring import Grading


def version_from_draft(
    draft: Draft,
    marks: DraftContents,
    origin: Origin,
    *,
    key: str = "",
    submitter: tuple[User, float] | None = None,
) -> Version:
    """Stores a draft's marks, and credits each correction to whoever last changed that point."""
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

    grading = Grading(marks.points, marks.region, marks.kinds)
    version = _unsaved(draft.image, grading, origin, key, comparison, blind=draft.is_blind)
    version.proposal_id = draft.proposal_id
    version.seconds_spent = sum(seconds.values())
    if start := draft.parent or draft.proposal:
        version.lineage = start.lineage
    _save(version, [draft.parent] if draft.parent else [])
    Authorship.objects.bulk_create(
        Authorship(version=version, user_id=id_, seconds_spent=spent, corrections=corrections[id_])
        for id_, spent in seconds.items()
    )
    return version


def set_aside(draft: Draft) -> None:
    """Keeps a locked draft's unsubmitted edits, if it has any, in the history."""
    if draft.is_edited:
        marks = draft_contents(draft)
        version = version_from_draft(draft, marks, Origin.SET_ASIDE)
        if draft.is_blind:  # It goes on from there. The shared draft is about to be replaced.
            set_base(draft=draft, marks=marks, start=version)


def version_from_points(
    *,
    image: Image,
    grading: Grading,
    origin: Origin,
    authors: Sequence[User],
    parents: Sequence[Version],
    proposal: Proposal | None,
    key: str,
) -> Version:
    """Stores points that did not come from the image's draft as a main-pass version."""
    comparison = compare(proposal.read_points(), grading.points) if proposal else None
    version = _unsaved(image, grading, origin, key, comparison)
    version.proposal = proposal
    if origin in (Origin.RESTORED, Origin.SETTLED):
        version.lineage = parents[0].lineage
    _save(version, parents)
    version.authors.set(authors, through_defaults={"corrections": version.corrections})
    return version


def import_first_versions(gradings: Mapping[Image, Grading], *, author: User | None) -> None:
    """Stores the imported points of images that were only just added, and so have no history."""
    versions = Version.objects.bulk_create(
        (
            _unsaved(image, each, Origin.IMPORTED, "", None, number=1)
            for image, each in gradings.items()
        ),
        batch_size=100,
    )
    if author:
        Authorship.objects.bulk_create(Authorship(version=each, user=author) for each in versions)


def _unsaved(
    image: Image,
    grading: Grading,
    origin: Origin,
    key: str,
    comparison: Comparison | None,
    *,
    blind: bool = False,
    number: int = 0,
) -> Version:
    # A lead vouches for what they import or settle, and a blind grading is never the reference.
    waits = origin in (Origin.SUBMITTED, Origin.RESTORED) and not blind
    waits = waits and Project.objects.get(pk=image.project_id).review_required
    grading = replace(grading, region=within_window(image, grading.region))
    return Version(
        image=image,
        number=number or image.versions.count() + 1,
        origin=origin,
        key=key,
        grading_pass=GradingPass.BLIND if blind else GradingPass.MAIN,
        points=grading.points.to_bytes(),
        point_count=len(grading.points),
        graded_point_count=int(grading.is_graded(image.shape).sum()),
        kinds=kind_labels(grading.kinds),
        region=grading.region.to_json(),
        review=Review.WAITING if waits else "",
        **(comparison.counts if comparison else {}),
    )


def _save(version: Version, parents: Sequence[Version]) -> None:
    version.save()
    version.parents.set(parents)
    if version.grading_pass == GradingPass.MAIN and (proposal := first_proposal(version.image)):
        counts = compare_stored(proposal, version).counts
        NetCorrections.objects.create(version=version, proposal=proposal, **counts)


def labelled_image(version: Version) -> LabelledImage:
    """A version with its image's pixels, as training and scoring take it."""
    image, tile = version.image, version.image.cut_from
    return LabelledImage(
        name=image.name,
        subject=image.batch.subject.code,
        channels=load_channels(image),
        points=version.read_points(),
        region=less_checked_windows(image, version.read_region()),
        kinds=version.read_kinds(),
        # A tile and its windows are held out together.
        location=(tile.location or tile.name) if tile else image.location,
        eccentricity_deg=image.eccentricity_deg,
    )
