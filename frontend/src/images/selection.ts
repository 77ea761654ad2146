import type { Schema } from "../api/client";

export type Selection = Schema<"ImageSelectionRequest">;

export interface SelectionDialogProps {
  selection: Selection;
  title: string;
  onClose: () => void;
  /** `exceptions` says why, should fewer images have changed than were selected. */
  onDone: (changed: number, outcome: string, exceptions?: string) => void;
}
