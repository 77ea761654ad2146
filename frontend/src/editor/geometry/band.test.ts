import fc from "fast-check";
import { expect, test } from "vitest";

import { imagePoint } from "../../viewer/geometry/coordinates";
import { bandAlong, isLine } from "./band";
import { type Corner, areaOf, nearestEdge, outlineContains } from "./outlines";

function arc(degrees: number, from = 0, lengthPx = 300): Corner[] {
  const turn = (degrees * Math.PI) / 180;
  const radius = lengthPx / turn;
  return Array.from({ length: 61 }, (_, step) => {
    const angle = from + (turn * step) / 60;
    return [radius * Math.cos(angle), radius * Math.sin(angle)];
  });
}

test("a gentle curve is a line, and a half circle or a loop goes round something", () => {
  const lines = [1, 90, 180, 350].map((degrees) => isLine(arc(degrees)));
  expect(lines).toEqual([true, true, false, false]);
  expect(isLine([[3, 3]])).toBe(false);
});

test("a straight stroke by a shaky hand makes a box with four corners", () => {
  const stroke = Array.from({ length: 21 }, (_, step): Corner => [5 * step, step % 2]);
  const band = bandAlong(stroke, 20);
  expect([band.length, areaOf(band)]).toEqual([4, 120 * 20]);
});

test("a band holds its line in its middle, and is as wide as asked", () => {
  const cases = [
    fc.integer({ min: 1, max: 120 }),
    fc.nat(6),
    fc.integer({ min: 4, max: 60 }),
  ] as const;
  fc.assert(
    fc.property(...cases, (degrees, from, widthPx) => {
      const line = arc(degrees, from);
      const band = bandAlong(line, widthPx);
      for (const corner of line) {
        expect(outlineContains(band, ...corner)).toBe(true);
        const { distancePx } = nearestEdge(band, imagePoint(...corner));
        expect(Math.abs(distancePx / widthPx - 0.5)).toBeLessThanOrEqual(0.101);
      }
    }),
    { seed: 1, numRuns: 30 },
  );
});
