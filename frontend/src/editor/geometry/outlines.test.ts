import fc from "fast-check";
import { expect, test } from "vitest";

import { boxContains, imagePoint } from "../../viewer/geometry/coordinates";
import {
  type Outline,
  areaOf,
  clippedTo,
  distanceToStroke,
  outlineContains,
  outlineOf,
  withStretchRedrawn,
} from "./outlines";

const square = (from: number, to: number) =>
  outlineOf({ left: from, top: from, right: to, bottom: to });

test("a concave outline leaves out its notch", () => {
  const corners = [0, 0, 10, 0, 10, 10, 5, 3, 0, 10];
  const notched: Outline = [0, 2, 4, 6, 8].map((at) => [corners[at], corners[at + 1]]);
  expect([outlineContains(notched, 5, 2), outlineContains(notched, 5, 8)]).toEqual([true, false]);
});

test("a lasso that goes round twice has no hole", () => {
  expect(outlineContains([...square(0, 10), ...square(2, 8)], 5, 5)).toBe(true);
});

test("a stroke reaches along its whole length, and round its ends", () => {
  const [from, to] = [imagePoint(0, 0), imagePoint(10, 0)];
  expect(distanceToStroke(imagePoint(5, 2), from, to)).toBe(2);
  expect(distanceToStroke(imagePoint(13, 4), from, to)).toBe(5);
  expect(distanceToStroke(imagePoint(3, 4), from, from)).toBe(5);
});

test.each([
  ["a bulge on one edge", [2, 0, 2, -3, 8, -3, 8, 0], 118],
  ["a bite out of one edge", [2, 0, 2, 3, 8, 3, 8, 0], 82],
  ["a corner cut off", [6, 0, 10, 4], 92],
  ["a bulge round the first corner", [5, 0, 5, -2, -2, -2, -2, 5, 0, 5], 124],
  ["a cut right across", [3, 0, 3, 10], 70],
])("%s reshapes an outline, whichever way either was drawn", (_, xy, areaPx2) => {
  const stroke: Outline = xy.flatMap((x, at) => (at % 2 ? [] : [[x, xy[at + 1]] as const]));
  for (const outline of [square(0, 10), square(0, 10).toReversed()]) {
    for (const way of [stroke, stroke.toReversed()]) {
      expect(areaOf(withStretchRedrawn(outline, way))).toBe(areaPx2);
    }
  }
});

test("clipping to a box changes nothing inside it, and keeps nothing outside", () => {
  const box = { left: 0, top: 0, right: 100, bottom: 80 };
  const corner = fc.tuple(fc.integer({ min: -60, max: 160 }), fc.integer({ min: -60, max: 140 }));
  fc.assert(
    fc.property(fc.array(corner, { minLength: 3, maxLength: 7 }), corner, (outline, place) => {
      const [x, y] = [place[0] + Math.SQRT1_2, place[1] + Math.LN2];
      expect(outlineContains(clippedTo(box, outline), x, y)).toBe(
        boxContains(box, x, y) && outlineContains(outline, x, y),
      );
    }),
    { seed: 1, numRuns: 500 },
  );
});
