/** The draft in the browser: edits, undo and redo. It knows nothing of the network. */
import { type Changes, combined, isEmpty, newId, samePoint } from "./changes";
import type { DraftState } from "./state";
import {
  type Checklist,
  type Clash,
  type Draft,
  type DraftChange,
  type Kind,
  type KindName,
  type Outline,
  type Point,
  type PointChange,
  Source,
} from "./types";

/** The changes that take one step back, oldest first. */
type Step = Changes[];

export class DraftDocument implements Draft {
  clashes: readonly Clash[] = [];
  changeCount = 0;
  private undoSteps: Step[] = [];
  private redoSteps: Step[] = [];
  private openStep: Step | null = null;
  private readonly listeners = new Set<(change: DraftChange) => void>();

  constructor(
    private state: DraftState,
    readonly width: number,
    readonly height: number,
    readonly editable: boolean,
    private readonly save: (changes: Changes) => void,
  ) {}

  get points() {
    return this.state.points;
  }
  get outlines() {
    return this.state.outlines;
  }
  get gradedKinds() {
    return this.state.gradedKinds;
  }
  get ticked() {
    return this.state.ticked;
  }
  get canUndo() {
    return this.undoSteps.length > 0;
  }
  get canRedo() {
    return this.redoSteps.length > 0;
  }

  subscribe = (listener: (change: DraftChange) => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  add(x: number, y: number, kind: Kind): number {
    const id = newId();
    this.edit({ points: [{ id, before: null, after: this.placed(x, y, kind) }] });
    return id;
  }

  move(moves: readonly { id: number; x: number; y: number }[]): void {
    const points = moves.flatMap(({ id, x, y }) =>
      this.changed(id, (old) => (old.x === x && old.y === y ? old : this.placed(x, y, old.kind))),
    );
    this.edit({ points });
  }

  remove(ids: Iterable<number>): void {
    this.edit({ points: [...new Set(ids)].flatMap((id) => this.changed(id, () => null)) });
  }

  setKind(ids: Iterable<number>, kind: Kind): void {
    const points = [...new Set(ids)].flatMap((id) =>
      this.changed(id, (old) => (old.kind === kind ? old : this.placed(old.x, old.y, kind))),
    );
    this.edit({ points });
  }

  addOutline(outline: Outline): number {
    const id = newId();
    this.setOutline(id, outline);
    return id;
  }

  setOutline(id: number, outline: Outline | null): void {
    if (outline && outline.corners.length < 3) return;
    this.edit({ outlines: [{ id, outline }] });
  }

  setGradedKinds(kinds: readonly KindName[]): void {
    if (kinds.length) this.edit({ kinds: [...new Set(kinds)].sort() });
  }

  tick(list: Checklist, name: string, on: boolean): void {
    this.edit({ ticks: [{ list, name, on }] });
  }

  resolveClash(clash: Clash, keep: "earlier" | "later"): void {
    const set = (id: number, after: Point | null) => [{ id, before: null, after }];
    let points: PointChange[] = [];
    if (clash.twin !== null) points = set(keep === "earlier" ? clash.point : clash.twin, null);
    else if (keep === "earlier") points = set(clash.point, clash.earlier.state);
    if (this.editable) this.clashes = this.clashes.filter(({ point }) => point !== clash.point);
    this.edit({ points, settled: [clash.point] });
  }

  beginStep(): void {
    this.openStep = [];
  }

  endStep(): void {
    this.openStep = null;
  }

  undo(): readonly PointChange[] {
    return this.takeBack(this.undoSteps, this.redoSteps);
  }

  redo(): readonly PointChange[] {
    return this.takeBack(this.redoSteps, this.undoSteps);
  }

  /** Takes in what the server's log says, with the edits still unsent laid over it. */
  receive(changes: Changes, clashes: readonly Clash[]): void {
    const { done } = this.state.apply({ ...changes, settled: [] });
    const open = clashes.filter(({ point }) => !changes.settled?.includes(point));
    const sameClashes = JSON.stringify(open) === JSON.stringify(this.clashes);
    if (!sameClashes) this.clashes = open;
    if (!isEmpty(done) || !sameClashes) this.announce({ points: done.points ?? [], remote: true });
  }

  /** Starts again from other marks, whose ids mean nothing to the steps of undo. */
  restart(state: DraftState): void {
    this.state = state;
    this.undoSteps = [];
    this.redoSteps = [];
    this.openStep = null;
    this.announce({ points: null, remote: true });
  }

  /** Makes any changes, as one step of undo. */
  edit(changes: Changes): void {
    if (!this.editable) return;
    const { done, inverse } = this.state.apply(changes);
    if (isEmpty(done)) return;
    if (!isEmpty(inverse)) {
      const step = this.openStep ?? [];
      if (step.push(inverse) === 1) this.undoSteps.push(step);
      this.redoSteps = [];
    }
    this.save(done);
    this.announce({ points: done.points ?? [], remote: false });
  }

  private takeBack(from: Step[], to: Step[]): readonly PointChange[] {
    this.endStep();
    const step = from.pop();
    if (!step) return [];
    const changes = combined(step.toReversed());
    // Undo is for one's own work: a point that someone else has changed since stays as it is.
    const points = changes.points?.filter(({ id, before }) =>
      samePoint(before, this.points.get(id)),
    );
    const { done, inverse } = this.state.apply({ ...changes, points });
    if (!isEmpty(done)) {
      to.push([inverse]);
      this.save(done);
    }
    this.announce({ points: done.points ?? [], remote: false });
    return done.points ?? [];
  }

  private changed(id: number, change: (old: Point) => Point | null): PointChange[] {
    const before = this.points.get(id);
    return before ? [{ id, before, after: change(before) }] : [];
  }

  private placed(x: number, y: number, kind: Kind): Point {
    const inside = (value: number, size: number) => Math.min(Math.max(value, 0), size - 1);
    return {
      x: inside(x, this.width),
      y: inside(y, this.height),
      kind,
      source: Source.person,
      score: null,
    };
  }

  private announce(change: DraftChange): void {
    this.changeCount += 1;
    for (const listener of this.listeners) listener(change);
  }
}
