"""How a stored figure knows what it was computed from.

Its row carries a key: a digest of its inputs, and of the release and the starter models that did
the work. A reader works out the key that the row should have now, and uses the row only if the two
are equal. So nothing that changes an input has to announce it.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from django.conf import settings
from django.db import models, transaction

from backend.imaging.models import Image
from backend.imaging.pixels import load_channels
from ml.detection.starters import MODALITIES, starter_path
from ml.errors import InputError
from ml.samples import Channels


class Derived(models.Model):
    """A row that can be computed again from other rows."""

    key = models.CharField(max_length=64, default="")

    class Meta:
        abstract = True


def key_of(*inputs: object) -> str:
    """The key of a figure with these inputs: ids of rows that never change, and plain values."""
    return hashlib.sha256(repr((code_version(), inputs)).encode()).hexdigest()


@contextmanager
def storing_for(image_id: int) -> Iterator[bool]:
    """A transaction in which nobody else stores this image's figures. False if it is gone."""
    with transaction.atomic():
        yield bool(Image.objects.select_for_update(no_key=True).filter(pk=image_id).values("pk"))


def channels_to_measure(image: Image) -> Channels:
    """The image's pixels. An error names it by number, because a masked grader may read that."""
    try:
        return load_channels(image)
    except (InputError, FileNotFoundError) as error:
        cause = f"The file of image {image.pk} is missing or damaged: run coneloop doctor."
        raise InputError(cause) from error


@cache
def starter_checksum(path: Path) -> str | None:
    """The SHA-256 that tells one release's starter from another's. None if it is not installed."""
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else None


@cache
def code_version() -> tuple[str | None, ...]:
    """What tells this installation's figures from another's: its release and its starters."""
    return settings.VERSION, *(starter_checksum(starter_path(one)) for one in MODALITIES)
