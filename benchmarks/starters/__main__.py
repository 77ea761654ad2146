"""Rebuilds the starter models from public data, each in a process of its own.

python -m benchmarks.starters [confocal] [split] [oct]
"""

import argparse
from concurrent.futures import ProcessPoolExecutor

from benchmarks.starters.recipe import built
from benchmarks.starters.rpe import rpe_starter
from ml.detection.starters import MODALITIES, starter_path
from ml.samples import Modality


def rebuild(modality: Modality) -> None:
    model = rpe_starter() if modality is Modality.OCT else built(modality)
    model.save(starter_path(modality))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modalities", nargs="*", type=Modality, default=MODALITIES)
    with ProcessPoolExecutor(len(MODALITIES)) as processes:
        list(processes.map(rebuild, parser.parse_args().modalities))
