"""Label images, as Cellpose and StarDist keep them: 0 for background, a number for each cell."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import find_objects

from ml import limits
from ml.cells import voronoi_labels
from ml.errors import InputError
from ml.formats.interface import ExportedImage, Files, Format, OpenedFile
from ml.formats.marks import Convention, FileMarks, written_points
from ml.images.read import IMAGE_SUFFIXES, read_labels
from ml.images.write import tiff_bytes
from ml.regions import Region, Shape
from ml.scoring import Grading

_PICKLES = (".npy", ".npz", ".pkl", ".pickle")


def read(file: OpenedFile) -> list[FileMarks]:
    if file.suffix in _PICKLES:
        raise InputError(
            f"{file.name}: is a Python pickle, which could run code when opened; "
            "have Cellpose save <image>_masks.tif instead"
        )
    return [read_masks(file.path)]


def read_masks(path: Path) -> FileMarks:
    labels = read_labels(path)
    height, width = labels.shape
    sums = np.zeros((3, 1))
    for top in range(0, height, 512):
        strip = labels[top : top + 512]
        rows, columns = np.nonzero(strip)
        cells = strip[rows, columns]
        if (cells < 0).any() or (cells % 1).any():
            raise InputError(f"{path.name}: is not a label image of whole numbers")
        limits.check_point_count(path.name, int(cells.max(initial=0)))
        size = max(sums.shape[1], int(cells.max(initial=0)) + 1)
        sums = np.pad(sums, ((0, 0), (0, size - sums.shape[1])))
        for total, weights in zip(sums, (None, columns, rows + top), strict=True):
            total += np.bincount(cells.astype(np.intp), weights, size)
    area, x, y = sums[:, sums[0] > 0]
    if len(area) == 1 and sums.shape[1] == 256:
        raise InputError(f"{path.name}: is black and white; each cell needs a number of its own")
    points = written_points(path.name, np.column_stack([x / area, y / area]))
    return FileMarks(
        path.name, "Cellpose masks", Convention.XY_FROM_0, points, shape=(height, width)
    )


def cell_masks(
    xy: NDArray[np.float64], region: Region, shape: Shape, *, centred: bool = False
) -> NDArray[Any]:
    """Voronoi cells of the graded points, numbered from 1 in their order.

    `centred` trims a cell that the image's edge cuts on the opposite side too, so that its centre
    of mass stays on its point.
    """
    graded = region.contains(xy, shape)
    kind = np.uint16 if graded.sum() < 2**16 else np.uint32
    numbers = np.concatenate([[0], np.cumsum(graded) * graded]).astype(kind)
    labels = voronoi_labels(xy, shape)
    if centred:
        rim = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
        boxes = find_objects(labels)
        for label in np.unique(rim[rim > 0]):
            box = boxes[label - 1]
            mirrored = 2 * xy[label - 1, ::-1] - np.moveaxis(np.mgrid[box], 0, -1)
            lost = ((mirrored < -0.5) | (mirrored > np.array(shape) - 0.5)).any(axis=-1)
            if (~lost & (labels[box] == label)).any():
                labels[box][lost & (labels[box] == label)] = 0
    return numbers[labels]


def write(image: ExportedImage, grading: Grading, pixels: NDArray[Any]) -> Files:
    for kind in grading.kinds:
        xy = grading.points.of_kind(kind).xy
        masks = cell_masks(xy, grading.region, image.shape, centred=True)
        yield f"{image.stem}{kind.file_suffix}_masks.tif", tiff_bytes(masks)


FORMAT = Format(
    "Cellpose masks",
    "Label images, also for StarDist",
    endings=(*(f"_masks{suffix}" for suffix in IMAGE_SUFFIXES), *_PICKLES),
    read=read,
    name_words=("cp_masks", "masks", "seg"),
    write_beside=write,
    only_checked_pixels=True,
)
