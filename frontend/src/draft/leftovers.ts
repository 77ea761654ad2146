import { firstBatch } from "./changes";
import type { Outbox, WaitingEdit } from "./outbox";
import { type DraftServer, type SaveFailure, saveFailureOf } from "./protocol";

export interface Stuck extends SaveFailure {
  edits: WaitingEdit[];
}

/**
 * Sends one draft's edits from the browser's storage. The tab that made them may be sending them
 * too, which is harmless: both send in the same order, and the server applies each key once.
 */
export async function sendLeftovers(
  server: DraftServer,
  outbox: Outbox,
  edits: readonly WaitingEdit[],
): Promise<void> {
  const queue = [...edits];
  while (queue.length) {
    const batch = queue.splice(0, firstBatch(queue).length);
    await server.sync(batch[0].draft, undefined, batch);
    await outbox.remove(batch);
  }
}

/** Sends edits to any drafts, and tells of each draft that would not take its own. */
export async function sendAllLeftovers(
  server: DraftServer,
  outbox: Outbox,
  all: readonly WaitingEdit[],
): Promise<Stuck[]> {
  const stuck: Stuck[] = [];
  for (const id of new Set(all.map(({ draft }) => draft.draft_id))) {
    const edits = all.filter(({ draft }) => draft.draft_id === id);
    await sendLeftovers(server, outbox, edits).catch((error: unknown) => {
      stuck.push({ ...saveFailureOf(error), edits });
    });
  }
  return stuck;
}
