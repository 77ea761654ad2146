"""From image files to images: channels paired by name, and pages as the lead says."""

from collections.abc import Sequence
from pathlib import Path

from backend.exchange.importing.choices import Choices
from backend.exchange.importing.dropped import Remarks, one_line
from backend.exchange.importing.inspection import Page
from backend.exchange.importing.planned_images import PlannedImage
from ml.detection.modality import contradiction
from ml.errors import InputError
from ml.folders import TAKEN_FOR_SPLIT, check_same_size, pair_channels
from ml.formats.facts import Facts
from ml.names import parse_name
from ml.samples import Modality
from ml.simulator.files import is_simulated


def images_of(
    files: Sequence[list[Page]], choices: Choices, remarks: Remarks
) -> list[PlannedImage]:
    entries = []
    single = {Path(pages[0].file.name): pages[0] for pages in files if len(pages) == 1}
    for acquisition in pair_channels(list(single)):
        pages = {modality: single[path] for modality, path in acquisition.files.items()}
        if len(pages) == 1:
            page = single[acquisition.first_file]
            pages = {_lone_modality(page, choices): page}
        with remarks.catching():
            entries.append(new_entry(acquisition.name, pages))
    for stack in (pages for pages in files if len(pages) > 1):
        with remarks.catching():
            entries += _from_stack(stack, choices)
    return sorted(entries, key=lambda entry: entry.name.casefold())


def _lone_modality(page: Page, choices: Choices) -> Modality:
    named = parse_name(page.file.name).modality
    return choices.modality or named or page.looks_like or Modality.CONFOCAL


def note_modalities(entry: PlannedImage, choices: Choices) -> None:
    """Notes the new channels whose pixels decided what they are, or disagree with what was said."""
    for modality, page in entry.new_channels.items():
        name = page.file.base_name
        is_stated = choices.modality or parse_name(name).modality or len(entry.pages) > 1
        if note := contradiction(name, modality, page.looks_like):
            entry.notes.append(note)
        elif modality is Modality.SPLIT and not (is_stated or entry.listed):
            entry.notes.append(TAKEN_FOR_SPLIT)


def new_entry(name: str, pages: dict[Modality, Page]) -> PlannedImage:
    check_same_size([(page.file.base_name, page.shape) for page in pages.values()])
    first = next(iter(pages.values()))
    calibration = Facts(um_per_px=first.um_per_px)
    return PlannedImage(
        key=f"{first.file.name}#{first.number}",
        name=one_line(name, 255),
        simulated=is_simulated(name),
        shape=first.shape,
        pages=pages,
        file_names=[page.file.name for page in pages.values()],
        facts=Facts.from_name(first.file.name).over(calibration),
        notes=list(dict.fromkeys(note for page in pages.values() for note in page.notes)),
    )


def _from_stack(pages: list[Page], choices: Choices) -> list[PlannedImage]:
    file = pages[0].file
    named = parse_name(file.name)
    if choices.pages == "images":
        digits = len(str(len(pages)))
        return [
            new_entry(
                f"{named.stem}_page{page.number + 1:0{digits}}",
                {_lone_modality(page, choices): page},
            )
            for page in pages
        ]
    if choices.pages == "channels":
        if len(pages) > len(choices.page_order):
            raise InputError(
                f"{file.base_name}: has {len(pages)} pages, too many to be the channels "
                f"{', '.join(choices.page_order)}"
            )
        by_modality = dict(zip(choices.page_order, pages, strict=False))
        return [new_entry(named.stem, {m: by_modality[m] for m in Modality if m in by_modality})]
    return []  # The plan asks what its pages are.
