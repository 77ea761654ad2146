/** Keeps one open draft and the server in step. One request is in flight at a time. */
import { ActiveTime } from "./activeTime";
import { type Changes, combined, firstBatch, inPieces, newKey } from "./changes";
import { DraftDocument } from "./document";
import { sendLeftovers } from "./leftovers";
import type { Outbox, WaitingEdit } from "./outbox";
import {
  type DraftServer,
  type OpenedDraft,
  type Snapshot,
  type SaveFailure,
  refusalOf,
  saveFailureOf,
} from "./protocol";
import type { DraftSession, ImageStatus, SaveStatus } from "./types";

const POLL_MS = 2000;
/** Packing up so many points takes a frame or more, so the edit is shown first. */
const LARGE_EDIT = { points: 300, waitMs: 60 };

let lastOrder = 0;

export class Session implements DraftSession {
  readonly blind: boolean;
  readonly readOnlyReason: string;
  readonly draft: DraftDocument;
  readonly activeTime = new ActiveTime();
  status: SaveStatus = {
    state: "saved",
    reason: "",
    waiting: 0,
    unprotected: false,
    edited: false,
  };
  image: ImageStatus;
  private storageFailed = false;
  private edited = false;
  private revision: number;
  private unsent: WaitingEdit[] = [];
  private failure: SaveFailure | null = null;
  private running: Promise<void> | null = null;
  private submitKey = newKey();
  private readonly listeners = new Set<() => void>();

  constructor(
    private readonly opened: OpenedDraft,
    snapshot: Snapshot,
    private readonly server: DraftServer,
    private readonly outbox: Outbox,
  ) {
    const { blind, width, height, editable, situation } = opened;
    this.blind = blind;
    this.readOnlyReason = opened.read_only_reason;
    this.image = { ...situation, knownVersion: situation.version, replaced: false, refusal: null };
    this.revision = snapshot.revision;
    this.draft = new DraftDocument(snapshot.state, width, height, editable, this.queue);
  }

  /** Edits that an earlier tab left are sent first, so that the snapshot holds them. */
  static async open(opened: OpenedDraft, server: DraftServer, outbox: Outbox): Promise<Session> {
    // Those that the server refuses stay in the outbox, where the page's banner reports them.
    await sendStored(opened, server, outbox).catch((error: unknown) => {
      if (saveFailureOf(error).state !== "refused") throw error;
    });
    return new Session(opened, await server.snapshot(opened.address), server, outbox);
  }

  /** Polls until the returned function is called, and on while edits exist only in memory. */
  start(): () => void {
    let wanted = true;
    const poll = setInterval(() => {
      if (wanted || this.status.unprotected) this.wake();
      else clearInterval(poll);
    }, POLL_MS);
    this.wake();
    return () => (wanted = false);
  }

  holds(key: string): boolean {
    return this.unsent.some((edit) => edit.key === key);
  }

  subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  /** A failure shows in the status, and the next poll tries again. */
  wake = (): void => {
    this.flush().catch(() => undefined);
  };

  flush(): Promise<void> {
    this.running ??= this.exchangeUntilSaved();
    return this.running;
  }

  async submit(): Promise<void> {
    if (this.image.replaced) throw new Error("Other marks have just come. Look at them first.");
    // Saving brings in what others have done meanwhile, and the grader has not seen that.
    const { revision } = this;
    try {
      await this.flush();
      await sendStored(this.opened, this.server, this.outbox);
      const submission = { key: this.submitKey, revision, seconds: this.activeTime.take() };
      this.learn({ knownVersion: await this.server.submit(this.opened.address, submission) });
      this.submitKey = newKey();
    } catch (error) {
      this.wake();
      if (saveFailureOf(error).reason) throw error;
      throw new Error("The server cannot be reached. Your edits are kept: submit again later.", {
        cause: error,
      });
    }
  }

  acknowledge(): void {
    this.learn({ knownVersion: this.image.version, replaced: false });
  }

  async countSetAside(): Promise<number> {
    const { points = [], outlines = [], kinds } = await this.server.setAside(this.opened.address);
    return points.length + outlines.length + (kinds ? 1 : 0);
  }

  async answerOffer(putBack: boolean): Promise<void> {
    this.acknowledge();
    if (putBack) {
      await this.flush();
      const changes = await this.server.setAside(this.opened.address);
      await this.flush();
      // The changes name the points of one set of marks. The offer stands for the next.
      if (this.image.replaced) return;
      this.draft.edit(changes);
      await this.flush();
    }
    await this.server.forgetSetAside(this.opened.address);
  }

  private queue = (changes: Changes): void => {
    for (const piece of inPieces(changes)) {
      lastOrder = Math.max(lastOrder + 1, Date.now());
      const edit: WaitingEdit = {
        key: newKey(),
        author: this.opened.user,
        base_revision: this.revision,
        seconds: this.activeTime.take(),
        changes: piece,
        draft: this.opened.address,
        order: lastOrder,
      };
      this.unsent.push(edit);
      this.outbox.put(edit).catch(() => {
        this.storageFailed = true;
        this.report();
      });
    }
    this.submitKey = newKey();
    this.report();
    if (this.failure) return;
    if ((changes.points?.length ?? 0) < LARGE_EDIT.points) this.wake();
    else setTimeout(this.wake, LARGE_EDIT.waitMs);
  };

  private async exchangeUntilSaved(): Promise<void> {
    try {
      do {
        await this.exchange();
        this.failure = null;
        this.report();
      } while (this.unsent.length);
    } catch (error) {
      this.failure = saveFailureOf(error);
      this.report();
      // A network that drops afterwards does not bring the image back.
      this.learn({ refusal: refusalOf(error) ?? this.image.refusal });
      throw error;
    } finally {
      this.running = null;
    }
  }

  private async exchange(): Promise<void> {
    const sent = firstBatch(this.unsent);
    const answer = await this.server.sync(this.opened.address, this.revision, sent);
    // Another tab may have sent some of ours from the outbox: the log then names them.
    const saved = new Set([...sent, ...answer.edits].map(({ key }) => key));
    const acknowledged = this.unsent.filter(({ key }) => saved.has(key));
    this.unsent = this.unsent.filter(({ key }) => !saved.has(key));
    // If this fails they are sent once more later, and the server ignores them.
    if (acknowledged.length) this.outbox.remove(acknowledged).catch(() => undefined);
    this.edited = answer.edited;
    if (answer.restarted) await this.restart();
    this.learn({ ...answer.situation, refusal: null });
    if (answer.restarted) return;
    const waiting = this.unsent.map((edit) => edit.changes);
    if (answer.edits.every(({ key }) => acknowledged.some((own) => own.key === key))) {
      // Nothing is news. Else both sides would go through all of a large edit for each piece of it.
      this.unsent = this.unsent.map((edit) =>
        edit.base_revision === this.revision ? { ...edit, base_revision: answer.revision } : edit,
      );
      this.revision = answer.revision;
      const settled = waiting.flatMap((changes) => changes.settled ?? []);
      this.draft.receive({ settled }, answer.clashes);
      return;
    }
    this.revision = answer.revision;
    const log = answer.edits.map(({ changes }) => ({ ...changes, settled: [] }));
    this.draft.receive(combined([...log, ...waiting]), answer.clashes);
  }

  /** Edits made on the old marks must reach the server first: only it can carry them over. */
  private async restart(): Promise<void> {
    if (this.unsent.length > 0) return;
    const snapshot = await this.server.snapshot(this.opened.address);
    if (this.unsent.length > 0) return;
    this.revision = snapshot.revision;
    this.draft.restart(snapshot.state);
    this.learn({ replaced: true });
  }

  private learn(change: Partial<ImageStatus>): void {
    const image = { ...this.image, ...change };
    if (JSON.stringify(image) === JSON.stringify(this.image)) return;
    this.image = image;
    for (const listener of this.listeners) listener();
  }

  private report(): void {
    const waiting = this.unsent.length;
    const { state, reason } = this.failure ?? { state: waiting ? "saving" : "saved", reason: "" };
    const unprotected = this.storageFailed && waiting > 0;
    const status = { state, reason, waiting, unprotected, edited: this.edited || waiting > 0 };
    if (JSON.stringify(status) === JSON.stringify(this.status)) return;
    this.status = status;
    for (const listener of this.listeners) listener();
  }
}

async function sendStored(opened: OpenedDraft, server: DraftServer, outbox: Outbox): Promise<void> {
  // A browser that forbids storage has nothing stored.
  const stored = await outbox.waiting(opened.user).catch(() => []);
  const edits = stored.filter(({ draft }) => draft.draft_id === opened.address.draft_id);
  await sendLeftovers(server, outbox, edits);
}
