"""Metricks and other MATLAB tools: two bare columns, which Coneloop's reader of columns takes."""

from collections.abc import Container, Sequence
from typing import Any

from numpy.typing import NDArray

from ml.formats.interface import ExportedImage, Files, Format
from ml.formats.marks import Convention
from ml.formats.safe_csv import csv_text
from ml.names import STANDARD_AXIAL_LENGTH_MM, um_per_degree
from ml.points import Kind, Points
from ml.scoring import Grading


def matlab_csv(points: Points) -> str:
    return "".join(f"{x!r},{y!r}\n" for x, y in Convention.XY_FROM_1.from_xy(points.xy).tolist())


def write_coordinates(image: ExportedImage, grading: Grading, pixels: NDArray[Any]) -> Files:
    for kind in grading.kinds:
        # With no header, an empty list could not be told from a damaged file.
        if points := image.points.of_kind(kind):
            yield _coordinates_name(image.stem, kind), matlab_csv(points)


def write_scales(images: Sequence[ExportedImage]) -> Files:
    """Writes the scale table. With no axial length the standard eye's stands in: the scale holds.

    Metricks takes the first row whose identifier is in a file's name, so the longest come first.
    """
    scales = {
        image.stem: (length_mm, um_per_degree(length_mm) / image.facts.um_per_px)
        for image in images
        if image.facts.um_per_px
        for length_mm in [image.facts.axial_length_mm or STANDARD_AXIAL_LENGTH_MM]
    }
    if any(_holds_a_longer_stem(stem, scales) for stem in scales):
        scales = {_coordinates_name(stem, kind): scales[stem] for stem in scales for kind in Kind}
    if scales:
        longest_first = sorted(scales, key=len, reverse=True)
        yield "scale_table.csv", csv_text((name, *scales[name]) for name in longest_first)


def _coordinates_name(stem: str, kind: Kind) -> str:
    return f"{stem}{kind.file_suffix}_coords.csv"


def _holds_a_longer_stem(stem: str, stems: Container[str]) -> bool:
    """Whether no order of stems would do, as when `a_coords.csv` holds the stem `a_c`."""
    return any(
        name[start:end] in stems
        for name in (_coordinates_name(stem, kind) for kind in Kind)
        for end in range(len(stem) + 1, len(name) + 1)
        for start in range(end - len(stem) + 1)
    )


FORMAT = Format(
    "Metricks",
    "_coords.csv files and a scale table",
    name_words=("coords", "coord", "manualcoords", "manualcoord"),
    write_beside=write_coordinates,
    write_for_all=write_scales,
    measures_whole_images=True,
)
