import { useEffect, useState, useSyncExternalStore } from "react";

import { queryClient } from "../api/client";
import { useProject } from "../api/context";
import { browserOutbox } from "./outbox";
import { saveFailureOf } from "./protocol";
import { draftServer, openDraft } from "./server";
import { Session } from "./session";
import type { Draft, DraftSession, ImageStatus } from "./types";

const RETRY_MS = 2000;

/** The sessions on this tab's screen, which report on their own edits. */
export const openSessions = new Set<Session>();

interface Opening {
  imageId: number;
  session?: DraftSession;
  error?: unknown;
}

/** Opens the image's draft, and tries again for as long as that may help. */
export function useDraftSession(imageId: number): Omit<Opening, "imageId"> {
  const projectId = useProject().id;
  const [opening, setOpening] = useState<Opening>({ imageId });
  useEffect(() => {
    const closing = new AbortController();
    const { signal } = closing;
    async function open() {
      try {
        const opened = await openDraft(projectId, imageId);
        const session = await Session.open(opened, draftServer, browserOutbox);
        if (signal.aborted) return;
        attend(session, signal);
        setOpening({ imageId, session });
      } catch (error) {
        if (signal.aborted) return;
        setOpening({ imageId, error });
        if (saveFailureOf(error).state !== "refused") setTimeout(() => void open(), RETRY_MS);
      }
    }
    void open();
    return () => closing.abort();
  }, [projectId, imageId]);
  return opening.imageId === imageId ? opening : {};
}

/** Renders again whenever the draft changes. */
export function useDraftChanges(draft: Draft): number {
  return useSyncExternalStore(draft.subscribe, () => draft.changeCount);
}

export function useImageStatus(session: DraftSession): ImageStatus {
  return useSyncExternalStore(session.subscribe, () => session.image);
}

/** The poll is all that an open editor asks, so the rest of its page follows that. */
function refreshPageWith(session: Session): () => void {
  let { image } = session;
  return session.subscribe(() => {
    if (session.image !== image) void queryClient.invalidateQueries();
    image = session.image;
  });
}

function attend(session: Session, signal: AbortSignal): void {
  const stop = session.start();
  const stopRefreshing = refreshPageWith(session);
  openSessions.add(session);
  signal.addEventListener("abort", () => {
    stop();
    stopRefreshing();
    openSessions.delete(session);
  });
  for (const activity of ["pointermove", "pointerdown", "keydown", "wheel"]) {
    window.addEventListener(activity, session.activeTime.touch, { signal, passive: true });
  }
  for (const chance of ["online", "focus"]) {
    window.addEventListener(chance, session.wake, { signal });
  }
  const warn = (event: Event) => session.status.unprotected && event.preventDefault();
  window.addEventListener("beforeunload", warn, { signal });
}
