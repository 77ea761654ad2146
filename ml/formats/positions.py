"""Where tiles were meant to lie, from AOAutomontaging's position sheets and Canon's names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ml.formats.facts import Facts
from ml.formats.identifiers import Identifiers
from ml.formats.matching import Candidate, Matcher
from ml.formats.sheet_cells import eye_named
from ml.formats.sheets import SHORTHAND, is_position_sheet, video_number
from ml.formats.tables import Row, Table, excerpt, heading, is_number
from ml.formats.whereabouts import Whereabouts
from ml.names import parse_name

_CANON = re.compile(r"--(\d{3})(\d{3})(?!\d)")
_CANON_FOVEA, _CANON_STEP = 63, 10
_HEADINGS = ("video", "shorthand", "grid", "scale|fov|field")
_SIZE = r"\d+(?:[.,]\d+)?"
# A comma parts x from y if nothing else does. Otherwise it may mark decimals.
_GRIDS = (
    re.compile(r"([+-]?\d*\.?\d+) ?, ?([+-]?\d*\.?\d+)"),
    re.compile(rf"([+-]?{_SIZE})(?: ?; ?|,? +)([+-]?{_SIZE})"),
)
# The frame that others were registered to has a number too.
_REFERENCE_FRAME = re.compile(r"(?<![a-z])ref_\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Hint:
    """A tile's nominal place, in steps of no set length: x to the right and y up."""

    x: float
    y: float
    field: float | None = None  # of view, in any one unit


@dataclass(frozen=True)
class PositionRow:
    hint: Hint
    is_temporal: bool  # its x is towards temporal, which in a right eye's image is to the left


@dataclass(frozen=True, eq=False)
class PositionSheet:
    name: str
    rows: dict[str, PositionRow]  # by video number, of four digits or more
    eye: str | None = None
    where: Whereabouts = field(default_factory=Whereabouts)


@dataclass(frozen=True)
class Hints:
    by_image: dict[int, Hint]  # by the image's number in the matcher
    used: list[str]  # the sheets that gave any
    notes: list[str]  # on those that gave none


def hint_in_name(name: str) -> Hint | None:
    """The position in one of Canon's names, such as `…-OS--053063-…`."""
    if not (found := _CANON.search(name)):
        return None
    return Hint(*((int(digits) - _CANON_FOVEA) / _CANON_STEP for digits in found.groups()))


def read_positions(table: Table, where: Whereabouts | None = None) -> PositionSheet | None:
    """Reads either kind of position sheet. None if the table is something else."""
    if not is_position_sheet(table):
        return None
    eye, columns, rows = None, list(range(len(_HEADINGS))), dict[str, PositionRow]()
    for row in table.rows:
        titles = [heading(cell) for cell in row.cells]
        if titles[0] == "eye":
            eye = eye_named(row.cell(1))
        elif "videonumber" in titles:
            columns = [
                next((n for n, title in enumerate(titles) if re.search(words, title)), -1)
                for words in _HEADINGS
            ]
        else:
            video, *rest = _cells(table, row, columns)
            if (number := video_number(video)) and (position := _position(table, row, *rest)):
                rows.setdefault(number, position)
    return PositionSheet(table.name, rows, eye, where or Whereabouts())


def _cells(table: Table, row: Row, columns: Sequence[int]) -> list[str]:
    """The video number, shorthand, grid position and field. An unquoted `1, 0` is two cells."""
    cells, grid = [*row.cells], columns[2]
    halves = (row.cell(grid), row.cell(grid + 1))
    if table.delimiter == "," and grid >= 0 and all(is_number(h) and "," not in h for h in halves):
        cells[grid : grid + 2] = [", ".join(cells[grid : grid + 2])]
    return [cells[column] if 0 <= column < len(cells) else "" for column in columns]


def _position(table: Table, row: Row, shorthand: str, grid: str, view: str) -> PositionRow | None:
    view = re.sub(r" ?(°|deg\w*)$", "", view)
    size = table.number(Row(row.line, [view]), 0, "the field of view") if view else None
    if size is not None and size <= 0:
        raise table.error(row, f"the field of view is {size:g}, and must be above 0")
    for pattern in _GRIDS:
        if found := pattern.fullmatch(grid.strip("()[] ").replace("−", "-")):
            x, y = (float(each.replace(",", ".")) for each in found.groups())
            return PositionRow(Hint(x, y, size), is_temporal=False)
    if SHORTHAND.fullmatch(shorthand):
        return _from_shorthand(shorthand.upper(), size)
    if grid or shorthand:
        cause = f"“{excerpt(grid or shorthand)}” is not a position such as “1, 0” or “S1T2”"
        raise table.error(row, cause)
    return None


def _from_shorthand(text: str, size: float | None) -> PositionRow:
    if text.isalpha():
        row, column = ("M", "M") if text.startswith("C") else (text[0], text[1])
        hint = Hint("LMR".index(column) - 1, "BMT".index(row) - 1, size)
        return PositionRow(hint, is_temporal=False)
    sizes = (float(each.replace(",", ".")) for each in re.findall(_SIZE, text))
    along = dict.fromkeys("TNSI", 0.0) | dict(zip(re.findall("[TNSI]", text), sizes, strict=True))
    hint = Hint(along["T"] - along["N"], along["S"] - along["I"], size)
    return PositionRow(hint, is_temporal=True)


def hints_for(sheets: Sequence[PositionSheet], matcher: Matcher) -> Hints:
    """Each image's hint: from the sheet that fits best of those that list it, else from its name.

    The sheet that lists the most images fits best, and of equals the one with the fewest rows.
    """
    listed = {sheet: _listed(sheet, matcher) for sheet in sheets}
    source: dict[int, PositionSheet] = {}
    for sheet in sorted(sheets, key=lambda one: (-len(listed[one]), len(one.rows), one.name)):
        source = dict.fromkeys(listed[sheet], sheet) | source
    named = {number: hint_in_name(image.names[0]) for number, image in enumerate(matcher.images)}
    by_image = {number: hint for number, hint in named.items() if hint}
    by_image |= {number: listed[sheet][number] for number, sheet in source.items()}
    counts = Counter(source.values())
    notes = [
        f"{sheet.name}: is not used, since {source[next(iter(listed[sheet]))].name} gives the "
        "positions of the same tiles"
        if listed[sheet]
        else f"{sheet.name}: is not used, since none of its video numbers is in the name of an "
        f"image{f' of the eye {sheet.eye}' if sheet.eye else ''}"
        for sheet in sheets
        if not counts[sheet]
    ]
    return Hints(by_image, sorted(sheet.name for sheet in counts), notes)


def _listed(sheet: PositionSheet, matcher: Matcher) -> dict[int, Hint]:
    videos, hints = Identifiers(sheet.rows, matcher), {}
    for number, image in enumerate(matcher.images):
        facts = image.facts.over(Facts.from_name(image.names[0]))
        eye = facts.eye or next((place.facts.eye for place in image.places), None) or sheet.eye
        if eye != (sheet.eye or eye) or matcher.crossing(image, sheet.where):
            continue
        found = videos.found_in(_without_other_numbers(image))[0]
        if len(found) == 1 and not matcher.is_of_another_drop(image, sheet.where):
            row = sheet.rows[found[0]]
            is_mirrored = row.is_temporal and eye == "OD"
            hints[number] = replace(row.hint, x=0 - row.hint.x) if is_mirrored else row.hint
    return hints


def _without_other_numbers(image: Candidate) -> Candidate:
    """The subject JC_0069 is not video 0069."""
    name = image.names[0]
    name = _REFERENCE_FRAME.sub("", name[len(parse_name(name).subject or "") :])
    return Candidate([name])
