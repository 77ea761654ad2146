"""Each image file is decoded once, to learn that it is whole and what it holds."""

import hashlib
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from backend.exchange.importing.dropped import DroppedFile
from ml.detection.modality import modality_seen_in
from ml.errors import InputError
from ml.images.read import read_header, read_with_notes
from ml.regions import Shape
from ml.samples import Modality


@dataclass(frozen=True)
class Page:
    file: DroppedFile
    number: int
    sha256: str  # of the whole file
    pixels_sha256: str
    shape: Shape
    units_per_px: float | None
    um_per_px: float | None
    notes: tuple[str, ...]
    looks_like: Modality | None


def pixels_checksum(pixels: NDArray[Any]) -> str:
    return hashlib.sha256(pixels.data).hexdigest()


def file_checksum(given: DroppedFile) -> str:
    with given.path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def pages_of(given: DroppedFile, inspections: dict[str, Any]) -> list[Page]:
    """Describes each page of an image file. `inspections` remembers the answer as JSON."""
    if given.name not in inspections:
        try:
            inspections[given.name] = _inspect(given)
        except InputError as error:
            inspections[given.name] = {"error": str(error)}
    known = inspections[given.name]
    if "error" in known:
        raise InputError(known["error"])
    return [
        Page(
            given,
            number,
            known["sha256"],
            checksum,
            (height, width),
            known["units_per_px"],
            known["um_per_px"],
            tuple(notes),
            Modality(seen[0]) if any(seen) else None,
        )
        for number, (checksum, height, width, notes, *seen) in enumerate(known["pages"])
    ]


def _inspect(given: DroppedFile) -> dict[str, Any]:
    header = read_header(given.path)
    pages = []
    for number in range(len(header.shapes)):
        pixels, notes = read_with_notes(given.path, number)
        pages.append([pixels_checksum(pixels), *pixels.shape, notes, modality_seen_in(pixels)])
    return {
        "sha256": file_checksum(given),
        "units_per_px": header.units_per_px,
        "um_per_px": header.um_per_px,
        "pages": pages,
    }
