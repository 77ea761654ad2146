"""Storing a montage's layout, with all that follows from it. Callers hold the project's lock."""

from collections import defaultdict
from dataclasses import replace

from django.db.models import QuerySet

from backend.accounts.models import User
from backend.alignment.models import Montage, Tile
from backend.alignment.positions import give_positions
from backend.alignment.reading import Canvas, Placed, all_joins, layout_of, plain_tile, tile_rows
from backend.imaging.derived import key_of
from backend.imaging.positions import POSITION_FIELDS
from backend.jobs.models import ACTIVE, JobState
from backend.jobs.services import start_job
from ml.montage.layout import Layout
from ml.montage.placing import resolve

# Of a tile's image: all that a layout or a position depends on.
_INPUTS = (
    *("batch", "eye", "deleted_at", "channel_changes", "um_per_px", "axial_length_mm"),
    *("set_by_hand", "fovea_x_px", "temporal_direction_deg", *POSITION_FIELDS),
)


def is_wanted(row: Tile) -> bool:
    return not row.left_out and row.image.deleted_at is None


def is_compared(row: Tile) -> bool:
    """Whether its joins have been looked for, in the channels that it now has."""
    return row.compared_at == row.image.channel_changes


def rejected_pairs(montage: Montage) -> list[tuple[str, str]]:
    return [(first, second) for first, second in montage.apart]


def update_layout(montage: Montage, found: Layout | None = None) -> None:
    """Saves the montage with the layout that was `found`, or else with its own.

    That is solved again if tiles have gone or come back. Those that wait get a job.
    """
    rows = {str(row.image_id): row for row in tile_rows(montage)}
    compared = {name for name, row in rows.items() if is_compared(row)}
    active = {name: row for name, row in rows.items() if name in compared and is_wanted(row)}
    before = layout_of(montage, with_joins=True)
    layout = found or before
    dormant = [join for join in all_joins(montage) if not join.pair <= layout.placements.keys()]
    joins = [join for join in (*layout.joins, *dormant) if join.pair <= compared]
    apart = rejected_pairs(montage)
    has_rejected = not {*map(frozenset, apart)}.isdisjoint(join.pair for join in layout.joins)
    if not active:
        layout = Layout({}, ())
    elif has_rejected or active.keys() != layout.placements.keys():
        tiles = [plain_tile(row) for row in active.values()]
        layout = resolve(tiles, replace(layout, joins=tuple(joins)), apart=apart)

    kept = (*layout.joins, *(join for join in joins if not join.pair <= active.keys()))
    montage.layout = replace(layout, joins=kept).to_json()
    montage.joins = montage.layout.pop("joins")
    montage.revision += (layout.placements, layout.pieces) != (before.placements, before.pieces)
    _keep_fovea(montage, before, rows, active)
    give_positions(Placed(montage, layout, active), rows.values())
    montage.key = keys_of(montage.tiles.all()).get(montage.pk, "")
    montage.save()
    # What failed or was cancelled is not started again by itself: a lead decides.
    may_start = montage.job is None or montage.job.state == JobState.DONE
    if may_start and any(is_wanted(row) and not is_compared(row) for row in rows.values()):
        start_placing(montage)


def keys_of(tiles: QuerySet[Tile]) -> dict[int, str]:
    """The key that each of these tiles' montages has if nothing has happened to their images."""
    inputs = defaultdict(list)
    columns = ("montage", "image", *(f"image__{field}" for field in _INPUTS))
    for montage_id, *row in tiles.order_by("image").values_list(*columns):
        inputs[montage_id].append(row)
    return {montage_id: key_of(rows) for montage_id, rows in inputs.items()}


def start_placing(montage: Montage, *, user: User | None = None, afresh: bool = False) -> None:
    """Starts the job that places the tiles that wait, unless it is under way."""
    project, key = montage.project, f"montage {montage.pk}"
    arguments = {"montage_id": montage.pk, "afresh": afresh}
    montage.job = project.jobs.filter(exclusive_key=key, state__in=ACTIVE).first() or start_job(
        project=project, kind="montage", arguments=arguments, user=user, exclusive_key=key
    )
    montage.save(update_fields=["job"])


def put_fovea(montage: Montage, canvas: Canvas, tile: str, xy: tuple[float, float]) -> None:
    """Ties the fovea, at a place on the canvas, to a tile. Unsaved."""
    montage.fovea_image_id = int(tile)
    montage.fovea_x_px, montage.fovea_y_px = canvas.to_tile(tile, xy).tolist()


def _keep_fovea(
    montage: Montage, before: Layout, rows: dict[str, Tile], active: dict[str, Tile]
) -> None:
    """If the fovea's tile has gone, the nearest that was joined to it takes the fovea over."""
    held_by = str(montage.fovea_image_id)
    if held_by in before.placements and held_by not in active:
        canvas = Canvas(before)
        x, y = canvas.from_tile(held_by, (montage.fovea_x_px, montage.fovea_y_px))
        if fellows := active.keys() & before.piece(before.placements[held_by].piece).tiles:
            put_fovea(montage, canvas, canvas.nearest_tile((x, y), sorted(fellows)), (x, y))
    if str(montage.fovea_image_id) not in rows:
        montage.fovea_image = None
