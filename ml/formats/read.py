"""Any point file, recognised by its suffix and its contents."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ml.errors import InputError, decoding
from ml.formats.interface import OpenedFile
from ml.formats.marks import KIND_WORDS, Convention, FileMarks
from ml.formats.placing import PlacedPoints, place
from ml.formats.registry import FORMATS, readers_of
from ml.formats.ungradable import UNGRADABLE_SUFFIX, is_ungradable_file, read_ungradable
from ml.names import image_stem, name_key
from ml.points import Kind, Points
from ml.regions import Shape

_NAME_WORDS = "|".join(word for each in FORMATS.values() for word in each.name_words)
_TOOL_WORDS = re.compile(
    r"^(?:cellcounter|results|roiset)[_ -]|\.(?:tiff?|png|jpe?g|bmp)$"
    rf"|(?:[_ -](?:{KIND_WORDS})s?)?(?:[_ -](?:{_NAME_WORDS}))?$",
    re.IGNORECASE,
)
_KIND_SUFFIX = re.compile(rf"[_ -]({KIND_WORDS})s?(?:[_ -](?:{_NAME_WORDS}))?$", re.IGNORECASE)


def image_names_for(file_name: str) -> list[str]:
    """The names that a point file's image may have, the likeliest first."""
    stem = Path(file_name).stem
    without_tool = re.sub(rf"_(?:{_NAME_WORDS})$", "", stem, flags=re.IGNORECASE)
    return list(dict.fromkeys([stem, without_tool, _TOOL_WORDS.sub("", stem)]))


def read_marks(path: Path) -> list[FileMarks]:
    """Reads what the file holds for each image that it covers."""
    file = OpenedFile(path)
    # A file that is named on the command line may be a list of points under any suffix.
    readers = readers_of(path.name) or readers_of(f"{path.name}.txt")
    for each in readers:
        with decoding(path.name, f"a file of {each.title}"):
            if (found := each.read(file)) is not None:
                return found
    raise InputError(f"{path.name}: is not a {' or '.join(each.title for each in readers)} file")


def with_kind_from_name(marks: FileMarks, image: str) -> FileMarks:
    """Gives marks the kind that their file is named for, as in `<image>_rods_coords.csv`."""
    added = name_key(Path(marks.file).stem).removeprefix(name_key(image))
    named = _KIND_SUFFIX.fullmatch(added)
    if marks.image or not named or marks.kinds != (Kind.CONE,):
        return marks
    records = marks.written.records.copy()
    records["kind"] = Kind[named[1].upper()]
    return replace(marks, written=Points(records))


def area_files_beside(path: Path) -> dict[str, Path]:
    """The files of ungradable areas in a file's folder, as `with_ungradable` takes them."""
    return area_files_among((file.as_posix(), file) for file in path.parent.iterdir())


def area_files_among(files: Iterable[tuple[str, Path]]) -> dict[str, Path]:
    """Picks the files of ungradable areas from names, with their folders, and where each lies."""
    return {name_key(name): path for name, path in files if is_ungradable_file(name)}


def area_file_of(marks: FileMarks, name: str, area_files: Mapping[str, Path]) -> Path | None:
    """The `<stem>_ungradable.geojson` that lies beside the point file `name`, if any."""
    folder = PurePosixPath(name).parent
    stems = [image_stem(marks.image)] if marks.image else []
    for stem in (*stems, *image_names_for(PurePosixPath(name).name)):
        if path := area_files.get(name_key((folder / f"{stem}{UNGRADABLE_SUFFIX}").as_posix())):
            return path
    return None


def with_ungradable(marks: FileMarks, name: str, area_files: Mapping[str, Path]) -> FileMarks:
    """Gives the marks of the point file `name` the ungradable areas that lie beside it."""
    path = area_file_of(marks, name, area_files)
    return replace(marks, ungradable=read_ungradable(path)) if path else marks


def read_points(
    path: Path,
    *,
    shape: Shape,
    image: str = "",
    convention: Convention | None = None,
    units_per_px: float | None = None,
) -> PlacedPoints:
    """Reads and places one image's points, less the ungradable areas that lie beside the file.

    `image` is its file name, needed where the file covers several.
    """
    found = read_marks(path)
    if len(found) > 1:
        wanted = name_key(image_stem(image))
        found = [marks for marks in found if name_key(image_stem(marks.image)) == wanted]
        if len(found) != 1:
            raise InputError(f"{path.name}: covers several images, and {image} is not one of them")
    marks = with_ungradable(
        with_kind_from_name(found[0], image_stem(image)), path.as_posix(), area_files_beside(path)
    )
    return place([marks], shape, convention=convention, units_per_px=units_per_px)
