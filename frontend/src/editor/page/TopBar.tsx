import { ArrowLeft, ChartScatter, History, Keyboard, PanelRight } from "lucide-react";
import { useSyncExternalStore } from "react";
import { Link } from "react-router";

import { type Schema, api } from "../../api/client";
import { useProject } from "../../api/context";
import { SaveBadge } from "../../draft/SaveBadge";
import type { DraftSession } from "../../draft/types";
import { eccentricityOf } from "../../images/eccentricity";
import { STATUSES } from "../../images/statuses";
import { Badge, SimulatedBadge } from "../../ui/feedback";
import { fixed } from "../../ui/format";
import { CommandButton } from "../../viewer/CommandButton";
import { PAGE } from "../commands/checking";
import type { Editor } from "../editor";
import { KeyButton } from "./KeyButton";

interface Props {
  editor: Editor;
  image: Schema<"Image">;
  session: DraftSession;
  submission: { isPending: boolean; isReady: boolean };
}

export function TopBar({ editor, image, session, submission }: Props) {
  const project = useProject();
  const { editable } = editor.draft;
  const status = STATUSES[image.status];
  const edited = useSyncExternalStore(session.subscribe, () => session.status.edited);
  const wasSubmitted = !session.blind && ["checked", "in_review"].includes(image.status);
  const list = project.role === "grader" ? "queue" : "images";
  const back = list === "queue" ? "Back to my queue" : "Back to the images";
  return (
    <header className="editor-top">
      <Link
        className="button quiet icon-button"
        to={`/projects/${project.id}/${list}`}
        aria-label={back}
        title={back}
      >
        <ArrowLeft />
      </Link>
      <h1 title={image.name}>{image.name}</h1>
      {image.eccentricity_deg !== null && (
        <span className="muted" title="Eccentricity">
          {eccentricityOf(image, project.is_masked)}
        </span>
      )}
      {image.is_window && <Badge>Window</Badge>}
      <SimulatedBadge label={project.simulated_label} />
      {session.blind ? (
        <Badge tone="info">Blind grading</Badge>
      ) : (
        <Badge tone={status.tone}>{status.label}</Badge>
      )}
      {wasSubmitted && edited && !submission.isPending && (
        <span title="Training, scores and exports use only what has been submitted.">
          <Badge tone="warn">Later edits not submitted</Badge>
        </span>
      )}
      {editable && <QueueLength />}
      <div className="editor-actions">
        {editable ? <SaveBadge session={session} /> : <Badge>Read only</Badge>}
        {!session.blind && (
          <>
            <Link
              className="button quiet icon-button"
              to="analysis"
              aria-label="Metrics and density map"
              title="Metrics and density map"
            >
              <ChartScatter />
            </Link>
            <CommandButton command={PAGE.history} target={editor} icon={History} />
          </>
        )}
        <CommandButton command={PAGE.keys} target={editor} icon={Keyboard} />
        <CommandButton
          command={PAGE.panel}
          target={editor}
          icon={PanelRight}
          pressed={editor.isPanelShown}
        />
        {editable && (
          <>
            <button title={PAGE.skip.label} onClick={() => editor.host.request("skip")}>
              Skip
            </button>
            <KeyButton
              className="primary"
              editor={editor}
              command={PAGE.submit}
              disabled={!submission.isReady}
            >
              {submission.isPending ? "Submitting…" : "Submit and next"}
            </KeyButton>
          </>
        )}
      </div>
    </header>
  );
}

function QueueLength() {
  const { data } = api.useQuery("get", "/api/projects/{project_id}/queue", {
    params: { path: { project_id: useProject().id } },
  });
  return data?.count ? <span className="muted">{fixed(data.count)} in my queue</span> : null;
}
