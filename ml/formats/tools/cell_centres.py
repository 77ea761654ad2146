"""`<image>_cellCenter.mat`, with `cellXY`: the RPE marks of Soltanian-Zadeh and colleagues."""

import math
from pathlib import Path

from ml import limits, matfile
from ml.errors import InputError
from ml.formats.interface import Format, OpenedFile
from ml.formats.marks import Convention, FileMarks, written_points
from ml.points import Kind

_LIST = "cellXY"


def lies_beside(image: Path) -> bool:
    return image.with_name(f"{image.stem}_cellCenter.mat").exists()


def read(file: OpenedFile) -> list[FileMarks] | None:
    with file.path.open("rb") as opened:
        if (shape := matfile.array_shapes(opened, file.name).get(_LIST)) is None:
            return None
        limits.check_point_count(file.name, math.prod(shape) // 2)
        rows = matfile.load_arrays(opened, [_LIST])[_LIST]
    if rows.size and shape[1:] != (2,):
        raise InputError(f"{file.name}: {_LIST} is not a list of x and y")
    return [
        FileMarks(
            file.name,
            "cellXY",
            Convention.XY_FROM_1,
            written_points(file.name, rows, kind=Kind.RPE),
            other_convention=Convention.XY_FROM_0,
        )
    ]


FORMAT = Format("cellXY", "", endings=(".mat",), read=read, name_words=("cellcenter", "cellcentre"))
