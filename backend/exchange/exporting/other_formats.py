"""Other tools' formats. None has a graded region, so each gets only the points within it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from backend.annotations.models import Version
from backend.exchange.exporting.archive import Archive
from backend.exchange.exporting.selection import Item
from backend.imaging.pixels import load_channel
from ml.formats.annotators import Annotated, coco_lines, cvat_lines, exact_lines
from ml.formats.columns import matlab_csv, napari_csv
from ml.formats.conemapper import conemapper_mat
from ml.formats.facts import Facts
from ml.formats.imagej import roi_set
from ml.formats.masks import cell_masks
from ml.formats.safe_csv import csv_text
from ml.formats.scales import metricks_table
from ml.images.write import tiff_bytes
from ml.names import um_per_degree
from ml.points import Kind, Points

Files = Iterator[tuple[str, bytes | str]]  # each a suffix for the image's stem, and its content


@dataclass(frozen=True)
class Checked:
    item: Item
    version: Version
    pixels: NDArray[Any]

    @property
    def points(self) -> Points:
        points = self.version.read_points()
        within = self.version.read_region().contains(points.xy, self.item.image.shape)
        return points[within & np.isin(points.kind, self.version.read_kinds())]

    @property
    def kind_suffixes(self) -> dict[Kind, str]:
        return {kind: kind.file_suffix for kind in self.version.read_kinds()}


def _metricks(checked: Checked) -> Files:
    for kind, suffix in checked.kind_suffixes.items():
        # With no header, an empty list could not be told from a damaged file.
        if points := checked.points.of_kind(kind):
            yield f"{suffix}_coords.csv", matlab_csv(points)


def _conemapper(checked: Checked) -> Files:
    facts = checked.item.facts
    degree_um = um_per_degree(facts.axial_length_mm)
    mat = conemapper_mat(
        checked.pixels, checked.points, um_per_px=facts.um_per_px, um_per_degree=degree_um
    )
    yield "_annotated.mat", mat


def _cellpose(checked: Checked) -> Files:
    points, region = checked.version.read_points(), checked.version.read_region()
    for kind, suffix in checked.kind_suffixes.items():
        masks = cell_masks(points.of_kind(kind).xy, region, checked.item.image.shape, centred=True)
        yield f"{suffix}_masks.tif", tiff_bytes(masks)


_BESIDE_EACH_IMAGE: dict[str, Callable[[Checked], Iterable[tuple[str, bytes | str]]]] = {
    "metricks": _metricks,
    "conemapper": _conemapper,
    "imagej": lambda checked: [("_RoiSet.zip", roi_set(checked.points))],
    "napari": lambda checked: [(".csv", napari_csv(checked.points))],
    "cellpose": _cellpose,
}
_ONE_FOR_ALL = {
    "exact": ("annotations.txt", exact_lines),
    "cvat": ("annotations.xml", cvat_lines),
    "coco": ("annotations.json", coco_lines),
}


def write_other(archive: Archive, items: Iterable[Item], format_name: str) -> None:
    annotated: list[Annotated] = []
    described: list[tuple[str, Facts]] = []
    for item in items:
        version, stems = item.version(), archive.stems_for(item)
        # Cellpose needs masks beside every image, so it gets one channel of the checked ones.
        channels = item.channels[: 1 if format_name == "cellpose" else None]
        for channel, stem in zip(channels, stems, strict=False):
            pixels = load_channel(channel)
            if format_name == "cellpose" and version and not version.read_region().is_whole:
                # It would learn that the unmarked cones are background.
                pixels = np.where(version.read_region().mask(pixels.shape), pixels, pixels.min())
            # Plain copies: no tool can turn them by an EXIF tag, or measure in calibrated units.
            archive.add(f"images/{stem}.tif", tiff_bytes(pixels))
            described.append((stem, item.facts))
            if version is None or stem != stems[0]:
                continue
            checked = Checked(item, version, pixels)
            if format_name in _ONE_FOR_ALL:
                annotated.append(Annotated(f"{stem}.tif", item.image.shape, checked.points))
                continue
            for suffix, content in _BESIDE_EACH_IMAGE[format_name](checked):
                archive.add(f"images/{stem}{suffix}", content)
    if format_name in _ONE_FOR_ALL:
        name, lines = _ONE_FOR_ALL[format_name]
        archive.add(name, lines(annotated))
    if format_name == "metricks" and (scales := metricks_table(described)):
        archive.add("scale_table.csv", scales)
    archive.add("images.csv", _sheet(described))


def _sheet(described: list[tuple[str, Facts]]) -> str:
    """A metadata sheet, for what the tool's own files cannot say."""
    header = ["image", "subject", "split", "group", "visit", "date", "eye", "axial length (mm)"]
    rows = [
        [
            *(f"{stem}.tif", each.subject, each.split, each.group, each.visit, each.date, each.eye),
            *(each.axial_length_mm, each.um_per_px),
            each.position and each.position.eccentricity_deg(each.axial_length_mm),
        ]
        for stem, each in described
    ]
    return "\ufeff" + csv_text([[*header, "um per px", "eccentricity (deg)"], *rows])
