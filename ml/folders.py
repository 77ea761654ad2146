"""Folders of images and of point files, as the command line is given them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from ml.detection.modality import contradiction, modality_seen_in
from ml.errors import InputError
from ml.formats.archives import is_clutter
from ml.formats.marks import FileMarks
from ml.formats.matching import ImageMatcher, PointFile, best_point_files, open_point_file
from ml.formats.placing import place
from ml.formats.read import area_files_among, area_files_beside, with_ungradable
from ml.formats.registry import is_point_file
from ml.images.read import IMAGE_SUFFIXES, read_header, read_image
from ml.names import name_key, parse_name, subject_key
from ml.regions import Shape
from ml.samples import Channels, LabelledImage, Modality, shape_of

TAKEN_FOR_SPLIT = "Its name gives no channel, and its pixels look like split detection."


@dataclass(frozen=True)
class Acquisition:
    """The co-registered files of one image. A lone file's name is its stem."""

    name: str
    files: dict[Modality, Path]
    # Nothing names its lone file's modality: the pixels decide, and `files` holds the fallback.
    is_unnamed: bool = False

    @property
    def first_file(self) -> Path:
        return next(iter(self.files.values()))

    def read(self, tell: Callable[[str], object] | None = None) -> Channels:
        """Reads the pixels. `tell` gets a note for a file that looks like another channel."""
        channels = {modality: read_image(path) for modality, path in self.files.items()}
        check_same_size([(self.files[m].name, pixels.shape) for m, pixels in channels.items()])
        for modality, pixels in channels.items():
            if self.is_unnamed:
                return {modality_seen_in(pixels) or modality: pixels}
            name = self.files[modality].name
            if tell and (note := contradiction(name, modality, modality_seen_in(pixels))):
                tell(note)
        return channels


def check_same_size(shapes: Sequence[tuple[str, Shape]]) -> None:
    (first, shape), *others = shapes
    for name, other in others:
        if other != shape:
            raise InputError(
                f"{name}: is {other[1]} x {other[0]} px, but its other channel {first} is "
                f"{shape[1]} x {shape[0]} px; the channels of one image must be the same size"
            )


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


def pair_channels(paths: Sequence[Path], modality: Modality | None = None) -> list[Acquisition]:
    """Groups files into images by their names.

    `modality` overrides what a lone file's name says, and picks one channel of a pair.
    """
    groups: defaultdict[str, list[tuple[Modality | None, Path]]] = defaultdict(list)
    for path in paths:
        facts = parse_name(path.name)
        key = name_key(facts.channel_free) if facts.modality else str(path)
        groups[key].append((facts.modality, path))
    acquisitions = []
    for group in groups.values():
        by_folder = defaultdict(list)
        for named, path in group:
            by_folder[path.parent].append((named, path))
        # Channels may lie in a folder each, unless the same names recur in several folders.
        for files in [group] if _all_differ(group) else by_folder.values():
            for together in [files] if _all_differ(files) else [[file] for file in files]:
                acquisitions.append(_acquisition(dict(together), modality))
    return acquisitions


def _all_differ(files: list[tuple[Modality | None, Path]]) -> bool:
    return len(dict(files)) == len(files)


def _acquisition(files: dict[Modality | None, Path], modality: Modality | None) -> Acquisition:
    (named, path), *others = files.items()
    facts = parse_name(path.name)
    if not others:
        stated = modality or named
        return Acquisition(facts.stem, {stated or Modality.CONFOCAL: path}, is_unnamed=not stated)
    wanted = [modality] if modality in files and modality else list(Modality)
    return Acquisition(facts.channel_free, {each: files[each] for each in wanted if each in files})


def names_of(file_names: Iterable[str]) -> list[str]:
    """Every name by which a point file or a sheet may mean the image of these files."""
    facts = [parse_name(name) for name in file_names]
    return [*(each.stem for each in facts), *(each.channel_free for each in facts)]


def find_marks(acquisitions: Sequence[Acquisition], points: Path) -> list[list[FileMarks]]:
    """For each image, the marks that a file or folder holds for it: empty if there are none.

    Each comes with the ungradable areas that lie beside its file.
    """
    matcher = ImageMatcher(
        (names_of(path.name for path in each.files.values()), each.first_file.parent.as_posix())
        for each in acquisitions
    )
    matched: list[list[PointFile]] = [[] for _ in acquisitions]
    paths = files_in(points)
    area_files = (
        area_files_among((path.as_posix(), path) for path in paths)
        if points.is_dir()
        else area_files_beside(points)
    )
    for path in paths:
        if is_point_file(path.name):
            for file in open_point_file(path.as_posix(), path):
                if found := matcher.match(file):
                    matched[found[0]].append(found[1])
    marks = []
    for files in matched:
        chosen = [
            with_ungradable(file.marks, file.name, area_files)
            for file in best_point_files(files)
            if isinstance(file.marks, FileMarks)
        ]
        for file in files:
            # Cellpose leaves a pickle beside the masks that it saves.
            if isinstance(file.marks, InputError) and not (chosen and file.name.endswith(".npy")):
                raise file.marks
        marks.append(chosen)
    return marks


def load_labelled(
    images: Iterable[Path] | Path,
    points_dir: Path,
    *,
    modality: Modality | None = None,
    tell: Callable[[str], object] | None = None,
) -> list[LabelledImage]:
    """Reads the images that have points, and gives `tell` any notes on their channels.

    Where a name gives no subject, the image's folder stands in.
    """
    acquisitions = pair_channels(find_images(images), modality)
    labelled = []
    spellings: dict[str, str] = {}
    for acquisition, marks in zip(acquisitions, find_marks(acquisitions, points_dir), strict=True):
        if not marks:
            continue
        channels, file = acquisition.read(tell), acquisition.first_file
        if tell and channels.keys() != acquisition.files.keys():
            tell(f"{file.name}: {TAKEN_FOR_SPLIT}")
        placed = place(marks, shape_of(channels), units_per_px=read_header(file).units_per_px)
        facts = parse_name(file.name)
        code = facts.subject or file.resolve().parent.name
        labelled.append(
            LabelledImage(
                name=acquisition.name,
                subject=spellings.setdefault(subject_key(code), code),
                channels=channels,
                points=placed.points,
                region=placed.region,
                kinds=placed.kinds,
                location=facts.location,
                eccentricity_deg=facts.position.eccentricity_deg() if facts.position else None,
            )
        )
    if not labelled:
        raise InputError(f"{points_dir}: holds no point file that is named after any of the images")
    return labelled
