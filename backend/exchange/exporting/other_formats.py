"""Writing an export in another tool's format: plain copies of the images, and its point files."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from backend.exchange.exporting.archive import Archive
from backend.exchange.exporting.selection import ChosenImage
from backend.exchange.exporting.sheet import sheet_text
from backend.imaging.pixels import load_channel
from ml.formats.cropping import Crop, graded_rectangle
from ml.formats.interface import ExportedImage, Format
from ml.images.write import copy_bytes
from ml.names import UNCHECKED_SUFFIX
from ml.scoring import Grading

_CROPPED = "Partly graded images, each cut to its largest wholly graded rectangle"
_NO_RECTANGLE = "Images left without points, as no rectangle in them is wholly graded"
_NO_SCALE = "Images without a scale, kept apart in no_scale/ so that they get no other's"


def write_other(
    archive: Archive, items: Iterable[ChosenImage], tool: Format, *, has_scales: bool
) -> dict[str, int]:
    """Writes the files, and counts the images of which their reader must know something."""
    images: list[ExportedImage] = []
    crops: list[Crop | None] = []
    counts = Counter[str]()
    for item in items:
        grading, crop = _points_of(item), None
        is_unchecked = grading is not None and item.version_id is None
        shape, facts, folder = item.image.shape, item.facts, "images"
        if tool.measures_whole_images and grading and not grading.region.is_whole:
            crop = graded_rectangle(grading.region, shape)
            if crop is None:
                counts[_NO_RECTANGLE] += 1
                grading = None
            elif crop.shape != shape:
                counts[_CROPPED] += 1
                grading, shape, facts = crop.of_grading(grading), crop.shape, crop.of_facts(facts)
        if tool.measures_whole_images and has_scales and not facts.um_per_px:
            counts[_NO_SCALE] += 1
            folder = "no_scale"
        stems = archive.stems_for(item, UNCHECKED_SUFFIX * is_unchecked)
        channels = item.channels[: 1 if tool.only_checked_pixels else None]
        for channel, stem in zip(channels, stems, strict=False):
            pixels = load_channel(channel)[crop.slices if crop else ...]
            if tool.only_checked_pixels and grading and not grading.region.is_whole:
                pixels = np.where(grading.region.mask(pixels.shape), pixels, pixels.min())
            image = ExportedImage(stem, shape, facts, grading, is_unchecked)
            crops.append(crop)
            # Plain copies: no tool can turn them by an EXIF tag, or measure in calibrated units.
            archive.add(f"{folder}/{image.file_name}", copy_bytes(pixels))
            if grading and tool.write_beside:
                for name, content in tool.write_beside(image, grading, pixels):
                    archive.add(f"{folder}/{name}", content)
            # The points of a large project need not all be held to the end.
            images.append(replace(image, grading=None) if tool.write_beside else image)
            grading = None  # Only the first channel has the points.
    for name, content in tool.write_for_all(images) if tool.write_for_all else ():
        archive.add(name, content)
    archive.add("images.csv", sheet_text(list(zip(images, crops, strict=True))))
    return counts


def _points_of(item: ChosenImage) -> Grading | None:
    if stored := item.version() or item.proposal():
        return Grading(stored.read_points(), stored.read_region(), stored.read_kinds())
    return None
