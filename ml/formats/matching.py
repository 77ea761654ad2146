"""Which point files belong to which image."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ml.errors import InputError
from ml.formats.marks import FileMarks
from ml.formats.read import image_names_for, read_marks, with_kind_from_name
from ml.names import image_stem, name_key
from ml.points import Kind


@dataclass(frozen=True, eq=False)
class PointFile:
    """One image's part of a file, or the reason why the file cannot be read."""

    name: str  # with its folders
    marks: FileMarks | InputError

    @property
    def image_names(self) -> list[str]:
        own = image_names_for(PurePosixPath(self.name).name)
        if isinstance(self.marks, FileMarks) and self.marks.image:
            return [image_stem(self.marks.image), *own * (self.marks.tool == "ImageJ Cell Counter")]
        return own


def open_point_file(name: str, path: Path) -> list[PointFile]:
    try:
        return [PointFile(name, marks) for marks in read_marks(path)]
    except InputError as error:
        return [PointFile(name, error)]


class ImageMatcher:
    """Finds a point file's image, by number, from each image's names and folder."""

    def __init__(self, images: Iterable[tuple[Iterable[str], str]]) -> None:
        self._named: defaultdict[str, dict[int, str]] = defaultdict(dict)
        for number, (names, folder) in enumerate(images):
            for name in names:
                self._named[name_key(name)][number] = folder

    def knows(self, name: str) -> bool:
        return name_key(name) in self._named

    def match(self, file: PointFile) -> tuple[int, PointFile] | None:
        for name in file.image_names:
            if not (folders := self._named.get(name_key(name))):
                continue
            # Labs reuse a name such as roi1.tif in every subject's folder.
            stated = file.marks.image if isinstance(file.marks, FileMarks) else ""
            own = {*PurePosixPath(file.name).parent.parts, *PurePosixPath(stated).parent.parts}
            shared = {n: len(own & set(PurePosixPath(each).parts)) for n, each in folders.items()}
            best, *others = (n for n, count in shared.items() if count == max(shared.values()))
            if others:
                raise InputError(f"{file.name}: matches {len(others) + 1} images called {name}")
            if isinstance(file.marks, FileMarks):
                return best, PointFile(file.name, with_kind_from_name(file.marks, name))
            return best, file
        return None


def best_point_files(files: list[PointFile]) -> list[PointFile]:
    """Of one image's readable files, those to use: one for each kind."""
    chosen: list[PointFile] = []
    taken: set[Kind] = set()
    ranked = [(_rank(f.name, f.marks), f, f.marks) for f in files if isinstance(f.marks, FileMarks)]
    for rank, file, marks in sorted(ranked, key=lambda each: each[0]):
        if taken.intersection(marks.kinds):
            continue
        for other_rank, other, rival in ranked:
            if (
                other_rank == rank
                and set(rival.kinds) & set(marks.kinds)
                and points_differ(marks, rival)
            ):
                raise InputError(
                    f"{file.name}: {other.name} holds different points for the same image; "
                    "give only one of them"
                )
        chosen.append(file)
        taken.update(marks.kinds)
    return chosen


def _rank(name: str, marks: FileMarks) -> tuple[bool, bool, bool]:
    """Sorts a grader's marks first, then points before masks, then the confocal channel's."""
    lower = name.lower()
    return (
        "manual" not in lower,
        marks.tool == "Cellpose masks",
        "confocal" not in marks.file.lower(),
    )


def points_differ(one: FileMarks, other: FileMarks) -> bool:
    first, second = (sorted(each.points.xy.round(2).tolist()) for each in (one, other))
    return first != second
