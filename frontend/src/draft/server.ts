import { client } from "../api/client";
import type { Changes } from "./changes";
import type { DraftServer, SyncAnswer, OpenedDraft } from "./protocol";
import { readSnapshot } from "./snapshot";

const IMAGE = "/api/projects/{project_id}/images/{image_id}";
const DRAFT = `${IMAGE}/drafts/{draft_id}` as const;
/** A dropped network often answers nothing at all. */
const PATIENCE_MS = 20_000;
const SUBMIT_PATIENCE_MS = 90_000;

/** The client throws on every failure, so an answer has its body. */
async function body<Data>(answer: Promise<{ data?: Data }>): Promise<Data> {
  return (await answer).data as Data;
}

export async function openDraft(project_id: number, image_id: number): Promise<OpenedDraft> {
  const path = { project_id, image_id };
  const { id, ...opened } = await body(client.GET(`${IMAGE}/draft`, { params: { path } }));
  return { ...opened, address: { ...path, draft_id: id } };
}

export const draftServer: DraftServer = {
  async snapshot(path) {
    const answer = client.GET(`${DRAFT}/snapshot`, { params: { path }, parseAs: "arrayBuffer" });
    return readSnapshot(await body(answer));
  },
  sync(path, since, edits) {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const answer = edits.length
      ? client.POST(`${DRAFT}/edits`, { params: { path }, body: { since, edits }, signal })
      : client.GET(`${DRAFT}/edits`, { params: { path, query: { since } }, signal });
    // The schema cannot say that a corner is a pair.
    return body(answer) as Promise<SyncAnswer>;
  },
  async submit(path, submission) {
    const signal = AbortSignal.timeout(SUBMIT_PATIENCE_MS);
    const answer = client.POST(`${DRAFT}/submit`, { params: { path }, body: submission, signal });
    return (await body(answer)).number;
  },
  setAside: (path) =>
    body(client.GET(`${DRAFT}/set-aside`, { params: { path } })) as Promise<Changes>,
  async forgetSetAside(path) {
    await client.DELETE(`${DRAFT}/set-aside`, { params: { path } });
  },
};
