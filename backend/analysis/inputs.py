"""Which points each image's metrics are to come from."""

import hashlib
from dataclasses import dataclass

from django.conf import settings
from django.db.models import OuterRef, QuerySet, Subquery

from backend.accounts.models import Project
from backend.analysis.models import Source
from backend.annotations.models import Proposal, Version
from backend.imaging.models import Image, Split, Status
from backend.iterations.library.current import current_models
from backend.iterations.models import StoredDetection


@dataclass(frozen=True)
class Inputs:
    image_id: int
    pixels: int
    version_id: int | None
    proposal_id: int | None
    detection_id: int | None
    key: str
    is_measured: bool

    @property
    def source(self) -> Source:
        return Source.CHECKED if self.version_id else Source.PROPOSALS

    def stored(self) -> Version | Proposal | None:
        """None if the points have been replaced or erased meanwhile."""
        if self.version_id:
            return Version.objects.filter(pk=self.version_id).first()
        return Proposal.objects.filter(pk=self.proposal_id or 0).first()


def inputs_of(*, project: Project, images: QuerySet[Image]) -> list[Inputs]:
    """For each image that has points and was not skipped as ungradable."""
    latest = Proposal.objects.filter(image=OuterRef("pk")).order_by("-pk").values("pk")
    rows = images.exclude(status=Status.SKIPPED).annotate(
        any_proposal=Subquery(latest[:1]),
        # A model's points on a test image would be a hint to its grader.
        fair_proposal=Subquery(latest.exclude(origin="model")[:1]),
    )
    # A model that has learned from an image would only be compared with its own teacher.
    unseen = StoredDetection.objects.filter(image__in=images, learned=False)
    detections = {(m, i): pk for m, i, pk in unseen.values_list("model", "image", "pk")}
    models = current_models(project)
    serving = {
        channels: model.pk
        for channels in images.values_list("channel_set", flat=True).distinct()
        if (model := models.serving(channels, simulated=project.simulated))
    }

    found = []
    for row in rows.order_by("name", "pk").values_list(
        *("pk", "width", "height", "channel_set", "reference", "any_proposal", "fair_proposal"),
        *("batch__subject__split", "measurement__key", "fovea_x_px", "fovea_y_px"),
        *("um_per_px", "axial_length_mm", "temporal_direction_deg"),
    ):
        pk, width, height, channels, version, proposal, fair, split, measured, *montage = row
        is_test = split == Split.TEST
        proposal = None if version else fair if is_test else proposal
        if not version and not proposal:
            continue
        detection = detections.get((serving.get(channels, 0), pk)) if is_test and version else None
        placing = None if montage[0] is None else montage
        facts = (settings.VERSION, channels, version, proposal, detection, placing)
        key = hashlib.sha256(repr(facts).encode()).hexdigest()
        found.append(Inputs(pk, width * height, version, proposal, detection, key, key == measured))
    return found
