import type { Kind, Point, PointColumns, Source } from "./types";

type Column = Float64Array | Float32Array | Uint8Array;

/** Bytes per point in a snapshot: id, x and y as doubles, the score as a float, kind and source. */
const POINT_BYTES = 30;
/** Room to add points before the columns must be copied. */
const SPARE_SLOTS = 1024;

export class Columns implements PointColumns {
  length: number;
  count: number;
  ids: Float64Array;
  x: Float64Array;
  y: Float64Array;
  score: Float32Array;
  kind: Uint8Array;
  source: Uint8Array;
  alive: Uint8Array;
  private readonly slots = new Map<number, number>();

  /** Reads the columns that follow one another in `buffer`, from `offset` to its end. */
  constructor(buffer = new ArrayBuffer(0), offset = 0) {
    const n = (buffer.byteLength - offset) / POINT_BYTES;
    this.length = this.count = n;
    this.ids = new Float64Array(buffer, offset, n);
    this.x = new Float64Array(buffer, offset + 8 * n, n);
    this.y = new Float64Array(buffer, offset + 16 * n, n);
    this.score = new Float32Array(buffer, offset + 24 * n, n);
    this.kind = new Uint8Array(buffer, offset + 28 * n, n);
    this.source = new Uint8Array(buffer, offset + 29 * n, n);
    this.alive = new Uint8Array(n).fill(1);
    this.ids.forEach((id, slot) => this.slots.set(id, slot));
    this.grow();
  }

  slotOf(id: number): number | undefined {
    return this.slots.get(id);
  }

  get(id: number): Point | null {
    const slot = this.slots.get(id);
    if (slot === undefined || !this.alive[slot]) return null;
    const score = this.score[slot] ?? NaN;
    return {
      x: this.x[slot] ?? NaN,
      y: this.y[slot] ?? NaN,
      kind: this.kind[slot] as Kind,
      source: this.source[slot] as Source,
      score: Number.isNaN(score) ? null : score,
    };
  }

  set(id: number, point: Point | null): void {
    const slot = this.slots.get(id) ?? this.append(id);
    const alive = point ? 1 : 0;
    this.count += alive - (this.alive[slot] ?? 0);
    this.alive[slot] = alive;
    if (!point) return;
    this.x[slot] = point.x;
    this.y[slot] = point.y;
    this.score[slot] = point.score ?? NaN;
    this.kind[slot] = point.kind;
    this.source[slot] = point.source;
  }

  private append(id: number): number {
    if (this.length === this.ids.length) this.grow();
    this.ids[this.length] = id;
    this.slots.set(id, this.length);
    return this.length++;
  }

  private grow(): void {
    const capacity = Math.ceil(this.length * 1.1) + SPARE_SLOTS;
    const widened = <T extends Column>(column: T, Type: new (length: number) => T): T => {
      const wider = new Type(capacity);
      wider.set(column);
      return wider;
    };
    this.ids = widened(this.ids, Float64Array);
    this.x = widened(this.x, Float64Array);
    this.y = widened(this.y, Float64Array);
    this.score = widened(this.score, Float32Array);
    this.kind = widened(this.kind, Uint8Array);
    this.source = widened(this.source, Uint8Array);
    this.alive = widened(this.alive, Uint8Array);
  }
}
