import { expect, test } from "vitest";

import { outlineOf } from "./outlines";
import { boundCells, boundDensityPerPx2 } from "./voronoi";

const WINDOW = { left: -1, top: -1, right: 98, bottom: 84 };
const everywhere = { graded: [], ungradable: [] };

function lattice(rowHeight: number, stagger: number, keep: (x: number) => boolean = () => true) {
  const rows = [...Array(20).keys()];
  const points = rows.flatMap((row) =>
    rows.map((at) => [5 * at + stagger * (row % 2), row * rowHeight]),
  );
  return Float64Array.from(points.filter(([x]) => keep(x)).flat());
}

test("a hexagonal lattice of 5 µm has six-sided cells, 46,188 to the mm²", () => {
  const cells = boundCells(lattice(2.5 * Math.sqrt(3), 2.5), WINDOW, everywhere);
  expect(new Set(cells.map(({ corners }) => corners.length))).toEqual(new Set([6]));
  expect(1e6 * (boundDensityPerPx2(cells) ?? 0)).toBeCloseTo(46_188.02, 1);
});

test("a square lattice has four-sided cells", () => {
  const cells = boundCells(lattice(4, 0), WINDOW, everywhere);
  expect(new Set(cells.map(({ corners }) => corners.length))).toEqual(new Set([4]));
});

test("a vessel's shadow that is marked ungradable does not lower the density", () => {
  const xy = lattice(2.5 * Math.sqrt(3), 2.5, (x) => x < 41 || x > 59);
  const shadow = outlineOf({ left: 41, right: 59, top: -9, bottom: 99 });
  const region = { graded: [], ungradable: [shadow] };
  expect(boundDensityPerPx2(boundCells(xy, WINDOW, everywhere))).toBeLessThan(0.04);
  expect(boundDensityPerPx2(boundCells(xy, WINDOW, region))).toBeCloseTo(0.046188, 6);
});

test.each([[[]], [[5, 5]], [[1, 1, 2, 2, 3, 3, 4, 4, 5, 5]], [[7, 7, 7, 7, 7, 7, 7, 7]]])(
  "the points %j have no density",
  (xy) =>
    expect(boundDensityPerPx2(boundCells(Float64Array.from(xy), WINDOW, everywhere))).toBeNull(),
);
