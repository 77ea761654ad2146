"""CSV that a spreadsheet shows and never runs."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")


def safe_cell(value: object) -> object:
    """Escapes text that would be a formula with an apostrophe, and empties None and NaN."""
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{value}"
    return "" if value is None or (isinstance(value, float) and math.isnan(value)) else value


def unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def csv_lines(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    for row in rows:
        line = io.StringIO()
        csv.writer(line).writerow(map(safe_cell, row))
        yield line.getvalue()


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """Writes rows as CSV, with every cell made safe."""
    return "".join(csv_lines(rows))
