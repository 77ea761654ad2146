"""The server's geometry, on the cases that region.test.ts gives the editor's."""

import json
from pathlib import Path

import numpy as np
import pytest

from ml.metrics.tessellation import tessellate
from ml.regions import Region

FIXTURE = json.loads((Path(__file__).parents[1] / "geometry.json").read_text())
SHAPE = (FIXTURE["height"], FIXTURE["width"])


@pytest.mark.parametrize("case", FIXTURE["cases"], ids=lambda case: case["name"])
def test_regions_and_bound_cells_are_those_of_the_editor(case):
    region = Region.from_json(case["region"])
    places = np.array(case["inside"] + case["outside"], float)
    assert places[region.contains(places, SHAPE)].tolist() == case["inside"]

    window = region.geometry(SHAPE)
    cells = tessellate(np.array(FIXTURE["points"]), window)
    found = {
        "ungradable_share": 1 - window.area / Region(region.graded).geometry(SHAPE).area,
        "cells": len(cells.xy),
        "bound_cells": cells.bound.sum(),
        "bound_area_px2": cells.area_px2[cells.bound].sum(),
        "six_sided": (cells.sides[cells.bound] == 6).sum(),
    }
    assert found == pytest.approx({name: case[name] for name in found}, abs=1e-6)
