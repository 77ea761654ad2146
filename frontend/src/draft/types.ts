/** What the editor draws and calls. Positions are image pixels, (0, 0) the top-left pixel's centre. */
import type { Schema } from "../api/client";

/** The `code` of a row in the server's table of kinds. */
export type Kind = Schema<"CellKind">["code"];
export type KindName = Schema<"CellKind">["label"];
/** What a mark is unless the grader says otherwise. */
export const CONE: Kind = 0;

export const Source = { imported: 0, classical: 1, model: 2, person: 3 } as const;
export type Source = (typeof Source)[keyof typeof Source];

export interface Point {
  x: number;
  y: number;
  kind: Kind;
  source: Source;
  /** The detector's confidence, where a detector placed the point. */
  score: number | null;
}

/**
 * Points as columns, indexed by slot: loop to `length`, and skip slots whose `alive` is 0.
 * A point keeps its slot when deleted and restored. The arrays are replaced as they grow.
 */
export interface PointColumns {
  readonly length: number;
  /** How many points are alive. */
  readonly count: number;
  readonly ids: Float64Array;
  readonly x: Float64Array;
  readonly y: Float64Array;
  /** NaN where there is no score. */
  readonly score: Float32Array;
  readonly kind: Uint8Array;
  readonly source: Uint8Array;
  readonly alive: Uint8Array;
  slotOf(id: number): number | undefined;
  /** The point, or null if it is deleted or unknown. */
  get(id: number): Point | null;
}

export type Cause = NonNullable<Schema<"DraftOutline">["cause"]>;

export const CAUSES: Record<Cause, string> = {
  vessel: "Vessel shadow",
  blur: "Blur or smear",
  unresolved: "Unresolved mosaic",
  border: "Noisy border",
};

export interface Outline {
  part: "graded" | "ungradable";
  corners: [number, number][];
  /** Why it is ungradable, where a detector or a grader has said. */
  cause?: Cause;
}

/** One image's marks: a stored version, or a draft as it now stands. */
export interface DraftContent {
  readonly points: PointColumns;
  /** By id. No graded outline means that the whole image is graded. */
  readonly outlines: ReadonlyMap<number, Outline>;
  readonly gradedKinds: readonly KindName[];
}

/** Named things that a grader ticks off: squares of the grid, and places in the doubt walk. */
export type Checklist = "squares" | "doubts";

/** Two people changed one point, or marked one cell twice, without seeing each other's change. */
export interface Clash {
  /** The point that now stands as `later` left it. */
  point: number;
  /** The other mark, where one cell was marked twice. */
  twin: number | null;
  x: number;
  y: number;
  /** A null state is a deletion. */
  earlier: { author: string; state: Point | null };
  later: { author: string; state: Point | null };
}

export interface PointChange {
  id: number;
  before: Point | null;
  after: Point | null;
}

/** What has just changed. Null `points` means that all were loaded afresh, into new slots. */
export interface DraftChange {
  points: readonly PointChange[] | null;
  remote: boolean;
}

/** Each call that edits is one step of undo, and is saved by itself. */
export interface Draft extends DraftContent {
  readonly width: number;
  readonly height: number;
  /** False for someone who may only look: edits then do nothing. */
  readonly editable: boolean;
  readonly ticked: Readonly<Record<Checklist, ReadonlySet<string>>>;
  readonly clashes: readonly Clash[];
  readonly canUndo: boolean;
  readonly canRedo: boolean;
  /** Rises with every change, for `useSyncExternalStore` and caches. */
  readonly changeCount: number;
  subscribe: (listener: (change: DraftChange) => void) => () => void;

  /** Returns the new point's id. Positions are kept inside the image. */
  add(x: number, y: number, kind: Kind): number;
  /** Call once, when a drag ends. */
  move(moves: readonly { id: number; x: number; y: number }[]): void;
  remove(ids: Iterable<number>): void;
  setKind(ids: Iterable<number>, kind: Kind): void;
  addOutline(outline: Outline): number;
  /** Null deletes the outline. */
  setOutline(id: number, outline: Outline | null): void;
  setGradedKinds(kinds: readonly KindName[]): void;
  tick(list: Checklist, name: string, on: boolean): void;
  resolveClash(clash: Clash, keep: "earlier" | "later"): void;
  /** Edits between these two calls undo as one step (an eraser's stroke), yet each is saved at once. */
  beginStep(): void;
  endStep(): void;
  /** Both return the points that changed, so that the view can show them. */
  undo(): readonly PointChange[];
  redo(): readonly PointChange[];
}

export interface SaveStatus {
  state: "saved" | "saving" | "offline" | "signed-out" | "refused";
  /** Edits that the server has not yet acknowledged. */
  waiting: number;
  /** The server's reason, when it refuses. */
  reason: string;
  /** The browser would not store the waiting edits, so that closing the tab would lose them. */
  unprotected: boolean;
  /** There are edits, anyone's, that no version holds yet. */
  edited: boolean;
}

/** What has become of the image, and of the member's rights, as of the server's last answer. */
export type Situation = Schema<"Situation">;

export interface ImageStatus extends Situation {
  /** The number of the last version that the grader knows of. */
  knownVersion: number;
  /** Other marks have taken the place of those on the screen, and the grader has yet to say so. */
  replaced: boolean;
  /** Why the draft can no longer be reached. */
  refusal: { reason: string; code: string } | null;
}

export interface DraftSession {
  readonly draft: Draft;
  readonly blind: boolean;
  /** Empty if the draft is editable. */
  readonly readOnlyReason: string;
  /** A new object whenever it changes. */
  readonly image: ImageStatus;
  /** The grader has read of the newer versions, and of the replaced marks. */
  acknowledge(): void;
  /** How many changes the grader's set-aside edits would make to the marks as they now stand. */
  countSetAside(): Promise<number>;
  /** Makes those changes, as one step of undo, or leaves them out for good. */
  answerOffer(putBack: boolean): Promise<void>;
  /** A new object whenever it changes. */
  readonly status: SaveStatus;
  subscribe: (listener: () => void) => () => void;
  /** Resolves once the server has every edit made so far; rejects if it cannot be reached. */
  flush(): Promise<void>;
  /** Saves, then makes a version. Rejects with an Error whose message is for the grader. */
  submit(): Promise<void>;
}
