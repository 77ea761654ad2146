"""From image files to images: channels paired by name, and pages as the lead says."""

from collections.abc import Sequence
from dataclasses import replace

from backend.exchange.importing.choices import Choices
from backend.exchange.importing.dropped import Remarks, one_line
from backend.exchange.importing.inspection import Page
from backend.exchange.importing.planned_images import CALIBRATION, PlannedImage
from ml.acquisitions import (
    BRIGHTNESS,
    check_same_size,
    colour_channels,
    colour_question,
    labelled_channels,
    lone_modality,
    may_hold_channels,
)
from ml.detection.modality import contradiction
from ml.errors import InputError
from ml.formats.facts import Facts
from ml.formats.marks import kinds_in
from ml.formats.matching import channel_groups
from ml.names import parse_name
from ml.questions import Answers
from ml.samples import Modality, channel_shown_by
from ml.simulator.files import is_simulated


def images_of(
    files: Sequence[list[Page]], choices: Choices, answers: Answers, remarks: Remarks
) -> list[PlannedImage]:
    entries = []
    single = [pages[0] for pages in files if len(pages) == 1]
    for group in channel_groups([(page.file.base_name, page.file.where) for page in single]):
        pages = [single[number] for number in group]
        named = [parse_name(page.file.name) for page in pages]
        with remarks.catching():
            if len(pages) == 1:
                entries.append(new_entry(named[0].stem, _of_lone_file(pages[0], choices, answers)))
            else:
                channels = {n.modality: p for n, p in zip(named, pages, strict=True) if n.modality}
                entries.append(new_entry(named[0].channel_free, channels))
    for stack in (pages for pages in files if len(pages) > 1):
        with remarks.catching():
            entries += _from_stack(stack, choices)
    return sorted(entries, key=lambda entry: entry.name.casefold())


def needs_explaining(pages: Sequence[Page]) -> bool:
    """Whether a file has several pages, and only the lead can say what they are."""
    return len(pages) > 1 and not _labelled(pages)


def _labelled(pages: Sequence[Page]) -> list[Modality]:
    return labelled_channels([page.label for page in pages], len(pages))


def _lone_modality(page: Page, choices: Choices) -> Modality:
    return choices.modality or lone_modality(page.file.name, page.looks_like)[0]


def _of_lone_file(page: Page, choices: Choices, answers: Answers) -> dict[Modality, Page]:
    colours = {}
    if may_hold_channels(page.file.name, page.has_unlike_colours):
        question = colour_question(page.file.base_name)
        if choices.pages == "channels":
            question = replace(question, default=",".join(choices.page_order))
        colours = colour_channels(answers.to(question) or BRIGHTNESS)
    return {each: page.colour(colours[each]) for each in Modality if each in colours} or {
        _lone_modality(page, choices): page
    }


def follow_marks(entries: Sequence[PlannedImage], choices: Choices) -> None:
    """Gives each new lone image that nothing names the channel that its marks show it to be.

    One without marks is OCT if all else in the drop and the project is, as its pixels cannot tell.
    """
    unmarked = []
    for entry in (each for each in entries if not _is_stated(each, choices)):
        page = next(iter(entry.pages.values()))
        if entry.marks:
            _suggest(entry, channel_shown_by(kinds_in(entry.marks)))
        elif lone_modality(page.file.name, page.looks_like, Modality.OCT)[0] is Modality.OCT:
            unmarked += [entry] * (page.looks_like is not Modality.SPLIT)
    if {one for each in {*entries} - {*unmarked} for one in each.modalities} == {Modality.OCT}:
        for entry in unmarked:
            _suggest(entry, Modality.OCT)
            entry.notes.append("It is read as en-face OCT, as the other images are.")


def _suggest(entry: PlannedImage, modality: Modality | None) -> None:
    (page,) = entry.pages.values()
    if modality and lone_modality(page.file.name, page.looks_like, modality)[0] is modality:
        entry.pages, entry.new_channels = {modality: page}, {modality: page}


def _is_stated(entry: PlannedImage, choices: Choices) -> bool:
    return bool(choices.modality or entry.listed or entry.existing or len(entry.pages) > 1)


def note_modalities(entry: PlannedImage, choices: Choices) -> None:
    """Notes the channels whose pixels decided what they are, or that pixels or marks contradict."""
    for modality, page in entry.new_channels.items():
        name = page.file.base_name
        by_itself, why = lone_modality(name, page.looks_like)
        decided = not _is_stated(entry, choices) and by_itself is modality
        if note := contradiction(name, modality, page.looks_like) or (why if decided else None):
            entry.notes.append(note)
    shown = channel_shown_by(kinds := kinds_in(entry.marks))
    if shown and shown not in entry.modalities:
        entry.notes.append(
            f"It has {min(kinds).nouns} but no {shown} channel, so models will propose other cells."
        )


def new_entry(name: str, pages: dict[Modality, Page]) -> PlannedImage:
    check_same_size([(page.file.base_name, page.shape) for page in pages.values()])
    first = next(iter(pages.values()))
    generation = f"@{first.file.generation}" if first.file.generation else ""
    um_per_px = next(filter(None, (page.um_per_px for page in pages.values())), None)
    return PlannedImage(
        key=f"{first.file.name}#{first.number}{generation}",
        name=one_line(name, 255),
        simulated=is_simulated(name),
        shape=first.shape,
        pages=pages,
        file_names=[page.file.name for page in pages.values()],
        carried={CALIBRATION: Facts(um_per_px=um_per_px)} if um_per_px else {},
        notes=list(dict.fromkeys(note for page in pages.values() for note in page.notes)),
    )


def _from_stack(pages: list[Page], choices: Choices) -> list[PlannedImage]:
    file = pages[0].file
    named, labelled = parse_name(file.name), _labelled(pages)
    if choices.pages == "images":
        digits = len(str(len(pages)))
        return [
            new_entry(
                f"{named.stem}_page{page.number + 1:0{digits}}",
                {labelled[page.number] if labelled else _lone_modality(page, choices): page},
            )
            for page in pages
        ]
    if not labelled and choices.pages != "channels":
        return []  # The plan asks what its pages are.
    order = labelled or choices.page_order
    if len(pages) > len(order):
        raise InputError(
            f"{file.base_name}: has {len(pages)} pages, too many to be the channels "
            f"{', '.join(order)}"
        )
    by_modality = dict(zip(order, pages, strict=False))
    entry = new_entry(named.stem, {m: by_modality[m] for m in Modality if m in by_modality})
    if labelled and choices.pages and labelled != choices.page_order[: len(labelled)]:
        entry.notes.append(f"Its pages are read as their labels say: {', '.join(labelled)}.")
    return [entry]
