import type { Draft, Outline } from "../draft/types";
import type { Outline as Corners } from "./geometry/outlines";

/** The outline that is being changed, and its new corners while they are dragged. */
export class OutlineSelection {
  id: number | null = null;
  dragged: Corners | null = null;

  constructor(private readonly draft: Draft) {}

  /** Null too while an undo, or a colleague, has removed it. */
  get outline(): Outline | null {
    return (this.id !== null && this.draft.outlines.get(this.id)) || null;
  }

  change(change: Partial<Outline>): void {
    const { id, outline } = this;
    if (id !== null && outline) this.draft.setOutline(id, { ...outline, ...change });
  }
}
