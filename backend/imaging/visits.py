"""A subject's visits, which exist for as long as they have images."""

import datetime

from django.db.models import QuerySet

from backend.imaging.models import Batch, Image, Subject


def visit_of(*, subject: Subject, label: str, date: datetime.date | None) -> Batch:
    """The subject's visit of this label, made if need be. One that has no date takes this one.

    A label that is only the date also finds a visit of that day that has been given a name.
    """
    visits = list(subject.batches.all())
    found = [one for one in visits if one.label == label]
    if not found and label == str(date):
        found = [one for one in visits if one.date == date]
    if len(found) != 1:
        return subject.batches.create(label=label, date=date)
    visit = found[0]
    if date and label and not visit.date and "date" not in visit.set_by_hand:
        visit.date = date
        visit.save(update_fields=["date"])
    return visit


def is_named_by_date(visit: Batch) -> bool:
    """Whether the visit has no name but its date, if that, so that a new date is a new label."""
    return visit.label in ("", str(visit.date))


def drop_empty_visits(visits: QuerySet[Batch]) -> None:
    """Deletes those without images. A deleted image keeps its visit, to be restored to."""
    visits.exclude(pk__in=Image.with_deleted.filter(batch__in=visits).values("batch")).delete()
