"""Everything that an import would do, worked out without changing the project."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from backend.accounts.models import Project
from backend.exchange.importing.bundles import read_bundles
from backend.exchange.importing.choices import Choices
from backend.exchange.importing.descriptions import Tables, give_facts
from backend.exchange.importing.dropped import DroppedFile, Remark, Remarks, unpacked
from backend.exchange.importing.drops import less_replaced
from backend.exchange.importing.identity import KnownImages, join_later_channels, newest_channel
from backend.exchange.importing.images import (
    follow_marks,
    images_of,
    needs_explaining,
    note_modalities,
)
from backend.exchange.importing.inspection import Page, pages_of
from backend.exchange.importing.labels import decide_points
from backend.exchange.importing.montages import PlannedMontage, give_hints
from backend.exchange.importing.planned_images import PlannedImage
from backend.exchange.importing.points import (
    PointFileRouter,
    choose_points,
    claimed_area_files,
    offer_points_within,
    place_points,
)
from backend.exchange.importing.subjects import PlannedSubject, plan_subjects
from backend.jobs.progress import OnProgress, each
from ml.folders import is_image
from ml.formats.matching import Matcher
from ml.formats.read import area_files_among, image_names_for
from ml.formats.registry import is_point_file
from ml.formats.tables import TABLE_SUFFIXES
from ml.formats.ungradable import is_ungradable_file
from ml.questions import Answers


@dataclass(frozen=True)
class Plan:
    choices: Choices
    files: list[DroppedFile]  # all that were given and not replaced, the removed ones too
    entries: list[PlannedImage]
    subjects: list[PlannedSubject]
    remarks: list[Remark]
    answers: Answers
    multi_page_files: list[str]
    tables: list[str]
    montages: list[PlannedMontage]
    newest_channel: int | None

    @property
    def without_subject(self) -> list[PlannedImage]:
        return [entry for entry in self.entries if not entry.facts.subject]

    @property
    def asks_about_pages(self) -> bool:
        return bool(self.multi_page_files) and not self.choices.pages

    @property
    def is_complete(self) -> bool:
        return not (self.without_subject or self.asks_about_pages or self.answers.open)


def plan_import(
    *,
    project: Project | None,
    files: Sequence[DroppedFile],
    choices: Choices,
    scratch: Path,
    inspections: dict[str, Any],
    report: OnProgress,
) -> Plan:
    """Works out what importing the files would do.

    `scratch` takes what is unpacked, and must last as long as the plan.
    """
    remarks, answers = Remarks(), Answers(choices.answers)
    report(0, "Opening the files")
    loose, unopened = unpacked(files, scratch, remarks, removed=choices.removed)
    current = less_replaced(loose, inspections)
    wanted = [given for given in current if given.key not in choices.removed]
    bundles = read_bundles(wanted, choices, inspections, remarks, report)
    images = [
        f for f in bundles.other_files if is_image(f.name) and f.role in ("any", "not points")
    ]
    rest = [f for f in bundles.other_files if not is_image(f.name) or f.role in ("scales", "sheet")]

    newest, known = newest_channel(project), KnownImages(project)
    stacks = _inspected(images, inspections, remarks, report)
    dropped = bundles.entries + images_of(stacks, choices, answers, remarks)
    lone = _inspected(_mats_without_image(rest, dropped, known), inspections, Remarks(), report)
    dropped = known.recognise(dropped + images_of(lone, choices, answers, remarks), remarks)
    entries = dropped + known.others(dropped)

    tables = Tables()
    rest = _less_tables(rest, tables, entries, remarks, report)
    used_tables = tables.describe(entries, choices, remarks)
    # Channels and points need to know whose each image is, and points may still bring a scale.
    give_facts(entries, choices, Answers(choices.answers))
    entries = join_later_channels(entries, remarks)
    _give_points(rest, entries, choices, answers, remarks, report)
    follow_marks(entries, choices)
    for entry, notes in give_facts(entries, choices, answers).items():
        entry.notes += notes
        note_modalities(entry, choices)
    marked = [entry for entry in entries if entry.marks and not entry.placed]
    for entry in each(marked, report, "Checking the points against the images", 0.75, 0.95):
        place_points(entry, choices, remarks)
    used_tables += give_hints(entries, tables.position_sheets, remarks)
    entries = [e for e in entries if e.pages or e.point_files or e.changes_anything or e.notes]
    _note_twins(entries)

    subjects = plan_subjects(project, entries, choices, answers, remarks)
    settled = {entry for subject in subjects for entry in subject.entries}
    entries = [entry for entry in entries if entry in settled or not entry.facts.subject]
    for entry in each(entries, report, "Comparing with the project", 0.95, 1):
        decide_points(entry, checked=choices.checked)
    return Plan(
        choices=choices,
        files=unopened + current,
        entries=entries,
        subjects=subjects,
        remarks=sorted(dict.fromkeys(remarks.made), key=lambda remark: not remark.is_error),
        answers=answers,
        multi_page_files=[pages[0].file.base_name for pages in stacks if needs_explaining(pages)],
        tables=used_tables,
        montages=bundles.montages,
        newest_channel=newest,
    )


def _inspected(
    files: Sequence[DroppedFile], inspections: dict[str, Any], remarks: Remarks, report: OnProgress
) -> list[list[Page]]:
    stacks = []
    for given in each(files, report, "Reading the images", 0, 0.5):
        with remarks.catching():
            stacks.append(pages_of(given, inspections))
    return stacks


def _mats_without_image(
    files: Sequence[DroppedFile], dropped: list[PlannedImage], known: KnownImages
) -> list[DroppedFile]:
    """ConeMapper keeps the image within its point file, which serves where no other came."""
    mats = [f for f in files if f.name.lower().endswith("_annotated.mat") and f.role != "points"]
    if not mats:
        return []
    matcher = Matcher(entry.candidate(entry.facts) for entry in dropped + known.others([]))
    return [f for f in mats if not matcher.match(image_names_for(f.base_name), f.where).numbers]


def _less_tables(
    files: Sequence[DroppedFile],
    tables: Tables,
    entries: Sequence[PlannedImage],
    remarks: Remarks,
    report: OnProgress,
) -> list[DroppedFile]:
    """Reads the sheets and scale tables, and returns the other files."""
    matcher = Matcher(entry.candidate(entry.facts) for entry in entries)

    def is_table(given: DroppedFile) -> bool:
        is_named_after_one = any(map(matcher.knows, image_names_for(given.base_name)))
        may_be = given.suffix in TABLE_SUFFIXES and not is_named_after_one
        return (may_be or given.role in ("scales", "sheet")) and tables.take(given, remarks)

    return [f for f in each(files, report, "Reading the tables", 0.5, 0.55) if not is_table(f)]


def _give_points(
    files: Sequence[DroppedFile],
    entries: Sequence[PlannedImage],
    choices: Choices,
    answers: Answers,
    remarks: Remarks,
    report: OnProgress,
) -> None:
    router = PointFileRouter(entries, answers)
    areas = [given for given in files if is_ungradable_file(given.name)]
    for given in each(files, report, "Reading the points", 0.55, 0.75):
        if is_point_file(given.name):
            if given.role != "not points":
                router.hand_out(given, remarks)
        elif not is_ungradable_file(given.name):
            cause = "is not an image, a point file or a table"
            remarks.add(f"{given.base_name}: {cause}", is_error=False)
    area_files = {
        generation: area_files_among((f.name, f.path) for f in areas if f.generation == generation)
        for generation in {given.generation for given in areas}
    }
    for entry in entries:
        offer_points_within(entry, answers)
        if entry.point_files:
            choose_points(entry, area_files, choices, remarks)
    claimed = claimed_area_files(entries, area_files)
    for given in (f for f in areas if f.path not in claimed and f.role != "not points"):
        cause = "is not used, since no points of that name are imported from beside it"
        remarks.add(f"{given.base_name}: {cause}", is_error=False)


def _note_twins(entries: Sequence[PlannedImage]) -> None:
    dropped = [(entry, next(iter(entry.pages.values())).file) for entry in entries if entry.pages]
    generations = Counter(name for name, _ in {(e.name, f.generation) for e, f in dropped})
    for entry, file in dropped:
        if generations[entry.name] > 1:
            entry.notes.append(
                f"Two drops have a different image of this name, and this one is {file.label}. "
                "If one was meant to replace the other, remove the other under Files."
            )
