"""Metadata sheets: a header, then a row for each image, subject, eye or visit."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any, Literal

from dateutil import parser as dates

from ml.errors import InputError
from ml.formats.facts import Facts
from ml.formats.safe_csv import unescaped
from ml.formats.scales import metricks_scale, within
from ml.formats.tables import Row, Table, excerpt, heading, is_number
from ml.limits import AXIAL_LENGTH_MM, UM_PER_PX
from ml.names import Position, image_stem, name_key, parse_position, subject_key

_HEADINGS = {
    "image": r"(image|file|imagefile)(name|id)?",
    "subject": r"(subject|participant|patient)(id|code|name|no|number)?|id",
    "visit": r"(visit|session|batch|timepoint)(id|name|label|no|number)?",
    "date": r"(visit|session|imaging|exam)?date",
    "eye": r"eye|laterality|eyeodos",
    "eccentricity": r"ecc(entricity)?(in)?(deg|degrees?|um|microns?|mm)?",
    "axial length": r"(axiallength|axial|al|axl)(in)?(mm)?",
    "group": r"group|cohort|diagnosis|condition",
    "scale": r"(scale)?((um|microns?)(per)?(px|pixel))?",
    "pixels per degree": r"(px|pix|pixels?)(per)?deg(ree)?|ppd",
    "split": r"split",
}
_SCALE_COLUMNS = (["scale"], ["axial length", "pixels per degree"])
_EYES = {"OD": ("od", "r", "right", "re", "righteye"), "OS": ("os", "l", "left", "le", "lefteye")}
_SPLITS = {"train": ("train", "training"), "test": ("test", "testing", "validation")}
_BLANKS = {"", "-", "–", "na", "n/a", "#n/a", "nan", "null", "?"}
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([./-])(\d{1,2})[./-](\d{4}|\d\d)\b")
_DEFAULT_DAYS = (datetime(2000, 1, 1), datetime(2004, 3, 3))
_FURTHEST_DEG = 45


@dataclass(frozen=True)
class Sheet:
    by_image: dict[str, list[Facts]]
    by_subject: dict[str, list[Facts]]
    unused_columns: tuple[str, ...]

    def facts_for(self, names: Sequence[str], known: Facts) -> tuple[Facts, list[str]]:
        """What the sheet says of an image, and the fields on which its rows disagree."""
        own = [facts for name in names for facts in self.by_image.get(name_key(name), [])]
        if len(own) > 1 and known.subject:
            subject = subject_key(known.subject)
            own = [facts for facts in own if subject_key(facts.subject or "") == subject] or own
        facts, unsettled = _agreed(own)
        known = facts.over(known)
        rows = self.by_subject.get(self._subject_key(names, known.subject), [])
        fitting = [row for row in rows if not (row.eye and known.eye and row.eye != known.eye)]
        fitting = [
            row for row in fitting if not (row.date and known.date) or row.date == known.date
        ]
        if not fitting:
            # Rows about the other eye, or another day, still say who the person is.
            fitting = [Facts(subject=row.subject, group=row.group, split=row.split) for row in rows]
        general, open_fields = _agreed(fitting)
        unsettled += [field for field in open_fields if field not in known.known()]
        return facts.over(general), unsettled

    def _subject_key(self, names: Sequence[str], subject: str | None) -> str:
        if subject and subject_key(subject) in self.by_subject:
            return subject_key(subject)
        # Whole fields only: subject 12 is in neither S_120 nor, further along, ref_12.
        keys = [name_key(name) for name in names]
        found = [
            code
            for code in self.by_subject
            if any(code in key for key in keys)
            for start in [r"(?<![^\W_])" if len(code) > 3 and not subject else r"(^|/)"]
            if any(re.search(rf"{start}{re.escape(code)}(?!\d)", key) for key in keys)
        ]
        return max(found, key=len, default="")


def _agreed(rows: list[Facts]) -> tuple[Facts, list[str]]:
    values: defaultdict[str, set[Any]] = defaultdict(set)
    for row in rows:
        for field, value in row.known().items():
            values[field].add(value)
    agreed = {field: next(iter(found)) for field, found in values.items() if len(found) == 1}
    return Facts(**agreed), [field for field in values if field not in agreed]


def _columns(row: Row) -> dict[str, int]:
    columns: dict[str, int] = {}
    for index, name in enumerate(map(heading, row.cells)):
        for field, spellings in _HEADINGS.items():
            if name and re.fullmatch(spellings, name):
                # A plain "ID" is often a row number, so a fuller heading replaces it.
                if field not in columns or heading(row.cells[columns[field]]) == "id":
                    columns[field] = index
                break
    return columns


def header_of(table: Table) -> Row | None:
    for row in table.rows[:20]:
        if len(columns := _columns(row)) > 1 and columns.keys() & {"image", "subject"}:
            # A scale table's ID may be an eye or an image, and must not become a subject.
            is_scale_table = heading(row.cells[0]) == "id" and len(row.cells) == len(columns)
            return None if is_scale_table and list(columns)[1:] in _SCALE_COLUMNS else row
    return None


def read_sheet(table: Table) -> Sheet:
    if (header := header_of(table)) is None:
        raise InputError(f"{table.name}: has no header with a subject or an image column")
    reader = _RowReader(table, header)
    by_image, by_subject = defaultdict(list), defaultdict(list)
    for row in table.rows:
        if row.line <= header.line or row.cells == header.cells:
            continue
        table.check_width(row, len(header.cells))
        facts = reader.facts(row)
        if image := reader.text(row, "image"):
            by_image[name_key(image_stem(image))].append(facts)
        elif facts.subject:
            by_subject[subject_key(facts.subject)].append(facts)
        else:
            raise table.error(row, "names neither a subject nor an image")
    unused = (cell for n, cell in enumerate(header.cells) if n not in reader.columns.values())
    return Sheet(dict(by_image), dict(by_subject), tuple(filter(None, unused)))


class _RowReader:
    def __init__(self, table: Table, header: Row) -> None:
        self.table, self.header, self.columns = table, header, _columns(header)
        written = [self.text(row, field) or "" for row in table.rows for field in ("visit", "date")]
        self.day_and_month = list(filter(None, map(_DAY_AND_MONTH.match, written)))

    def text(self, row: Row, field: str) -> str | None:
        cell = " ".join(unescaped(row.cell(self.columns.get(field))).split())
        return None if cell.lower() in _BLANKS else cell

    def facts(self, row: Row) -> Facts:
        length_mm = self._number(row, "axial length", "the axial length in mm", AXIAL_LENGTH_MM)
        um_per_px = self._number(row, "scale", "µm per pixel", UM_PER_PX)
        if not um_per_px and self.text(row, "pixels per degree"):
            if not length_mm:
                raise self.table.error(
                    row, "pixels per degree give no scale without an axial length"
                )
            um_per_px = metricks_scale(
                self.table, row, self.columns["pixels per degree"], length_mm
            )
        visit_date = self._date(row, "visit")
        day = self._date(row, "date") or visit_date
        visit = None if visit_date else self.text(row, "visit")
        return Facts(
            subject=self.text(row, "subject"),
            split=self._word(row, "split", _SPLITS),
            group=self.text(row, "group"),
            visit=visit or (day.isoformat() if day else None),
            date=day,
            eye=None if self.text(row, "eye") == "OU" else self._word(row, "eye", _EYES),
            axial_length_mm=length_mm,
            um_per_px=um_per_px,
            position=self._position(row),
        )

    def _number(self, row: Row, field: str, what: str, bounds: tuple[float, float]) -> float | None:
        if not (cell := self.text(row, field)):
            return None
        bare = Row(row.line, [re.sub(r"(?<=\d) ?mm$", "", cell) if "mm" in what else cell])
        return within(self.table, bare, 0, what, bounds)

    def _word(self, row: Row, field: str, spellings: dict[str, Any]) -> Any:
        if not (cell := self.text(row, field)):
            return None
        for word, others in spellings.items():
            if heading(cell) in others:
                return word
        raise self.table.error(
            row, f"the {field} “{excerpt(cell)}” is not {' or '.join(spellings)}"
        )

    def _date(self, row: Row, field: str) -> date | None:
        cell = self.text(row, field) or ""
        if re.fullmatch(r"[3-6]\d{4}", cell) and field == "date":
            return date(1899, 12, 30) + timedelta(days=int(cell))  # Excel's count of days
        try:
            if _DAY_AND_MONTH.match(cell):
                return dates.parse(cell, dayfirst=self._is_day_first(row, cell)).date()
            if re.search(r"(19|20)\d\d", cell) or re.match(r"\d\d?-[A-Za-z]{3}-\d\d$", cell):
                # Two defaults show whether the cell really gave a year, a month and a day.
                one, other = (dates.parse(cell, default=d).date() for d in _DEFAULT_DAYS)
                if one == other:
                    return one
        except (ValueError, OverflowError):
            pass
        if cell and field == "date":
            raise self.table.error(row, f"“{excerpt(cell)}” is not a date such as 2024-02-01")
        return None

    def _is_day_first(self, row: Row, cell: str) -> bool:
        day_first = any(int(each[1]) > 12 or each[2] == "." for each in self.day_and_month)
        month_first = any(int(each[3]) > 12 for each in self.day_and_month)
        if day_first == month_first and any(int(m[1]) != int(m[3]) for m in self.day_and_month):
            raise self.table.error(
                row, f"“{cell}” is ambiguous: is the day or the month first? Write it as 2024-02-01"
            )
        return day_first

    def _position(self, row: Row) -> Position | None:
        if not (cell := self.text(row, "eccentricity")):
            return None
        title = heading(self.header.cells[self.columns["eccentricity"]])
        parts = re.fullmatch(r"(.*?\d) ?(deg|degrees?|°|[uµμ]m|mm)? ?([TNSI])?", cell, re.I)
        if not parts or not is_number(parts[1]):
            if position := parse_position(cell):
                return position
            raise self.table.error(
                row, f"“{excerpt(cell)}” is not an eccentricity such as 2.5 or 2T"
            )
        written = heading(parts[2] or "") or title
        size = self.table.number(Row(row.line, [parts[1]]), 0, "the eccentricity")
        size *= 1000 if written.endswith("mm") else 1
        unit: Literal["um", "deg"] = "um" if re.search(r"([um]m|microns?)$", written) else "deg"
        if unit == "deg" and abs(size) > _FURTHEST_DEG:
            raise self.table.error(
                row, f"{size:g} is too far for degrees; for µm, call the column “eccentricity (µm)”"
            )
        if not (side := (parts[3] or "").upper()):
            return Position(unit, distance=abs(size))
        signed = -size if side in "NI" else size
        origin = Position(unit, temporal=0.0, superior=0.0)
        return (
            replace(origin, temporal=signed) if side in "TN" else replace(origin, superior=signed)
        )
