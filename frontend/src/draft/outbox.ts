/** Edits wait in IndexedDB, which all tabs share, until the server has acknowledged them. */
import { createStore, delMany, promisifyRequest, values } from "idb-keyval";

import type { Edit } from "./changes";
import type { DraftAddress } from "./protocol";

export interface WaitingEdit extends Edit {
  draft: DraftAddress;
  /** Rises with every edit, and so gives the order in which to send them. */
  order: number;
}

export interface Outbox {
  put(edit: WaitingEdit): Promise<void>;
  remove(edits: readonly Edit[]): Promise<void>;
  /** One person's edits, oldest first, whichever tab made them. */
  waiting(author: number): Promise<WaitingEdit[]>;
}

const store = createStore("coneloop-outbox", "edits");

export const browserOutbox: Outbox = {
  put: (edit) =>
    store("readwrite", (edits) => {
      edits.put(edit, edit.key);
      // Left to commit by itself, the write would need this tab to be alive a moment longer.
      edits.transaction.commit();
      return promisifyRequest<undefined>(edits.transaction);
    }),
  remove: (edits) =>
    delMany(
      edits.map(({ key }) => key),
      store,
    ),
  waiting: async (author) =>
    (await values<WaitingEdit>(store))
      .filter((edit) => edit.author === author)
      .sort((a, b) => a.order - b.order),
};
