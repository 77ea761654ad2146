"""Which images may be learned from, and which may be scored against."""

from collections.abc import Iterable, Iterator

from django.db.models import QuerySet

from backend.accounts.models import Project
from backend.annotations.models import Version
from backend.imaging.channel_sets import sets_including
from backend.imaging.models import Image, Split

_ROWS_AT_ONCE = 200


def images_in(project: Project, split: Split) -> QuerySet[Image]:
    return project.images.filter(batch__subject__split=split)


def checked_images(project: Project, split: Split, channel_set: str) -> QuerySet[Image]:
    """The split's images that have a reference version, and at least these channels."""
    images = images_in(project, split).exclude(reference=None)
    return images.filter(channel_set__in=sets_including(channel_set))


def reference_ids(images: QuerySet[Image]) -> list[int]:
    return sorted(filter(None, images.values_list("reference", flat=True)))


def version_batches(version_ids: Iterable[int]) -> Iterator[list[Version]]:
    """Loads versions with their images, a few at a time so that no cursor stays open."""
    ids = sorted(version_ids)
    versions = Version.objects.select_related("image__batch__subject", "image__cut_from")
    for first in range(0, len(ids), _ROWS_AT_ONCE):
        some = versions.filter(pk__in=ids[first : first + _ROWS_AT_ONCE]).order_by("image")
        yield list(some.prefetch_related("image__channels", "image__windows"))
