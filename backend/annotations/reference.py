"""The rule for an image's reference version: what training, scoring and export use."""

from backend.annotations.models import Review
from backend.imaging.models import Image, Status

STATUS_BY_REVIEW: dict[str, Status] = {
    Review.WAITING: Status.IN_REVIEW,
    Review.RETURNED: Status.RETURNED,
}


def update_reference(*, image: Image) -> None:
    """The main pass's latest version that was approved or needed no review. The image is locked."""
    latest = image.versions.latest_main()
    assert latest is not None
    image.reference = image.versions.filter(review__in=["", Review.APPROVED]).latest_main()
    image.status = STATUS_BY_REVIEW.get(latest.review, Status.CHECKED)
    image.skip_reason = ""
    image.save(update_fields=["reference", "status", "skip_reason"])
