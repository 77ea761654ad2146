import { Link, useParams } from "react-router";

import { api } from "../api/client";
import { useProject } from "../api/context";
import { useDraftSession } from "../draft/useDraft";
import { Problem } from "../ui/feedback";
import { useTitle } from "../ui/layout";
import { useStage } from "../viewer/stage/useStage";
import { Workspace } from "./page/Workspace";
import "./page/editor.css";

export function EditorPage() {
  const imageId = Number(useParams().imageId);
  // Nothing of one image may linger while the next one loads.
  return <OpenImage key={imageId} imageId={imageId} />;
}

function OpenImage({ imageId }: { imageId: number }) {
  const project = useProject();
  const details = api.useQuery("get", "/api/projects/{project_id}/images/{image_id}", {
    params: { path: { project_id: project.id, image_id: imageId } },
  });
  const { stage, error: pixelsError } = useStage(imageId);
  const { session, error: draftError } = useDraftSession(imageId);
  useTitle(details.data?.name ?? "Editor");
  if (details.data && stage && session) {
    return <Workspace image={details.data} stage={stage} session={session} />;
  }
  const error = details.error ?? pixelsError ?? draftError;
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
