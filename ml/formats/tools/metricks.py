"""Metricks and other MATLAB tools: two bare columns, which Coneloop's reader of columns takes."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from ml.formats.interface import ExportedImage, Files, Format
from ml.formats.marks import Convention
from ml.formats.scales import metricks_table
from ml.points import Points
from ml.scoring import Grading


def matlab_csv(points: Points) -> str:
    return "".join(f"{x!r},{y!r}\n" for x, y in Convention.XY_FROM_1.from_xy(points.xy).tolist())


def write_coordinates(image: ExportedImage, grading: Grading, pixels: NDArray[Any]) -> Files:
    for kind in grading.kinds:
        # With no header, an empty list could not be told from a damaged file.
        if points := image.points.of_kind(kind):
            yield f"{image.stem}{kind.file_suffix}_coords.csv", matlab_csv(points)


def write_scales(images: Sequence[ExportedImage]) -> Files:
    if scales := metricks_table((image.stem, image.facts) for image in images):
        yield "scale_table.csv", scales


FORMAT = Format(
    "Metricks",
    "_coords.csv files and a scale table",
    name_words=("coords", "coord", "manualcoords", "manualcoord"),
    write_beside=write_coordinates,
    write_for_all=write_scales,
)
