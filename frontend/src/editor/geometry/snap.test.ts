import fc from "fast-check";
import { expect, test } from "vitest";

import { distance, imagePoint } from "../../viewer/geometry/coordinates";
import { LOBED_LOOKS, type Look, type Sampler, lobesAt, lobesByTexture, snapped } from "./snap";

const CENTRE = imagePoint(100.3, 99.6);

/** A cell with its six neighbours, on a 16-bit image's offset. */
function cells(look: Look, spacingPx: number): Sampler {
  const around = [0, 1, 2, 3, 4, 5].map((at) => [Math.cos(at * 1.047), Math.sin(at * 1.047)]);
  return (column, row) =>
    [[0, 0], ...around].reduce((value, [across, down]) => {
      const dx = (column - CENTRE.x) / spacingPx - across;
      const dy = (row - CENTRE.y) / spacingPx - down;
      const lobes = {
        spot: 1,
        hole: -1,
        "bright-right": 5 * dx,
        "bright-left": -5 * dx,
        "bright-below": 5 * dy,
        "bright-above": -5 * dy,
      }[look];
      return value + 500 * lobes * Math.exp(-(dx * dx + dy * dy) / (2 * 0.2 ** 2));
    }, 30_000);
}

test.each<Look>(["spot", "hole", ...LOBED_LOOKS])(
  "a click on a %s cell of any size lands on its centre",
  (look) => {
    const off = fc.double({ min: -0.18, max: 0.18, noNaN: true });
    const property = fc.property(fc.integer({ min: 5, max: 40 }), off, off, (spacingPx, dx, dy) => {
      const click = imagePoint(CENTRE.x + dx * spacingPx, CENTRE.y + dy * spacingPx);
      const at = snapped(cells(look, spacingPx), click, [look], [spacingPx]);
      expect(distance(at, CENTRE)).toBeLessThan(0.15);
    });
    fc.assert(property, { seed: 1, numRuns: 8 });
  },
);

test.each(LOBED_LOOKS)("marked cells show that they are %s", (look) => {
  expect(lobesAt(cells(look, 12), [CENTRE], 12)).toBe(look);
});

test.each(LOBED_LOOKS)("with no marks to go by, the size of a %s cell is found too", (look) => {
  const [sample, click] = [cells(look, 14), imagePoint(102, 101)];
  const at = snapped(sample, click, lobesByTexture(sample, click), [5, 7, 10, 14, 20]);
  expect(distance(at, CENTRE)).toBeLessThan(0.3);
});

test.each<[string, Sampler]>([
  ["the image is blank", () => 7],
  ["the tile has not arrived", () => NaN],
  ["the only cell is far off", (x, y) => Math.exp(-((x - 58) ** 2 + (y - 50) ** 2) / 8)],
])("the click stands where %s", (_, sample) => {
  const click = imagePoint(50.2, 50.4);
  expect(snapped(sample, click, ["spot"], [8])).toBe(click);
});
