/** On every page: sends the edits that a closed tab or editor left, and says so if it cannot. */
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { useUser } from "../api/context";
import { Notice } from "../ui/feedback";
import { counted } from "../ui/format";
import { FormModal } from "../ui/forms";
import "./draft.css";
import { type Stuck, sendAllLeftovers } from "./leftovers";
import { type WaitingEdit, browserOutbox } from "./outbox";
import { draftServer } from "./server";
import { openSessions } from "./useDraft";

const LOOK_EVERY_MS = 5000;

async function send(user: number): Promise<Stuck[]> {
  const isHeld = ({ key }: WaitingEdit) => [...openSessions].some((each) => each.holds(key));
  const leftovers = (await browserOutbox.waiting(user)).filter((edit) => !isHeld(edit));
  return sendAllLeftovers(draftServer, browserOutbox, leftovers);
}

export function WaitingEdits() {
  const user = useUser().id;
  const { data: allStuck = [], refetch } = useQuery({
    queryKey: ["waiting edits", user],
    queryFn: () => send(user),
    refetchInterval: LOOK_EVERY_MS,
  });
  const [discarding, setDiscarding] = useState<WaitingEdit[] | null>(null);
  const discard = useMutation({
    mutationFn: (edits: WaitingEdit[]) => browserOutbox.remove(edits),
    onSuccess: () => refetch().then(() => setDiscarding(null)),
  });
  const stuck = allStuck.at(0);
  if (!stuck) return null;
  const count = allStuck.flatMap(({ edits }) => edits).length;
  // Edits that only wait for the server must never be thrown away with those that it refused.
  const refused = allStuck.flatMap(({ state, edits }) => (state === "refused" ? edits : []));
  return (
    <aside className="waiting-edits" aria-label="Unsent edits">
      <Notice tone="warn">
        This browser keeps {counted(count, "unsent edit")}, and goes on trying.{" "}
        {stuck.reason || "The server cannot be reached."}{" "}
        {refused.length > 0 && (
          <button type="button" className="small" onClick={() => setDiscarding(refused)}>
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
