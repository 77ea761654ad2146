/** What the tests of drafts and of the editor share: a small draft, and random things to do to it. */
import fc from "fast-check";

import type { CellKind } from "../api/context";
import { Columns } from "./columns";
import { DraftState } from "./state";
import { type Draft, CONE, Source } from "./types";

const row = {
  colour: "#ffffff",
  shape: "dot",
  spacings_px: [10],
  only_in: null,
  shown_in: ["confocal"],
  is_dark: false,
  fills_gaps: false,
  has_reflectivity: true,
};
/** A table with one more kind than the server has, which the editor must take in its stride. */
export const THREE_KINDS = [
  { ...row, code: 0, label: "cone", noun: "cone", graded_key: "Shift+R" },
  { ...row, code: 1, label: "rod", noun: "rod", graded_key: "R" },
  { ...row, code: 2, label: "rpe", noun: "RPE cell", graded_key: null },
] as CellKind[];

/** Six proposals in a row, numbered from 1. */
export function lattice(): DraftState {
  const points = new Columns();
  for (let id = 1; id <= 6; id++) {
    points.set(id, { x: 10 * id, y: 20, kind: CONE, source: Source.model, score: 0.5 });
  }
  return new DraftState(points, new Map(), ["cone"], { squares: new Set(), doubts: new Set() });
}

function liveIds({ points }: Pick<Draft, "points">): number[] {
  return [...points.ids.subarray(0, points.length)].filter((id) => points.get(id));
}

export function contentsOf(marks: Pick<Draft, "points" | "outlines" | "gradedKinds" | "ticked">) {
  const { points, outlines, gradedKinds, ticked } = marks;
  const byId = Object.fromEntries(liveIds(marks).map((id) => [id, points.get(id)]));
  return { byId, count: points.count, outlines, gradedKinds, ticked };
}

const corners = (n: number): [number, number][] => [
  [0, 0],
  [n, 0],
  [0, n],
];

const ACTIONS: Record<string, (draft: Draft, ids: number[], n: number) => unknown> = {
  add: (draft, _, n) => draft.add(n, n / 3, CONE),
  move: (draft, ids, n) => draft.move(ids.map((id) => ({ id, x: n, y: id % 50 }))),
  remove: (draft, ids) => draft.remove(ids),
  setKind: (draft, ids, n) => draft.setKind(ids, THREE_KINDS[n % 3].code),
  outline: (draft, _, n) =>
    draft.setOutline(n % 3, n % 2 ? { part: "graded", corners: corners(n) } : null),
  kinds: (draft, _, n) => draft.setGradedKinds(n % 2 ? ["cone"] : ["rod", "cone"]),
  tick: (draft, _, n) => draft.tick("squares", `${n % 3},0`, n % 2 === 0),
  undo: (draft) => draft.undo(),
  redo: (draft) => draft.redo(),
  beginStep: (draft) => draft.beginStep(),
  endStep: (draft) => draft.endStep(),
};

export const actions = fc.record({
  name: fc.constantFrom(...Object.keys(ACTIONS)),
  picks: fc.array(fc.nat(20), { minLength: 1, maxLength: 2 }),
  n: fc.nat(120),
});

export function act(
  draft: Draft,
  { name, picks, n }: { name: string; picks: number[]; n: number },
) {
  const ids = liveIds(draft);
  const picked = ids.length ? picks.map((pick) => ids[pick % ids.length]) : [];
  ACTIONS[name](draft, [...new Set(picked)], n);
}
