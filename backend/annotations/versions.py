"""Making a version, with its authors and corrections, and reading it back."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from django.db.models import Model

from backend.accounts.models import Project, User
from backend.annotations.comparison import Comparison, compare, compare_stored, first_proposal_id
from backend.annotations.contents import DraftContents, kind_labels
from backend.annotations.drafts import edits_after, read_base, set_base
from backend.annotations.models import (
    Authorship,
    Draft,
    GradingPass,
    NetCorrections,
    Origin,
    Proposal,
    Review,
    Version,
)
from backend.bulk import insert_with_bytes
from backend.imaging.models import Image
from backend.imaging.pixels import load_channels
from backend.imaging.windows import less_checked_windows, within_window
from ml.samples import LabelledImage
from ml.scoring import Grading


@dataclass(eq=False)
class NewVersion:
    """A version with its authors and corrections. Work it out first, and save it under the lock."""

    version: Version
    parents: Sequence[Version]
    shares: list[Authorship]
    net: NetCorrections | None = None

    def __post_init__(self) -> None:
        self._count_net_corrections()

    def save(self) -> Version:
        """Adds it to the history of its image, which must be locked."""
        version, image = self.version, self.version.image
        self._count_net_corrections()  # The image's first submit may have come in between.
        # A lead vouches for what they import or settle, and a blind grading is never the reference.
        may_wait = version.origin in (Origin.SUBMITTED, Origin.RESTORED) and self._is_main
        if may_wait and Project.objects.filter(pk=image.project_id, review_required=True).exists():
            version.review = Review.WAITING
        version.number = image.versions.count() + 1
        insert_with_bytes(version, "points")
        for rows in filter(None, self.other_rows()):
            type(rows[0])._base_manager.bulk_create(rows)
        return version

    def other_rows(self) -> tuple[Sequence[Model], ...]:
        """What is stored once the version is, table by table."""
        link = Version.parents.through
        links = [link(from_version=self.version, to_version=one) for one in self.parents]
        return links, self.shares, [self.net] if self.net else []

    @property
    def _is_main(self) -> bool:
        return self.version.grading_pass == GradingPass.MAIN

    def _count_net_corrections(self) -> None:
        version = self.version
        if not self._is_main or version.image.pk is None:
            return
        own = version.proposal_id if version.origin == Origin.SUBMITTED else None
        first = first_proposal_id(version.image) or own
        if first is None:
            self.net = None
        elif self.net is None or self.net.proposal_id != first:
            proposal = Proposal.with_unfinished.defer("points").get(pk=first)
            counts = compare_stored(proposal, version).counts
            self.net = NetCorrections(version=version, proposal_id=first, **counts)


@dataclass(frozen=True)
class DraftVersion:
    """A draft's marks at one moment, as a version that is not yet saved."""

    draft: Draft  # as it then stood
    marks: DraftContents
    new: NewVersion

    def become_base(self, locked: Draft) -> None:
        """Call it once the version is saved. Later edits stay in the log."""
        revision = self.draft.revision
        set_base(draft=locked, marks=self.marks, revision=revision, version=self.new.version)


def version_from_draft(
    draft: Draft, origin: Origin, *, key: str = "", submitter: tuple[User, float] | None = None
) -> DraftVersion:
    """Replays a draft's log, and credits each correction to whoever last changed that point."""
    base, draft = read_base(draft)
    log = list(edits_after(draft, draft.base_revision).values_list("author", "seconds", "changes"))
    marks = base.after(changes for _, _, changes in log)
    seconds: defaultdict[int, float] = defaultdict(float)
    if submitter:
        seconds[submitter[0].pk] = submitter[1]
    last_editor: dict[int, int] = {}
    for author_id, spent, changes in log:
        seconds[author_id] += spent
        last_editor |= {change["id"]: author_id for change in changes.get("points", ())}
    before, after = (
        all_[np.isin(all_.ids, list(last_editor))] for all_ in (base.points, marks.points)
    )
    comparison = compare(before, after, same_ids=True)
    corrections = Counter(last_editor[id_] for id_ in comparison.corrected_ids)

    grading = Grading(marks.points, marks.region, marks.kinds)
    version = _unsaved(draft.image, grading, origin, key, comparison, blind=draft.is_blind)
    version.proposal_id = draft.proposal_id
    version.seconds_spent = sum(seconds.values())
    proposal = Proposal.with_unfinished.filter(pk=draft.proposal_id or 0).only("lineage")
    if start := draft.parent or proposal.first():
        version.lineage = start.lineage
    shares = [
        Authorship(version=version, user_id=id_, seconds_spent=spent, corrections=corrections[id_])
        for id_, spent in seconds.items()
    ]
    parents = [draft.parent] if draft.parent else []
    net = None
    if draft.proposal_id and not draft.parent_id and not draft.is_blind:
        net = NetCorrections(version=version, proposal_id=draft.proposal_id, **comparison.counts)
    return DraftVersion(draft, marks, NewVersion(version, parents, shares, net))


def set_aside(draft: Draft) -> None:
    """Keeps a locked draft's unsubmitted edits, if it has any, in the history."""
    if draft.is_edited:
        made = version_from_draft(draft, Origin.SET_ASIDE)
        made.new.save()
        if draft.is_blind:  # It goes on from there. The shared draft is about to be replaced.
            made.become_base(draft)


def version_from_points(
    *,
    image: Image,
    grading: Grading,
    origin: Origin,
    authors: Sequence[User],
    parents: Sequence[Version],
    proposal: Proposal | None = None,
    key: str = "",
) -> NewVersion:
    """Points that did not come from the image's draft, as a main-pass version."""
    comparison = compare(proposal.read_points(), grading.points) if proposal else None
    version = _unsaved(image, grading, origin, key, comparison)
    version.proposal = proposal
    if origin in (Origin.RESTORED, Origin.SETTLED):
        version.lineage = parents[0].lineage
    shares = [Authorship(version=version, user=a, corrections=version.corrections) for a in authors]
    return NewVersion(version, parents, shares)


def _unsaved(
    image: Image,
    grading: Grading,
    origin: Origin,
    key: str,
    comparison: Comparison | None,
    *,
    blind: bool = False,
) -> Version:
    grading = replace(grading, region=within_window(image, grading.region))
    return Version(
        image=image,
        origin=origin,
        key=key,
        grading_pass=GradingPass.BLIND if blind else GradingPass.MAIN,
        points=grading.points.to_bytes(),
        point_count=len(grading.points),
        graded_point_count=int(grading.is_graded(image.shape).sum()),
        kinds=kind_labels(grading.kinds),
        region=grading.region.to_json(),
        **(comparison.counts if comparison else {}),
    )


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
