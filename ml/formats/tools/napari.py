"""napari's points layers, saved as CSV."""

from dataclasses import replace

from ml.errors import InputError
from ml.formats.columns import read_with_header
from ml.formats.interface import Format, OpenedFile
from ml.formats.marks import Convention, FileMarks
from ml.formats.point_headers import header_of_points
from ml.formats.tables import TABLE_SUFFIXES
from ml.points import Kind, Points


def read(file: OpenedFile) -> list[FileMarks] | None:
    table = file.table
    header = header_of_points(table)
    if header is None or not header.is_napari:
        return None
    if "shapetype" in header.names:
        raise InputError(f"{table.name}: is a napari shapes layer, not a points layer")
    found = read_with_header(table, header, file.answers)
    return [replace(marks, tool="napari", notes=marks.notes + table.notes) for marks in found]


def napari_csv(points: Points) -> str:
    rows = zip(Convention.YX_FROM_0.from_xy(points.xy).tolist(), points.kind.tolist(), strict=True)
    return "index,axis-0,axis-1,kind\n" + "".join(
        f"{index},{y!r},{x!r},{Kind(kind).label}\n" for index, ((y, x), kind) in enumerate(rows)
    )


FORMAT = Format(
    "napari",
    "A points layer for each image",
    endings=TABLE_SUFFIXES,
    read=read,
    write_beside=lambda image, *_: [(f"{image.stem}.csv", napari_csv(image.points))],
)
