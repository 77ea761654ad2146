import { firstBatch } from "./changes";
import type { Outbox, WaitingEdit } from "./outbox";
import type { DraftServer } from "./protocol";

/**
 * Sends edits found in the browser's storage. The tab that made them may be sending them too,
 * which is harmless: both send in the same order, and the server applies each key once.
 */
export async function sendLeftovers(
  server: DraftServer,
  outbox: Outbox,
  edits: readonly WaitingEdit[],
): Promise<void> {
  const drafts = new Map(edits.map(({ draft }) => [draft.draft_id, draft]));
  const results = await Promise.allSettled(
    [...drafts.values()].map(async (draft) => {
      const queue = edits.filter((edit) => edit.draft.draft_id === draft.draft_id);
      while (queue.length) {
        const batch = queue.splice(0, firstBatch(queue).length);
        await server.sync(draft, undefined, batch);
        await outbox.remove(batch);
      }
    }),
  );
  const failure = results.find((result) => result.status === "rejected");
  if (failure) throw failure.reason;
}
