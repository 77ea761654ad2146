"""The windows of Coneloop's own export."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from backend.alignment.windows.models import ProtocolWindow
from backend.exchange.importing.planned_images import PlannedImage
from backend.imaging.models import Image


def join_windows(entries: Sequence[PlannedImage], images: Mapping[PlannedImage, Image]) -> None:
    """Makes the new images that an export lists as windows those of their tiles again.

    One whose tile has not come along stays an image of its own, with the window as its region.
    """
    tiles = {
        page.pixels_sha256: images.get(entry, entry.existing)
        for entry in entries
        if entry.window is None
        for page in entry.pages.values()
    }
    windows, turned, records = [], [], []
    for entry, image in images.items():
        if entry.existing or entry.window is None:
            continue
        listed, page = entry.window
        tile, cut = tiles.get(page.pixels_sha256), listed.cut
        if (
            tile
            and not tile.cut
            and cut.fits(tile.shape)
            and cut.shape_in(tile.shape) == image.shape
        ):
            image.cut_from, image.cut_px = tile, asdict(cut)
            windows.append(image)
            records += [ProtocolWindow(image=image, **dict(listed.place))] if listed.place else []
            if tile.temporal_direction_deg is None:
                tile.temporal_direction_deg = listed.temporal_direction_deg
                turned.append(tile)
    Image.objects.bulk_update(windows, ["cut_from", "cut_px"], batch_size=500)
    Image.objects.bulk_update(turned, ["temporal_direction_deg"], batch_size=500)
    ProtocolWindow.objects.bulk_create(records)
