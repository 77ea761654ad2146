"""The facts that images share: a subject has one group, and a visit has one date."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from backend.exchange.importing.descriptions import keeps_by_hand
from backend.exchange.importing.planned_images import PlannedImage
from backend.imaging.models import Subject
from ml.names import name_key
from ml.questions import Answers, Question


def settle_shared_facts(
    code: str, entries: Sequence[PlannedImage], stored: Subject | None, answers: Answers
) -> None:
    """Makes one subject's images agree, and shows where a new image changes the stored group."""
    _settle(entries, "group", code, answers)
    for entry in entries if stored else ():
        group = entry.facts.group
        if not stored or entry.existing or not group or group == stored.group:
            continue
        old = stored.group or None
        if "group" in stored.set_by_hand and (
            note := keeps_by_hand(code, "group", old, group, answers)
        ):
            entry.notes.append(note)
            entry.facts = replace(entry.facts, group=old)
        else:
            entry.before, entry.changed_facts["group"] = replace(entry.before, group=old), group

    dates = {visit.label: visit.date for visit in stored.batches.all()} if stored else {}
    by_visit = defaultdict(list)
    for entry in entries:
        by_visit[entry.facts.visit or ""].append(entry)
    for label, own in by_visit.items():
        if not label:
            continue
        _settle(own, "date", f"{code}, {label}", answers)
        # A new image does not date a visit anew.
        if (date := dates.get(label)) and not any("date" in each.changed_facts for each in own):
            for entry in (each for each in own if each.facts.date not in (None, date)):
                if not entry.existing:
                    entry.notes.append(
                        f"Its date is {entry.facts.date}, but its visit's stays {date}."
                    )
                    entry.facts = replace(entry.facts, date=date)


def _settle(entries: Sequence[PlannedImage], field: str, whose: str, answers: Answers) -> None:
    """Asks which value holds, where the files give the images different ones."""
    giving = [
        e
        for e in entries
        if getattr(e.facts, field) and (not e.existing or field in e.changed_facts)
    ]
    values = {str(getattr(entry.facts, field)): getattr(entry.facts, field) for entry in giving}
    if len({*map(name_key, values)}) < 2:
        return
    question = Question(
        f"{field} of {whose}",
        f"The files give {whose} more than one {field}. Which is right?",
        {each: each for each in sorted(values)},
        # A visit may take several days, and is dated by its first.
        default=min(values) if field == "date" else None,
    )
    if answer := answers.to(question):
        change: dict[str, Any] = {field: values[answer]}
        for entry in giving:
            entry.facts = replace(entry.facts, **change)
            entry.changed_facts |= change if entry.existing else {}
