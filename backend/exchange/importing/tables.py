"""Scale tables and metadata sheets, and the facts that they give each image."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from backend.exchange.facts import facts_of
from backend.exchange.importing.choices import Choices
from backend.exchange.importing.dropped import DroppedFile, Remarks, one_line
from backend.exchange.importing.planned_images import PlannedImage
from ml.errors import InputError
from ml.formats.columns import has_point_header
from ml.formats.facts import Facts
from ml.formats.scales import ScaleTable, looks_like_scales, read_scales
from ml.formats.sheets import Sheet, header_of, read_sheet
from ml.formats.tables import read_table
from ml.names import STANDARD_AXIAL_LENGTH_MM

_SCALE_NAME = re.compile(r"(?<![a-z])(scal(e|es|ing)|lut)(?![a-z])", re.IGNORECASE)
_FIELD_WORDS = {"position": "eccentricity", "axial_length_mm": "axial length", "um_per_px": "scale"}


@dataclass
class Tables:
    scales: dict[str, ScaleTable] = field(default_factory=dict)
    sheets: dict[str, Sheet] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)

    def take(self, given: DroppedFile, remarks: Remarks) -> bool:
        """Whether the file is a table. If it is a faulty one, that is remarked on."""
        must_be = given.role == "table" or bool(_SCALE_NAME.search(given.base_name))
        try:
            table = read_table(given.path)
            if has_point_header(table) and given.role != "table":
                return False
            if header_of(table):
                must_be = True
                self.sheets[given.name] = sheet = read_sheet(table)
                if unused := ", ".join(sheet.unused_columns):
                    remarks.add(f"{given.base_name}: columns not used: {unused}", is_error=False)
            elif must_be := must_be or looks_like_scales(table):
                self.scales[given.name] = read_scales(table)
            if must_be and table.note:
                remarks.add(f"{given.base_name}: {table.note}", is_error=False)
        except InputError as error:
            if must_be := must_be or given.suffix == ".xlsx":
                remarks.add(str(error), is_error=True)
        return must_be

    def facts_for(self, entry: PlannedImage, known: Facts) -> Facts:
        facts = Facts()
        # Where two sheets speak of one image, the one kept nearest to it has the last word.
        for name in sorted(self.sheets, key=lambda name: _shared_folders(name, entry)):
            sheet, base_name = self.sheets[name], name.rpartition("/")[2]
            said, unsettled = sheet.facts_for([*entry.names, *entry.file_names], known)
            self.used.update([name] * bool(said.known()))
            facts = said.over(facts)
            if words := ", ".join(_FIELD_WORDS.get(each, each) for each in unsettled):
                entry.notes.append(
                    f"Rows of {base_name} disagree on its {words}; add an image column."
                )
        names = [*entry.names, known.subject or facts.subject or ""]
        return _with_scale(facts, self._scale_for(entry, names), entry)

    def _scale_for(self, entry: PlannedImage, names: list[str]) -> Facts:
        found = {
            n: each for n, table in self.scales.items() if (each := table.identifier_in(names))
        }
        self.used.update(found)
        # A subject can be in two instruments' tables: the one kept nearest the image is its own.
        rank = {n: (len(each), _shared_folders(n, entry)) for n, each in found.items()}
        best = [name for name in found if rank[name] == max(rank.values())]
        scales = {self.scales[name].by_identifier[found[name]] for name in best}
        if len(scales) > 1:
            entry.notes.append(f"{' and '.join(best)} give it different scales, so it takes none.")
        return scales.pop() if len(scales) == 1 else Facts()


def _with_scale(said: Facts, scale: Facts, entry: PlannedImage) -> Facts:
    if not said.um_per_px or not scale.um_per_px:
        return scale.over(said)
    if not math.isclose(said.um_per_px, scale.um_per_px, rel_tol=1e-3):
        entry.notes.append(
            f"The sheet gives it {said.um_per_px:.4g} µm per pixel and the scale table "
            f"{scale.um_per_px:.4g}. The scale table's is used."
        )
        return scale.over(said)
    # Metricks' table needs an axial length, so the standard eye's may only be standing in.
    return said if scale.axial_length_mm == STANDARD_AXIAL_LENGTH_MM else said.over(scale)


def _shared_folders(name: str, entry: PlannedImage) -> int:
    return len(set(name.split("/")[:-1]) & set(entry.folder.split("/")))


def give_facts(
    entries: Sequence[PlannedImage], tables: Tables, choices: Choices, remarks: Remarks
) -> None:
    """Sets each image's facts: from the lead's choices, else the tables, else the file's name."""
    only_tables = not any(entry.pages or entry.point_files for entry in entries)
    typed = Facts(visit=choices.visit or None, um_per_px=choices.um_per_px)
    for entry in entries:
        if entry.existing:
            before, from_files = facts_of(entry.existing), Facts(um_per_px=entry.facts.um_per_px)
            said = (typed if entry.pages else Facts()).over(tables.facts_for(entry, before))
            said = _tidied(replace(said, subject=None, split=None))
            # A lab's whole table, dropped with a new visit, must not undo edits to older images.
            entry.facts = said.over(before) if entry.pages or only_tables else before.over(said)
            entry.facts = entry.facts.over(from_files)
            known = before.known()
            entry.changed_facts = {
                k: v for k, v in entry.facts.known().items() if known.get(k) != v
            }
        elif not entry.listed:
            subject = Facts(subject=choices.subject_for(entry.key, entry.file_names[0]))
            said = tables.facts_for(entry, subject.over(entry.facts))
            entry.facts = _tidied(subject.over(typed).over(said).over(entry.facts))
        else:
            entry.facts = _tidied(entry.facts)
    for name in (tables.scales.keys() | tables.sheets.keys()) - tables.used:
        remarks.add(f"{name.rpartition('/')[2]}: none of its rows matches an image", is_error=False)


def _tidied(facts: Facts) -> Facts:
    def text(value: str | None) -> str | None:
        return " ".join(one_line(value or "", 100).split()) or None

    return replace(
        facts,
        subject=text(facts.subject),
        group=text(facts.group),
        visit=text(facts.visit),
        location=text(facts.location),
    )
