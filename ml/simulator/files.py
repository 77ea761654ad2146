"""Simulated images as the files that a lab would have."""

import re

from ml.formats.columns import coneloop_csv
from ml.images.write import tiff_bytes
from ml.samples import LabelledImage, Modality

_NAME_WORDS = {Modality.CONFOCAL: "confocal", Modality.SPLIT: "split_det"}


def image_files(image: LabelledImage) -> dict[str, bytes]:
    return {
        f"{image.name}_{_NAME_WORDS[modality]}.tif": tiff_bytes(pixels)
        for modality, pixels in image.channels.items()
    }


def point_file(image: LabelledImage) -> dict[str, bytes]:
    return {f"{image.name}_confocal.csv": coneloop_csv(image.points).encode()}


def is_simulated(name: str) -> bool:
    """Whether the simulator gave an image or a file this name."""
    return bool(re.match(r"SIM_\d+_simulated_", name))
