import { useIsMutating } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Link, Navigate, useLocation, useParams } from "react-router";

import { api } from "../api/client";
import { useProject } from "../api/context";
import type { DraftSession } from "../draft/types";
import { useDraftSession, useImageStatus } from "../draft/useDraft";
import { Problem } from "../ui/feedback";
import { useTitle } from "../ui/layout";
import { useStage } from "../viewer/stage/useStage";
import { ClosedImage, whyClosed } from "./page/ClosedImage";
import { Workspace } from "./page/Workspace";
import "./page/editor.css";

export function EditorPage() {
  const imageId = Number(useParams().imageId);
  const [openings, setOpenings] = useState(0);
  // Nothing of one image may linger while the next one loads.
  return (
    <OpenImage
      key={`${imageId} ${openings}`}
      imageId={imageId}
      onReopen={() => setOpenings(openings + 1)}
    />
  );
}

interface Props {
  imageId: number;
  onReopen: () => void;
}

function OpenImage({ imageId, onReopen }: Props) {
  const details = api.useQuery("get", "/api/projects/{project_id}/images/{image_id}", {
    params: { path: { project_id: useProject().id, image_id: imageId } },
  });
  const { stage, error: pixelsError } = useStage(imageId);
  const { session, error: draftError } = useDraftSession(imageId);
  if (!session) return <Opening error={details.error ?? pixelsError ?? draftError} />;
  return (
    <WhileOpen session={session} name={details.data?.name} {...{ imageId, onReopen }}>
      {details.data && stage ? (
        <Workspace image={details.data} stage={stage} session={session} />
      ) : (
        <Opening error={details.error ?? pixelsError} />
      )}
    </WhileOpen>
  );
}

/** Shows the editor for as long as the server lets this member work on the draft. */
function WhileOpen(props: Props & { session: DraftSession; name?: string; children: ReactNode }) {
  const { session, imageId, name = "image" } = props;
  const project = useProject();
  const { search } = useLocation();
  const image = useImageStatus(session);
  // One's own blind submit ends the draft too, on the way to the next image.
  const isLeaving = useIsMutating() > 0;
  const closure = !isLeaving && whyClosed(session, project.role);
  if (closure) return <ClosedImage {...{ closure, session, name }} onReopen={props.onReopen} />;
  // Masking gives a grader other ids for the images.
  if (project.is_masked && image.image_id !== imageId) {
    return <Navigate to={`/projects/${project.id}/images/${image.image_id}${search}`} replace />;
  }
  return props.children;
}

function Opening({ error }: { error: unknown }) {
  const project = useProject();
  useTitle("Editor");
  return (
    <main className="editor-waiting dark stack">
      <h1 role={error ? undefined : "status"}>
        {error ? "This image cannot be opened" : "Opening…"}
      </h1>
      <Problem error={error} />
      {Boolean(error) && <Link to={`/projects/${project.id}/images`}>Back to the images</Link>}
    </main>
  );
}
