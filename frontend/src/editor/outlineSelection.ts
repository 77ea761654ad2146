import type { Draft, Outline } from "../draft/types";
import type { Outline as Corners } from "./geometry/outlines";

/** The outline that is being changed, and its new corners while they are dragged. */
export class OutlineSelection {
  id: number | null = null;
  dragged: Corners | null = null;
  /** The outline that the pointer has just finished, and if it is a band, the line along it. */
  drawn: { id: number; line?: Corners } | null = null;

  constructor(private readonly draft: Draft) {}

  /** Null too while an undo, or a colleague, has removed it. */
  get outline(): Outline | null {
    return (this.id !== null && this.draft.outlines.get(this.id)) || null;
  }

  get isJustDrawn(): boolean {
    return this.outline !== null && this.id === this.drawn?.id;
  }

  /** The line along the chosen band, until that is reshaped or let go. */
  get line(): Corners | undefined {
    return this.isJustDrawn ? this.drawn?.line : undefined;
  }

  change(change: Partial<Outline>): void {
    const { id, outline } = this;
    if (id !== null && outline) this.draft.setOutline(id, { ...outline, ...change });
  }
}
