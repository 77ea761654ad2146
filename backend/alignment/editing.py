"""What a lead does to a montage: leaving out tiles, moving pieces, and setting the fovea."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from backend.accounts.projects import lock_project
from backend.alignment.layouts import put_fovea, rejected_pairs, start_placing, update_layout
from backend.alignment.models import Montage, Tile
from backend.alignment.points import TilePoints
from backend.alignment.positions import take_positions_back
from backend.alignment.reading import Canvas, Placed, layout_of, read_montage, tile_rows
from backend.errors import ConflictError
from backend.jobs.models import JobState
from backend.jobs.services import cancel_job, lock_jobs
from ml.errors import InputError
from ml.montage import tiles as plain
from ml.montage.layout import Basis, Layout
from ml.montage.placing import snap

BUSY = "The montage's cells are being found, or its tiles placed. Try again when that is done."


def leave_out(*, montage: Montage, image_id: int, left_out: bool) -> None:
    """Leaves a tile out, or takes it back. What only it held together comes apart meanwhile."""
    name = str(montage.tiles.get(image=image_id).image_id)

    def change(_: Montage, rows: dict[str, Tile]) -> None:
        if name in rows:
            rows[name].left_out = left_out

    update_layout(montage, change)


def reject_join(*, montage: Montage, first: int, second: int) -> None:
    """Keeps two tiles from being joined to each other, until one is dragged onto the other."""

    def change(current: Montage, _: object) -> None:
        pair = {str(first), str(second)}
        if all(join.pair != pair for join in layout_of(current, with_joins=True).joins):
            raise ConflictError("These two tiles are not joined, or are no longer.")
        current.apart.append(sorted(pair))

    update_layout(montage, change)


def move_piece(*, montage: Montage, revision: int, piece: int, x: float, y: float) -> bool:
    """Puts a loose piece's top-left pixel at a place on the canvas. Returns whether it snapped."""
    _require_revision(montage, revision)
    placed = read_montage(montage, with_joins=True)
    loose = {one.number: one for one in placed.layout.pieces if one.basis is not Basis.MAIN}
    if piece not in loose:
        raise InputError("Only a loose piece can be moved.")
    if (tiles := tiles_with_points(placed)) is None:
        raise ConflictError(BUSY)
    x, y = (x, y) - placed.canvas.corner(1)
    apart = [pair for pair in rejected_pairs(montage) if not {*pair} & {*loose[piece].tiles}]
    snapped = snap(tiles, placed.layout, piece, x, y, apart=apart)

    def change(current: Montage, _: object) -> Layout:
        _require_revision(current, revision)
        joined = {join.pair for join in snapped.joins} if snapped else set()
        current.apart = [pair for pair in current.apart if frozenset(pair) not in joined]
        return snapped or placed.layout.moved(piece, float(x), float(y))

    update_layout(montage, change)
    return snapped is not None


def set_fovea(*, montage: Montage, revision: int, x: float, y: float) -> None:
    """Puts the fovea at a place on the canvas. Where no tile lies, it goes with the first piece."""

    def change(current: Montage, _: object) -> None:
        _require_revision(current, revision)
        canvas = Canvas(layout_of(current))
        if not canvas.layout.placements:
            raise ConflictError("The montage has no placed tile to measure the fovea from.")
        among = canvas.tiles_at((x, y)) or canvas.layout.piece(1).tiles
        put_fovea(current, canvas, canvas.nearest_tile((x, y), among), (x, y))

    update_layout(montage, change)


def clear_fovea(*, montage: Montage) -> None:
    update_layout(montage, lambda current, _: setattr(current, "fovea_image", None))


@transaction.atomic
def remove_montage(*, montage: Montage) -> None:
    """Its images stay, with the positions that they had before."""
    lock_jobs(montage.project.jobs.filter(pk=montage.job_id or 0))
    with _locked(montage) as current:
        if current.job:
            cancel_job(job=current.job)
        take_positions_back(tile_rows(current))
        current.delete()


def tiles_with_points(placed: Placed) -> list[plain.Tile] | None:
    """None while a job works on the montage. If the model has changed, this starts that job."""
    montage = placed.montage
    if montage.job and montage.job.is_active:
        return None
    points = TilePoints(montage.project, placed.rows.values())
    if points.are_current:
        return points.tiles()
    if not montage.job or montage.job.state == JobState.DONE:
        with _locked(montage) as current:
            start_placing(current)
    return None


@contextmanager
def _locked(montage: Montage) -> Iterator[Montage]:
    """The montage as it is under the project's lock."""
    with transaction.atomic():
        lock_project(project=montage.project)
        yield Montage.objects.get(pk=montage.pk)


def _require_revision(montage: Montage, revision: int) -> None:
    if montage.revision != revision:
        raise ConflictError("The tiles have moved meanwhile. Look again, and repeat that.")
