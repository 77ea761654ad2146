import type { Schema } from "../api/client";

export type ExportChoices = Omit<Schema<"ExportChoices">, "montage">;

export const STATUSES: Record<ExportChoices["statuses"][number], string> = {
  checked: "Checked",
  in_review: "In review",
  returned: "Returned",
  queued: "In a queue",
  unlabelled: "Unlabelled",
  skipped: "Skipped",
};
