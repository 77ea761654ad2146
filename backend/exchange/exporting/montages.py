"""One montage as files: a TIFF for each piece and channel, with its points and placements."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from backend.accounts.access import membership_of
from backend.accounts.models import User
from backend.alignment.points import TilePoints
from backend.alignment.reading import Placed
from backend.exchange.exporting.archive import Archive
from backend.exchange.exporting.selection import ChosenImage
from backend.grading.visibility import sees_detections
from backend.jobs.progress import Stage
from ml.montage import tiles as plain
from ml.montage.export import write_montage
from ml.names import image_stem
from ml.points import Points
from ml.regions import Region, outlines_of
from ml.scoring import Grading

ABOUT = """\
pieceN_CHANNEL.tif: the picture of piece N, in its tiles' own values. Pieces are not joined.
pieceN.csv: its points, each cell once, from the best tile that is gradable there.
tiles.csv: each tile's centre in its piece's pixels, its clockwise rotation and its scale.
joins.csv and pieces.csv: what holds the pieces together, and where the loose ones were shown.
(0, 0) is the centre of a piece's top-left pixel; x is across, y down."""
_CHUNK_BYTES = 2**20


def write_pieces(
    archive: Archive, placed: Placed, items: list[ChosenImage], user: User, stage: Stage
) -> list[str]:
    """Writes the montage's files. Returns what its reader must know of the points."""
    project, chosen = placed.montage.project, {str(item.image.pk): item for item in items}
    membership = membership_of(user=user, project_id=project.pk)
    shows_model = sees_detections(membership=membership, image=items[0].image)
    points = TilePoints(project, [placed.rows[name] for name in chosen])
    points.update(stage.part(0, 3))
    tiles, counts = [], Counter[str]()
    for tile in points.tiles():
        item = chosen[tile.name]
        if not shows_model or item.withheld:
            tile = replace(tile, points=Points.empty(), region=Region.nothing(tile.shape))
        version = item.version()
        tiles.append(_with_marks(tile, version.read_grading()) if version else tile)
        counts["checked" if version else "unchecked"] += 1
    with TemporaryDirectory() as folder:
        write_montage(
            Path(folder),
            tiles,
            placed.layout,
            names=lambda name: [image_stem(one.original_name) for one in chosen[name].channels],
            on_progress=replace(stage, start=stage.part(1, 3).start).report,
        )
        for path in sorted(Path(folder).iterdir()):
            with path.open("rb") as file:
                archive.add(path.name, iter(partial(file.read, _CHUNK_BYTES), b""))
    checked = f"Tiles with checked points: {counts['checked']:,} of {len(tiles):,}."
    if shows_model:
        return [f"{checked} All other points are a detector's UNCHECKED proposals."]
    return [f"{checked} There are no other points: a model's would sway a test subject's graders."]


def facts_in_words(placed: Placed) -> list[str]:
    """The lines of a README that say where the fovea is, and what the scale."""
    lines = [ABOUT]
    if placed.um_per_px:
        lines.append(f"Piece {placed.fovea_piece or 1} has {placed.um_per_px:.5g} µm a pixel.")
    if (fovea := placed.fovea_px) is not None:
        lines.append(f"Fovea: x {fovea[0]:.1f}, y {fovea[1]:.1f} in piece {placed.fovea_piece}.")
    if (direction := placed.temporal_direction_deg) is not None:
        lines.append(f"Temporal is to the {'left' if direction else 'right'}, and superior is up.")
    return lines


def _with_marks(tile: plain.Tile, grading: Grading) -> plain.Tile:
    """The tile with a person's marks and ungradable areas wherever they graded."""
    looked_at = Region(grading.region.graded)
    marks = grading.points[grading.is_graded(tile.shape)]
    graded = plain.gradable_region(grading.region, tile.read(tile.channels[0]), marks)
    area = (tile.area - looked_at.geometry(tile.shape)) | graded.geometry(tile.shape)
    is_replaced = looked_at.contains(tile.points.xy, tile.shape)
    is_replaced &= np.isin(tile.points.kind, grading.kinds)
    outlines = tuple(outlines_of(area))
    return replace(
        tile,
        points=Points.joined([marks, tile.points[~is_replaced]]),
        region=Region(outlines) if outlines else Region.nothing(tile.shape),
    )
