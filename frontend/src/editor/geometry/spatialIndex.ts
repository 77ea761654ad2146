import type { PointColumns } from "../../draft/types";
import {
  type Box,
  type ImagePoint,
  type Size,
  boxAround,
  clamp,
} from "../../viewer/geometry/coordinates";

const NONE = -1;
const SMALLEST_CELL_PX = 16;
const MAX_CELLS = 100_000;
/** Following a cell's list jumps about in memory, and costs as much as reading this many in a row. */
const POINTS_PER_CELL_VISIT = 40;

export interface Neighbour {
  slot: number;
  distancePx: number;
}

/** A uniform grid of linked lists of slots, so that an edit costs the same on any image. */
export class SpatialIndex {
  private readonly cellPx: number;
  private readonly columns: number;
  private readonly rows: number;
  private readonly first: Int32Array;
  private readonly next: number[] = [];
  private readonly cellOf: number[] = [];

  constructor(
    private readonly points: PointColumns,
    image: Size,
  ) {
    this.cellPx = Math.max(SMALLEST_CELL_PX, Math.sqrt((image.width * image.height) / MAX_CELLS));
    this.columns = Math.ceil(image.width / this.cellPx);
    this.rows = Math.ceil(image.height / this.cellPx);
    this.first = new Int32Array(this.columns * this.rows).fill(NONE);
    for (let slot = 0; slot < points.length; slot++) this.update(slot);
  }

  /** Call when a slot's point was added, moved or deleted. */
  update(slot: number): void {
    while (this.cellOf.length <= slot) {
      this.cellOf.push(NONE);
      this.next.push(NONE);
    }
    this.unlink(slot);
    const { x, y, alive } = this.points;
    if (!alive[slot]) return;
    const cell = this.row(y[slot]) * this.columns + this.column(x[slot]);
    this.next[slot] = this.first[cell];
    this.first[cell] = slot;
    this.cellOf[slot] = cell;
  }

  within(box: Box, visit: (slot: number, x: number, y: number) => void): void {
    const { x: xs, y: ys, alive, length } = this.points;
    const { first, next } = this;
    const { left, top, right, bottom } = box;
    const [firstColumn, lastColumn] = [this.column(left), this.column(right)];
    const [firstRow, lastRow] = [this.row(top), this.row(bottom)];
    const cells = (lastColumn - firstColumn + 1) * (lastRow - firstRow + 1);
    if (cells * POINTS_PER_CELL_VISIT > length) {
      for (let slot = 0; slot < length; slot++) {
        const x = xs[slot];
        const y = ys[slot];
        if (alive[slot] && x >= left && x <= right && y >= top && y <= bottom) visit(slot, x, y);
      }
      return;
    }
    for (let row = firstRow; row <= lastRow; row++) {
      for (let column = firstColumn; column <= lastColumn; column++) {
        let slot = first[row * this.columns + column];
        for (; slot !== NONE; slot = next[slot]) {
          const x = xs[slot];
          const y = ys[slot];
          if (x >= left && x <= right && y >= top && y <= bottom) visit(slot, x, y);
        }
      }
    }
  }

  /** Up to `count` points within `reachPx`, nearest first. */
  nearest(
    at: ImagePoint,
    count: number,
    reachPx: number,
    wanted: (slot: number) => boolean = () => true,
  ): Neighbour[] {
    for (let radius = SMALLEST_CELL_PX; ; radius *= 2) {
      const searched = Math.min(radius, reachPx);
      const found: Neighbour[] = [];
      this.within(boxAround(at, searched), (slot, x, y) => {
        const distancePx = Math.hypot(x - at.x, y - at.y);
        if (distancePx <= searched && wanted(slot)) found.push({ slot, distancePx });
      });
      if (found.length >= count || searched === reachPx) {
        return found.sort((a, b) => a.distancePx - b.distancePx).slice(0, count);
      }
    }
  }

  private unlink(slot: number): void {
    const cell = this.cellOf[slot];
    if (cell === NONE) return;
    const following = this.next[slot];
    let before = this.first[cell];
    if (before === slot) this.first[cell] = following;
    else {
      while (this.next[before] !== slot) before = this.next[before];
      this.next[before] = following;
    }
    this.cellOf[slot] = NONE;
  }

  private column(x: number): number {
    return clamp(Math.floor(x / this.cellPx), 0, this.columns - 1);
  }

  private row(y: number): number {
    return clamp(Math.floor(y / this.cellPx), 0, this.rows - 1);
  }
}
