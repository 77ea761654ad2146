"""Release 0.1.0, taken from the repository's history, to be measured beside today's code."""

import io
import subprocess
import tarfile
from pathlib import Path

from benchmarks.cunefare import ROOT, WORK
from ml.detection.starters import starter_path
from ml.samples import Modality

_COMMIT = "633befb"


def released_tree() -> Path:
    folder = WORK / _COMMIT
    if not folder.exists():
        command = ["git", "-C", str(ROOT), "archive", _COMMIT]
        archive = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    return folder


def released_starter(modality: Modality) -> Path:
    return released_tree() / starter_path(modality).relative_to(ROOT)
