"""Everything that an import would do, worked out without changing the project."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from backend.accounts.models import Project
from backend.exchange.importing.bundles import read_bundles
from backend.exchange.importing.choices import Choices
from backend.exchange.importing.dropped import DroppedFile, Remark, Remarks, unpacked
from backend.exchange.importing.identity import KnownImages, newest_channel
from backend.exchange.importing.images import images_of, note_modalities
from backend.exchange.importing.inspection import Page, pages_of
from backend.exchange.importing.planned_images import PlannedImage
from backend.exchange.importing.points import (
    PointFileRouter,
    claimed_area_files,
    decide_points,
    place_points,
)
from backend.exchange.importing.subjects import PlannedSubject, plan_subjects
from backend.exchange.importing.tables import Tables, give_facts
from backend.jobs.progress import OnProgress, each
from ml.folders import is_image
from ml.formats.read import area_files_among
from ml.formats.registry import is_point_file
from ml.formats.tables import TABLE_SUFFIXES
from ml.formats.ungradable import is_ungradable_file


@dataclass(frozen=True)
class Plan:
    choices: Choices
    entries: list[PlannedImage]
    subjects: list[PlannedSubject]
    remarks: list[Remark]
    multi_page_files: list[str]
    tables: list[str]
    newest_channel: int | None

    @property
    def without_subject(self) -> list[PlannedImage]:
        return [entry for entry in self.entries if not entry.facts.subject]

    @property
    def asks_about_pages(self) -> bool:
        return bool(self.multi_page_files) and not self.choices.pages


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
    remarks = Remarks()
    report(0, "Opening the files")
    bundles = read_bundles(unpacked(files, scratch, remarks), inspections, remarks, report)
    images = [
        f for f in bundles.other_files if is_image(f.name) and f.role in ("any", "not points")
    ]
    rest = [f for f in bundles.other_files if not is_image(f.name) or f.role == "table"]

    newest, known = newest_channel(project), KnownImages(project)
    stacks = _inspected(images, inspections, remarks, report)
    dropped = bundles.entries + images_of(stacks, choices, remarks)
    # ConeMapper keeps the image within its point file.
    router = PointFileRouter(dropped, known.others([]))
    mats = [f for f in rest if f.name.lower().endswith("_annotated.mat") and f.role != "points"]
    lone = [given for given in mats if not router.is_named_after_one(given)]
    dropped += images_of(_inspected(lone, inspections, Remarks(), report), choices, remarks)
    dropped = known.recognise(dropped, remarks)
    for entry in dropped:
        note_modalities(entry, choices)
    others = known.others(dropped)

    areas = [f for f in rest if is_ungradable_file(f.name)]
    area_files = area_files_among((given.name, given.path) for given in areas)
    rest = [given for given in rest if not is_ungradable_file(given.name)]
    tables = _hand_out(rest, PointFileRouter(dropped, others), remarks, report)
    marked = [entry for entry in dropped + others if entry.point_files]
    claimed = claimed_area_files(marked, area_files)
    for entry in each(marked, report, "Placing the points", 0.75, 0.95):
        place_points(entry, area_files, choices, remarks)
    for given in (f for f in areas if f.path not in claimed and f.role != "not points"):
        cause = "is not used, since no points of that name are imported from beside it"
        remarks.add(f"{given.base_name}: {cause}", is_error=False)
    give_facts(dropped + others, tables, choices, remarks)
    entries = dropped + [entry for entry in others if entry.point_files or entry.changed_facts]

    subjects = plan_subjects(project, entries, choices, remarks)
    settled = {entry for subject in subjects for entry in subject.entries}
    entries = [entry for entry in entries if entry in settled or not entry.facts.subject]
    for entry in each(entries, report, "Comparing with the project", 0.95, 1):
        decide_points(entry, checked=choices.checked)
    return Plan(
        choices=choices,
        entries=entries,
        subjects=subjects,
        remarks=sorted(dict.fromkeys(remarks.made), key=lambda remark: not remark.is_error),
        multi_page_files=[pages[0].file.base_name for pages in stacks if len(pages) > 1],
        tables=sorted(name.rpartition("/")[2] for name in tables.used),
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


def _hand_out(
    files: Sequence[DroppedFile], router: PointFileRouter, remarks: Remarks, report: OnProgress
) -> Tables:
    tables = Tables()
    for given in each(files, report, "Reading points and tables", 0.5, 0.75):
        may_be_table = given.suffix in TABLE_SUFFIXES and not router.is_named_after_one(given)
        if (given.role == "table" or may_be_table) and tables.take(given, remarks):
            continue
        if not is_point_file(given.name):
            cause = "is not an image, a point file or a table"
            remarks.add(f"{given.base_name}: {cause}", is_error=False)
        elif given.role != "not points":
            router.hand_out(given, remarks)
    return tables
