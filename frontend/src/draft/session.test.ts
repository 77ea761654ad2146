import fc from "fast-check";
import { expect, test } from "vitest";

import { ApiError } from "../api/client";
import { ActiveTime } from "./activeTime";
import { type Edit, MAX_POINTS_PER_EDIT } from "./changes";
import { sendAllLeftovers } from "./leftovers";
import type { Outbox, WaitingEdit } from "./outbox";
import type { DraftAddress, DraftServer } from "./protocol";
import { Session } from "./session";
import { act, actions, contentsOf, lattice } from "./testing";
import { CONE, type Situation } from "./types";

const situation: Situation = {
  image_id: 1,
  version: 0,
  status: "queued",
  role: "grader",
  blind_ended: null,
};

/** The log's rules and no more. The real server meets this code in the browser tests. */
class Log implements DraftServer {
  edits: Edit[] = [];
  network: "up" | "down" | "loses answers" = "up";
  refusal: ApiError | null = null;
  submissions: string[] = [];

  async snapshot() {
    await this.travel();
    const state = lattice();
    for (const { changes } of this.edits) state.apply(changes);
    return { revision: this.edits.length, state };
  }

  async sync(_: DraftAddress, since: number | undefined, edits: Edit[]) {
    await this.travel();
    this.edits.push(...edits.filter(({ key }) => this.edits.every((edit) => edit.key !== key)));
    const revision = this.edits.length;
    const log = this.edits.slice(since ?? revision);
    await this.travel("loses answers");
    return { revision, restarted: false, edited: revision > 0, edits: log, clashes: [], situation };
  }

  async submit(_: DraftAddress, { key }: { key: string }) {
    this.submissions.push(key);
    await this.travel();
    if (this.submissions.length === 1) throw new ApiError(0, "The answer was lost.");
    return 1;
  }

  setAside = () => Promise.resolve({});
  forgetSetAside = () => Promise.resolve();

  private async travel(failsWhen = "down") {
    await Promise.resolve();
    if (this.refusal) throw this.refusal;
    if (this.network === failsWhen) throw new ApiError(0, "The server cannot be reached.");
  }
}

class Storage implements Outbox {
  stored = new Map<string, WaitingEdit>();
  everStored: string[] = [];

  put(edit: WaitingEdit) {
    this.stored.set(edit.key, edit);
    this.everStored.push(edit.key);
    return Promise.resolve();
  }
  remove(edits: readonly Edit[]) {
    for (const { key } of edits) this.stored.delete(key);
    return Promise.resolve();
  }
  waiting(author: number) {
    return Promise.resolve([...this.stored.values()].filter((edit) => edit.author === author));
  }
}

function open(server: DraftServer, outbox: Outbox, user = 1) {
  const address = { project_id: 1, image_id: 1, draft_id: "one" };
  const opened = { address, user, width: 100, height: 80, editable: true, blind: false };
  return Session.open({ ...opened, read_only_reason: "", situation }, server, outbox);
}

const events = fc.record({
  tab: fc.nat(2),
  event: fc.oneof(
    { arbitrary: actions, weight: 6 },
    { arbitrary: fc.constantFrom("up", "down", "loses answers", "poll", "reopen"), weight: 4 },
  ),
  // How far the requests in flight get before the next event.
  ticks: fc.nat(12),
});

test("three tabs on a failing network end up alike, with each edit saved once", async () => {
  const users = [1, 1, 2];
  await fc.assert(
    fc.asyncProperty(fc.array(events, { minLength: 20, maxLength: 60 }), async (all) => {
      const [log, storage] = [new Log(), new Storage()];
      const tabs = await Promise.all(users.map((user) => open(log, storage, user)));
      for (const { tab, event, ticks } of all) {
        if (typeof event !== "string") act(tabs[tab].draft, event);
        else if (event === "poll") tabs[tab].wake();
        else if (event !== "reopen") log.network = event;
        else tabs[tab] = await open(log, storage, users[tab]).catch(() => tabs[tab]);
        for (let tick = 0; tick < ticks; tick++) await Promise.resolve();
      }
      await Promise.allSettled(tabs.map((tab) => tab.flush()));
      log.network = "up";
      for (const tab of [...tabs, ...tabs]) await tab.flush();

      const saved = contentsOf((await log.snapshot()).state);
      for (const tab of tabs) expect(contentsOf(tab.draft)).toEqual(saved);
      expect(log.edits.map(({ key }) => key).sort()).toEqual(storage.everStored.sort());
      expect(storage.stored.size).toBe(0);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test.each([
  [0, "offline"],
  [502, "offline"],
  [507, "offline"],
  [401, "signed-out"],
  [403, "refused"],
])("after a %i the status is %s, and the edit is kept and sent later", async (status, state) => {
  const [log, storage] = [new Log(), new Storage()];
  const session = await open(log, storage);
  log.refusal = new ApiError(status, "No.");
  session.draft.remove([1]);
  expect(session.status.state).toBe("saving");
  await expect(session.flush()).rejects.toThrow();
  expect(session.status).toMatchObject({ state, waiting: 1, unprotected: false });

  log.refusal = null;
  await session.flush();
  expect(session.status).toMatchObject({ state: "saved", waiting: 0 });
  expect(log.edits).toHaveLength(1);
});

test("where the browser's storage is full, the status says so until the edit is saved", async () => {
  const [log, storage] = [new Log(), new Storage()];
  storage.put = () => Promise.reject(new Error("Quota exceeded"));
  const session = await open(log, storage);
  log.network = "down";
  session.draft.remove([1]);
  await expect(session.flush()).rejects.toThrow();
  expect(session.status.unprotected).toBe(true);

  log.network = "up";
  await session.flush();
  expect(session.status).toMatchObject({ state: "saved", unprotected: false });
});

test("a huge deletion travels in pieces that the server takes", async () => {
  const log = new Log();
  const count = 2.5 * MAX_POINTS_PER_EDIT;
  const point = lattice().points.get(1);
  const ids = Array.from({ length: count }, (_, index) => 100 + index);
  const session = await open(log, new Storage());
  session.draft.receive({ points: ids.map((id) => ({ id, before: null, after: point })) }, []);

  session.draft.remove(ids);
  await session.flush();
  expect(log.edits.map(({ changes }) => changes.points?.length)).toEqual([2000, 2000, 1000]);
  expect(session.draft.undo()).toHaveLength(count);
});

test("a waiting edit follows its author's saved ones, but never a colleague's unseen one", async () => {
  const log = new Log();
  const [own, other] = [await open(log, new Storage()), await open(log, new Storage(), 2)];
  own.draft.remove([1]);
  own.draft.remove([2]);
  await own.flush();
  other.draft.remove([3]);
  await other.flush();
  own.draft.remove([4]);
  own.draft.remove([5]);
  await own.flush();
  expect(log.edits.map((edit) => edit.base_revision)).toEqual([0, 1, 0, 2, 2]);
});

test("a submit takes in another tab's unsent edits, and its retry has the same key", async () => {
  const [log, storage] = [new Log(), new Storage()];
  const [one, two] = [await open(log, storage), await open(log, storage)];
  log.network = "down";
  one.draft.add(5, 5, CONE);
  await expect(two.submit()).rejects.toThrow("Your edits are kept");
  await Promise.allSettled([one.flush(), two.flush()]);

  log.network = "up";
  await expect(two.submit()).rejects.toThrow();
  expect(log.edits).toHaveLength(1);
  await two.submit();
  expect(log.submissions).toEqual([log.submissions[0], log.submissions[0]]);
});

test("a draft that refuses its leftover edits holds up no other draft's", async () => {
  const [log, storage] = [new Log(), new Storage()];
  const session = await open(log, storage);
  log.network = "down";
  session.draft.remove([1]);
  await expect(session.flush()).rejects.toThrow();
  const [edit] = await storage.waiting(1);
  const refused = { ...edit, key: "other", draft: { ...edit.draft, draft_id: "deleted" } };

  log.network = "up";
  const sync = log.sync.bind(log);
  log.sync = (draft, ...rest) =>
    draft === refused.draft ? Promise.reject(new ApiError(404, "Gone.")) : sync(draft, ...rest);
  const stuck = await sendAllLeftovers(log, storage, [refused, edit]);
  expect(stuck).toEqual([{ state: "refused", reason: "Gone.", edits: [refused] }]);
  expect(log.edits).toEqual([edit]);
});

test("a break does not count as time spent", () => {
  let now = 0;
  const time = new ActiveTime(() => now);
  for (now of [2000, 5000, 605_000, 606_000]) time.touch();
  expect([time.take(), time.take()]).toEqual([6, 0]);
});
