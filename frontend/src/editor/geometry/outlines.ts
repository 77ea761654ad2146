import { type Box, type ImagePoint, boxContains, clamp } from "../../viewer/geometry/coordinates";

export type Corner = readonly [x: number, y: number];
export type Outline = readonly Corner[];

/** The union of the graded outlines (none means the whole image), less the ungradable ones. */
export interface Region {
  readonly graded: readonly Outline[];
  readonly ungradable: readonly Outline[];
}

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

/** By winding number, so that a freehand outline that overlaps itself has no holes. */
export function outlineContains(outline: Outline, x: number, y: number): boolean {
  let from = outline.at(-1);
  if (!from) return false;
  let winding = 0;
  for (const to of outline) {
    if (from[1] <= y !== to[1] <= y) {
      const side = (to[0] - from[0]) * (y - from[1]) - (x - from[0]) * (to[1] - from[1]);
      if (to[1] > y && side > 0) winding += 1;
      if (to[1] <= y && side < 0) winding -= 1;
    }
    from = to;
  }
  return winding !== 0;
}

/** A test of whether a place is graded, made once and asked of many points. */
export function gradedTest(region: Region): (x: number, y: number) => boolean {
  const anyOf = (outlines: readonly Outline[]) => {
    const boxed = outlines.map((outline) => ({ outline, box: boundsOf(outline) }));
    return (x: number, y: number) =>
      boxed.some(({ outline, box }) => boxContains(box, x, y) && outlineContains(outline, x, y));
  };
  const inGraded = region.graded.length > 0 ? anyOf(region.graded) : () => true;
  const inUngradable = anyOf(region.ungradable);
  return (x, y) => inGraded(x, y) && !inUngradable(x, y);
}

export function distanceToStroke(at: ImagePoint, from: ImagePoint, to: ImagePoint): number {
  const dx = to.x - from.x;
  const dy = to.y - from.y;
  const along = ((at.x - from.x) * dx + (at.y - from.y) * dy) / (dx * dx + dy * dy || 1);
  const share = clamp(along, 0, 1);
  return Math.hypot(at.x - from.x - share * dx, at.y - from.y - share * dy);
}
