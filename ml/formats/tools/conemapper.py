"""Points in .mat files: ConeMapper's, and the detections of Cunefare and colleagues."""

import io
import math
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from numpy.typing import NDArray

from ml import limits, matfile
from ml.errors import InputError, decoding
from ml.formats.interface import ExportedImage, Files, Format
from ml.formats.marks import Convention, FileMarks, written_points
from ml.limits import scale_fault
from ml.names import um_per_degree
from ml.points import Kind, Points, Source
from ml.scoring import Grading

_OWN_LISTS = {f"{kind.label}locs": kind for kind in Kind}
_LISTS = _OWN_LISTS | {"CNNPos": Kind.CONE, "CombinedPos": Kind.CONE}
_SCALE = ("RMF", "pixelPerDegree")
_AUTOMATIC, _MANUAL = 1, 2


def read_mat(path: Path) -> FileMarks:
    with decoding(path.name, "a MATLAB file"), path.open("rb") as file:
        shapes = matfile.array_shapes(file, path.name)
        lists = [variable for variable in _LISTS if variable in shapes]
        if not lists:
            raise InputError(f"{path.name}: holds none of {', '.join(_LISTS)} or cellXY")
        for variable in lists:
            limits.check_point_count(path.name, math.prod(shapes[variable]) // 3)
        scalars = [variable for variable in _SCALE if shapes.get(variable) == (1, 1)]
        arrays = matfile.load_arrays(file, lists + scalars)
    parts, uncounted = [], 0
    for variable in lists:
        rows = arrays[variable]
        if not rows.size:
            continue
        if rows.ndim != 2 or rows.shape[1] not in (2, 3):
            raise InputError(f"{path.name}: {variable} is not a list of x, y and a flag")
        counted = rows[rows[:, 2] > 0] if rows.shape[1] == 3 else rows
        uncounted += len(rows) - len(counted)
        parts.append(written_points(path.name, counted[:, :2], kind=_LISTS[variable]))
    scale = [float(arrays[variable].item()) for variable in scalars]
    has_scale = len(scale) == 2 and all(0 < value < math.inf for value in scale)
    um_per_px = scale[0] / scale[1] if has_scale else None
    notes = [f"{uncounted:,} rows have flag 0, which ConeMapper does not count."] * bool(uncounted)
    if um_per_px is not None and (fault := scale_fault(um_per_px)):
        um_per_px = None
        notes.append(f"Its scale is left out: {fault}.")
    image_shape = shapes.get("I", ())
    detected = not _OWN_LISTS.keys() & lists
    return FileMarks(
        path.name,
        "Cunefare detections" if detected else "ConeMapper",
        Convention.XY_FROM_1,
        Points.joined(parts),
        shape=(image_shape[0], image_shape[1])
        if len(image_shape) >= 2 and image_shape[0]
        else None,
        um_per_px=um_per_px,
        detected=detected,
        notes=tuple(notes),
    )


def conemapper_mat(
    pixels: NDArray[Any], points: Points, *, um_per_px: float | None, degree_um: float
) -> bytes:
    variables: dict[str, Any] = {
        "I": _as_shown(pixels),
        "conecount": float(len(points.of_kind(Kind.CONE))),
    }
    for variable, kind in _OWN_LISTS.items():
        some = points.of_kind(kind)
        # ConeMapper draws only those rods that were marked by hand.
        is_automatic = np.isin(some.source, [Source.CLASSICAL, Source.MODEL]) & (kind is Kind.CONE)
        flags = np.where(is_automatic, _AUTOMATIC, _MANUAL)
        variables[variable] = np.column_stack([Convention.XY_FROM_1.from_xy(some.xy), flags])
    if um_per_px:
        variables |= {"RMF": degree_um, "pixelPerDegree": degree_um / um_per_px}
    buffer = io.BytesIO()
    scipy.io.savemat(buffer, variables, do_compression=True)
    return buffer.getvalue()


def _as_shown(pixels: NDArray[Any]) -> NDArray[Any]:
    """ConeMapper shows 8- and 16-bit images as they are, and expects others to run from 0 to 1."""
    if pixels.dtype in (np.uint8, np.uint16):
        return pixels
    lowest, highest = float(pixels.min()), float(pixels.max())
    return (pixels.astype(np.float64) - lowest) / (highest - lowest or 1)


def write(image: ExportedImage, grading: Grading, pixels: NDArray[Any]) -> Files:
    um_per_px, degree_um = image.facts.um_per_px, um_per_degree(image.facts.axial_length_mm)
    content = conemapper_mat(pixels, image.points, um_per_px=um_per_px, degree_um=degree_um)
    yield f"{image.stem}_annotated.mat", content


FORMAT = Format(
    "ConeMapper",
    "An _annotated.mat for each image",
    endings=(".mat",),
    read=lambda file: [read_mat(file.path)],
    name_words=("annotated",),
    write_beside=write,
)
