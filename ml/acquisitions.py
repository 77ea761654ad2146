"""Which files, pages or colours are the channels of one image."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations
from pathlib import Path

from ml.detection.modality import contradiction, modality_seen_in
from ml.errors import InputError
from ml.formats.matching import channel_groups
from ml.formats.tools import cell_centres
from ml.formats.whereabouts import Whereabouts
from ml.images.read import COLOUR_PAGES, read_header, read_image, read_pages
from ml.names import fields_of, parse_name
from ml.points import Kind
from ml.questions import Answers, Question
from ml.regions import Shape
from ml.samples import SIMULTANEOUS, Channels, Modality, channel_shown_by

BRIGHTNESS = "brightness"
_LOOKS = {Modality.CONFOCAL: "confocal", Modality.SPLIT: "split detection"}


@dataclass(frozen=True)
class Acquisition:
    """The co-registered files of one image. A lone file's name is its stem."""

    name: str
    files: dict[Modality, Path]
    # Nothing names its lone file's modality: the pixels decide, and `files` holds the fallback.
    is_unnamed: bool = False
    pages: dict[Modality, int] = field(default_factory=dict)  # where one file holds them all
    # What its marks show an unnamed file to be. The pixels cannot tell OCT from confocal.
    marked_as: Modality | None = None

    @property
    def first_file(self) -> Path:
        return next(iter(self.files.values()))

    def opened(self, answers: Answers) -> "Acquisition":
        """The same image, with the channels that its lone file holds as pages or colours."""
        file = self.first_file
        if len(self.files) > 1:
            return self
        header = read_header(file)
        if (count := len(header.shapes)) > len(SIMULTANEOUS):
            raise InputError(f"{file.name}: has {count} pages; save each as a file, or import it")
        if count > 1:
            text = f"{file.name}: has {count} pages. If they are channels, in which order?"
            order = labelled_channels(header.labels, count) or order_of(
                answers.required(Question("channels", text, _orders(count)))
            )
            pages = dict(zip(order, range(count), strict=True))
        elif header.has_colour and may_hold_channels(
            file.name, next(read_pages(file)).has_unlike_colours
        ):
            pages = colour_channels(answers.required(colour_question(file.name)))
        else:
            return self
        files = {each: file for each in Modality if each in pages}
        return Acquisition(self.name, files, pages=pages) if pages else self

    def showing(self, kinds: Iterable[Kind]) -> "Acquisition":
        """The same image, known to have marks of these kinds."""
        return replace(self, marked_as=channel_shown_by(kinds) or self.marked_as)

    def only(self, modalities: Sequence[Modality]) -> "Acquisition":
        return replace(self, files={each: self.files[each] for each in modalities})

    def read(self, tell: Callable[[str], object] | None = None) -> Channels:
        """Reads the pixels. `tell` gets a note where they decide the channel, or contradict it."""
        channels = {m: read_image(path, self.pages.get(m)) for m, path in self.files.items()}
        check_same_size([(self.files[m].name, pixels.shape) for m, pixels in channels.items()])
        for modality, pixels in channels.items():
            name = self.files[modality].name
            if self.is_unnamed:
                modality, note = lone_modality(name, modality_seen_in(pixels), self.marked_as)
                if tell and note:
                    tell(f"{name}: {note}")
                return {modality: pixels}
            if tell and (note := contradiction(name, modality, modality_seen_in(pixels))):
                tell(note)
        return channels


def lone_modality(
    name: str, seen: Modality | None, marked_as: Modality | None = None
) -> tuple[Modality, str | None]:
    """A lone file's channel, by its name, its marks or its pixels, and a note if that surprises."""
    named = parse_name(name)
    if named.modality and not (named.may_be_averaged and (seen or marked_as)):
        return named.modality, None
    if marked_as:
        return marked_as, None
    if seen is not Modality.SPLIT and Kind.RPE.label in fields_of(named.stem):
        return Modality.CONFOCAL, "It is read as confocal. If it is OCT of the RPE, say so."
    if seen is None or (seen is Modality.CONFOCAL and not named.modality):
        return Modality.CONFOCAL, None
    start = "Its “avg” is taken to mean averaged" if named.modality else "Its name gives no channel"
    return seen, f"{start}, and its pixels look like {_LOOKS[seen]}."


def labelled_channels(labels: Sequence[str], pages: int) -> list[Modality]:
    """The channel that each page's label names. Empty unless each names one of its own."""
    named = [parse_name(label.partition("\n")[0]).modality for label in labels]
    found = [each for each in named if each]
    return found if len({*found}) == len(labels) == pages else []


def may_hold_channels(name: str, has_unlike_colours: bool) -> bool:
    return has_unlike_colours and parse_name(name).modality is None


def colour_question(name: str) -> Question:
    return Question(
        "colours",
        f"{name}: its red, green and blue are different pictures. Are they channels?",
        {BRIGHTNESS: "No: use its brightness", **_orders(len(COLOUR_PAGES))},
    )


def colour_channels(answer: str) -> dict[Modality, int]:
    """The page of each channel, for an answer to `colour_question`."""
    return {} if answer == BRIGHTNESS else dict(zip(order_of(answer), COLOUR_PAGES, strict=False))


def order_of(answer: str) -> list[Modality]:
    return [Modality(each) for each in answer.split(",")]


def _orders(count: int) -> dict[str, str]:
    orders = permutations(SIMULTANEOUS, count)
    return {",".join(order): f"Channels: {', '.join(order)}" for order in orders}


def check_same_size(shapes: Sequence[tuple[str, Shape]]) -> None:
    (first, shape), *others = shapes
    for name, other in others:
        if other != shape:
            raise InputError(
                f"{name}: is {other[1]} x {other[0]} px, but its other channel {first} is "
                f"{shape[1]} x {shape[0]} px; the channels of one image must be the same size"
            )


def full_path(path: Path) -> Path:
    """The path from the root. A file that is a link keeps its own name and folder."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def whereabouts_of(path: Path, *, named: int = 0) -> Whereabouts:
    return Whereabouts.of(full_path(path).as_posix(), named=named)


def pair_channels(paths: Sequence[Path], modality: Modality | None = None) -> list[Acquisition]:
    """Groups files into images by their names and folders.

    `modality` overrides what a lone file's name says, and picks one channel of a pair.
    """
    acquisitions = []
    for group in channel_groups([(path.name, whereabouts_of(path)) for path in paths]):
        named = [parse_name(paths[number].name) for number in group]
        if len(group) == 1:
            stated = modality or (None if named[0].may_be_averaged else named[0].modality)
            files = {stated or Modality.CONFOCAL: paths[group[0]]}
            lone = Acquisition(named[0].stem, files, is_unnamed=not stated)
            is_rpe = cell_centres.lies_beside(lone.first_file)
            acquisitions.append(lone.showing([Kind.RPE]) if is_rpe else lone)
            continue
        files = {n.modality: paths[at] for n, at in zip(named, group, strict=True) if n.modality}
        whole = Acquisition(named[0].channel_free, files)
        acquisitions.append(whole.only([modality]) if modality and modality in files else whole)
    return acquisitions
