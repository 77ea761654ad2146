import type { Schema } from "../api/client";
import type { Tone } from "../ui/feedback";

export const STATUSES: Record<Schema<"Image">["status"], { label: string; tone: Tone }> = {
  unlabelled: { label: "Unlabelled", tone: "plain" },
  queued: { label: "In a queue", tone: "info" },
  in_review: { label: "In review", tone: "info" },
  returned: { label: "Returned", tone: "warn" },
  checked: { label: "Checked", tone: "good" },
  skipped: { label: "Skipped", tone: "bad" },
};
