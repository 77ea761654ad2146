"""Any point file, recognised by its suffix and its contents."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from defusedxml import DefusedXmlException, ElementTree

from ml import limits
from ml.errors import InputError
from ml.formats import annotators, imagej
from ml.formats.columns import read_columns
from ml.formats.conemapper import read_mat
from ml.formats.damage import decoding
from ml.formats.marks import KIND_WORDS, Convention, FileMarks
from ml.formats.masks import is_mask, read_masks
from ml.formats.placing import PlacedPoints, place
from ml.formats.tables import TABLE_SUFFIXES, parse_table, read_table, read_text
from ml.formats.ungradable import UNGRADABLE_SUFFIX, is_ungradable_file, read_ungradable
from ml.names import image_stem, name_key
from ml.points import Kind, Points
from ml.regions import Shape

_PICKLES = (".npy", ".npz", ".pkl", ".pickle")
POINT_SUFFIXES = (*TABLE_SUFFIXES, ".mat", ".roi", ".zip", ".xml", ".json", *_PICKLES)

_TOOL_WORDS = re.compile(
    r"^(?:cellcounter|results|roiset)[_ -]|\.(?:tiff?|png|jpe?g|bmp)$"
    rf"|(?:[_ -](?:{KIND_WORDS})s?)?"
    r"(?:[_ -](?:coords?|manualcoords?|annotated|(?:cp_)?masks|seg|roiset|rois?|results|points))?$",
    re.IGNORECASE,
)
_KIND_SUFFIX = re.compile(rf"[_ -]({KIND_WORDS})s?(?:_coords|_masks)?$", re.IGNORECASE)


def image_names_for(file_name: str) -> list[str]:
    """The names that a point file's image may have, the likeliest first."""
    stem = Path(file_name).stem
    without_tool = re.sub(r"_(?:coords|manualcoord|annotated|masks)$", "", stem, flags=re.I)
    return list(dict.fromkeys([stem, without_tool, _TOOL_WORDS.sub("", stem)]))


def read_marks(path: Path) -> list[FileMarks]:
    """What the file holds for each image that it covers."""
    suffix = path.suffix.lower()
    if suffix in _PICKLES:
        raise InputError(
            f"{path.name}: is a Python pickle, which could run code when opened; "
            "have Cellpose save <image>_masks.tif instead"
        )
    if suffix == ".mat":
        return [read_mat(path)]
    if suffix in (".roi", ".zip"):
        return [imagej.read_roi(path) if suffix == ".roi" else imagej.read_roi_set(path)]
    if suffix == ".xml":
        return _read_xml(path)
    if suffix == ".json":
        return _read_json(path)
    if is_mask(path.name):
        return [read_masks(path)]
    if suffix == ".xlsx":
        table = read_table(path)
        marks = read_columns(table)
        unread = (f"{path.name}: {table.note}.",) if table.note else ()
        return [replace(marks, notes=marks.notes + unread)]
    text = read_text(path)
    if annotators.EXACT_LINE.search(text[:10_000]):
        return annotators.read_exact(path.name, text)
    return [read_columns(parse_table(path.name, text))]


def as_named(marks: FileMarks, image: str) -> FileMarks:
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


def with_ungradable(marks: FileMarks, name: str, area_files: Mapping[str, Path]) -> FileMarks:
    """Adds the areas of the `<stem>_ungradable.geojson` that lies beside the point file `name`."""
    folder = PurePosixPath(name).parent
    stems = [image_stem(marks.image)] if marks.image else []
    for stem in (*stems, *image_names_for(PurePosixPath(name).name)):
        if path := area_files.get(name_key((folder / f"{stem}{UNGRADABLE_SUFFIX}").as_posix())):
            return replace(marks, ungradable=read_ungradable(path))
    return marks


def read_points(
    path: Path,
    *,
    shape: Shape,
    image: str = "",
    convention: Convention | None = None,
    units_per_px: float | None = None,
) -> PlacedPoints:
    """One image's points. `image` is its file name, needed where the file covers several."""
    found = read_marks(path)
    if len(found) > 1:
        wanted = name_key(image_stem(image))
        found = [marks for marks in found if name_key(image_stem(marks.image)) == wanted]
        if len(found) != 1:
            raise InputError(f"{path.name}: covers several images, and {image} is not one of them")
    marks = with_ungradable(
        as_named(found[0], image_stem(image)), path.as_posix(), area_files_beside(path)
    )
    return place([marks], shape, convention=convention, units_per_px=units_per_px)


def _read_xml(path: Path) -> list[FileMarks]:
    with decoding(path.name, "XML"):
        try:
            root = ElementTree.fromstring(limits.read_table_bytes(path).lstrip())
        except DefusedXmlException:
            raise InputError(f"{path.name}: declares XML entities, which are not allowed") from None
        if root.tag == "annotations":
            return annotators.read_cvat(path.name, root)
        if root.find(".//Marker_Type") is not None:
            return [imagej.read_cell_counter(path.name, root)]
    raise InputError(f"{path.name}: is neither a CVAT nor an ImageJ Cell Counter file")


def _read_json(path: Path) -> list[FileMarks]:
    with decoding(path.name, "COCO keypoints"):
        document = json.loads(read_text(path))
        if isinstance(document, dict) and {"images", "annotations"} <= document.keys():
            return annotators.read_coco(path.name, document)
    raise InputError(f"{path.name}: is not a COCO keypoints file")
