"""What each starter learns from, for how long, and whom it credits."""

from collections.abc import Collection

import numpy as np
from tqdm import tqdm

from benchmarks.cunefare import WORK, load
from benchmarks.starters.areas import examples
from benchmarks.starters.simulated import simulated_pairs
from benchmarks.starters.visits import SUBJECTS, labelled_visits
from ml.detection.aa_unet import model as aa_unet
from ml.detection.aa_unet.tuning import tuned
from ml.detection.areas.network import AreaNetworks
from ml.detection.areas.training import fit
from ml.detection.card import read_card
from ml.detection.model import Model
from ml.detection.train import train
from ml.detection.weights import read_weights
from ml.samples import LabelledImage, Modality

STEPS = {Modality.CONFOCAL: 14_000, Modality.SPLIT: 10_000}
_FLAWED_COPIES, _AREA_STEPS, _AREA_RATE = 1500, 4000, 4e-3
_CUNEFARE = (
    "Learned from the training images and graders' marks of Cunefare, Fang, Cooper, Dubra, Carroll "
    "and Farsiu, Scientific Reports 7, 6620 (2017): github.com/DavidCunefare/CNN-Cone-Detection, "
    "GPL-2.0."
)
CREDITS = {
    Modality.CONFOCAL: f"{_CUNEFARE} Also from the images of subjects 20076R and 20053R of "
    "Schmidt, Boehm, Foote and Roorda (2018): github.com/bps10/SchmidtBoehmFooteRoorda_2018, "
    "MIT, whose labels are model-labelled from each subject's aligned average. And from "
    "simulated images. Its ungradable areas are model-labelled, mostly from simulated flaws put "
    "into all of these.",
    Modality.SPLIT: f"{_CUNEFARE} Its ungradable areas are model-labelled, from simulated flaws "
    "put into those and into simulated images.",
}


def training_images(
    modality: Modality, subjects: Collection[str] = SUBJECTS
) -> list[LabelledImage]:
    """`subjects` are those whose repeat visits take part."""
    if modality is Modality.SPLIT:
        return load(modality, "training")
    visits = [image for one in sorted(subjects) for image in labelled_visits(one)[::2]]
    # People's marks count twice, so that they outweigh the model-labelled and the simulated.
    return [*load(modality, "training") * 2, *simulated_pairs(), *visits]


def cell_detector(
    modality: Modality, subjects: Collection[str] = SUBJECTS, steps: int | None = None
) -> aa_unet.AaUnetDetector:
    """It is kept in the work folder, so that a rebuild goes on from there."""
    path = WORK / "models" / f"cells-{modality}-{'-'.join(subjects)}.safetensors"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        steps = steps or STEPS[modality]
        with tqdm(total=steps, desc=modality.value, unit="step", mininterval=30) as bar:
            train(
                training_images(modality, subjects),
                channels=[modality],
                steps=steps,
                on_progress=lambda _: bar.update(),
                areas=AreaNetworks([]),
            ).save(path)
    card = read_card(path)
    if modality is Modality.CONFOCAL:
        # The graders marked whole pixels, though the model-labelled points lie anywhere.
        card = card.replace(settings=card.settings | {"whole_pixels": 1.0})
    network, marked = aa_unet.load(card, read_weights(path)).network, load(modality, "training")
    # The threshold is tuned on people's marks alone, and on all of them.
    card = tuned(network, card, marked, at_most=len(marked))
    return aa_unet.AaUnetDetector(network, card.replace(credit=CREDITS[modality]))


def built(modality: Modality) -> Model:
    cells, areas, rng = cell_detector(modality), AreaNetworks([modality]), np.random.default_rng(0)
    made = examples(cells, _FLAWED_COPIES, rng)
    fit(areas.each()[modality], made, rng, steps=_AREA_STEPS, rate=_AREA_RATE)
    return Model(cells, areas)
