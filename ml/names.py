"""What a file's name suggests. There is no specification, so users see it before it is used."""

import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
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
    # Its "avg" may mean averaged frames, unless another channel's file shows it to be dark-field.
    may_be_averaged: bool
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
    # Not "oct" alone, which is also a month, and a way to image cones. RPE65 is a gene.
    Modality.OCT: _word(r"rpe[_ -]?(?:ao)?oct(?![_ -]?\d)|(?:ao)?oct[_ -]?rpe(?!65)"),
    Modality.DARK_FIELD: _word(r"avg|dark[_ -]?field"),
}
# Ends the names of the files that an export gives a detector's proposals.
UNCHECKED_SUFFIX = "_unchecked"
CHANNEL_WORDS = dict(zip(Modality, ("confocal", "split_det", "avg", "rpe_oct"), strict=True))
# Instruments name the channel just before the video's number.
_SURELY_DARK_FIELD = re.compile(r"dark[_ -]?field|avg_+(?:O[DS]_+)?\d{4}_", re.IGNORECASE)
# A camera's counter, an eye, an instrument and a year are not a person.
_SUBJECT = re.compile(
    r"(?!(?:img|dsc|roi|pic|fig|cam|seq|out|o[dsu]|ao|slo|oct|avg|ref|vid|exp|run|day)_)"
    r"[a-z]{2,3}_(?!(?:199|20[0-3])\d(?!\d))\d{3,6}(?![a-z\d])",
    re.IGNORECASE,
)
_FIELD = re.compile(r"(?:[^\W_]|(?<=\d)\.(?=\d))+")
_EYE = _word("OD|OS")
_CORNER = re.compile(r"_([BT][LR])_")
_SIZE = r"(?P<size>\d+(?:[.,p]\d+)?(?:e[+-]?\d{1,2})?) ?(?P<unit>[uµμ]m|deg|°)"
# `_n_50` counts frames and `_t0` is a time, so after an underscore a side is a capital.
_SIDE = r"(?: ?|_(?-i:(?=[TNSI])))(?P<side>[TNSI])"
_ANOTHER_OFFSET = re.sub(r"\?P<\w+>", "?:", _SIZE + _SIDE)
_SIDE_LAST = re.compile(
    r"(?:(?<=[_ ][TNSI])|(?<=[mg°][TNSI])|(?<![a-z\d.,+]))"
    rf"{_SIZE}{_SIDE}(?:(?![a-z\d])|(?={_ANOTHER_OFFSET}))",
    re.IGNORECASE,
)
_SIDE_FIRST = re.compile(rf"(?<![a-z\d])(?P<side>(?-i:[TNSI])){_SIZE}(?![a-z\d])", re.IGNORECASE)
# What comes before `5deg` in `1_5deg` and `0-5deg` may be its whole degrees, or another field.
_MAY_BE_WHOLE_DEGREES = re.compile(r"(?<![^_ -])(?:\d{1,2}[_-]|-)$")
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


def fields_of(name: str) -> tuple[str, ...]:
    """A name's whole fields, in the form for comparing: `P1_roi 2.5` has p1, roi and 2.5."""
    return tuple(_FIELD.findall(name_key(name)))


def acquisition_key(name: str) -> str:
    """A key that is equal for file names that differ only in the channel, and are one image."""
    return name_key(parse_name(name).channel_free)


def image_stem(name: str) -> str:
    """A file's name without its folders and image suffix. Other dots are part of the name."""
    path = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))
    if path.name.lower().endswith("_annotated.mat"):  # ConeMapper's, which holds the image
        return path.name.rpartition("_")[0]
    return path.stem if path.suffix.lower() in IMAGE_SUFFIXES else path.name


def names_of(file_names: Iterable[str]) -> list[str]:
    """Every name by which a point file or a sheet may mean the image of these files."""
    facts = [parse_name(name) for name in file_names]
    names = [*(each.stem for each in facts), *(each.channel_free for each in facts)]
    bare = (re.sub(r"\.ome$", "", name, flags=re.IGNORECASE) for name in names)
    return list(dict.fromkeys([*names, *bare]))


@lru_cache(maxsize=4096)
def parse_name(name: str) -> NameFacts:
    stem = image_stem(name)
    modality = next((each for each, word in _MODALITIES.items() if word.search(stem)), None)
    subject, eye, corner = _SUBJECT.match(stem), _EYE.search(stem), _CORNER.search(stem)
    bare = stem.removesuffix(UNCHECKED_SUFFIX) or stem
    return NameFacts(
        stem=stem,
        channel_free=_channel_free(bare, modality) if modality else bare,
        modality=modality,
        may_be_averaged=modality is Modality.DARK_FIELD and not _SURELY_DARK_FIELD.search(stem),
        subject=subject[0].upper() if subject else None,
        eye=eye[0].upper() if eye else None,
        position=parse_position(split_date(stem)[1]),
        location=corner[1] if corner else "",
        visit=split_date(stem)[0],
    )


def parse_position(text: str) -> Position | None:
    """Reads a retinal position such as `1.25e+03um T178um S`, `2deg N` or `T2deg_S1deg`.

    Text that could mean two positions gives none.
    """
    offsets = list(_SIDE_LAST.finditer(text)) or list(_SIDE_FIRST.finditer(text))
    in_degrees = {offset["unit"].lower() in ("deg", "°") for offset in offsets}
    axes = {offset["side"].upper() in "TN" for offset in offsets}
    if len(in_degrees) != 1 or len(axes) != len(offsets):
        return None
    unit: Literal["um", "deg"] = "deg" if in_degrees.pop() else "um"
    along = {}
    for offset in offsets:
        size = offset["size"]
        if unit == "deg" and size.isdecimal():
            if _MAY_BE_WHOLE_DEGREES.search(text[: offset.start()]):
                return None
        elif unit == "um" and re.fullmatch(r"[1-9]\d?,\d{3}", size):
            size = size.replace(",", "")
        along[offset["side"].upper()] = float(re.sub("[,pP]", ".", size))
    return Position(
        unit,
        temporal=along.get("T", 0.0) - along.get("N", 0.0),
        superior=along.get("S", 0.0) - along.get("I", 0.0),
    )


def _channel_free(stem: str, modality: Modality) -> str:
    rest = re.sub(r"_m[1-3]$", "", _MODALITIES[modality].sub("", stem, count=1), flags=re.I)
    return re.sub(r"([_ -])[_ -]+", r"\1", rest).strip("_ -") or "image"


def split_date(name: str) -> tuple[date | None, str]:
    """The date in a name, and the name without it."""
    for pattern, layout in _DATES:
        for match in pattern.finditer(name):
            with suppress(ValueError):
                day = datetime.strptime("".join(match.groups()), layout).date()
                return day, name[: match.start()] + name[match.end() :]
    return None, name
