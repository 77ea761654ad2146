"""Folders of images and of point files, as the command line is given them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from ml.acquisitions import Acquisition, full_path, pair_channels, whereabouts_of
from ml.errors import InputError
from ml.formats.archives import is_clutter
from ml.formats.conversion import Canvas
from ml.formats.facts import Facts
from ml.formats.marks import FileMarks, kinds_in
from ml.formats.matching import Candidate, Matcher
from ml.formats.placing import PlacedPoints, Reading, place
from ml.formats.point_files import (
    PointFile,
    UnmatchedError,
    choose_marks,
    image_of,
    is_fault,
    open_point_file,
)
from ml.formats.read import area_files_among, area_files_beside, points_within
from ml.formats.registry import is_point_file
from ml.images.read import IMAGE_SUFFIXES, read_header
from ml.names import names_of, parse_name, subject_key
from ml.questions import OpenQuestionError
from ml.samples import Channels, LabelledImage, Modality, shape_of

Tell = Callable[[str], object]


def files_in(path: Path) -> list[Path]:
    """The file itself, or every file in the folder and below it."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.is_file() and not is_clutter(file.relative_to(path).as_posix())
    )


def is_image(name: str) -> bool:
    return PurePath(name).suffix.lower() in IMAGE_SUFFIXES and not is_point_file(name)


def find_images(paths: Iterable[Path] | Path) -> list[Path]:
    found = []
    for path in [paths] if isinstance(paths, Path) else paths:
        images = [file for file in files_in(path) if file == path or is_image(file.name)]
        if not images:
            raise InputError(f"{path}: holds no TIFF, PNG, JPEG or BMP images")
        found += images
    return list(dict.fromkeys(found))


def subject_of(file: Path) -> str:
    """The subject that a name gives, or else the nearest folder that is no visit's or eye's."""
    return parse_name(file.name).subject or whereabouts_of(file).owners_folder


def canvas_of(file: Path, channels: Channels, um_per_px: float | None = None) -> Canvas:
    header = read_header(file)
    return Canvas(shape_of(channels), channels, header.units_per_px, um_per_px or header.um_per_px)


@dataclass
class FoundMarks:
    """What a file or folder holds for each image: nothing, or the marks of one or more kinds."""

    by_image: list[list[FileMarks]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on the files that are not used


def find_marks(
    acquisitions: Sequence[Acquisition],
    points: Path,
    reading: Reading | None = None,
    *,
    detections: bool = False,
) -> FoundMarks:
    """Finds each image's marks, with the ungradable areas that lie beside their file.

    A grader's file is preferred to a detector's, unless it is `detections` that are wanted.
    """
    reading, found = reading or Reading(), FoundMarks()
    paths = files_in(points)
    area_files = (
        area_files_among((path.as_posix(), path) for path in paths)
        if points.is_dir()
        else area_files_beside(points)
    )
    matched = _matched(acquisitions, points, paths, reading, found.notes)
    for acquisition, own in zip(acquisitions, matched, strict=True):
        detected = [f for f in own if isinstance(f.marks, FileMarks) and f.marks.detected]
        files = (detected if detections else []) or own
        chosen = choose_marks(files, area_files, as_checked=reading.as_checked)
        for file in files:
            if isinstance(file.marks, InputError) and is_fault(file, chosen):
                raise file.marks
        found.by_image.append(chosen.sources)
        found.notes += [f"{acquisition.name}: {note}" for note in chosen.notes]
    return found


def _matched(
    acquisitions: Sequence[Acquisition],
    root: Path,
    paths: Sequence[Path],
    reading: Reading,
    notes: list[str],
) -> list[list[PointFile]]:
    matcher = Matcher(candidates_of(acquisitions))
    matched: list[list[PointFile]] = [[] for _ in acquisitions]
    named, unmatched = len(full_path(root).parts) - (not root.is_dir()), []

    def opened(path: Path) -> list[PointFile]:
        where = whereabouts_of(path, named=named)
        return open_point_file(path.as_posix(), path, where, reading.answers)

    for file in (file for path in paths if is_point_file(path.name) for file in opened(path)):
        if isinstance(file.marks, OpenQuestionError):
            raise file.marks
        try:
            number, own = image_of(file, matcher)
            matched[number].append(own)
        except UnmatchedError as error:
            unmatched += [str(error)] * isinstance(file.marks, FileMarks)
    given = {*paths}
    for acquisition, files in zip(acquisitions, matched, strict=True):
        image = acquisition.first_file
        if not files and image in given and points_within(image.name, read_header(image)):
            files += opened(image)
    if unmatched:
        notes.append(f"Point files not used: {len(unmatched):,}, such as {unmatched[0]}.")
    return matched


def candidates_of(acquisitions: Sequence[Acquisition]) -> Iterator[Candidate]:
    unnamed = [each.first_file for each in acquisitions if not parse_name(each.name).subject]
    # Folders are known to be subjects only where there are several.
    by_folder = {*unnamed} if len({*map(subject_of, unnamed)}) > 1 else set()
    for each in acquisitions:
        files = list(dict.fromkeys(each.files.values()))
        yield Candidate(
            names_of(path.name for path in files),
            [whereabouts_of(path) for path in files],
            Facts(subject=subject_of(files[0]) if files[0] in by_folder else None),
        )


def gradings(
    acquisitions: Sequence[Acquisition],
    points: Path,
    reading: Reading,
    tell: Tell,
    modality: Modality | None = None,
) -> Iterator[tuple[Acquisition, Canvas, PlacedPoints]]:
    """Each image that someone has graded. It is an error if there is none."""
    found = find_marks(acquisitions, points, reading)
    causes, notes = [], found.notes
    is_any_graded = False
    for acquisition, marks in zip(acquisitions, found.by_image, strict=True):
        if not marks:
            continue
        opened = acquisition.showing(kinds_in(marks)).opened(reading.answers)
        if opened.pages and modality and modality in opened.files:
            opened = opened.only([modality])
        canvas = canvas_of(opened.first_file, opened.read(notes.append))
        placed = place(marks, canvas, reading)
        if placed.is_grading:
            is_any_graded = True
            yield acquisition, canvas, placed
        else:
            cause = (
                placed.too_few or f"{marks[0].file} is a detector's output, which nobody checked."
            )
            causes.append(f"{cause} To use it all the same, say --as-checked.")
    if not is_any_graded:
        lacking = f"{points}: holds no point file that is named after any of the images"
        raise InputError(causes[0] if causes else ". ".join([lacking, *notes[:1]]))
    for note in (*notes, *causes):
        tell(note)


def load_labelled(
    images: Iterable[Path] | Path,
    points_dir: Path,
    *,
    modality: Modality | None = None,
    reading: Reading | None = None,
    tell: Tell = lambda note: None,
) -> list[LabelledImage]:
    """Reads the images that have checked points, and gives `tell` any notes on their files."""
    acquisitions = pair_channels(find_images(images), modality)
    labelled = []
    spellings: dict[str, str] = {}
    graded = gradings(acquisitions, points_dir, reading or Reading(), tell, modality)
    for acquisition, canvas, placed in graded:
        facts, code = parse_name(acquisition.first_file.name), subject_of(acquisition.first_file)
        labelled.append(
            LabelledImage(
                name=acquisition.name,
                subject=spellings.setdefault(subject_key(code), code),
                channels=canvas.channels,
                points=placed.points,
                region=placed.region,
                kinds=placed.kinds,
                location=facts.location,
                eccentricity_deg=facts.position.eccentricity_deg() if facts.position else None,
            )
        )
    return labelled
