/** Which part of an image counts. tests/geometry.json holds it to the server's answers. */
import { type Box, clamp } from "../../viewer/geometry/coordinates";
import { type Corner, type Edge, type Outline, boundsOf, edgesOf, windsRound } from "./outlines";

/** The union of the graded outlines (none means the whole image), less the ungradable ones. */
export interface Region {
  readonly graded: readonly Outline[];
  readonly ungradable: readonly Outline[];
}

/** Far less than any distance that is drawn, and far more than a rounding error. */
const HAIR_PX = 1e-7;
/** Slanted, so that no upright or diagonal edge runs along one. */
const AROUND = [1, -1].flatMap((x) => [0.6, -0.6].map((y) => [x * HAIR_PX, y * HAIR_PX]));
/** Areas are summed along this many rows, whatever the image's size. */
const AREA_ROWS = 4096;

/** Edges are filed by the bands of rows that they cross, so that a place meets only a few. */
const BAND_PX = 8;
const LAST_BAND = 5000;

/** One outline's edges in one band, and how far to the left and right they reach. */
type Slice = { edges: Edge[]; left: number; right: number };

const bandOf = (y: number) => clamp(Math.floor(y / BAND_PX), 0, LAST_BAND);

function inBands(outlines: readonly Outline[]): (Slice[] | undefined)[] {
  const bands: Slice[][] = [];
  for (const outline of outlines) {
    const slices: Slice[] = [];
    for (const edge of edgesOf(outline)) {
      const { left, top, right, bottom } = boundsOf(edge);
      for (let band = bandOf(top); band <= bandOf(bottom); band++) {
        if (!slices[band]) (bands[band] ??= []).push((slices[band] = { edges: [], left, right }));
        const slice = slices[band];
        slice.edges.push(edge);
        slice.left = Math.min(slice.left, left);
        slice.right = Math.max(slice.right, right);
      }
    }
  }
  return bands;
}

/** Makes a test of whether a place is graded, to ask of many points. The region's edge is. */
export function gradedTest(region: Region): (x: number, y: number) => boolean {
  const anyOf = (outlines: readonly Outline[]) => {
    const bands = inBands(outlines);
    return (x: number, y: number) =>
      bands[bandOf(y)]?.some(
        ({ edges, left, right }) => x >= left && x <= right && windsRound(edges, x, y),
      );
  };
  const inGraded = region.graded.length > 0 ? anyOf(region.graded) : () => true;
  const inUngradable = anyOf(region.ungradable);
  return (x, y) =>
    AROUND.some(([dx, dy]) => inGraded(x + dx, y + dy) && !inUngradable(x + dx, y + dy));
}

/** Makes a test of whether all of a convex cell is graded: a thin vessel may miss every corner. */
export function whollyGradedTest(region: Region): (cell: Outline) => boolean {
  const isGraded = gradedTest(region);
  const bands = inBands([...region.graded, ...region.ungradable]);
  // An edge within another graded outline has graded retina on both sides, and cuts nothing.
  function cuts(cell: Outline, from: Corner, to: Corner): boolean {
    const middle = middleWithin(cell, from, to);
    if (!middle) return false;
    const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
    const step = (100 * HAIR_PX) / Math.hypot(dx, dy);
    return [step, -step].some((side) => !isGraded(middle[0] - side * dy, middle[1] + side * dx));
  }
  return (cell) => {
    const { left, top, right, bottom } = boundsOf(cell);
    const isCutBy = (slice: Slice) =>
      slice.left <= right && slice.right >= left && slice.edges.some((edge) => cuts(cell, ...edge));
    const near = bands.slice(bandOf(top), bandOf(bottom) + 1);
    return cell.every(([x, y]) => isGraded(x, y)) && !near.some((slices) => slices?.some(isCutBy));
  };
}

/** The share of the graded outlines' area, or else of the image's, that is ungradable. */
export function ungradableShare({ graded, ungradable }: Region, image: Box): number {
  if (ungradable.length === 0) return 0;
  const rowPx = (image.bottom - image.top) / AREA_ROWS;
  const rows = Array.from({ length: AREA_ROWS }, (): [x: number, of: number, by: number][] => []);
  const outlines = [...graded, ...ungradable];
  outlines.forEach((outline, index) => {
    for (const [[x0, y0], [x1, y1]] of edgesOf(outline)) {
      const [first, end] = [y0, y1]
        .map((y) => Math.ceil((y - image.top) / rowPx - 0.5))
        .sort((a, b) => a - b);
      for (let row = Math.max(0, first); row < Math.min(end, AREA_ROWS); row++) {
        const x = x0 + ((image.top + (row + 0.5) * rowPx - y0) * (x1 - x0)) / (y1 - y0);
        rows[row].push([clamp(x, image.left, image.right), index, Math.sign(y1 - y0)]);
      }
    }
  });
  const winding = new Int32Array(outlines.length);
  const lengthPx = { all: 0, ungradable: 0 };
  for (const crossings of rows) {
    const within = { graded: graded.length === 0 ? 1 : 0, ungradable: 0 };
    let from = image.left;
    crossings.sort(([a], [b]) => a - b).push([image.right, 0, 0]);
    for (const [x, index, by] of crossings) {
      if (within.graded) lengthPx.all += x - from;
      if (within.graded && within.ungradable) lengthPx.ungradable += x - from;
      const wasInside = winding[index] !== 0;
      winding[index] += by;
      within[index < graded.length ? "graded" : "ungradable"] +=
        Number(winding[index] !== 0) - Number(wasInside);
      from = x;
    }
  }
  return lengthPx.all && lengthPx.ungradable / lengthPx.all;
}

/** The middle of the part of a line that lies in a convex cell, or null if none does. */
function middleWithin(cell: Outline, from: Corner, to: Corner): Corner | null {
  let [enters, leaves] = [0, 1];
  for (const [index, a] of cell.entries()) {
    const b = cell[(index + 1) % cell.length];
    const side = ([x, y]: Corner) => (b[0] - a[0]) * (y - a[1]) - (x - a[0]) * (b[1] - a[1]);
    const inwards = Math.sign(side(cell[(index + 2) % cell.length]));
    const [start, end] = [inwards * side(from), inwards * side(to)];
    if (start <= 0 && end <= 0) return null;
    if (start < 0) enters = Math.max(enters, start / (start - end));
    if (end < 0) leaves = Math.min(leaves, start / (start - end));
  }
  const share = (enters + leaves) / 2;
  if (enters >= leaves) return null;
  return [from[0] + share * (to[0] - from[0]), from[1] + share * (to[1] - from[1])];
}
