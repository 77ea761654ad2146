"""Coneloop's own CSV, and any other list of points in columns. The backend writes its zip."""

from dataclasses import replace

from ml.formats.columns import read_columns
from ml.formats.interface import Format, OpenedFile
from ml.formats.marks import FileMarks
from ml.formats.tables import TABLE_SUFFIXES


def read(file: OpenedFile) -> list[FileMarks]:
    found = read_columns(file.table, file.answers)
    return [replace(marks, notes=marks.notes + file.table.notes) for marks in found]


FORMAT = Format(
    "Coneloop",
    "Originals, points, masks and a manifest",
    endings=TABLE_SUFFIXES,
    read=read,
    is_fallback=True,
    name_words=("points", "xy"),
)
