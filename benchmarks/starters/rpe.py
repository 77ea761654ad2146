"""The RPE starter, and the labelled real images of Soltanian-Zadeh et al. (2024)."""

from collections.abc import Collection
from functools import cache
from typing import Literal

from benchmarks.cunefare import REAL_DATA
from benchmarks.models import trained
from ml.detection.aa_unet.model import AaUnetDetector
from ml.detection.aa_unet.tuning import tuned
from ml.detection.model import Model
from ml.folders import load_labelled
from ml.samples import LabelledImage

STEPS = 3000
# Benchmarks score on these subjects, with models that neither learned from them nor were tuned so.
UNSEEN = ("0420", "3339")
CREDIT = (
    "Learned from the images and graders' marks of Soltanian-Zadeh, Kovalick, Aghayee, Miller, "
    "Liu, Hammer and Farsiu, Biomedical Optics Express 15, 6922 (2024): "
    "github.com/soltanianzadeh/AOOCT-RPE-cell-detection, MIT."
)


@cache
def load_rpe(
    part: Literal["regions", "fields", "drusen", "other-instrument"],
) -> list[LabelledImage]:
    folder = REAL_DATA / "rpe" / part
    return load_labelled(folder, folder)


def rpe_starter(without: Collection[str] = ()) -> Model:
    """The regions alone tune the threshold, since the whole fields have unmarked vessels."""
    regions, fields = (
        [image for image in load_rpe(part) if image.subject not in without]
        for part in ("regions", "fields")
    )
    model = trained("-".join(["rpe", *without]), [*regions, *fields], steps=STEPS)
    assert isinstance(model.cells, AaUnetDetector)
    card = tuned(model.cells.network, model.card, regions, at_most=len(regions))
    return Model(AaUnetDetector(model.cells.network, card.replace(credit=CREDIT)), model.areas)
