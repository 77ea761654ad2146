import { Check, CloudOff, LoaderCircle, LockKeyhole, TriangleAlert } from "lucide-react";
import { useSyncExternalStore } from "react";

import { Badge, Notice } from "../ui/feedback";
import { counted } from "../ui/format";
import "./draft.css";
import type { DraftSession, SaveStatus } from "./types";

const LOOKS = {
  saved: { text: "Saved", tone: "good", Icon: Check },
  saving: { text: "Saving", tone: "plain", Icon: LoaderCircle },
  offline: { text: "Offline", tone: "warn", Icon: CloudOff },
  "signed-out": { text: "Signed out", tone: "warn", Icon: LockKeyhole },
  refused: { text: "Not saved", tone: "bad", Icon: TriangleAlert },
} as const;

export function SaveBadge({ session }: { session: DraftSession }) {
  const status = useSyncExternalStore(session.subscribe, () => session.status);
  const { text, tone, Icon } = LOOKS[status.state];
  return (
    <span className="save-badge" role="status" aria-label="Save status">
      <Badge tone={tone}>
        <Icon /> {text}
      </Badge>
    </span>
  );
}

/** Why edits are not being saved, and what becomes of them. */
export function SaveAdvice({ session }: { session: DraftSession }) {
  const status = useSyncExternalStore(session.subscribe, () => session.status);
  const { tone } = LOOKS[status.state];
  if (tone === "good" || tone === "plain") return null;
  return <Notice tone={status.unprotected ? "bad" : tone}>{advice(status)}</Notice>;
}

function advice({ state, reason, waiting, unprotected }: SaveStatus): string {
  const cause =
    state === "signed-out" ? "Your login has expired." : reason || "The server cannot be reached.";
  const edits = counted(waiting, "edit");
  if (unprotected) return `${cause} This browser cannot store your ${edits}: keep this tab open.`;
  const kept = waiting ? ` This browser keeps your ${edits} until the server takes them.` : "";
  return cause + kept + (state === "offline" ? " You can go on working." : "");
}
