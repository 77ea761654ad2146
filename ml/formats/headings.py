"""What a table's headings mean, and in which units."""

import re

from ml.formats.tables import Row, heading

_PX = r"(?:px|pix|pixels?)"
_UM = r"(?:um|mum|microns?|micromet(?:er|re)s?)"
_DEG = r"(?:deg|degs|degrees?)"
# Each unit that a scale may have, as (µm or degrees, how many of those it is).
_SCALE_UNITS = {
    _UM: ("um", 1.0),
    r"(?:nm|nanomet(?:er|re)s?)": ("um", 1e-3),
    r"(?:mm|millimet(?:er|re)s?)": ("um", 1e3),
    _DEG: ("deg", 1.0),
    r"(?:arcmins?|arcminutes?|minarc)": ("deg", 1 / 60),
    r"(?:arcsecs?|arcseconds?)": ("deg", 1 / 3600),
}
_SCALE_WORDS = (
    r"(?:(?:image|lateral|retinal)?(?:scale|scaling|resolution|calibration|sampling)(?:factor)?"
    rf"|{_PX}(?:size|spacing|pitch|scale|width))"
)
_DISTANCE = rf"(?:in)?(?:{_DEG}|{_UM}|mm)?"
_COLUMNS = {
    "image": r"(image|img|file|imagefile|tiff?)(name|id|path)?|path",
    "subject": r"(subject|subj|participant|patient)(id|code|name|no|number)?|id",
    "identifier": r"identifier|name|eyeid|code",
    "visit": r"(visit|session|batch|timepoint)(id|name|label|no|number)?",
    "date": r"(visit|session|imaging|exam|scan|acquisition)?date(of(visit|imaging|exam|scan))?",
    "eye": r"eye|laterality|eyeodos|odos",
    "eccentricity": rf"(retinal|foveal)?ecc(entricity)?(from(the)?fovea)?{_DISTANCE}"
    rf"|distance(from|to)(the)?fovea{_DISTANCE}",
    "temporal": rf"temporal{_DISTANCE}",
    "superior": rf"superior{_DISTANCE}",
    "location": r"location",
    "fovea x": rf"foveax{_PX}?",
    "fovea y": rf"foveay{_PX}?",
    "temporal direction": rf"temporaldirection{_DEG}?",
    "axial length": r"(axiallength|axial|al|axl)(in)?(mm)?",
    "group": r"group|cohort|diagnosis|condition",
    "split": r"split",
}
KEY_COLUMNS = ("image", "subject", "identifier")
SCALE_COLUMNS = ("scale", "pixels per degree", "axial length")


def scale_unit(cell: str) -> tuple[str, float, bool] | None:
    """What a heading says of a scale: "um" or "deg", how many, and whether pixels come first."""
    name = heading(cell)
    if re.fullmatch(rf"(?:image)?scale|{_PX}size", name):
        return "um", 1.0, False
    if re.fullmatch(rf"{_SCALE_WORDS}?ppd", name):
        return "deg", 1.0, True
    for unit, (base, size) in _SCALE_UNITS.items():
        if re.fullmatch(
            rf"{_SCALE_WORDS}(?:in)?{unit}|{_SCALE_WORDS}?(?:in)?{unit}(?:per)?{_PX}", name
        ):
            return base, size, False
        if re.fullmatch(rf"{_SCALE_WORDS}?(?:in)?{_PX}(?:per)?{unit}", name):
            return base, size, True
    return None


def distance_unit(text: str) -> tuple[str, float]:
    """The unit that a heading or a cell ends in, as "um" or "deg" and how many. Else degrees."""
    name = heading(text)
    if name.endswith("mm"):
        return "um", 1e3
    return ("um", 1.0) if re.search(rf"{_UM}$", name) else ("deg", 1.0)


def columns_of(row: Row) -> dict[str, int]:
    """Which column holds what, if this row is a header."""
    columns: dict[str, int] = {}
    for index, cell in enumerate(row.cells):
        name = heading(cell)
        found = next((each for each, words in _COLUMNS.items() if re.fullmatch(words, name)), None)
        if not found and (unit := scale_unit(cell)):
            found = "scale" if unit[0] == "um" else "pixels per degree"
        # A plain "ID" is often a row number, so a fuller heading replaces it.
        if found and (found not in columns or heading(row.cells[columns[found]]) == "id"):
            columns[found] = index
    return columns
