/** On every page: sends the edits that a closed tab or editor left, and says so if it cannot. */
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { useUser } from "../shell/context";
import { Notice } from "../ui/feedback";
import { counted } from "../ui/format";
import { FormModal } from "../ui/forms";
import "./draft.css";
import { sendLeftovers } from "./leftovers";
import { type WaitingEdit, browserOutbox } from "./outbox";
import { type Trouble, trouble } from "./protocol";
import { draftServer } from "./server";
import { openSessions } from "./useDraft";

const LOOK_EVERY_MS = 5000;

interface Stuck extends Trouble {
  edits: WaitingEdit[];
}

async function leftovers(user: number): Promise<WaitingEdit[]> {
  const stored = await browserOutbox.waiting(user);
  const isHeld = ({ key }: WaitingEdit) => [...openSessions].some((each) => each.holds(key));
  return stored.filter((edit) => !isHeld(edit));
}

async function send(user: number): Promise<Stuck | null> {
  const edits = await leftovers(user);
  try {
    await sendLeftovers(draftServer, browserOutbox, edits);
    return null;
  } catch (error) {
    return { ...trouble(error), edits: await leftovers(user) };
  }
}

export function WaitingEdits() {
  const user = useUser().id;
  const { data: stuck } = useQuery({
    queryKey: ["waiting edits", user],
    queryFn: () => send(user),
    refetchInterval: LOOK_EVERY_MS,
  });
  const [discarding, setDiscarding] = useState<WaitingEdit[] | null>(null);
  const discard = useMutation({
    mutationFn: (edits: WaitingEdit[]) => browserOutbox.remove(edits),
    onSuccess: () => setDiscarding(null),
  });
  if (!stuck?.edits.length) return null;
  return (
    <aside className="waiting-edits" aria-label="Unsent edits">
      <Notice tone="warn">
        This browser keeps {counted(stuck.edits.length, "unsent edit")}, and goes on trying.{" "}
        {stuck.reason || "The server cannot be reached."}{" "}
        {stuck.state === "refused" && (
          <button type="button" className="small" onClick={() => setDiscarding(stuck.edits)}>
            Discard…
          </button>
        )}
      </Notice>
      {discarding && (
        <FormModal
          title={`Discard ${counted(discarding.length, "unsent edit")}?`}
          action="Discard"
          danger
          mutation={discard}
          onSubmit={() => discard.mutate(discarding)}
          onClose={() => setDiscarding(null)}
        >
          <p>
            This cannot be undone. If a lead brings the image back, or gives you back your role, the
            edits will be saved without your doing anything.
          </p>
        </FormModal>
      )}
    </aside>
  );
}
