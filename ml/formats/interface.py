"""What a point format offers, and what its reader and its writers are given."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree
from numpy.typing import NDArray

from ml import limits
from ml.errors import InputError, decoding
from ml.formats.facts import Facts
from ml.formats.marks import FileMarks
from ml.formats.tables import Table, parse_table, read_table, read_text
from ml.names import UNCHECKED_SUFFIX
from ml.points import Points
from ml.questions import Answers
from ml.regions import Shape
from ml.scoring import Grading

# Each file's name, and its content whole or in pieces.
Files = Iterable[tuple[str, bytes | str | Iterable[str]]]


class OpenedFile:
    """A file to be read. It is parsed at most once, however many formats look at it."""

    def __init__(self, path: Path, answers: Answers) -> None:
        self.path, self.name, self.suffix = path, path.name, path.suffix.lower()
        self.answers = answers  # to what the file leaves open, such as what its labels mean

    @cached_property
    def text(self) -> str:
        return read_text(self.path)

    @cached_property
    def table(self) -> Table:
        return (
            read_table(self.path) if self.suffix == ".xlsx" else parse_table(self.name, self.text)
        )

    @cached_property
    def json(self) -> Any:
        with decoding(self.name, "JSON"):
            return json.loads(self.text)

    @cached_property
    def xml(self) -> Element:
        with decoding(self.name, "XML"):
            try:
                return ElementTree.fromstring(limits.read_table_bytes(self.path).lstrip())
            except DefusedXmlException:
                raise InputError(
                    f"{self.name}: declares XML entities, which are not allowed"
                ) from None


@dataclass(frozen=True, eq=False)
class ExportedImage:
    """An image file of an export. Only the first channel of a checked image has the grading."""

    stem: str
    shape: Shape
    facts: Facts
    grading: Grading | None
    is_unchecked: bool = False  # its points are a detector's proposal

    @property
    def file_name(self) -> str:
        return f"{self.stem}.tif"

    @property
    def points(self) -> Points:
        """Those that were checked: no other tool's format has a graded region."""
        if self.grading is None:
            return Points.empty()
        return self.grading.points[self.grading.is_graded(self.shape)]


def annotation_files(
    suffix: str, lines: Callable[[Iterable[ExportedImage]], Iterable[str]]
) -> Callable[[Sequence[ExportedImage]], Files]:
    """Writes one file with all checked points, and another with any unchecked ones."""

    def write(images: Sequence[ExportedImage]) -> Files:
        yield f"annotations{suffix}", lines(i for i in images if i.grading and not i.is_unchecked)
        if unchecked := [image for image in images if image.grading and image.is_unchecked]:
            yield f"annotations{UNCHECKED_SUFFIX}{suffix}", lines(unchecked)

    return write


@dataclass(frozen=True)
class Format:
    """A tool's point files. The name of its module is its name in `coneloop export --format`."""

    title: str
    about: str  # on the Export page
    # How the names of its files end, in lower case, and what reads one: None if it is another's.
    endings: tuple[str, ...] = ()
    read: Callable[[OpenedFile], list[FileMarks] | None] = lambda file: None
    is_fallback: bool = False  # it is asked last
    # What its files add to their image's name, such as "coords" in `<image>_coords.csv`.
    name_words: tuple[str, ...] = ()
    # Files to lie beside each checked image, given its pixels, and files for the whole export. A
    # format that has both gets the gradings only in the first.
    write_beside: Callable[[ExportedImage, Grading, NDArray[Any]], Files] | None = None
    write_for_all: Callable[[Sequence[ExportedImage]], Files] | None = None
    # The tool learns from every pixel that it gets, so it gets only checked ones, of one channel.
    only_checked_pixels: bool = False
    # The tool measures all of each image in a folder, with the first scale whose name fits. So it
    # gets a rectangle that was wholly graded, and images without a scale in another folder.
    measures_whole_images: bool = False
