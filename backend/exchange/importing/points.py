"""Giving each point file to its image, and deciding whether the image takes those points."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from backend.annotations.proposals import models_may_help
from backend.exchange.importing.choices import Choices
from backend.exchange.importing.dropped import DroppedFile, Remarks
from backend.exchange.importing.planned_images import PlannedImage
from backend.imaging.models import Image
from backend.storage import local_path
from ml.errors import InputError
from ml.formats.marks import FileMarks
from ml.formats.matching import (
    ImageMatcher,
    PointFile,
    best_point_files,
    open_point_file,
    points_differ,
)
from ml.formats.placing import PlacedPoints, place
from ml.formats.read import area_file_of, image_names_for, with_ungradable
from ml.images.read import read_header
from ml.points import Points
from ml.regions import Region

# Coarser than the rounding of ImageJ's single precision, finer than any move by hand.
_SAME_PLACE_PX = 0.01


class PointFileRouter:
    """Finds each point file's image: among this import's first, then among the project's."""

    def __init__(self, *groups: Sequence[PlannedImage]) -> None:
        self._groups = [
            (entries, ImageMatcher((entry.names, entry.folder) for entry in entries))
            for entries in groups
        ]

    def is_named_after_one(self, given: DroppedFile) -> bool:
        names = image_names_for(given.base_name)
        return any(matcher.knows(name) for _, matcher in self._groups for name in names)

    def hand_out(self, given: DroppedFile, remarks: Remarks) -> None:
        for file in open_point_file(given.name, given.path):
            with remarks.catching():
                if not self._give(file):
                    remarks.add(_why_unused(given, file), is_error=_is_faulty_points(given, file))

    def _give(self, file: PointFile) -> bool:
        for entries, matcher in self._groups:
            if found := matcher.match(file):
                entries[found[0]].point_files.append(found[1])
                return True
        return False


def _why_unused(given: DroppedFile, file: PointFile) -> str:
    if isinstance(file.marks, InputError):
        if _is_faulty_points(given, file):
            return str(file.marks)
        return f"{given.base_name}: is not an image, a point file or a table"
    return f"{given.base_name}: matches no image; none is called {file.image_names[-1]}"


def _is_faulty_points(given: DroppedFile, file: PointFile) -> bool:
    """Whether an unreadable file was meant as points, and is not a licence or a note."""
    return isinstance(file.marks, InputError) and given.suffix not in (".txt", ".json", ".xml")


def claimed_area_files(
    entries: Sequence[PlannedImage], area_files: Mapping[str, Path]
) -> set[Path | None]:
    """The files of ungradable areas that lie beside any of the entries' point files."""
    return {
        area_file_of(file.marks, file.name, area_files)
        for entry in entries
        for file in entry.point_files
        if isinstance(file.marks, FileMarks)
    }


def place_points(
    entry: PlannedImage, area_files: Mapping[str, Path], choices: Choices, remarks: Remarks
) -> None:
    """Puts the best of the entry's point files on its image, less the areas beside them."""
    entry.points_refused = True
    chosen: list[PointFile] = []
    with remarks.catching():
        chosen = best_point_files(entry.point_files)
    for file in entry.point_files:
        if isinstance(file.marks, InputError):
            # Cellpose leaves a pickle beside the masks that it saves.
            remarks.add(str(file.marks), is_error=not (chosen and file.name.endswith(".npy")))
        elif chosen and file not in chosen and not _repeats(file.marks, chosen):
            entry.notes.append(f"{file.name} is passed over for {chosen[0].name}.")
    if not (sources := [file.marks for file in chosen if isinstance(file.marks, FileMarks)]):
        return
    convention = choices.convention_of.get(entry.key) or choices.convention
    entry.point_files = chosen
    if choices.checked and all(marks.detected and len(marks.written) for marks in sources):
        entry.notes.append(
            "Every point has a detector's score. Unless a person has checked them, import them "
            "as proposals."
        )
    entry.tool, entry.convention = sources[0].tool, convention or sources[0].convention
    if sources[0].um_per_px:
        entry.facts = replace(entry.facts, um_per_px=sources[0].um_per_px)
    units_per_px = _calibration(entry) if sources[0].calibrated else None
    try:
        with_areas = [
            with_ungradable(marks, file.name, area_files)
            for marks, file in zip(sources, chosen, strict=True)
        ]
        entry.placed = place(
            with_areas, entry.shape, convention=convention, units_per_px=units_per_px
        )
        entry.points_refused = False
    except InputError as error:
        remarks.add(str(error), is_error=True)
        entry.notes.append(f"Its points are not imported. {error}.")
        # The preview draws them as read, so that the lead sees what is wrong.
        with Remarks().catching():
            entry.placed = place(sources, entry.shape, convention=sources[0].convention)


def _repeats(marks: FileMarks, chosen: Sequence[PointFile]) -> bool:
    """Whether a chosen file has the same points, as `detect --combine` gives to every channel."""
    used = (file.marks for file in chosen if isinstance(file.marks, FileMarks))
    return any(not points_differ(marks, each) for each in used)


def _calibration(entry: PlannedImage) -> float | None:
    if entry.existing is None:
        return next(iter(entry.pages.values())).units_per_px
    with local_path(str(entry.existing.channels.all()[0].original.name)) as path:
        return read_header(path).units_per_px


def decide_points(entry: PlannedImage, *, checked: bool) -> None:
    if entry.placed is None or entry.points_refused:
        return
    entry.notes += entry.placed.notes
    image = entry.existing
    with_region = entry.listed or not entry.placed.ungradable.is_whole
    if image and _is_stored(image, entry.placed, checked=checked, with_region=with_region):
        return
    if not checked and not models_may_help(split=entry.facts.split):
        entry.notes.append(
            "Its points are not imported: a test image never starts from another detector's "
            "proposals, which would flatter that detector."
        )
    elif not checked and image and image.reference_id:
        entry.notes.append("Its points are not imported as proposals: it has checked points.")
    else:
        entry.takes_points = True
        if image and image.reference_id:
            entry.notes.append("These points become a new version. Its history keeps the last.")


def _is_stored(image: Image, placed: PlacedPoints, *, checked: bool, with_region: bool) -> bool:
    """Whether the image ever had these points: an old file must undo nobody's corrections."""
    if not checked:
        return any(
            _same(proposal.read_points(), placed.points)
            and (not with_region or proposal.read_region() == placed.ungradable)
            for proposal in image.proposals.filter(origin="imported")
        )
    for data, outlines in image.versions.values_list("points", "region"):
        points, region = Points.from_bytes(data), Region.from_json(outlines)
        if with_region:
            if region == placed.region and _same(points, placed.points):
                return True
        elif _same(points, placed.points) or _same(
            points[region.contains(points.xy, image.shape)], placed.points
        ):
            return True
    return False


def _same(one: Points, other: Points) -> bool:
    if len(one) != len(other) or not len(one):
        return len(one) == len(other)
    first, second = (np.column_stack([each.xy, each.kind]) for each in (one, other))
    return bool(
        KDTree(first).query(second)[0].max() < _SAME_PLACE_PX
        and KDTree(second).query(first)[0].max() < _SAME_PLACE_PX
    )
