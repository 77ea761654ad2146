"""Points in columns: Coneloop, the MATLAB family, NIH ConeDetectionML, ImageJ results, napari."""

import math
from collections.abc import Sequence
from dataclasses import replace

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
from ml.points import Kind, Points

_NIH_COMMENTS = ("#frame", "#meta", "#unchecked", "#del")
_AXES = {
    axis: [axis + ending for ending in ("", "px", "pixel", "pixels", "coord", "coordinate", "m")]
    for axis in "xy"
}
# ImageJ's Summarize, or a hand in a spreadsheet, adds such rows below the points.
_SUMMARIES = {"mean", "sd", "min", "max", "average", "median", "sum", "total"}
_NOT_PIXEL_AXES = {"row", "col", "column", "xum", "xmm", "xdeg", "xmicron", "xmicrons"}


def read_columns(table: Table, *, ungraded_too: bool = False) -> FileMarks:
    """Our own export marks the points that nobody checked, outside the graded region."""
    for index, row in enumerate(table.rows):
        if all(map(is_number, row.cells[:2])) and len(row.cells) > 1:
            break
        names = [heading(cell) for cell in row.cells]
        x, y = (_column(names, _AXES[axis]) for axis in "xy")
        if x is not None and y is not None:
            graded = None if ungraded_too else _column(names, ["graded"])
            rows, notes = _point_rows(table.rows[index + 1 :], graded)
            marks = _with_header(table, names, rows, x, y)
            return replace(marks, notes=(*marks.notes, *notes))
        if "axis0" in names and "axis1" in names:
            rows, notes = _point_rows(table.rows[index + 1 :], None)
            return replace(_napari(table, names, rows), notes=notes)
        if _NOT_PIXEL_AXES.intersection(names):
            raise table.error(row, "the columns must be called x and y, and hold pixels")
    return _headerless(table)


def _point_rows(body: Sequence[Row], graded: int | None) -> tuple[list[Row], tuple[str, ...]]:
    """The rows that hold graded points, and a note for each sort of row that is left out."""
    rows = []
    left_out = {"Summary rows": 0, "Ungraded points": 0}
    for row in body:
        if _is_summary(row):
            left_out["Summary rows"] += 1
        elif row.cell(graded) == "0":
            left_out["Ungraded points"] += 1
        else:
            rows.append(row)
    return rows, tuple(f"{what} left out: {count:,}." for what, count in left_out.items() if count)


def _is_summary(row: Row) -> bool:
    """A repeated header may have a column called Mean too, but it has no numbers."""
    return not _SUMMARIES.isdisjoint(map(str.lower, row.cells[:2])) and is_number(row.cells[-1])


def has_point_header(table: Table) -> bool:
    headers = ({heading(cell) for cell in row.cells} for row in table.rows[:20])
    return any(
        "axis0" in names or all(names.intersection(_AXES[axis]) for axis in "xy")
        for names in headers
    )


def _column(names: Sequence[str], spellings: Sequence[str]) -> int | None:
    return next((names.index(each) for each in spellings if each in names), None)


def _pairs(table: Table, rows: Sequence[Row], width: int, columns: dict[str, int]) -> list[float]:
    numbers = []
    for row in rows:
        table.check_width(row, width)
        numbers += [table.number(row, column, axis) for axis, column in columns.items()]
    return numbers


def _without_repeated_header(rows: Sequence[Row], names: list[str]) -> list[Row]:
    return [r for r in rows if is_number(r.cells[0]) or list(map(heading, r.cells)) != names]


def _with_header(table: Table, names: list[str], body: Sequence[Row], x: int, y: int) -> FileMarks:
    rows = _without_repeated_header(body, names)
    pairs = _pairs(table, rows, len(names), {"x": x, "y": y})
    if "kind" in names or len(names) == 2 or "score" in names:
        points = written_points(
            table.name, pairs, kind=_kinds(table, names, rows), score=_scores(table, names, rows)
        )
        # An export keeps the detector's scores too, but says which points were graded.
        detected = "graded" not in names and bool(np.isfinite(points.score).all())
        return FileMarks(table.name, "Coneloop", Convention.XY_FROM_0, points, detected=detected)
    label = _column(names, ["counter", "type", "class"])
    kinds, notes = kinds_of_labels(table.name, [row.cell(label) for row in rows])
    points = written_points(table.name, pairs, kind=kinds)
    return FileMarks(
        table.name, "ImageJ results", Convention.XY_FROM_0, points, calibrated=True, notes=notes
    )


def _kinds(table: Table, names: list[str], rows: Sequence[Row]) -> list[Kind] | Kind:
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


def _napari(table: Table, names: list[str], body: Sequence[Row]) -> FileMarks:
    if "shapetype" in names:
        raise InputError(f"{table.name}: is a napari shapes layer, not a points layer")
    rows = _without_repeated_header(body, names)
    # On a stack the leading axes choose the plane, and the last two are y and x.
    *_, y, x = (names.index(name) for name in sorted(names) if name.startswith("axis"))
    pairs = _pairs(table, rows, len(names), {"y": y, "x": x})
    points = written_points(table.name, pairs, kind=_kinds(table, names, rows))
    return FileMarks(table.name, "napari", Convention.YX_FROM_0, points)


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
    points = written_points(table.name, _pairs(table, rows, 2, {"x": 0, "y": 1}))
    notes = tuple(f"Line {r.line} is read as a title: {excerpt(' '.join(r.cells))}" for r in titles)
    if is_nih:
        return FileMarks(
            table.name, "NIH ConeDetectionML", Convention.XY_FROM_0, points, notes=notes
        )
    return FileMarks(table.name, "MATLAB", Convention.XY_FROM_1, points, notes=notes[:3])


def _may_hold_decimal_commas(table: Table, row: Row) -> bool:
    return table.delimiter == "," and all(cell.lstrip("-").isdecimal() for cell in row.cells)


def coneloop_csv(points: Points, *, graded: NDArray[np.bool_] | None = None) -> str:
    """Coordinates are written in full, so that they read back exactly."""
    labels = [kind.label for kind in Kind]
    columns = {
        "x": map(repr, points.xy[:, 0].tolist()),
        "y": map(repr, points.xy[:, 1].tolist()),
        "kind": (labels[kind] for kind in points.kind.tolist()),
        "score": ("" if math.isnan(score) else f"{score:.4f}" for score in points.score.tolist()),
    }
    if graded is not None:
        columns["graded"] = map(str, graded.astype(int).tolist())
    return "".join(",".join(row) + "\n" for row in (columns, *zip(*columns.values(), strict=True)))


def matlab_csv(points: Points) -> str:
    return "".join(f"{x!r},{y!r}\n" for x, y in Convention.XY_FROM_1.from_xy(points.xy).tolist())


def napari_csv(points: Points) -> str:
    rows = zip(Convention.YX_FROM_0.from_xy(points.xy).tolist(), points.kind.tolist(), strict=True)
    return "index,axis-0,axis-1,kind\n" + "".join(
        f"{index},{y!r},{x!r},{Kind(kind).label}\n" for index, ((y, x), kind) in enumerate(rows)
    )
