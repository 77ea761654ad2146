/** The protocol's windows on a montage or a stitched image: over its viewer, and in a card. */
import { useMutation, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { type Schema, client } from "../../api/client";
import { useProject } from "../../api/context";
import { Problem } from "../../ui/feedback";
import { windowsOverlay } from "./overlay";
import { WindowsCard } from "./WindowsCard";

const ROUTES = {
  montage: "/api/projects/{project_id}/montages/{montage_id}/windows",
  image: "/api/projects/{project_id}/images/{image_id}/windows",
} as const;

export function useSurvey(of: keyof typeof ROUTES, id: number, enabled = true) {
  const project = useProject();
  const route = ROUTES[of];
  const params = { path: { project_id: project.id, montage_id: id, image_id: id } };
  const { data: survey, error } = useQuery({
    queryKey: [route, params],
    queryFn: async () => (await client.GET(route, { params })).data,
    enabled,
  });
  const change = useMutation({
    async mutationFn(drag: Schema<"WindowDragRequest"> | null) {
      await (drag ? client.PUT(route, { params, body: drag }) : client.POST(route, { params }));
    },
  });
  const { mutate } = change;
  const mayDrag = project.role === "lead" && !change.isPending;
  const overlay = useMemo(() => {
    if (!survey || !mayDrag) return survey ? windowsOverlay(survey) : {};
    return windowsOverlay(survey, ({ meridian, eccentricity_deg }, { x, y }) =>
      mutate({ meridian, eccentricity_deg, x, y, revision: survey.revision }),
    );
  }, [survey, mayDrag, mutate]);
  const panel = survey ? (
    <WindowsCard survey={survey} change={change} onPlace={() => mutate(null)} />
  ) : (
    <Problem error={error} />
  );
  return { overlay, panel };
}
