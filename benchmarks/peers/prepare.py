"""Writes the confocal images with Coneloop's own Voronoi masks, for the peers to read."""

import numpy as np

from benchmarks import cunefare
from benchmarks.peers.protocol import WORK
from ml.cells import voronoi_labels
from ml.samples import Modality

if __name__ == "__main__":
    for part in ("training", "validation"):
        (WORK / part).mkdir(parents=True, exist_ok=True)
        for image in cunefare.load(Modality.CONFOCAL, part):
            np.savez(
                WORK / part / f"{image.name}.npz",
                pixels=image.channels[Modality.CONFOCAL],
                masks=voronoi_labels(image.points.xy, image.shape),
                xy=image.points.xy,
            )
