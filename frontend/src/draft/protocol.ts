/** What a draft needs from the server, and what it means when that fails. */
import { ApiError, type Schema } from "../api/client";
import type { Changes, Edit } from "./changes";
import type { DraftState } from "./state";
import type { Clash, ImageStatus, SaveStatus, Situation } from "./types";

export interface DraftAddress {
  project_id: number;
  image_id: number;
  draft_id: string;
}

export interface OpenedDraft extends Omit<Schema<"OpenedDraft">, "id"> {
  address: DraftAddress;
}

export interface Snapshot {
  revision: number;
  state: DraftState;
}

export interface SyncAnswer {
  revision: number;
  /** The draft has started again from other marks: load them rather than follow the log. */
  restarted: boolean;
  edited: boolean;
  edits: { key: string; changes: Changes }[];
  clashes: Clash[];
  situation: Situation;
}

export interface DraftServer {
  snapshot(draft: DraftAddress): Promise<Snapshot>;
  /** Saves all the edits or none, and returns the log after `since`, if that is given. */
  sync(draft: DraftAddress, since: number | undefined, edits: Edit[]): Promise<SyncAnswer>;
  /** Returns the version's number. */
  submit(draft: DraftAddress, submission: Schema<"SubmissionRequest">): Promise<number>;
  /** The caller's edits that were set aside with replaced marks, moved to the present ones. */
  setAside(draft: DraftAddress): Promise<Changes>;
  forgetSetAside(draft: DraftAddress): Promise<void>;
}

export type SaveFailure = Pick<SaveStatus, "state" | "reason">;

export function saveFailureOf(error: unknown): SaveFailure {
  if (!(error instanceof ApiError) || error.status === 0) return { state: "offline", reason: "" };
  const { status, message: reason } = error;
  if (status === 401) return { state: "signed-out", reason };
  // A proxy answers 502 while the server restarts, and a full disk 507: both pass.
  return { state: status >= 500 || status === 429 ? "offline" : "refused", reason };
}

/** Null for a failure that says nothing about the image, or about the member's rights. */
export function refusalOf(error: unknown): ImageStatus["refusal"] {
  const isRefusal = error instanceof ApiError && [403, 404].includes(error.status);
  return isRefusal ? { reason: error.message, code: error.code } : null;
}
