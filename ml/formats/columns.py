"""Points in columns: Coneloop, the MATLAB family, NIH ConeDetectionML and ImageJ results."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from ml.errors import InputError
from ml.formats.marks import (
    KIND_LIST,
    Convention,
    FileMarks,
    kind_named,
    kinds_of_labels,
    written_points,
)
from ml.formats.tables import Row, Table, excerpt, heading, is_number
from ml.points import MAX_ID, Kind, Points, Source

_NIH_COMMENTS = ("#frame", "#meta", "#unchecked", "#del")
_AXES = {
    axis: [axis + ending for ending in ("", "px", "pixel", "pixels", "coord", "coordinate", "m")]
    for axis in "xy"
}
# ImageJ's Summarize, or a hand in a spreadsheet, adds such rows below the points.
_SUMMARIES = {"mean", "sd", "min", "max", "average", "median", "sum", "total"}
_NOT_PIXEL_AXES = {"row", "col", "column", "xum", "xmm", "xdeg", "xmicron", "xmicrons"}


def read_columns(table: Table, *, ungraded_too: bool = False) -> FileMarks:
    """Reads a list of points, less those that our own export says nobody checked."""
    if not (header := header_of_points(table)):
        return _headerless(table)
    names, body = header
    x, y = (_column(names, _AXES[axis]) for axis in "xy")
    if x is None or y is None:
        raise InputError(f"{table.name}: the columns must be called x and y, and hold pixels")
    rows, notes = point_rows(body, names, None if ungraded_too else _column(names, ["graded"]))
    marks = _with_header(table, names, rows, x, y)
    return replace(marks, notes=(*marks.notes, *notes))


def header_of_points(table: Table) -> tuple[list[str], Sequence[Row]] | None:
    """The headings of the row that names the coordinates, and the rows below it."""
    for index, row in enumerate(table.rows):
        if all(map(is_number, row.cells[:2])) and len(row.cells) > 1:
            break
        names = [heading(cell) for cell in row.cells]
        if _names_coordinates(set(names)):
            return names, table.rows[index + 1 :]
        if _NOT_PIXEL_AXES.intersection(names):
            raise table.error(row, "the columns must be called x and y, and hold pixels")
    return None


def point_rows(
    body: Sequence[Row], names: list[str], graded: int | None = None
) -> tuple[list[Row], tuple[str, ...]]:
    """The rows that are points, and a note for each sort of row that is left out."""
    points = [row for row in body if not _is_summary(row)]
    rows = [row for row in points if row.cell(graded) != "0"]
    left_out = {"Summary rows": len(body) - len(points), "Ungraded points": len(points) - len(rows)}
    notes = tuple(f"{what} left out: {n:,}." for what, n in left_out.items() if n)
    # Files that were joined repeat their header.
    return [r for r in rows if is_number(r.cells[0]) or list(map(heading, r.cells)) != names], notes


def _is_summary(row: Row) -> bool:
    """Whether it is a row of means or totals. A header may say Mean too, but has no numbers."""
    return not _SUMMARIES.isdisjoint(map(str.lower, row.cells[:2])) and is_number(row.cells[-1])


def has_point_header(table: Table) -> bool:
    return any(_names_coordinates({*map(heading, row.cells)}) for row in table.rows[:20])


def _names_coordinates(names: set[str]) -> bool:
    return {"axis0", "axis1"} <= names or all(names.intersection(_AXES[axis]) for axis in "xy")


def _column(names: Sequence[str], spellings: Sequence[str]) -> int | None:
    return next((names.index(each) for each in spellings if each in names), None)


def numbers_in(
    table: Table, rows: Sequence[Row], width: int, columns: dict[str, int]
) -> list[float]:
    numbers = []
    for row in rows:
        table.check_width(row, width)
        numbers += [table.number(row, column, axis) for axis, column in columns.items()]
    return numbers


def _with_header(table: Table, names: list[str], rows: Sequence[Row], x: int, y: int) -> FileMarks:
    pairs = numbers_in(table, rows, len(names), {"x": x, "y": y})
    if "kind" in names or len(names) == 2 or "score" in names:
        points = written_points(
            table.name, pairs, kind=kinds_in(table, names, rows), score=_scores(table, names, rows)
        )
        if {"graded", "id", "source"} <= set(names):
            _restore_identity(points, names, rows)
        # An export keeps the detector's scores too, but says which points were graded.
        detected = "graded" not in names and bool(np.isfinite(points.score).all())
        return FileMarks(table.name, "Coneloop", Convention.XY_FROM_0, points, detected=detected)
    label = _column(names, ["counter", "type", "class"])
    kinds, notes = kinds_of_labels(table.name, [row.cell(label) for row in rows])
    points = written_points(table.name, pairs, kind=kinds)
    return FileMarks(
        table.name, "ImageJ results", Convention.XY_FROM_0, points, calibrated=True, notes=notes
    )


def _restore_identity(points: Points, names: list[str], rows: Sequence[Row]) -> None:
    """Gives an export's points their ids and sources. Rows that were added by hand get new ones."""
    id_column, source_column = names.index("id"), names.index("source")
    sources = {each.name.lower(): each for each in Source}
    points.source[:] = [
        sources.get(row.cell(source_column).lower(), Source.IMPORTED) for row in rows
    ]
    rows_by_id: dict[int, int] = {}
    for index, row in enumerate(rows):
        # A spreadsheet or pandas may have given whole numbers a decimal point.
        whole = re.fullmatch(r"(\d{1,16})(?:[.,]0+)?", row.cell(id_column))
        if whole and int(whole[1]) <= MAX_ID:
            rows_by_id.setdefault(int(whole[1]), index)
    points.ids[:] = list(islice((id_ for id_ in count(1) if id_ not in rows_by_id), len(rows)))
    points.ids[list(rows_by_id.values())] = list(rows_by_id)


def kinds_in(table: Table, names: list[str], rows: Sequence[Row]) -> list[Kind] | Kind:
    if "kind" not in names:
        return Kind.CONE
    column = names.index("kind")
    named = {cell: kind_named(cell) for cell in {row.cell(column) for row in rows}}
    if set(named) == {""}:
        return Kind.CONE
    kinds = []
    for row in rows:
        if (kind := named[row.cell(column)]) is None:
            raise table.error(row, f"the kind “{excerpt(row.cell(column))}” is not {KIND_LIST}")
        kinds.append(kind)
    return kinds


def _scores(table: Table, names: list[str], rows: Sequence[Row]) -> list[float] | float:
    if "score" not in names:
        return np.nan
    column = names.index("score")
    return [
        table.number(row, column, "the score") if row.cell(column)[-1:].isdecimal() else np.nan
        for row in rows
    ]


def _headerless(table: Table) -> FileMarks:
    is_nih = any(
        comment.lstrip('"').lower().startswith(_NIH_COMMENTS) for comment in table.comments
    )
    start = next(
        (n for n, row in enumerate(table.rows) if any(map(is_number, row.cells[:1]))), None
    )
    if start is None and not is_nih:
        cause = "has no rows of x and y" if table.rows else "is empty"
        raise InputError(f"{table.name}: {cause}")
    titles, rows = table.rows[:start], table.rows[start:] if start is not None else []
    if rows and len(rows[0].cells) > 2 and not _may_hold_decimal_commas(table, rows[0]):
        raise table.error(rows[0], "has more than two columns; add a header that names x and y")
    points = written_points(table.name, numbers_in(table, rows, 2, {"x": 0, "y": 1}))
    notes = tuple(f"Line {r.line} is read as a title: {excerpt(' '.join(r.cells))}" for r in titles)
    if is_nih:
        return FileMarks(
            table.name, "NIH ConeDetectionML", Convention.XY_FROM_0, points, notes=notes
        )
    return FileMarks(table.name, "MATLAB", Convention.XY_FROM_1, points, notes=notes[:3])


def _may_hold_decimal_commas(table: Table, row: Row) -> bool:
    return table.delimiter == "," and all(cell.lstrip("-").isdecimal() for cell in row.cells)


def coneloop_csv(points: Points, *, graded: NDArray[np.bool_] | None = None) -> str:
    """Writes coordinates in full. An export adds what was `graded`, and each id and source."""
    labels = [kind.label for kind in Kind]
    columns = {
        "x": map(repr, points.xy[:, 0].tolist()),
        "y": map(repr, points.xy[:, 1].tolist()),
        "kind": (labels[kind] for kind in points.kind.tolist()),
        "score": ("" if math.isnan(score) else f"{score:.4f}" for score in points.score.tolist()),
    }
    if graded is not None:
        columns["graded"] = map(str, graded.astype(int).tolist())
        columns["id"] = map(str, points.ids.tolist())
        columns["source"] = (Source(each).name.lower() for each in points.source.tolist())
    return "".join(",".join(row) + "\n" for row in (columns, *zip(*columns.values(), strict=True)))
