"""A project's measurements, as far as one member may see them."""

from dataclasses import dataclass

from backend.accounts.models import Membership
from backend.analysis.inputs import Inputs
from backend.analysis.models import Measurement, Source
from backend.analysis.updating import bring_up_to_date
from backend.errors import ConflictError
from backend.grading.visibility import (
    blinded_image_ids,
    require_unmasked,
)
from backend.imaging.models import Image, Subject
from backend.jobs.models import Job
from ml.metrics.catalogue import BY_NAME, Measured


@dataclass(frozen=True)
class Result:
    inputs: Inputs
    measurement: Measurement

    @property
    def image(self) -> Image:
        return self.measurement.image

    @property
    def subject(self) -> Subject:
        return self.image.batch.subject

    def value(self, name: str, measured: Measured) -> float | None:
        return BY_NAME[name].value(measured, self.image.um_per_px)


@dataclass(frozen=True)
class Results:
    results: list[Result]
    withheld: int  # images that this member has still to grade blind
    waiting: int
    job: Job | None

    def of(self, source: Source) -> list[Result]:
        return [one for one in self.results if one.inputs.source is source]

    def require_complete(self) -> None:
        """A file that left images out would be taken for the whole study."""
        if not self.waiting:
            return
        advice = (
            "Try again shortly." if self.job and self.job.is_active else "See the Analysis page."
        )
        raise ConflictError(f"Images still to be measured: {self.waiting:,}. {advice}")


def project_results(*, membership: Membership) -> Results:
    require_unmasked(membership=membership)
    project, user = membership.project, membership.user
    standing = bring_up_to_date(project=project, user=user)
    blinded = set(blinded_image_ids(user=user))
    rows = Measurement.objects.filter(image__project=project).defer("window_wkb", "overlays")
    by_image = {row.image_id: row for row in rows.select_related("image__batch__subject")}
    measured = [one for one in standing.measured if one.image_id in by_image]
    results = [
        Result(one, by_image[one.image_id]) for one in measured if one.image_id not in blinded
    ]
    return Results(results, len(measured) - len(results), standing.waiting, standing.job)
