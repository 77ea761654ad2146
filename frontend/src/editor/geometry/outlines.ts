import { type Box, type ImagePoint, clamp, imagePoint } from "../../viewer/geometry/coordinates";

export type Corner = readonly [x: number, y: number];
export type Outline = readonly Corner[];
export type Edge = readonly [from: Corner, to: Corner];

export function boundsOf(outline: Iterable<Corner>): Box {
  const box = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (const [x, y] of outline) {
    box.left = Math.min(box.left, x);
    box.top = Math.min(box.top, y);
    box.right = Math.max(box.right, x);
    box.bottom = Math.max(box.bottom, y);
  }
  return box;
}

export function outlineOf({ left, top, right, bottom }: Box): Outline {
  return [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ];
}

export function areaOf(outline: Outline): number {
  let twice = 0;
  let previous = outline.at(-1);
  for (const corner of outline) {
    if (previous) twice += previous[0] * corner[1] - corner[0] * previous[1];
    previous = corner;
  }
  return Math.abs(twice) / 2;
}

export function outlineContains(outline: Outline, x: number, y: number): boolean {
  return windsRound(edgesOf(outline), x, y);
}

/** Whether the edges go round a place, however often: an outline that overlaps itself has no hole. */
export function windsRound(edges: readonly Edge[], x: number, y: number): boolean {
  let winding = 0;
  for (const [from, to] of edges) {
    if (from[1] <= y === to[1] <= y) continue;
    const side = (to[0] - from[0]) * (y - from[1]) - (x - from[0]) * (to[1] - from[1]);
    if (to[1] > y && side > 0) winding += 1;
    if (to[1] <= y && side < 0) winding -= 1;
  }
  return winding !== 0;
}

export function distanceToStroke(at: ImagePoint, from: ImagePoint, to: ImagePoint): number {
  const dx = to.x - from.x;
  const dy = to.y - from.y;
  const along = ((at.x - from.x) * dx + (at.y - from.y) * dy) / (dx * dx + dy * dy || 1);
  const share = clamp(along, 0, 1);
  return Math.hypot(at.x - from.x - share * dx, at.y - from.y - share * dy);
}

/** Each side, as its two ends. The first starts at the first corner. */
export function edgesOf(outline: Outline): Edge[] {
  return outline.map((corner, index) => [corner, outline[(index + 1) % outline.length]]);
}

/** The part of an outline that lies in a box, by Sutherland and Hodgman's method. */
export function clippedTo({ left, top, right, bottom }: Box, outline: Outline): Outline {
  const sides = [
    [0, left, 1],
    [1, top, 1],
    [0, right, -1],
    [1, bottom, -1],
  ] as const;
  return sides.reduce(
    (kept, [axis, limit, inwards]) =>
      edgesOf(kept).flatMap(([from, to]): Corner[] => {
        const [start, end] = [from, to].map((corner) => inwards * (corner[axis] - limit));
        const inside = start >= 0 ? [from] : [];
        if (start * end >= 0) return inside;
        const along = from[1 - axis] + (start / (start - end)) * (to[1 - axis] - from[1 - axis]);
        return [...inside, axis === 0 ? [limit, along] : [along, limit]];
      }),
    outline,
  );
}

/** Which of `edgesOf(outline)` passes nearest to a place. */
export function nearestEdge(outline: Outline, at: ImagePoint) {
  let nearest = { index: 0, distancePx: Infinity };
  edgesOf(outline).forEach(([from, to], index) => {
    const distancePx = distanceToStroke(at, imagePoint(...from), imagePoint(...to));
    if (distancePx < nearest.distancePx) nearest = { index, distancePx };
  });
  return nearest;
}

/** The outline with a stroke in place of the stretch between its ends: the larger of the two ways. */
export function withStretchRedrawn(outline: Outline, stroke: Outline): Outline {
  const count = outline.length;
  const [one, other] = [stroke, stroke.toReversed()].map((way) => {
    const [first, last] = [way[0], way[way.length - 1]].map(
      (end) => nearestEdge(outline, imagePoint(...end)).index,
    );
    // From the stroke's end, on round the outline to its start.
    const kept = (first - last + count) % count || count;
    return [
      ...way,
      ...Array.from({ length: kept }, (_, step) => outline[(last + 1 + step) % count]),
    ];
  });
  if (one.length < count + stroke.length) return areaOf(one) >= areaOf(other) ? one : other;
  // Both ends lie on one edge, and the stroke must run the way that the edge does.
  const [corner] = one.slice(-1);
  const awayPx = ([[x, y]]: Outline) => Math.hypot(x - corner[0], y - corner[1]);
  return awayPx(one) <= awayPx(other) ? one : other;
}

/** The longest run within the outline along the row at `y`, as its left and right ends. */
export function widestRun(outline: Outline, y: number): [left: number, right: number] | null {
  const crossings = edgesOf(outline)
    .filter(([from, to]) => from[1] <= y !== to[1] <= y)
    .map(([[x0, y0], [x1, y1]]) => x0 + ((y - y0) * (x1 - x0)) / (y1 - y0))
    .sort((a, b) => a - b);
  const runs = crossings.flatMap((x, index): [number, number][] =>
    index % 2 ? [[crossings[index - 1], x]] : [],
  );
  return runs.sort((a, b) => b[1] - b[0] - (a[1] - a[0]))[0] ?? null;
}
