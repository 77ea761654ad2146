"""What a file's name suggests. There is no specification, so users see it before it is used."""

import math
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import PurePosixPath
from typing import Literal

from ml.images.read import IMAGE_SUFFIXES
from ml.samples import Modality

# On the retina of an eye 24 mm long (Metricks).
UM_PER_DEGREE = 291.0
STANDARD_AXIAL_LENGTH_MM = 24.0


def um_per_degree(axial_length_mm: float | None = None) -> float:
    return UM_PER_DEGREE * (axial_length_mm or STANDARD_AXIAL_LENGTH_MM) / STANDARD_AXIAL_LENGTH_MM


@dataclass(frozen=True)
class Position:
    """A place on the retina, from the fovea.

    It has two components (nasal and inferior are negative), or only a distance.
    """

    unit: Literal["um", "deg"]
    temporal: float | None = None
    superior: float | None = None
    distance: float | None = None

    def eccentricity_deg(self, axial_length_mm: float | None = None) -> float:
        distance = self.distance or math.hypot(self.temporal or 0, self.superior or 0)
        return distance if self.unit == "deg" else distance / um_per_degree(axial_length_mm)


@dataclass(frozen=True)
class NameFacts:
    stem: str
    channel_free: str  # the same for every channel of one acquisition
    modality: Modality | None
    subject: str | None
    eye: str | None  # OD or OS
    position: Position | None
    location: str  # shared by repeats of one patch of a subject's retina; empty if unknown
    visit: date | None


def _word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])", re.IGNORECASE)


# In order of trust: "avg" also means "averaged" in the name of a confocal image.
_MODALITIES = {
    Modality.CONFOCAL: _word("confocal"),
    Modality.SPLIT: _word(r"split(?:[_ -]?det(?:ect(?:or|ion))?)?"),
    Modality.DARK_FIELD: _word(r"avg|dark[_ -]?field"),
}
CHANNEL_WORDS = dict(zip(Modality, ("confocal", "split_det", "avg"), strict=True))
# A camera's or a script's counter is not a person.
_SUBJECT = re.compile(r"(?!img|dsc|roi|pic|fig|cam|seq|out)[a-z]{2,3}_\d{3,6}(?![a-z\d])", re.I)
_EYE = _word("OD|OS")
_CORNER = re.compile(r"_([BT][LR])_")
_OFFSET = re.compile(
    r"(?:(?<=[_ ])|(?<=[_ ][TNSI])|(?<=m[TNSI])|(?<=g[TNSI])|(?<![a-z\d.,+]))"
    r"(\d+(?:[.,p]\d+)?(?:e[+-]?\d{1,2})?) ?([uµμ]m|deg|°)[ _]?([TNSI])(?![a-z])",
    re.IGNORECASE,
)
_DATES = (
    (re.compile(r"(?<!\d)((?:19|20)\d\d)[_-](\d\d)[_-](\d\d)(?!\d)"), "%Y%m%d"),
    (re.compile(r"(?<![\dA-Za-z])((?:19|20)\d{6})(?:\d{6})?(?!\d)"), "%Y%m%d"),
    (re.compile(r"(?<!\d)(\d\d[A-Za-z]{3}(?:19|20)\d\d)"), "%d%b%Y"),
)


def name_key(name: str) -> str:
    """A name in the form for comparing: macOS decomposes accents, and Windows ignores case."""
    return unicodedata.normalize("NFKC", name).casefold().strip()


def subject_key(code: str) -> str:
    """A subject's code in the form for comparing, in which JC_0002 and jc_0002 are one."""
    return name_key(code)


def acquisition_key(name: str) -> str:
    """A key that is equal for file names that differ only in the channel, and are one image."""
    return name_key(parse_name(name).channel_free)


def image_stem(name: str) -> str:
    """A file's name without its folders and image suffix. Other dots are part of the name."""
    path = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))
    if path.name.lower().endswith("_annotated.mat"):  # ConeMapper's, which holds the image
        return path.name.rpartition("_")[0]
    return path.stem if path.suffix.lower() in IMAGE_SUFFIXES else path.name


def parse_name(name: str) -> NameFacts:
    stem = image_stem(name)
    modality = next((each for each, word in _MODALITIES.items() if word.search(stem)), None)
    subject, eye, corner = _SUBJECT.match(stem), _EYE.search(stem), _CORNER.search(stem)
    return NameFacts(
        stem=stem,
        channel_free=_channel_free(stem, modality) if modality else stem,
        modality=modality,
        subject=subject[0].upper() if subject else None,
        eye=eye[0].upper() if eye else None,
        position=parse_position(stem),
        location=corner[1] if corner else "",
        visit=_visit(stem),
    )


def parse_position(text: str) -> Position | None:
    """Reads a retinal position such as `1.25e+03um T178um S` or `2deg N`."""
    offsets = _OFFSET.findall(text)
    units = {unit.lower() in ("deg", "°") for _, unit, _ in offsets}
    along = {side.upper(): float(re.sub("[,pP]", ".", size)) for size, _, side in offsets}
    if len(units) != 1:
        return None
    return Position(
        "deg" if units.pop() else "um",
        temporal=along.get("T", 0.0) - along.get("N", 0.0),
        superior=along.get("S", 0.0) - along.get("I", 0.0),
    )


def _channel_free(stem: str, modality: Modality) -> str:
    rest = re.sub(r"_m[1-3]$", "", _MODALITIES[modality].sub("", stem, count=1), flags=re.I)
    return re.sub(r"([_ -])[_ -]+", r"\1", rest).strip("_ -") or "image"


def _visit(stem: str) -> date | None:
    for pattern, layout in _DATES:
        for match in pattern.finditer(stem):
            with suppress(ValueError):
                return datetime.strptime("".join(match.groups()), layout).date()
    return None
