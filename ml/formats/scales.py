"""Scale tables: µm per pixel, or Metricks' axial length and pixels per degree."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import dropwhile

from ml.errors import InputError
from ml.formats.facts import Facts
from ml.formats.safe_csv import csv_text, unescaped
from ml.formats.tables import Row, Table, excerpt, is_number
from ml.limits import AXIAL_LENGTH_MM, UM_PER_PX, scale_fault
from ml.names import STANDARD_AXIAL_LENGTH_MM, name_key, um_per_degree


@dataclass(frozen=True)
class ScaleTable:
    by_identifier: dict[str, Facts]

    def identifier_in(self, names: Iterable[str]) -> str | None:
        keys = [name_key(name) for name in names]
        found = (each for each in self.by_identifier if any(each in key for key in keys))
        return max(found, key=len, default=None)


def looks_like_scales(table: Table) -> bool:
    rows = [row for row in table.rows if is_number(row.cell(1))]
    named = sum(not is_number(row.cells[0]) for row in rows)
    return 2 * named > len(rows) and all(len(row.cells) <= 4 for row in rows)


def read_scales(table: Table) -> ScaleTable:
    rows = list(dropwhile(lambda row: not is_number(row.cell(1)), table.rows))
    if not rows:
        raise InputError(f"{table.name}: has no rows of an identifier and a scale")
    scales: dict[str, Facts] = {}
    for row in rows:
        if not (identifier := name_key(unescaped(row.cells[0]))):
            raise table.error(row, "the identifier is missing")
        facts = _scale(table, row)
        if scales.setdefault(identifier, facts) != facts:
            raise table.error(row, f"{excerpt(row.cells[0])} already has another scale")
    return ScaleTable(scales)


def _scale(table: Table, row: Row) -> Facts:
    table.check_width(row, 3)
    if len(row.cells) < 3:
        return Facts(um_per_px=within(table, row, 1, "µm per pixel", UM_PER_PX))
    if table.delimiter == "," and row.cells[1] in tuple("0123456789"):
        table.check_width(row, 2)
    axial_length_mm = within(table, row, 1, "the axial length in mm", AXIAL_LENGTH_MM)
    return Facts(
        axial_length_mm=axial_length_mm,
        um_per_px=metricks_scale(table, row, 2, axial_length_mm),
    )


def metricks_scale(table: Table, row: Row, column: int, axial_length_mm: float) -> float:
    px_per_degree = within(table, row, column, "pixels per degree", (10, 50_000))
    um_per_px = um_per_degree(axial_length_mm) / px_per_degree
    if fault := scale_fault(um_per_px):
        raise table.error(row, fault)
    return um_per_px


def within(table: Table, row: Row, column: int, what: str, bounds: tuple[float, float]) -> float:
    value = table.number(row, column, what)
    if not bounds[0] <= value <= bounds[1]:
        raise table.error(row, f"{what} is {value:g}, not between {bounds[0]:g} and {bounds[1]:g}")
    return value


def metricks_table(images: Iterable[tuple[str, Facts]]) -> str:
    """Writes Metricks' scale table.

    With no axial length, the standard eye's stands in, and the scale still holds.
    """
    return csv_text(
        (
            name,
            facts.axial_length_mm or STANDARD_AXIAL_LENGTH_MM,
            um_per_degree(facts.axial_length_mm) / facts.um_per_px,
        )
        for name, facts in images
        if facts.um_per_px
    )
