import fc from "fast-check";
import { expect, test } from "vitest";

import { centreOf } from "../../viewer/geometry/coordinates";
import { areaOf, outlineOf } from "./outlines";
import { type Square, Squares } from "./squares";

test("going on from square to square covers the image once, each square beside the last", () => {
  const side = fc.integer({ min: 1, max: 2000 });
  const property = fc.property(side, side, (width, height) => {
    const squares = new Squares({ width, height });
    const seen = new Set<string>();
    let areaPx2 = 0;
    for (let square: Square | null = { column: 0, row: 0 }; square;) {
      const box = squares.boxOf(square);
      expect(squares.withKey(squares.keyOf(squares.at(centreOf(box))))).toEqual(square);
      seen.add(squares.keyOf(square));
      areaPx2 += areaOf(outlineOf(box));
      const next = squares.after(square, (each) => !seen.has(squares.keyOf(each)));
      if (next) expect(Math.hypot(next.column - square.column, next.row - square.row)).toBe(1);
      square = next;
    }
    expect(seen.size).toBe(squares.count);
    expect(areaPx2).toBeCloseTo(width * height, 3);
  });
  fc.assert(property, { seed: 1 });
});
