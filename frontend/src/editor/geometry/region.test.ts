/** The editor's geometry, on the cases that tests/ml/test_geometry.py gives the server's. */
import { describe, expect, test } from "vitest";

import fixture from "../../../../tests/geometry.json?raw";
import { imageBox } from "../../viewer/geometry/coordinates";
import type { Corner } from "./outlines";
import { type Region, gradedTest, ungradableShare } from "./region";
import { boundCells } from "./voronoi";

type Figure = "ungradable_share" | "cells" | "bound_cells" | "bound_area_px2" | "six_sided";
type Case = Record<Figure, number> & {
  name: string;
  region: Region;
  inside: Corner[];
  outside: Corner[];
};
const { cases, points, ...size } = JSON.parse(fixture) as {
  width: number;
  height: number;
  points: Corner[];
  cases: Case[];
};

describe.each(cases)("$name", ({ region, inside, outside, ...expected }) => {
  const isGraded = ([x, y]: Corner) => gradedTest(region)(x, y);

  test("holds the same places", () => {
    expect([...inside, ...outside].filter(isGraded)).toEqual(inside);
    expect(points.filter(isGraded)).toHaveLength(expected.cells);
  });

  test("leaves out the same share", () => {
    expect(ungradableShare(region, imageBox(size))).toBeCloseTo(expected.ungradable_share, 3);
  });

  test("has the same bound cells", () => {
    const cells = boundCells(
      Float64Array.from(points.filter(isGraded).flat()),
      imageBox(size),
      region,
    );
    expect(cells).toHaveLength(expected.bound_cells);
    expect(cells.filter(({ corners }) => corners.length === 6)).toHaveLength(expected.six_sided);
    expect(cells.reduce((sum, { areaPx2 }) => sum + areaPx2, 0)).toBeCloseTo(
      expected.bound_area_px2,
      4,
    );
  });
});
