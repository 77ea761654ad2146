import type { Draft, DraftChange } from "../draft/types";
import { type Box, shiftWithinImage } from "../viewer/geometry/coordinates";
import { boundsOf } from "./geometry/outlines";

/** The selected marks, and how far they have been dragged but not yet dropped. */
export class Selection {
  ids = new Set<number>();
  shift: readonly [dx: number, dy: number] | null = null;
  private bounds: Box | null = null;

  constructor(private readonly draft: Draft) {}

  replace(ids: Iterable<number>): void {
    this.ids = new Set(ids);
    this.shift = this.bounds = null;
  }

  follow({ points }: DraftChange): void {
    if (points === null) this.replace([]);
    for (const { id, after } of points ?? []) if (!after) this.ids.delete(id);
    this.bounds = null;
  }

  dragBy(dx: number, dy: number): void {
    this.bounds ??= boundsOf(this.points().map(({ x, y }) => [x, y]));
    this.shift = shiftWithinImage(this.bounds, dx, dy, this.draft);
  }

  /** Makes the drag an edit. */
  drop(): void {
    const [dx, dy] = this.shift ?? [0, 0];
    this.shift = null;
    this.draft.move(this.points().map(({ id, x, y }) => ({ id, x: x + dx, y: y + dy })));
  }

  private points() {
    return [...this.ids].flatMap((id) => {
      const point = this.draft.points.get(id);
      return point ? { id, x: point.x, y: point.y } : [];
    });
  }
}
