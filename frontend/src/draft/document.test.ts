import fc from "fast-check";
import { expect, test } from "vitest";

import type { Changes } from "./changes";
import { DraftDocument } from "./document";
import { act, actions, contentsOf, lattice } from "./testing";
import { CONE, Source } from "./types";

function open({ editable = true } = {}) {
  const saved: Changes[] = [];
  const draft = new DraftDocument(lattice(), 100, 80, editable, (changes) => saved.push(changes));
  return { draft, saved };
}

test("undo goes back through any edits to the start, redo returns, and what was saved agrees", () => {
  fc.assert(
    fc.property(fc.array(actions, { maxLength: 40 }), (all) => {
      const { draft, saved } = open();
      const start = contentsOf(draft);
      for (const action of all) act(draft, action);
      const end = contentsOf(draft);

      let steps = 0;
      for (; draft.canUndo; steps++) draft.undo();
      expect(contentsOf(draft)).toEqual(start);
      for (; steps > 0; steps--) draft.redo();
      expect(contentsOf(draft)).toEqual(end);

      const replayed = lattice();
      for (const changes of saved) replayed.apply(changes);
      expect(contentsOf(replayed)).toEqual(end);
    }),
    { seed: 1, numRuns: 150 },
  );
});

test("a point cannot leave the image", () => {
  const { draft } = open();
  expect(draft.points.get(draft.add(-5, 500, 1))).toMatchObject({ x: 0, y: 79 });
  draft.move([{ id: 1, x: 1000, y: -1 }]);
  expect(draft.points.get(1)).toMatchObject({ x: 99, y: 0, source: Source.person });
});

test("an eraser's stroke is saved as it goes, and undone as one step", () => {
  const { draft, saved } = open();
  draft.beginStep();
  draft.remove([1]);
  draft.remove([2, 3]);
  expect(saved).toHaveLength(2);
  draft.endStep();

  draft.undo();
  expect(contentsOf(draft)).toEqual(contentsOf(lattice()));
  expect(draft.canUndo).toBe(false);
});

test("undo leaves alone a point that someone else has changed since", () => {
  const { draft } = open();
  draft.setKind([1, 2], 1);
  draft.receive({ points: [{ id: 1, before: null, after: null }] }, []);

  draft.undo();
  expect(draft.points.get(1)).toBeNull();
  expect(draft.points.get(2)?.kind).toBe(CONE);
});

test("a drag that ends where it began saves nothing, and nor does a viewer", () => {
  const [grader, viewer] = [open(), open({ editable: false })];
  grader.draft.move([{ id: 1, x: 10, y: 20 }]);
  viewer.draft.remove([1]);
  expect([...grader.saved, ...viewer.saved]).toEqual([]);
  expect(viewer.draft.points.get(1)).not.toBeNull();
});

test("points keep their slots as the columns grow", () => {
  const { draft } = open();
  const ids = Array.from({ length: 3000 }, (_, index) => draft.add(index / 100, 5, CONE));
  expect(draft.points.count).toBe(3006);
  expect(draft.points.slotOf(ids[2999])).toBe(3005);
  expect(draft.points.get(ids[10])?.x).toBe(0.1);
});

test.each([
  ["earlier", null, [1, 2], 55],
  ["later", null, [1, 2], 10],
  ["earlier", 2, [2], undefined],
  ["later", 2, [1], 10],
] as const)("settling for the %s change, with twin %s", (keep, twin, alive, x) => {
  const { draft, saved } = open();
  const later = { author: "grader2", state: draft.points.get(1) };
  const earlier = { author: "grader1", state: later.state && { ...later.state, x: 55 } };
  const clash = { point: 1, twin, x: 10, y: 20, earlier, later };
  draft.receive({}, [clash]);

  draft.resolveClash(clash, keep);
  expect([1, 2].filter((id) => draft.points.get(id))).toEqual(alive);
  expect(draft.points.get(1)?.x).toBe(x);
  expect(draft.clashes).toEqual([]);
  expect(saved[0].settled).toEqual([1]);
});
