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
from backend.errors import ConflictError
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
from ml.windows import Cut

ABOUT = """\
pieceN_CHANNEL.tif: the picture of piece N, in its tiles' own values. Pieces are not joined.
pieceN.csv: its points, each cell once, from the best tile that is gradable there.
pieceN_ungradable.geojson: where it has no gradable tile, and so no points.
tiles.csv: each tile's centre in its piece's pixels, its clockwise rotation and its scale.
joins.csv and pieces.csv: what holds the pieces together, and where the loose ones were shown.
(0, 0) is the centre of a piece's top-left pixel; x is across, y down."""
_CHUNK_BYTES = 2**20


def write_pieces(
    archive: Archive, placed: Placed, items: list[ChosenImage], user: User, stage: Stage
) -> list[str]:
    """Writes the files, from these tiles and windows. Returns notes on the points."""
    project = placed.montage.project
    chosen = {str(item.image.pk): item for item in items if not item.image.cut}
    if chosen.keys() != placed.rows.keys():
        raise ConflictError("The montage changed as its export began. Try again.")
    membership = membership_of(user=user, project_id=project.pk)
    shows_model = sees_detections(membership=membership, image=items[0].image)
    points = TilePoints(project, placed.rows.values())
    points.update(stage.part(0, 3))
    tiles = {tile.name: tile for tile in points.tiles()}
    for name in (n for n in tiles if not shows_model or chosen[n].withheld):
        nothing = Region.nothing(tiles[name].shape)
        tiles[name] = replace(tiles[name], points=Points.empty(), region=nothing)
    checked = Counter[bool]()
    # Windows come last, and so have the last word.
    for item in sorted(items, key=lambda item: bool(item.image.cut)):
        if version := item.version():
            name, cut = str(item.image.cut_from_id or item.image.pk), item.image.cut
            tiles[name] = _with_marks(tiles[name], _on_tile(version.read_grading(), cut))
            checked[bool(cut)] += 1
    with TemporaryDirectory() as folder:
        write_montage(
            Path(folder),
            list(tiles.values()),
            placed.layout,
            names=lambda name: [image_stem(one.original_name) for one in chosen[name].channels],
            on_progress=replace(stage, start=stage.part(1, 3).start).report,
        )
        for path in sorted(Path(folder).iterdir()):
            with path.open("rb") as file:
                archive.add(path.name, iter(partial(file.read, _CHUNK_BYTES), b""))
    said = f"Checked: {checked[False]:,} of {len(tiles):,} tiles, and {checked[True]:,} windows."
    if shows_model:
        return [f"{said} All other points are a detector's UNCHECKED proposals."]
    return [f"{said} There are no other points: a model's would sway a test subject's graders."]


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


def _on_tile(grading: Grading, cut: Cut | None) -> Grading:
    """A tile's own grading, or a window's in the pixels of its tile."""
    if cut is None:
        return grading
    corner = np.array([part.start for part in reversed(cut.slices)], float)
    points = Points(grading.points.records.copy())
    points.xy[:] += corner
    return Grading(points, grading.region.shifted(corner), grading.kinds)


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
