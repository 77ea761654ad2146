"""Giving each point file to its image, and placing the points there."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from backend.exchange.importing.choices import Choices
from backend.exchange.importing.dropped import DroppedFile, Remarks
from backend.exchange.importing.planned_images import PlannedImage
from backend.imaging.pixels import load_channels
from backend.storage import local_path
from ml.errors import InputError
from ml.formats.conversion import Canvas
from ml.formats.facts import Facts
from ml.formats.marks import FileMarks
from ml.formats.matching import Matcher
from ml.formats.placing import Reading, place
from ml.formats.point_files import (
    Chosen,
    UnmatchedError,
    choose_marks,
    image_of,
    is_fault,
    open_point_file,
)
from ml.formats.read import area_file_of
from ml.images.read import read_header, read_image
from ml.questions import Answers, OpenQuestionError, Question


class PointFileRouter:
    """Finds each point file's image, among this import's and the project's."""

    def __init__(self, entries: Sequence[PlannedImage], answers: Answers) -> None:
        self._entries, self._answers = entries, answers
        self._matcher = Matcher(entry.candidate(entry.facts) for entry in entries)

    def hand_out(self, given: DroppedFile, remarks: Remarks) -> None:
        for file in open_point_file(given.name, given.path, given.where, self._answers):
            with remarks.catching():
                try:
                    number, own = image_of(file, self._matcher)
                except UnmatchedError as unmatched:
                    _remark_on_unused(given, file.marks, unmatched, remarks)
                else:
                    self._entries[number].point_files.append(own)


def _remark_on_unused(
    given: DroppedFile, marks: FileMarks | InputError, unmatched: InputError, remarks: Remarks
) -> None:
    if isinstance(marks, FileMarks):
        remarks.add(str(unmatched), is_error=False)
    elif given.suffix in (".txt", ".json", ".xml") and not isinstance(marks, OpenQuestionError):
        # More likely a licence or a note than faulty points.
        remarks.add(f"{given.base_name}: is not an image, a point file or a table", is_error=False)
    else:
        raise marks


def offer_points_within(entry: PlannedImage, answers: Answers) -> None:
    """Offers the points of ImageJ's own selection in the image's file, if no file gives any."""
    page = next((each for each in entry.pages.values() if each.roi_points), None)
    if page is None:
        return
    file, holds = page.file, f"holds {page.roi_points:,} points in an ImageJ selection"
    question = Question(
        "points-within",
        f"{file.base_name}: {holds}. Are they its marks?",
        {"no": "No: leave them out", "yes": "Yes: import them"},
        default="no",
    )
    if entry.point_files or entry.placed or answers.to(question) == "no":
        entry.notes.append(f"Its file {holds}, which are not imported.")
        return
    own_page = entry.candidate(entry.facts).page
    entry.point_files = [
        each
        for each in open_point_file(file.name, file.path, file.where, answers)
        if own_page is None
        or isinstance(each.marks, InputError)
        or each.marks.page in (None, own_page)
    ]


def claimed_area_files(
    entries: Sequence[PlannedImage], area_files: Mapping[int, Mapping[str, Path]]
) -> set[Path | None]:
    """The files of ungradable areas that lie beside any of the entries' point files."""
    return {
        area_file_of(file.marks, file.name, area_files.get(file.where.drop, {}))
        for entry in entries
        for file in entry.point_files
        if isinstance(file.marks, FileMarks)
    }


def choose_points(
    entry: PlannedImage,
    area_files: Mapping[int, Mapping[str, Path]],
    choices: Choices,
    remarks: Remarks,
) -> None:
    """Takes the best of the entry's point files, with the areas beside them."""
    chosen, beside = Chosen([], []), area_files.get(entry.point_files[0].where.drop, {})
    with remarks.catching():
        chosen = choose_marks(entry.point_files, beside, as_checked=choices.as_checked)
    for file in entry.point_files:
        if isinstance(file.marks, InputError):
            remarks.add_error(file.marks, is_error=is_fault(file, chosen))
    if entry.placed and all(marks.detected for marks in chosen.sources):
        return  # An export's own checked points stay.
    entry.marks, entry.placed, entry.points_refused = chosen.sources, None, not chosen.sources
    entry.notes += chosen.notes
    for marks in chosen.sources:
        if marks.um_per_px:
            entry.carried[marks.tool] = Facts(um_per_px=marks.um_per_px)


def place_points(entry: PlannedImage, choices: Choices, remarks: Remarks) -> None:
    """Puts the chosen marks on their image, and checks them against its pixels."""
    reading = Reading(choices.convention_for(entry.key), choices.as_checked)
    try:
        entry.placed = place(entry.marks, _canvas(entry), reading)
    except InputError as error:
        remarks.add(str(error), is_error=True)
        entry.notes.append(f"Its points are not imported. {error}.")
        entry.points_refused = True
        # The preview draws them as read, so that the lead sees what is wrong.
        as_read = [replace(marks, ungradable=None) for marks in entry.marks]
        with Remarks().catching():
            entry.placed = place(as_read, Canvas(entry.shape), Reading(as_read[0].convention))


def _canvas(entry: PlannedImage) -> Canvas:
    channels = {m: read_image(p.file.path, p.number) for m, p in entry.new_channels.items()}
    units_per_px = next(filter(None, (page.units_per_px for page in entry.pages.values())), None)
    if entry.existing:
        channels = load_channels(entry.existing) | channels
        with local_path(str(entry.existing.channels.all()[0].original.name)) as path:
            units_per_px = units_per_px or read_header(path).units_per_px
    return Canvas(entry.shape, channels, units_per_px, entry.facts.um_per_px)
