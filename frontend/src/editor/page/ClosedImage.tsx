/** What stands in for the editor once its grader can no longer work on the image. */
import { Download } from "lucide-react";
import { useSyncExternalStore } from "react";
import { Link } from "react-router";

import type { Schema } from "../../api/client";
import { type CellKind, useKinds, useProject } from "../../api/context";
import { download, toCsv } from "../../charts/download";
import { SaveAdvice } from "../../draft/SaveBadge";
import type { Draft, DraftSession } from "../../draft/types";
import { useTitle } from "../../ui/layout";
import { Mosaic } from "../mosaic";

interface Closure {
  title: string;
  text: string;
  /** Whether the grader may take a copy of the marks, if they hold unsubmitted work. */
  offersMarks?: boolean;
  canReopen?: boolean;
}

const CLOSURES = {
  deleted: {
    title: "A lead has deleted this image",
    text: "Your edits are kept with it. If a lead brings it back within 30 days, you can go on where you were.",
    offersMarks: true,
  },
  erased: {
    title: "This image has been erased",
    text: "A lead has removed it for good, with all its marks, as when a subject withdraws consent. No copy can be kept.",
  },
  withdrawn: {
    title: "Your blind grading has been withdrawn",
    text: "It is no longer in your queue. Your edits are kept in the image’s history, under your name. If a lead asks you again, you can go on where you were.",
    offersMarks: true,
  },
  submitted: {
    title: "Your blind grading has been submitted",
    text: "It is in the image’s history, and can no longer be changed.",
    offersMarks: true,
  },
  viewer: {
    title: "A lead has made you a viewer",
    text: "You can no longer change this image. The edits that were saved are kept, under your name.",
    offersMarks: true,
    canReopen: true,
  },
} satisfies Record<string, Closure>;

export function whyClosed(session: DraftSession, role: Schema<"Project">["role"]): Closure | null {
  const { refusal, blind_ended: blindEnded } = session.image;
  if (refusal?.code === "deleted" || refusal?.code === "erased") return CLOSURES[refusal.code];
  // A poll tells of the new role. If edits are waiting, only the project's own answer does.
  const isViewer = [role, session.image.role].includes("viewer");
  if (isViewer && session.draft.editable) return CLOSURES.viewer;
  if (refusal) return { title: "This image has closed", text: refusal.reason, canReopen: true };
  return blindEnded && CLOSURES[blindEnded];
}

interface Props {
  closure: Closure;
  session: DraftSession;
  name: string;
  onReopen: () => void;
}

export function ClosedImage({ closure, session, name, onReopen }: Props) {
  const { id, role } = useProject();
  const kinds = useKinds();
  const { draft } = session;
  const { edited, waiting } = useSyncExternalStore(session.subscribe, () => session.status);
  useTitle(closure.title);
  const hasWork = draft.editable && (edited || session.image.blind_ended === "withdrawn");
  return (
    <main className="editor-waiting dark stack">
      <h1>{closure.title}</h1>
      <p role="alert">{closure.text}</p>
      {closure.offersMarks && waiting > 0 && <SaveAdvice session={session} />}
      <div className="row">
        {closure.offersMarks && hasWork && (
          <button onClick={() => download(`${name}.csv`, "text/csv", marksTable(draft, kinds))}>
            <Download /> Download my marks
          </button>
        )}
        {closure.canReopen && <button onClick={onReopen}>Open it again</button>}
        <Link
          className="button primary"
          to={`/projects/${id}/${role === "grader" ? "queue" : "images"}`}
        >
          {role === "grader" ? "Back to my queue" : "Back to the images"}
        </Link>
      </div>
    </main>
  );
}

/** Coneloop's own point file. */
function marksTable(draft: Draft, kinds: readonly CellKind[]): string {
  const { isGraded } = new Mosaic(draft, kinds);
  const rows = [...draft.points.ids.subarray(0, draft.points.length)].flatMap((id) => {
    const point = draft.points.get(id);
    if (!point) return [];
    const { x, y } = point;
    const kind = kinds[point.kind].label;
    return { x, y, kind, graded: Number(isGraded(x, y) && draft.gradedKinds.includes(kind)) };
  });
  return toCsv(rows);
}
