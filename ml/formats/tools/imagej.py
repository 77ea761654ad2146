"""ImageJ's point ROIs, RoiSet archives and Cell Counter files."""

import io
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

from ml import limits
from ml.errors import InputError, decoding
from ml.formats.archives import check_archive, is_clutter
from ml.formats.interface import Format, OpenedFile
from ml.formats.marks import (
    Convention,
    FileMarks,
    Part,
    divided,
    kind_named,
    kinds_of_labels,
    written_points,
)
from ml.points import Kind, Points
from ml.questions import Answers

# The format counts a ROI's points in 16 bits, which old versions of ImageJ read as signed.
_POINTS_PER_ROI = 32_767


def is_roi_set(path: Path) -> bool:
    with decoding(path.name, "a zip archive"), zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not is_clutter(name)]
    return all(name.lower().endswith(".roi") and "/" not in name for name in names)


def _rois_in(file: OpenedFile) -> list[bytes]:
    if file.suffix == ".roi":
        return [limits.read_table_bytes(file.path)]
    with zipfile.ZipFile(file.path) as archive:
        check_archive(archive, file.path, limits.TABLE_BYTES)
        names = [n for n in archive.namelist() if n.lower().endswith(".roi") and not is_clutter(n)]
        return [archive.read(name) for name in names]


def count_roi_points(contents: Iterable[bytes]) -> int:
    rois = map(ImagejRoi.frombytes, contents)
    return sum(roi.n_coordinates for roi in rois if roi.roitype == ROI_TYPE.POINT)


def read_rois(file: str, contents: Sequence[bytes], answers: Answers) -> list[FileMarks]:
    """Reads point selections. A ROI's name, or else each point's counter, gives the kind."""
    rois = [roi for roi in map(ImagejRoi.frombytes, contents) if roi.roitype == ROI_TYPE.POINT]
    if (others := len(contents) - len(rois)) and not rois:
        raise InputError(f"{file}: holds no point selections, only lines or areas")
    pairs, labels, parts = [], [], []
    for roi in rois:
        xy = np.asarray(roi.coordinates()).tolist()
        counters = [0] * len(xy) if roi.counters is None else roi.counters.tolist()
        is_named = kind_named(roi.name) is not None and len({*counters}) == 1
        slices = [0] * len(xy) if roi.counter_positions is None else roi.counter_positions.tolist()
        pairs += xy
        labels += [roi.name if is_named else f"Counter {counter}" for counter in counters]
        parts += [Part(page=_page(each or roi.position)) for each in slices]
    kinds, notes = kinds_of_labels(file, labels, answers)
    notes = notes * (len({*labels}) > 1)
    notes += (f"{others:,} selections are lines or areas, and are left out.",) * bool(others)
    points = written_points(file, pairs, kind=kinds)
    return divided(FileMarks(file, "ImageJ ROI", Convention.XY_FROM_0, points, notes=notes), parts)


def _page(position: int) -> int | None:
    """ImageJ counts slices from 1, and 0 stands for all of them."""
    return position - 1 if position > 0 else None


def read_cell_counter(file: OpenedFile) -> list[FileMarks]:
    image = file.xml.findtext(".//Image_Filename", "")
    pairs, labels, parts = [], [], []
    for group in file.xml.iter("Marker_Type"):
        label = group.findtext("Name") or f"Type {group.findtext('Type', '')}"
        for marker in group.iter("Marker"):
            pairs += [float(marker.findtext(axis, "")) for axis in ("MarkerX", "MarkerY")]
            labels.append(label)
            parts.append(Part(image, page=_page(int(marker.findtext("MarkerZ") or 0))))
    kinds, notes = kinds_of_labels(file.name, labels, file.answers)
    points = written_points(file.name, pairs, kind=kinds)
    tool = "ImageJ Cell Counter"
    return divided(FileMarks(file.name, tool, Convention.XY_FROM_0, points, notes=notes), parts)


def roi_set(points: Points) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for kind in Kind:
            xy = points.of_kind(kind).xy
            for part, start in enumerate(range(0, len(xy), _POINTS_PER_ROI), 1):
                name = f"{kind.label}s-{part}"
                roi = ImagejRoi.frompoints(xy[start : start + _POINTS_PER_ROI], name=name)
                roi.roitype = ROI_TYPE.POINT
                roi.options &= ~ROI_OPTIONS.SHOW_LABELS
                archive.writestr(f"{name}.roi", roi.tobytes())
    return buffer.getvalue()


def read(file: OpenedFile) -> list[FileMarks] | None:
    if file.suffix != ".xml":
        return read_rois(file.name, _rois_in(file), file.answers)
    return None if file.xml.find(".//Marker_Type") is None else read_cell_counter(file)


FORMAT = Format(
    "ImageJ ROI",
    "A RoiSet of points for each image",
    endings=(".roi", ".zip", ".xml"),
    read=read,
    name_words=("roiset", "rois", "roi", "results"),
    write_beside=lambda image, *_: [(f"{image.stem}_RoiSet.zip", roi_set(image.points))],
)
