"""The labelled real images of Cunefare et al. (2017), and where benchmarks keep their work."""

import json
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Literal

from ml.folders import load_labelled
from ml.samples import LabelledImage, Modality

ROOT = Path(__file__).resolve().parent.parent
REAL_DATA = Path(os.environ.get("CONELOOP_REAL_DATA", ROOT.parent / "shared" / "data"))
WORK = ROOT / "benchmarks" / "work"
FOLDERS = {Modality.CONFOCAL: "Confocal", Modality.SPLIT: "Split Detector"}


@cache
def load(modality: Modality, part: Literal["training", "validation"]) -> list[LabelledImage]:
    folder, name = REAL_DATA / "cunefare" / FOLDERS[modality], part.title()
    return load_labelled(
        folder / f"{name} Images", folder / f"{name} Manual Coord", modality=modality
    )


def remembered(name: str, measure: Callable[[], Any]) -> Any:
    """A result kept in the work folder, so that a long benchmark goes on where it stopped."""
    path = WORK / f"{name}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(measure()))
    return json.loads(path.read_text())
