"""Every subject of an import is wholly in one split."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from backend.accounts.models import Project
from backend.exchange.importing.choices import Choices
from backend.exchange.importing.dropped import Remarks
from backend.exchange.importing.planned_images import PlannedImage
from backend.imaging.models import Split
from backend.iterations.models import ModelOrigin
from ml.names import subject_key

TEST_SHARE = 0.3


@dataclass
class PlannedSubject:
    code: str
    split: str
    is_new: bool
    entries: list[PlannedImage]


def plan_subjects(
    project: Project | None, entries: Sequence[PlannedImage], choices: Choices, remarks: Remarks
) -> list[PlannedSubject]:
    """Groups the images by subject, and gives each subject its split.

    A subject whose split would contradict the project's is left out, with its images.
    """
    stored = {subject_key(each.code): each for each in project.subjects.all()} if project else {}
    learned = _learned_subjects(project) if project else set()
    grouped = defaultdict(list)
    for entry in entries:
        if entry.facts.subject:
            grouped[subject_key(entry.facts.subject)].append(entry)
    subjects = []
    for key, own in grouped.items():
        known = stored.get(key)
        code = known.code if known else str(own[0].facts.subject)
        asked = {
            choices.split_of.get(code) or choices.split or entry.facts.split
            for entry in own
            if entry.pages
        } - {None}
        fixed = known.split if known else Split.TRAIN if key in learned else None
        if len(asked | {fixed} - {None}) > 1:
            remarks.add(_conflict(code, fixed, is_stored=bool(known)), is_error=True)
            continue
        split = fixed or next(iter(asked), None) or ""
        subjects.append(PlannedSubject(code, split, not known, own))
    _share_out(subjects, [each.split for each in stored.values()])
    for subject in subjects:
        for entry in subject.entries:
            entry.facts = replace(entry.facts, subject=subject.code, split=cast(Any, subject.split))
    return sorted(subjects, key=lambda subject: subject.code)


def _learned_subjects(project: Project) -> set[str]:
    """The subjects that any of the project's models has learned from.

    A model that was uploaded may know subjects that the project has yet to import.
    """
    models = project.trained_models.exclude(origin=ModelOrigin.STARTER)
    return {subject_key(code) for model in models for code in model.card.subjects}


def _conflict(code: str, fixed: str | None, *, is_stored: bool) -> str:
    if not fixed:
        return f"{code}: its rows name both splits, so its images are left out"
    word = "training" if fixed == Split.TRAIN else "test"
    cause = f"is already a {word} subject" if is_stored else "has been learned by a model here"
    return (
        f"{code}: {cause}, and a subject is wholly in one split, so its images are left out; "
        "import them without choosing a split"
    )


def _share_out(subjects: list[PlannedSubject], stored_splits: list[str]) -> None:
    """Gives new subjects the splits that keep the project at 70:30.

    Labelled subjects go first, so that both splits get some.
    """
    splits = stored_splits + [each.split for each in subjects if each.is_new and each.split]

    def turn(subject: PlannedSubject) -> tuple[bool, bytes]:
        labelled = any(entry.placed for entry in subject.entries)
        return not labelled, hashlib.sha256(subject.code.encode()).digest()

    for subject in sorted((each for each in subjects if not each.split), key=turn):
        due = int(TEST_SHARE * (len(splits) + 1) + 0.5)
        subject.split = Split.TEST if splits.count(Split.TEST) < due else Split.TRAIN
        splits.append(subject.split)
