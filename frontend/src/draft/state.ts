import { type Changes, samePoint } from "./changes";
import type { Columns } from "./columns";
import type { Checklist, KindName, DraftContent, Outline, PointChange } from "./types";

/** Everything that edits can change. The small parts are replaced, so that React sees changes. */
export class DraftState implements DraftContent {
  constructor(
    readonly points: Columns,
    public outlines: ReadonlyMap<number, Outline>,
    public gradedKinds: readonly KindName[],
    public ticked: Readonly<Record<Checklist, ReadonlySet<string>>>,
  ) {}

  /** Returns what really changed, and the changes that take it back. */
  apply(changes: Changes): { done: Changes; inverse: Changes } {
    const done = this.effective(changes);
    const inverse: Changes = {
      points: done.points.map(({ id, before, after }) => ({ id, before: after, after: before })),
      outlines: done.outlines.map(({ id }) => ({ id, outline: this.outlines.get(id) ?? null })),
      ticks: done.ticks.map((tick) => ({ ...tick, on: !tick.on })),
      kinds: done.kinds && [...this.gradedKinds],
    };
    for (const { id, after } of done.points) this.points.set(id, after);
    for (const { id, outline } of done.outlines) {
      const outlines = new Map(this.outlines);
      if (outline) outlines.set(id, outline);
      else outlines.delete(id);
      this.outlines = outlines;
    }
    for (const { list, name, on } of done.ticks) {
      const names = new Set(this.ticked[list]);
      if (on) names.add(name);
      else names.delete(name);
      this.ticked = { ...this.ticked, [list]: names };
    }
    this.gradedKinds = done.kinds ?? this.gradedKinds;
    return { done, inverse };
  }

  private effective({ points = [], outlines = [], ticks = [], kinds, settled }: Changes) {
    const differs = (a: unknown, b: unknown) => JSON.stringify(a) !== JSON.stringify(b);
    return {
      points: points
        .map(({ id, after }): PointChange => ({ id, before: this.points.get(id), after }))
        .filter(({ before, after }) => !samePoint(before, after)),
      outlines: outlines.filter(({ id, outline }) =>
        differs(outline, this.outlines.get(id) ?? null),
      ),
      ticks: ticks.filter(({ list, name, on }) => this.ticked[list].has(name) !== on),
      kinds: kinds && differs(kinds, this.gradedKinds) ? kinds : undefined,
      settled,
    };
  }
}
