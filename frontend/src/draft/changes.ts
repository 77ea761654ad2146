/**
 * Every change sets one named thing to a value, and the last in the server's log stands. So
 * changes to different things merge in any order, and applying one twice does no harm.
 */
import type { Checklist, KindName, Outline, Point, PointChange } from "./types";

export interface OutlineChange {
  id: number;
  outline: Outline | null;
}

export interface Tick {
  list: Checklist;
  name: string;
  on: boolean;
}

export interface Changes {
  points?: PointChange[];
  outlines?: OutlineChange[];
  ticks?: Tick[];
  kinds?: KindName[];
  /** Points whose clash has been settled. */
  settled?: number[];
}

/** Changes on their way to the server, which applies each key once however often it arrives. */
export interface Edit {
  key: string;
  author: number;
  /** The last revision that the author had seen. */
  base_revision: number;
  /** Active time since the author's previous edit. */
  seconds: number;
  changes: Changes;
}

/** Keeps a request small, even where a lasso has deleted half a montage. */
export const MAX_POINTS_PER_EDIT = 2000;

/** Random, so that browsers need not agree; above 2^32, where stored points are not numbered. */
export function newId(): number {
  const [high = 0, low = 0] = crypto.getRandomValues(new Uint32Array(2));
  return ((high >>> 12) + 1) * 2 ** 32 + low;
}

/** 128 random bits. `crypto.randomUUID` is missing where a lab serves plain HTTP. */
export function newKey(): string {
  const words = crypto.getRandomValues(new Uint32Array(4));
  return Array.from(words, (word) => word.toString(16).padStart(8, "0")).join("");
}

export function samePoint(a: Point | null, b: Point | null): boolean {
  if (!a || !b) return a === b;
  return a.x === b.x && a.y === b.y && a.kind === b.kind && a.source === b.source;
}

/** The one set of changes that has the effect of all these, in order. */
export function combined(all: readonly Changes[]): Changes {
  const points = new Map<number, PointChange>();
  for (const change of all.flatMap((changes) => changes.points ?? [])) {
    const first = points.get(change.id) ?? change;
    points.set(change.id, { ...change, before: first.before });
  }
  const outlines = all.flatMap((changes) => changes.outlines ?? []);
  const ticks = all.flatMap((changes) => changes.ticks ?? []);
  return {
    points: [...points.values()],
    outlines: lastOfEach(outlines, ({ id }) => String(id)),
    ticks: lastOfEach(ticks, ({ list, name }) => `${list} ${name}`),
    kinds: all.findLast((changes) => changes.kinds)?.kinds,
    settled: all.flatMap((changes) => changes.settled ?? []),
  };
}

export function isEmpty({ points, outlines, ticks, kinds, settled }: Changes): boolean {
  return ![points, outlines, ticks, kinds, settled].some((part) => part?.length);
}

export function inPieces({ points = [], ...rest }: Changes): Changes[] {
  const pieces: Changes[] = [{ ...rest, points: points.slice(0, MAX_POINTS_PER_EDIT) }];
  for (let from = MAX_POINTS_PER_EDIT; from < points.length; from += MAX_POINTS_PER_EDIT) {
    pieces.push({ points: points.slice(from, from + MAX_POINTS_PER_EDIT) });
  }
  return pieces;
}

/** As many of the first edits as make one request: always at least one. */
export function firstBatch<T extends { changes: Changes }>(edits: readonly T[]): T[] {
  let size = 0;
  const end = edits.findIndex(({ changes }, index) => {
    size += 20 + (changes.points?.length ?? 0);
    return index > 0 && size > MAX_POINTS_PER_EDIT;
  });
  return edits.slice(0, end < 0 ? undefined : end);
}

function lastOfEach<T>(items: T[], name: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [name(item), item])).values()];
}
