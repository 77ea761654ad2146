import fc from "fast-check";
import { expect, test } from "vitest";

import { Columns } from "../../draft/columns";
import { CONE, Source } from "../../draft/types";
import { boxAround, boxContains, imagePoint } from "../../viewer/geometry/coordinates";
import { SpatialIndex } from "./spatialIndex";

const IMAGE = { width: 90, height: 60 };
const places = fc
  .tuple(fc.integer({ min: -1, max: 179 }), fc.integer({ min: -1, max: 119 }))
  .map(([x, y]) => imagePoint(x / 2, y / 2));
const edits = fc.array(fc.tuple(fc.nat(40), fc.option(places)), { maxLength: 150, size: "max" });

// With few slots the index reads them all in a row, and with many it goes by its grid.
test.each([0, 1000])(
  "after any edits, with %i empty slots, searches find what a scan finds",
  (empty) => {
    const property = fc.property(edits, places, fc.nat(80), (steps, at, reachPx) => {
      const points = new Columns();
      for (let id = 100; id < 100 + empty; id++) points.set(id, null);
      const index = new SpatialIndex(points, IMAGE);
      for (const [id, to] of steps) {
        points.set(id, to && { x: to.x, y: to.y, kind: CONE, source: Source.person, score: null });
        index.update(points.slotOf(id) ?? NaN);
      }
      const { x, y, alive, length } = points;
      const slots = [...Array(length).keys()].filter((slot) => alive[slot]);

      const box = boxAround(at, reachPx);
      const found: number[] = [];
      index.within(box, (slot) => found.push(slot));
      expect(found.sort((a, b) => a - b)).toEqual(
        slots.filter((s) => boxContains(box, x[s], y[s])),
      );

      const distances = slots.map((slot) => Math.hypot(x[slot] - at.x, y[slot] - at.y));
      const nearest = distances.filter((px) => px <= reachPx).sort((a, b) => a - b);
      expect(index.nearest(at, 3, reachPx).map((each) => each.distancePx)).toEqual(
        nearest.slice(0, 3),
      );
    });
    fc.assert(property, { seed: 1 });
  },
);
