"""The header of a list of points: which columns are its axes, in which order and unit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ml.formats.marks import Convention
from ml.formats.tables import Row, Table, heading, is_number

_OF = r"(?:centroid|cent(?:er|re)|pos(?:ition)?|loc(?:ation)?|coord(?:inate)?s?|cone|cell|marker)?"
_UNITS = {
    "": 0.0,
    **dict.fromkeys(("px", "pix", "pixel", "pixels"), 0.0),
    **dict.fromkeys(("um", "micron", "microns", "micrometers", "micrometres"), 1.0),
    "nm": 1e-3,
    "mm": 1e3,
}
_AXIS = re.compile(rf"{_OF}([xy]){_OF}(?:in)?({'|'.join(_UNITS)}|deg|degrees|arcmin)")
# Other pairs of headings, with the order and the origin of the tool that writes them.
_OTHER_AXES = {
    ("centroid0", "centroid1"): Convention.YX_FROM_0,  # scikit-image
    ("centroid1", "centroid2"): Convention.XY_FROM_1,  # MATLAB's regionprops
    ("row", "col"): Convention.YX_FROM_0,
    ("row", "column"): Convention.YX_FROM_0,
    ("rows", "cols"): Convention.YX_FROM_0,
    ("xm", "ym"): Convention.XY_FROM_0,  # ImageJ's centre of mass
}


@dataclass(frozen=True)
class PointHeader:
    titles: Sequence[str]
    names: list[str]  # the titles in the form for comparing
    body: Sequence[Row]
    axes: dict[str, int]  # the column of each coordinate, in the convention's order
    convention: Convention
    unit_um: float = 0  # 0 for pixels

    def column(self, *names: str) -> int | None:
        return next((self.names.index(each) for each in names if each in self.names), None)

    @property
    def is_napari(self) -> bool:
        return self.names[self.axes["x"]].startswith("axis")

    @property
    def is_imagej(self) -> bool:
        """ImageJ writes X and Y in capitals, or numbers its rows and gives each an area."""
        x = self.titles[self.axes["x"]]
        is_results = x == "x" and not self.names[0] and "area" in self.names
        return "kind" not in self.names and (x in ("X", "XM") or is_results)

    @property
    def page_column(self) -> int | None:
        if self.is_napari:
            return self.column("axis0") if "axis2" in self.names else None
        return self.column("slice", "frame", "page")


def header_of_points(table: Table) -> PointHeader | None:
    """The row that names the coordinates. It may be a comment, as NumPy writes `# y x`."""
    above = []
    for index, row in enumerate(table.rows[:50]):
        if len(row.cells) > 1 and all(map(is_number, row.cells[:2])):
            break
        above.append((row, table.rows[index + 1 :]))
    first_line = table.rows[len(above)].line if table.rows[len(above) :] else float("inf")
    for line, comment in reversed(table.comments.items()):
        text = comment.strip('#% "')
        cells = re.split(r"\s*[,;\t]\s*" if re.search(r"[,;\t]", text) else r"\s+(?![(\[])", text)
        body = [row for row in table.rows[:50] if row.line > line][:1]
        if line < first_line and all(len(row.cells) == len([*filter(None, cells)]) for row in body):
            above.append(
                (Row(line, [*filter(None, cells)]), [r for r in table.rows if r.line > line])
            )
    return next(filter(None, (_header(table, row, body) for row, body in above)), None)


def _header(table: Table, row: Row, body: Sequence[Row]) -> PointHeader | None:
    names = [heading(cell) for cell in row.cells]
    named = [
        (found[1], found[2], n) for n, name in enumerate(names) if (found := _AXIS.fullmatch(name))
    ]
    # Where a table has both, pixels need no scale.
    for unit in sorted(
        {unit for _, unit, _ in named}, key=lambda unit: (_UNITS.get(unit, 1e9), unit)
    ):
        columns = {
            axis: n for axis, each, n in reversed(named) if _UNITS.get(each) == _UNITS.get(unit)
        }
        if len(columns) < 2:
            continue
        if unit not in _UNITS:
            raise table.error(row, f"x and y are in {unit}; save them in pixels or µm")
        axes = {axis: columns[axis] for axis in "xy"}
        return PointHeader(row.cells, names, body, axes, Convention.XY_FROM_0, _UNITS[unit])
    if len({axis for axis, _, _ in named}) == 2:
        raise table.error(row, "x and y are in different units; save both in pixels")
    # On a stack napari's leading axes choose the plane, and the last two are y and x.
    napari = tuple(sorted(name for name in names if re.fullmatch(r"axis\d", name)))[-2:]
    for pair, convention in ({napari: Convention.YX_FROM_0} | _OTHER_AXES).items():
        if len(pair) == 2 and {*pair} <= {*names}:
            axes = dict(zip(convention[:2], map(names.index, pair), strict=True))
            return PointHeader(row.cells, names, body, axes, convention)
    return None
