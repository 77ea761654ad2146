import { useEffect, useState, useSyncExternalStore } from "react";

import { api } from "../../api/client";
import { useProject } from "../../api/context";
import type { Signal } from "./signal";
import { Stage } from "./stage";
import "./stage.css";

/** A stage for an image of the open project. The caller mounts it. */
export function useStage(imageId: number): { stage: Stage | null; error: unknown } {
  const projectId = useProject().id;
  const { data: pixels, error } = api.useQuery(
    "get",
    "/api/projects/{project_id}/images/{image_id}/pixels",
    { params: { path: { project_id: projectId, image_id: imageId } } },
  );
  const [stage, setStage] = useState<Stage | null>(null);
  useEffect(() => {
    if (!pixels) return;
    const opened = new Stage(`/api/projects/${projectId}/images/${imageId}`, pixels);
    setStage(opened);
    return () => {
      opened.close();
      setStage(null);
    };
  }, [projectId, imageId, pixels]);
  return { stage, error: pixels ? null : error };
}

/** Renders the component again whenever the signal is sent. */
export function useSignal(signal: Signal): number {
  return useSyncExternalStore(signal.subscribe, signal.count);
}
