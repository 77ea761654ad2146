"""EXACT's lists of boxes: a line of image, type and box for each point."""

import json
from collections.abc import Iterable, Iterator
from itertools import dropwhile

from ml.formats.interface import ExportedImage, Format, OpenedFile, annotation_files
from ml.formats.labels import BOX_RADIUS_PX, LabelledPoints, labelled
from ml.formats.marks import Convention, FileMarks
from ml.formats.tables import Row

_NO_POINTS = "not in image"


def read(file: OpenedFile) -> list[FileMarks] | None:
    rows = list(dropwhile(lambda row: not _is_exacts(row), file.table.rows[:20]))
    if not rows:
        return None
    gathered = LabelledPoints()
    for row in file.table.rows:
        if row.line < rows[0].line or len(row.cells) < 2 or _says_no_points(row):
            continue
        try:
            image, label, vector = row.cells[:3]
            box = json.loads(vector)
            x, y = ((float(box[f"{axis}1"]) + float(box[f"{axis}2"])) / 2 for axis in "xy")
        except (ValueError, KeyError, TypeError):
            raise file.table.error(row, "is not image|type|{box}|") from None
        if "x3" in box:
            gathered.others[image] += 1
        else:
            gathered.rows.append((image, label, x, y))
    return gathered.marks(file, "EXACT", Convention.XY_FROM_CORNER)


def _is_exacts(row: Row) -> bool:
    return row.cell(2).startswith("{") or _says_no_points(row)


def _says_no_points(row: Row) -> bool:
    return _NO_POINTS in map(str.lower, row.cells[1:])


def exact_lines(images: Iterable[ExportedImage]) -> Iterator[str]:
    """Writes a box around each point. Its corners are whole, so centres keep half a pixel."""
    for image in images:
        for kind, x, y in labelled(image.points, Convention.XY_FROM_CORNER):
            (x1, x2), (y1, y2) = (_box_sides(centre) for centre in (x, y))
            box = json.dumps({"x1": x1, "y1": y1, "x2": x2, "y2": y2}, separators=(",", ":"))
            yield f"{image.file_name}|{kind.label}|{box}|\n"


def _box_sides(centre: float) -> tuple[int, int]:
    twice = round(2 * centre)
    low = max(0, twice // 2 - BOX_RADIUS_PX)
    return low, twice - low


FORMAT = Format(
    "EXACT",
    "One list of boxes, to the half pixel",
    endings=(".txt", ".csv", ".tsv"),
    read=read,
    write_for_all=annotation_files(".txt", exact_lines),
)
