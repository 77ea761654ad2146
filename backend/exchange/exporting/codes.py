"""Replacing whatever could identify a subject, for a dataset that leaves the lab."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from django.utils.crypto import salted_hmac

from backend.accounts.models import Project
from backend.exchange.exporting.selection import ChosenImage
from backend.imaging.models import Batch, Image


def with_codes_replaced(*, project: Project, items: Sequence[ChosenImage]) -> list[ChosenImage]:
    """The images with new subject codes, names and visits, and without dates.

    Names are made afresh, since a file's name also holds dates and initials.
    """
    codes = _new_codes(project)
    real = re.compile("|".join(map(re.escape, sorted(codes, key=len, reverse=True))), re.IGNORECASE)
    visits = _visit_numbers(project)
    numbers = _image_numbers(project)

    def scrubbed(text: str | None) -> str | None:
        return text and real.sub("subject", text)

    replaced = []
    for item in items:
        code, batch = codes[item.image.batch.subject.code], item.image.batch
        facts = replace(
            item.facts,
            subject=code,
            visit=f"visit {visits[batch.pk]}" if batch.label else None,
            date=None,
            group=scrubbed(item.facts.group),
            location=scrubbed(item.facts.location),
        )
        replaced.append(replace(item, name=f"{code}_{numbers[item.image.pk]:04}", facts=facts))
    return sorted(replaced, key=lambda item: item.name)


def _new_codes(project: Project) -> dict[str, str]:
    """Each subject's new code: the same in every export, and derived from the server's key."""
    codes: dict[str, str] = {}
    for pk, code in project.subjects.order_by("pk").values_list("pk", "code"):
        digest = salted_hmac("coneloop.subject-codes", str(pk), algorithm="sha256").digest()
        number = int.from_bytes(digest) % 10**6
        while f"AN_{number:06}" in codes.values():
            number = (number + 1) % 10**6
        codes[code] = f"AN_{number:06}"
    return codes


def _visit_numbers(project: Project) -> dict[int, int]:
    batches = Batch.objects.filter(subject__project=project).exclude(label="")
    return _counted(batches.order_by("date", "label").values_list("pk", "subject"))


def _image_numbers(project: Project) -> dict[int, int]:
    images = Image.with_deleted.filter(project=project)
    return _counted(images.order_by("pk").values_list("pk", "batch__subject"))


def _counted(rows: Iterable[tuple[int, int]]) -> dict[int, int]:
    """Each row's number among those of its subject."""
    seen: Counter[int] = Counter()
    numbers = {}
    for pk, subject in rows:
        seen[subject] += 1
        numbers[pk] = seen[subject]
    return numbers
