import { Delaunay } from "d3-delaunay";

import type { Box } from "../../viewer/geometry/coordinates";
import { type Outline, areaOf } from "./outlines";
import { type Region, whollyGradedTest } from "./region";

/** Cells that meet at one place, as in a square lattice, leave sides of no length. */
const SHORTEST_SIDE_PX = 1e-6;

export interface Cell {
  corners: Outline;
  areaPx2: number;
}

/**
 * The Voronoi cells that lie strictly inside the window and wholly in the region (Cooper et al.
 * 2016). `xy` holds x and y in turn.
 */
export function boundCells(xy: Float64Array, window: Box, region: Region): Cell[] {
  if (xy.length < 8) return [];
  const { left, top, right, bottom } = window;
  const voronoi = new Delaunay(xy).voronoi([left, top, right, bottom]);
  const isWhollyGraded = whollyGradedTest(region);
  const cells: Cell[] = [];
  for (const ring of voronoi.cellPolygons()) {
    const corners = ring.filter(([x, y], index) => {
      const next = ring[index + 1];
      return next && Math.abs(next[0] - x) + Math.abs(next[1] - y) > SHORTEST_SIDE_PX;
    });
    const bound = corners.every(([x, y]) => x > left && x < right && y > top && y < bottom);
    if (bound && corners.length >= 3 && isWhollyGraded(corners))
      cells.push({ corners, areaPx2: areaOf(corners) });
  }
  return cells;
}

/** Bound cells over the sum of their areas, or null where there is none. */
export function boundDensityPerPx2(cells: readonly Cell[]): number | null {
  if (cells.length === 0) return null;
  return cells.length / cells.reduce((total, cell) => total + cell.areaPx2, 0);
}
