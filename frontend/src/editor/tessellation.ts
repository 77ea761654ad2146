import type { Draft, Kind } from "../draft/types";
import { grown, imageBox, intersection } from "../viewer/geometry/coordinates";
import type { Stage } from "../viewer/stage/stage";
import { type Cell, boundCells } from "./geometry/voronoi";
import type { Mosaic } from "./mosaic";
import type { Selection } from "./selection";

/** Beyond this the cells are too small to read, and too slow to keep up with edits. */
const MAX_CELLS = 10_000;
/** Up to this many are made afresh for every frame of a pan. */
const MAX_CELLS_WHILE_MOVING = 1200;
/** In spacings: enough that the cells at the pane's edge are whole. */
const MARGIN = 2.5;

interface MarksInView {
  readonly stage: Stage;
  readonly draft: Draft;
  readonly mosaic: Mosaic;
  readonly selection: Selection;
  readonly newKind: Kind;
}

/** The Voronoi cells of the marks in view, of the kind that is being marked. */
export class Tessellation {
  private made: { from: readonly unknown[]; cells: Cell[] | null } = { from: [], cells: null };

  constructor(private readonly marks: MarksInView) {}

  /** Null when too many marks are in view. */
  get cells(): readonly Cell[] | null {
    const { stage, draft, selection, newKind } = this.marks;
    const from = [stage.view, draft.changeCount, selection.shift, newKind];
    const fresh = from.every((part, index) => part === this.made.from[index]);
    const costly = (this.made.cells?.length ?? Infinity) > MAX_CELLS_WHILE_MOVING;
    if (!fresh && !(stage.isMoving && costly)) this.made = { from, cells: this.make() };
    return this.made.cells;
  }

  private make(): Cell[] | null {
    const { stage, draft, mosaic, selection, newKind } = this.marks;
    const marginPx = MARGIN * mosaic.typicalSpacing(newKind);
    const window = intersection(grown(stage.view.visible, marginPx), imageBox(draft));
    const { ids, kind } = draft.points;
    const xy: number[] = [];
    mosaic.index.within(window, (slot, x, y) => {
      if (xy.length > 2 * MAX_CELLS || kind[slot] !== newKind || !mosaic.isGraded(x, y)) return;
      const shift = selection.shift && selection.ids.has(ids[slot]) ? selection.shift : [0, 0];
      xy.push(x + shift[0], y + shift[1]);
    });
    if (xy.length > 2 * MAX_CELLS) return null;
    return boundCells(Float64Array.from(xy), window, mosaic.region);
  }
}
