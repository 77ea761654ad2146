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
from backend.exchange.importing.shared_facts import settle_shared_facts
from backend.imaging.erased import Erased
from backend.imaging.models import Split
from backend.iterations.library.lineage import learned_codes
from backend.iterations.models import ModelOrigin
from ml.names import subject_key
from ml.questions import Answers, Question

TEST_SHARE = 0.3


@dataclass
class PlannedSubject:
    code: str
    split: str
    is_new: bool
    entries: list[PlannedImage]


def plan_subjects(
    project: Project | None,
    entries: Sequence[PlannedImage],
    choices: Choices,
    answers: Answers,
    remarks: Remarks,
) -> list[PlannedSubject]:
    """Groups the images by subject, and gives each subject its split.

    A subject whose split would contradict the project's is left out, with its images.
    """
    rows = list(project.subjects.prefetch_related("batches")) if project else []
    stored = {subject_key(each.code): each for each in rows}
    formerly = {subject_key(code): each for each in rows for code in each.former_codes}
    erased = Erased(project)
    grouped = defaultdict(list)
    for entry in entries:
        if entry.facts.subject:
            grouped[subject_key(entry.facts.subject)].append(entry)
    subjects, learned = [], _learned(project, grouped.keys() - stored.keys()) if project else []
    for key, own in grouped.items():
        known = stored.get(key)
        code = known.code if known else str(own[0].facts.subject)
        if not _is_wanted(code, own, erased, answers, is_new=not known):
            remarks.add(f"{code}: was erased, so its images are left out", is_error=False)
            continue
        asked = {
            choices.split_of.get(code) or choices.split or entry.facts.split
            for entry in own
            if entry.pages
        } - {None}
        person = known or formerly.get(key)
        fixed = person.split if person else Split.TRAIN if key in learned else None
        if len(asked | {fixed} - {None}) > 1:
            remarks.add(_conflict(code, fixed, is_stored=bool(person)), is_error=True)
            continue
        if person and not known:
            own[0].notes.append(
                f"Images of {code} were moved to {person.code}. If this is the same person, give "
                f"{person.code} as its subject."
            )
        settle_shared_facts(code, own, known, answers)
        split = fixed or next(iter(asked), None) or ""
        subjects.append(PlannedSubject(code, split, not known, own))
    _share_out(subjects, [each.split for each in rows])
    for subject in subjects:
        for entry in subject.entries:
            entry.facts = replace(entry.facts, subject=subject.code, split=cast(Any, subject.split))
    return sorted(subjects, key=lambda subject: subject.code)


def _is_wanted(
    code: str, entries: Sequence[PlannedImage], erased: Erased, answers: Answers, *, is_new: bool
) -> bool:
    """Asks before a subject who was erased comes back, under this code or by the same files."""
    pages = [page for entry in entries for page in entry.new_channels.values()]
    by_code = erased.subject(code) if is_new else None
    if not (when := by_code or next(filter(None, (erased.file(p.sha256) for p in pages)), None)):
        return True
    who = code if by_code else f"A subject with the same image files as {code}"
    question = Question(
        f"erased-{code}",
        f"{who} was erased from this project on {when:%Y-%m-%d}, as is done when consent is "
        "withdrawn. Import these images all the same?",
        {"no": "No: leave them out", "yes": "Yes: import them again"},
    )
    return answers.to(question) != "no"


def _learned(project: Project, codes: set[str]) -> list[str]:
    """Those of the codes that any of the project's models has learned from.

    A model that was uploaded may know subjects that the project has yet to import.
    """
    models = project.trained_models.exclude(origin=ModelOrigin.STARTER)
    return learned_codes(models=models, codes=codes)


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
        labelled = any(entry.placed and entry.placed.is_grading for entry in subject.entries)
        return not labelled, hashlib.sha256(subject.code.encode()).digest()

    for subject in sorted((each for each in subjects if not each.split), key=turn):
        due = int(TEST_SHARE * (len(splits) + 1) + 0.5)
        subject.split = Split.TEST if splits.count(Split.TEST) < due else Split.TRAIN
        splits.append(subject.split)
