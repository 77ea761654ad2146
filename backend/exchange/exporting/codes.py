"""Replacing whatever could identify a subject, for a dataset that leaves the lab."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from backend.accounts.models import Project
from backend.exchange.exporting.selection import ChosenImage
from backend.imaging.models import SHARING_NUMBERS, Batch, Image

# Four digits in a row, or a letter and a digit in at least four characters: T1 is a type, too.
_TELLING = re.compile(r"\d{4}|^(?=.*\d)(?=.*[^\W\d_]).{4}")


def with_codes_replaced(*, project: Project, items: Sequence[ChosenImage]) -> list[ChosenImage]:
    """The images with new subject codes, names and visits, and without dates.

    Names are made afresh, since a file's name also holds dates and initials.
    """
    codes = _new_codes(project)
    real = _codes_in_text(project)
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


def _codes_in_text(project: Project) -> re.Pattern[str]:
    """Finds subjects' codes, as whole words, in a group or a location such as "twin of JC_0003".

    A code that could be an ordinary word or number, as in "type 1" or "group A", is not looked for.
    """
    codes = [code for subject in project.subjects.all() for code in subject.codes]
    telling = [code for code in codes if _TELLING.search(code)]
    words = "|".join(map(re.escape, sorted(telling, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![^\W_])(?:{words})(?![^\W_])", re.IGNORECASE)


def _new_codes(project: Project) -> dict[str, str]:
    """Each subject's new code, which is the same in every export."""
    codes: dict[str, str] = {}
    for code, number in project.subjects.order_by("pk").values_list("code", "sharing_number"):
        while f"AN_{number:06}" in codes.values():
            number = (number + 1) % SHARING_NUMBERS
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
