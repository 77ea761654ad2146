"""Places tiles with ASHLAR, in its own environment. Usage: run_ashlar.py JOB.json RESULT.json"""

import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import networkx
import numpy as np
import tifffile
from ashlar.reg import EdgeAligner


def placed(job: dict[str, Any]) -> dict[str, Any]:
    """It needs tiles of one size, so each is cut to the smallest."""
    height, width = size = np.array(job["shape"])
    positions = np.array(job["corners"])[:, ::-1]
    metadata = SimpleNamespace(
        num_images=len(positions),
        size=size,
        positions=positions,
        origin=positions.min(axis=0),
        centers=positions + size / 2,
        pixel_size=1.0,
    )
    reader = SimpleNamespace(
        metadata=metadata,
        read=lambda series, c: tifffile.imread(job["files"][series])[:height, :width],
    )
    # Its default shift allows only for a microscope's stage, and its filter for sharper detail.
    aligner = EdgeAligner(reader, max_shift=width / 4, filter_sigma=1, do_make_thumbnail=False)
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    aligner.run()
    return {
        "wall_s": time.perf_counter() - wall_s,
        "cpu_s": time.process_time() - cpu_s,
        "corners": aligner.positions[:, ::-1].tolist(),
        "groups": [
            sorted(map(int, g)) for g in networkx.connected_components(aligner.spanning_tree)
        ],
        "joins": [(int(a), int(b)) for a, b in aligner.spanning_tree.edges],
    }


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(placed(json.loads(Path(sys.argv[1]).read_text()))))
