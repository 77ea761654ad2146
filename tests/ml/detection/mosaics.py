"""Plain mosaics whose every centre is known, and the real labelled images."""

import cv2
import numpy as np

from benchmarks import cunefare
from ml.points import Points
from ml.samples import LabelledImage, Modality
from ml.scoring import score_image
from tests.requirements import real_data


def mosaic(spacing_px=8.0, side_px=96, modality=Modality.CONFOCAL, seed=0):
    random = np.random.default_rng(seed)
    row, column = np.mgrid[: int(side_px / spacing_px / 0.866) + 1, : int(side_px / spacing_px) + 1]
    xy = spacing_px * np.column_stack([(column + row % 2 / 2).ravel(), 0.866 * row.ravel()])
    xy += random.normal(0, 0.06 * spacing_px, xy.shape)
    xy = xy[((xy >= 0) & (xy <= side_px - 1)).all(axis=1)]
    across, down = (
        np.exp(-0.5 * ((np.arange(side_px) - along[:, None]) / (0.22 * spacing_px)) ** 2)
        for along in xy.T
    )
    light = (down * random.uniform(0.4, 1, (len(xy), 1))).T @ across
    if modality is Modality.SPLIT:
        light = 0.5 - cv2.Sobel(light, -1, 1, 0) * spacing_px / 60
    pixels = np.clip(20 + 200 * light + random.normal(0, 3, light.shape), 1, 255).astype(np.uint8)
    return LabelledImage(f"mosaic{seed}", f"subject{seed}", {modality: pixels}, Points.at(xy))


def real(modality, part="validation"):
    real_data("cunefare")
    return cunefare.load(modality, part)


def score(detector, image):
    return score_image(image.points, detector.detect(image.channels).points, image.shape)
