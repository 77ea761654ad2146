"""napari's points layers, saved as CSV."""

from ml.errors import InputError
from ml.formats.columns import header_of_points, kinds_in, numbers_in, point_rows
from ml.formats.interface import Format, OpenedFile
from ml.formats.marks import Convention, FileMarks, written_points
from ml.formats.tables import TABLE_SUFFIXES
from ml.points import Kind, Points


def read(file: OpenedFile) -> list[FileMarks] | None:
    table = file.table
    names, body = header_of_points(table) or ([], [])
    if not {"axis0", "axis1"} <= set(names) or {"x", "y"} <= set(names):
        return None
    if "shapetype" in names:
        raise InputError(f"{table.name}: is a napari shapes layer, not a points layer")
    rows, notes = point_rows(body, names)
    # On a stack the leading axes choose the plane, and the last two are y and x.
    *_, y, x = (names.index(name) for name in sorted(names) if name.startswith("axis"))
    pairs = numbers_in(table, rows, len(names), {"y": y, "x": x})
    points = written_points(table.name, pairs, kind=kinds_in(table, names, rows))
    return [
        FileMarks(table.name, "napari", Convention.YX_FROM_0, points, notes=notes + table.notes)
    ]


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
