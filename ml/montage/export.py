"""A montage as files: its placements, a TIFF for each piece and channel, and the points."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile

from ml import limits
from ml.formats.columns import coneloop_csv
from ml.formats.safe_csv import csv_text
from ml.formats.ungradable import UNGRADABLE_SUFFIX, ungradable_geojson
from ml.images.write import as_copied
from ml.montage.coverage import Coverage
from ml.montage.drawing import Picture
from ml.montage.layout import Layout, Piece
from ml.montage.merging import merged_points
from ml.montage.pieces import um_per_px_of
from ml.montage.tiles import Tile
from ml.names import CHANNEL_WORDS
from ml.regions import Region, outlines_of, without_hairlines
from ml.samples import Modality

TILE_COLUMNS = ("image", "piece", "x", "y", "rotation_deg", "scale")
OWN_FILE = re.compile(
    rf"(tiles|joins|pieces)\.csv|piece\d+(\.csv|_ungradable\.geojson|_({'|'.join(CHANNEL_WORDS.values())})\.tif)"
)
_STRIP_PIXELS = 8_000_000
_CLASSIC_TIFF_BYTES = 3 * limits.GB


def write_montage(
    folder: Path,
    tiles: Sequence[Tile],
    layout: Layout,
    *,
    names: Callable[[str], Sequence[str]] = lambda tile: [tile],
    on_progress: Callable[[float], object] = lambda share: None,
) -> None:
    """`names` gives the names under which a tile is listed, such as the stems of its files."""
    for piece in layout.pieces:
        limits.check_piece_size(piece.number, width=piece.shape[1], height=piece.shape[0])
    by_name, done = {tile.name: tile for tile in tiles}, 0
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in _tables(by_name, layout, names).items():
        (folder / name).write_text(csv_text(rows), "utf-8", newline="")
    for piece in layout.pieces:
        own = [by_name[name] for name in piece.tiles]
        _write_points(folder / f"piece{piece.number}.csv", own, layout, piece)
        for channel, word in CHANNEL_WORDS.items():
            picture = Picture(own, layout, piece.number, channel)
            if picture.tiles:
                _write_tiff(folder / f"piece{piece.number}_{word}.tif", picture, channel)
            done += len(own)
            on_progress(done / (len(CHANNEL_WORDS) * len(layout.placements)))


def _tables(
    by_name: Mapping[str, Tile], layout: Layout, names: Callable[[str], Sequence[str]]
) -> dict[str, list[Sequence[object]]]:
    tiles = [
        (
            name,
            at.piece,
            round(at.x, 2),
            round(at.y, 2),
            round(at.rotation_deg, 4),
            round(at.scale, 5),
        )
        for tile, at in layout.placements.items()
        for name in names(tile)
    ]
    joins = [
        (names(j.first)[0], names(j.second)[0], j.cue.value, j.confidence, j.matches, j.misfit_px)
        for j in layout.joins
    ]
    pieces = [
        (
            p.number,
            len(p.tiles),
            *p.shape[::-1],
            um_per_px_of((by_name[name] for name in p.tiles), layout, p.number),
            round(p.x, 2),
            round(p.y, 2),
            p.basis.value,
        )
        for p in layout.pieces
    ]
    return {
        "tiles.csv": [TILE_COLUMNS, *tiles],
        "joins.csv": [("first", "second", "cue", "confidence", "matches", "misfit_px"), *joins],
        "pieces.csv": [
            ("piece", "tiles", "width", "height", "um_per_px", "x", "y", "basis"),
            *pieces,
        ],
    }


def _write_points(path: Path, tiles: Sequence[Tile], layout: Layout, piece: Piece) -> None:
    """Beside them go the areas in which no tile is gradable, so that they are not measured."""
    points = merged_points(tiles, layout, piece.number).points
    path.write_text(coneloop_csv(points), "utf-8", newline="")
    gradable = Coverage(tiles, layout, piece.number).gradable_area()
    rest = outlines_of(without_hairlines(Region().geometry(piece.shape) - gradable))
    if rest:
        areas = ungradable_geojson(Region(ungradable=tuple(rest)))
        path.with_name(path.stem + UNGRADABLE_SUFFIX).write_text(areas, "utf-8")


def _write_tiff(path: Path, picture: Picture, channel: Modality) -> None:
    """Writes strips, one at a time. ImageJ opens no tiled TIFF."""
    kind = np.result_type(*{tile.read(channel).dtype for tile in picture.tiles})
    dtype = as_copied(np.zeros(0, kind)).dtype.newbyteorder("=")
    height, width = picture.shape
    rows = min(height, max(1, _STRIP_PIXELS // width))

    def strips() -> Iterator[bytes]:
        for top in range(0, height, rows):
            strip = np.zeros((min(rows, height - top), width), dtype)
            picture.paint(strip, 0, top)
            yield bytes(imagecodecs.deflate_encode(strip.tobytes(), level=1))

    tifffile.imwrite(
        path,
        strips(),
        shape=picture.shape,
        dtype=dtype,
        bigtiff=math.prod(picture.shape) * dtype.itemsize > _CLASSIC_TIFF_BYTES,
        photometric="minisblack",
        compression="zlib",
        rowsperstrip=rows,
        metadata=None,
        software=False,
    )
