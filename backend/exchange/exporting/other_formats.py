"""Writing an export in another tool's format: plain copies of the images, and its point files."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from backend.exchange.exporting.archive import Archive
from backend.exchange.exporting.selection import ChosenImage
from backend.imaging.pixels import load_channel
from ml.formats.interface import ExportedImage, Format
from ml.formats.safe_csv import csv_text
from ml.images.write import tiff_bytes


def write_other(archive: Archive, items: Iterable[ChosenImage], tool: Format) -> None:
    images: list[ExportedImage] = []
    for item in items:
        version, stems = item.version(), archive.stems_for(item)
        channels = item.channels[: 1 if tool.only_checked_pixels else None]
        for channel, stem in zip(channels, stems, strict=False):
            grading = version.read_grading() if version and stem == stems[0] else None
            pixels = load_channel(channel)
            if tool.only_checked_pixels and grading and not grading.region.is_whole:
                pixels = np.where(grading.region.mask(pixels.shape), pixels, pixels.min())
            images.append(image := ExportedImage(stem, item.image.shape, item.facts, grading))
            # Plain copies: no tool can turn them by an EXIF tag, or measure in calibrated units.
            archive.add(f"images/{image.file_name}", tiff_bytes(pixels))
            if grading and tool.write_beside:
                for name, content in tool.write_beside(image, grading, pixels):
                    archive.add(f"images/{name}", content)
                # The points of a large project need not all be held to the end.
                images[-1] = replace(image, grading=None)
    for name, content in tool.write_for_all(images) if tool.write_for_all else ():
        archive.add(name, content)
    archive.add("images.csv", _sheet(images))


def _sheet(images: Sequence[ExportedImage]) -> str:
    """A metadata sheet, for what the tool's own files cannot say."""
    header = ["image", "subject", "split", "group", "visit", "date", "eye", "axial length (mm)"]
    rows = [
        [
            *(name, each.subject, each.split, each.group, each.visit, each.date, each.eye),
            *(each.axial_length_mm, each.um_per_px),
            each.position and each.position.eccentricity_deg(each.axial_length_mm),
        ]
        for name, each in ((image.file_name, image.facts) for image in images)
    ]
    return "\ufeff" + csv_text([[*header, "um per px", "eccentricity (deg)"], *rows])
