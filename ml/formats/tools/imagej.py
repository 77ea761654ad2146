"""ImageJ's point ROIs, RoiSet archives and Cell Counter files."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

from ml import limits
from ml.errors import InputError, decoding
from ml.formats.archives import check_archive, is_clutter
from ml.formats.interface import Format, OpenedFile
from ml.formats.marks import Convention, FileMarks, kind_named, kinds_of_labels, written_points
from ml.points import Kind, Points

# The format counts a ROI's points in 16 bits, which old versions of ImageJ read as signed.
_POINTS_PER_ROI = 32_767


def is_roi_set(path: Path) -> bool:
    with decoding(path.name, "a zip archive"), zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not is_clutter(name)]
    return all(name.lower().endswith(".roi") and "/" not in name for name in names)


def read_roi(path: Path) -> FileMarks:
    with decoding(path.name, "an ImageJ ROI"):
        return _marks(path.name, [ImagejRoi.frombytes(limits.read_table_bytes(path))])


def read_roi_set(path: Path) -> FileMarks:
    with decoding(path.name, "an ImageJ RoiSet"), zipfile.ZipFile(path) as archive:
        check_archive(archive, path, limits.TABLE_BYTES)
        names = [n for n in archive.namelist() if n.lower().endswith(".roi") and not is_clutter(n)]
        return _marks(path.name, (ImagejRoi.frombytes(archive.read(name)) for name in names))


def _marks(file: str, rois: Iterable[ImagejRoi]) -> FileMarks:
    parts, others = [], 0
    for roi in rois:
        if roi.roitype != ROI_TYPE.POINT:
            others += 1
            continue
        if roi.counters is not None and len(np.unique(roi.counters)) > 1:
            raise InputError(f"{file}: mixes several counters; save each kind as a ROI of its own")
        parts.append(
            written_points(file, roi.coordinates(), kind=kind_named(roi.name) or Kind.CONE)
        )
    if others and not parts:
        raise InputError(f"{file}: holds no point selections, only lines or areas")
    notes = (f"{others:,} selections are lines or areas, and are left out.",) * bool(others)
    return FileMarks(file, "ImageJ ROI", Convention.XY_FROM_0, Points.joined(parts), notes=notes)


def read_cell_counter(file: str, root: Element) -> FileMarks:
    pairs, labels = [], []
    for group in root.iter("Marker_Type"):
        label = group.findtext("Name") or f"Type {group.findtext('Type', '')}"
        for marker in group.iter("Marker"):
            pairs += [float(marker.findtext(axis, "")) for axis in ("MarkerX", "MarkerY")]
            labels.append(label)
    kinds, notes = kinds_of_labels(file, labels)
    return FileMarks(
        file,
        "ImageJ Cell Counter",
        Convention.XY_FROM_0,
        written_points(file, pairs, kind=kinds),
        image=root.findtext(".//Image_Filename", ""),
        notes=notes,
    )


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
        return [read_roi(file.path) if file.suffix == ".roi" else read_roi_set(file.path)]
    if file.xml.find(".//Marker_Type") is None:
        return None
    return [read_cell_counter(file.name, file.xml)]


FORMAT = Format(
    "ImageJ ROI",
    "A RoiSet of points for each image",
    endings=(".roi", ".zip", ".xml"),
    read=read,
    name_words=("roiset", "rois", "roi", "results"),
    write_beside=lambda image, *_: [(f"{image.stem}_RoiSet.zip", roi_set(image.points))],
)
