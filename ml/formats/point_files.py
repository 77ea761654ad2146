"""Giving point files to their images, and choosing among those of one image."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from ml.errors import InputError
from ml.formats.conversion import Canvas
from ml.formats.marks import FileMarks
from ml.formats.matching import Candidate, Matcher
from ml.formats.placing import PlacedPoints, Reading, place
from ml.formats.read import (
    area_file_of,
    area_files_beside,
    image_names_for,
    read_marks,
    with_kind_from_name,
)
from ml.formats.ungradable import read_ungradable
from ml.formats.whereabouts import Whereabouts
from ml.names import image_stem, names_of
from ml.points import Kind
from ml.questions import Answers


class UnmatchedError(InputError):
    """A point file that is for none of the images."""


@dataclass(frozen=True, eq=False)
class PointFile:
    """One image's part of a file, or the reason why the file cannot be read."""

    name: str  # with its folders
    marks: FileMarks | InputError
    where: Whereabouts = field(default_factory=Whereabouts)

    @property
    def base_name(self) -> str:
        return PurePosixPath(self.name).name

    @property
    def image_names(self) -> list[str]:
        own = image_names_for(self.base_name)
        if isinstance(self.marks, FileMarks) and self.marks.image:
            # ImageJ gives the title of a window, which need not be a file's name.
            return [image_stem(self.marks.image), *own * self.marks.tool.startswith("ImageJ")]
        return own


def open_point_file(name: str, path: Path, where: Whereabouts, answers: Answers) -> list[PointFile]:
    try:
        return [PointFile(name, marks, where) for marks in read_marks(path, answers)]
    except InputError as error:
        return [PointFile(name, error, where)]


def image_of(file: PointFile, matcher: Matcher) -> tuple[int, PointFile]:
    """The number of the file's image, and the file with the kind that its name gives."""
    marks, where, page = file.marks, file.where, None
    if isinstance(marks, FileMarks):
        where = where.below(*marks.folders, *Whereabouts.of(marks.image).folders)
        page = marks.page
    match = matcher.match(file.image_names, where, page=page)
    name = next(filter(matcher.knows, file.image_names), file.image_names[-1])
    if not match.numbers:
        cause = match.why_not or f"none is called {name}"
        raise UnmatchedError(f"{file.base_name}: matches no image; {cause}")
    if len(match.numbers) > 1:
        raise InputError(
            f"{file.base_name}: matches {len(match.numbers)} images called {name}; put it in the "
            "folder of its own, or name it after its page"
        )
    if isinstance(marks, FileMarks):
        file = replace(file, marks=with_kind_from_name(marks, name))
    return match.numbers[0], file


@dataclass(frozen=True)
class Chosen:
    """Of one image's point files, those to use, with the ungradable areas beside them."""

    sources: list[FileMarks]
    notes: list[str]  # on what is passed over


def choose_marks(
    files: Sequence[PointFile], area_files: Mapping[str, Path], *, as_checked: bool = False
) -> Chosen:
    """Chooses one readable file for each kind. Equals that differ are an error."""
    ranked = [(_rank(f, f.marks), f, f.marks) for f in files if isinstance(f.marks, FileMarks)]
    ranked.sort(key=lambda each: each[0])
    sources: list[FileMarks] = []
    passed_over, taken = [], set[Kind]()
    for rank, file, marks in ranked:
        is_lesser = bool(sources) and marks.detected > sources[0].detected and not as_checked
        if taken.intersection(marks.kinds) or is_lesser:
            passed_over.append((file, marks))
            continue
        for other_rank, other, rival in ranked:
            if other_rank == rank and {*rival.kinds} & {*marks.kinds} and _differ(marks, rival):
                raise _rivalry(file, other)
        path = area_file_of(marks, file.name, area_files)
        sources.append(replace(marks, ungradable=read_ungradable(path)) if path else marks)
        taken.update(marks.kinds)
    notes = []
    used = [each.ungradable.path.read_bytes() for each in sources if each.ungradable]
    for file, marks in passed_over:
        # `detect --combine` gives the same points and areas to every channel.
        if all(_differ(marks, each) for each in sources):
            name = "/".join([*file.where.folders[-1:], file.base_name])
            notes.append(f"{name} is passed over for {sources[0].file}.")
        if (path := area_file_of(marks, file.name, area_files)) and path.read_bytes() not in used:
            notes.append(
                f"{path.name} is not used, since the points are those of {sources[0].file}."
            )
    return Chosen(sources, notes)


def is_fault(file: PointFile, chosen: Chosen) -> bool:
    """Whether it matters that a file is unreadable: Cellpose leaves a pickle beside its masks."""
    return not (chosen.sources and file.name.endswith(".npy"))


def _rank(file: PointFile, marks: FileMarks) -> tuple[bool, ...]:
    """Sorts a grader's marks first, then points before masks, then the confocal channel's."""
    return (
        marks.detected,
        not len(marks.written) and not marks.detected,
        "manual" not in file.name.lower(),
        marks.tool == "Cellpose masks",
        "confocal" not in (marks.image or marks.file).lower(),
    )


def _differ(one: FileMarks, other: FileMarks) -> bool:
    if one is other:
        return False
    first, second = (sorted(each.points.xy.round(2).tolist()) for each in (one, other))
    return first != second


def _rivalry(file: PointFile, other: PointFile) -> InputError:
    if (file.name, file.where) == (other.name, other.where):
        return InputError(
            f"{file.base_name}: holds the points of several frames or images, and they match only "
            "one; import a stack's pages as separate images, or keep one set of points"
        )
    return InputError(
        f"{file.name}: {other.name} holds different points for the same image; "
        "give only one of them"
    )


def read_points(
    path: Path, canvas: Canvas, reading: Reading | None = None, *, image: str = ""
) -> PlacedPoints:
    """Reads and places one image's points, less the ungradable areas that lie beside the file.

    `image` is its path, needed where the file covers several.
    """
    reading = reading or Reading()
    found = read_marks(path, reading.answers)
    files = [PointFile(path.as_posix(), with_kind_from_name(m, image_stem(image))) for m in found]
    if len({(marks.image, marks.folders) for marks in found}) > 1:
        matcher = Matcher([Candidate(names_of([image]), [Whereabouts.of(image)])])
        files = [file for file in files if _is_for_one_of(file, matcher)]
        if not files:
            name = PurePosixPath(image).name
            raise InputError(f"{path.name}: covers several images, and {name} is not one of them")
    chosen = choose_marks(files, area_files_beside(path), as_checked=reading.as_checked)
    placed = place(chosen.sources, canvas, reading)
    return replace(placed, notes=(*chosen.notes, *placed.notes))


def _is_for_one_of(file: PointFile, matcher: Matcher) -> bool:
    try:
        image_of(file, matcher)
    except UnmatchedError:
        return False
    return True
