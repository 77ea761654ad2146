"""Keeping montages true when their images are deleted, restored, moved or described."""

from collections import Counter
from collections.abc import Sequence

from django.db import transaction

from backend.accounts.models import Project
from backend.accounts.projects import lock_project
from backend.alignment.layouts import keys_of, update_layout
from backend.alignment.models import Montage, Tile
from backend.alignment.positions import take_positions_back
from backend.alignment.reading import tile_rows
from backend.imaging.models import Image


@transaction.atomic
def follow_images(*, project: Project) -> None:
    """Call after any change to a project's images. Montages that it did not touch cost little."""
    lock_project(project=project)
    montages = Montage.with_visitless.filter(project=project).order_by("pk")
    keys = keys_of(Tile.objects.filter(montage__project=project))
    outdated = [pk for pk, key in montages.values_list("pk", "key") if key != keys.get(pk)]
    for montage in montages.filter(pk__in=outdated):
        _follow_tiles(montage)
    # Only now, since two montages may have changed places.
    homes: dict[tuple[int | None, str], int] = {}
    rows = montages.values_list("pk", "batch", "eye")
    for pk, batch_id, eye in sorted(rows, key=lambda row: row[0] in outdated):
        if (first := homes.setdefault((batch_id, eye), pk)) != pk:
            _absorb(montages.get(pk=first), montages.get(pk=pk))
            outdated.append(first)
    for montage in montages.filter(pk__in=outdated):
        update_layout(montage)


def add_parted(images: Sequence[Image]) -> None:
    """Makes tiles of images that were tiles' channels. Each came away with its tile's position."""
    tiles = Tile.objects.in_bulk([one.parted_from_id for one in images], field_name="image_id")
    Tile.objects.bulk_create(
        Tile(
            montage_id=former.montage_id,
            image=image,
            left_out=former.left_out,
            position_given=former.position_given,
            position_before=former.position_before,
        )
        for image in images
        if (former := tiles.get(image.parted_from_id))
    )


def _follow_tiles(montage: Montage) -> None:
    """A montage stays while any tile stays, and else goes where most went. The others leave it."""
    rows = list(tile_rows(montage))
    if not rows:
        montage.delete()
        return
    live = [row for row in rows if row.image.deleted_at is None] or rows
    homes = Counter(_home(row) for row in live)
    if (montage.batch_id, montage.eye) not in homes:
        montage.batch_id, montage.eye = homes.most_common(1)[0][0]
        montage.save(update_fields=["batch", "eye"])
    strays = [row for row in rows if _home(row) != (montage.batch_id, montage.eye)]
    take_positions_back(strays)
    Tile.objects.filter(pk__in=[row.pk for row in strays]).delete()


def _home(row: Tile) -> tuple[int, str]:
    return row.image.batch_id, row.image.eye


def _absorb(montage: Montage, other: Montage) -> None:
    """Makes one of two montages of one visit and eye. The other's tiles wait to be placed."""
    other.tiles.update(montage=montage, compared_at=None)
    montage.apart += other.apart
    if montage.fovea_image_id is None:
        montage.fovea_image_id = other.fovea_image_id
        montage.fovea_x_px, montage.fovea_y_px = other.fovea_x_px, other.fovea_y_px
    montage.save()
    other.delete()
