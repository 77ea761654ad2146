"""Simulated images as the files that a lab would have."""

import re
from collections.abc import Iterator, Sequence

from ml.formats.columns import coneloop_csv
from ml.formats.safe_csv import csv_text
from ml.images.write import tiff_bytes
from ml.samples import CONE_CHANNELS, LabelledImage, Modality
from ml.simulator.visit import Visit

_NAME_WORDS = {Modality.CONFOCAL: "confocal", Modality.SPLIT: "split_det"}


def image_files(image: LabelledImage) -> dict[str, bytes]:
    return {
        f"{image.name}_{_NAME_WORDS[modality]}.tif": tiff_bytes(pixels)
        for modality, pixels in image.channels.items()
    }


def point_file(image: LabelledImage) -> dict[str, bytes]:
    return {f"{image.name}_confocal.csv": coneloop_csv(image.points).encode()}


def visit_files(
    visit: Visit, channels: Sequence[Modality] = CONE_CHANNELS
) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content: the tiles, a position sheet and a scale table."""
    for tile in visit.tiles:
        for channel in channels:
            yield f"{tile.name}_{_NAME_WORDS[channel]}.tif", tiff_bytes(tile.read(channel))
    # The sheet is AOAutomontaging's, which nothing escapes: its cells may begin with a minus.
    rows = (f'{t.video},,"{t.nominal[0]:g}, {t.nominal[1]:g}",{t.field:g}\n' for t in visit.tiles)
    yield "positions.csv", "".join(rows).encode()
    scales = [(tile.name, visit.um_per_px * tile.field) for tile in visit.tiles]
    yield "scales.csv", csv_text([("image", "µm per pixel"), *scales]).encode()


def is_simulated(name: str) -> bool:
    """Whether the simulator gave an image or a file this name."""
    return bool(re.match(r"SIM_\d+_simulated_", name))
