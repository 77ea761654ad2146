import { useMemo } from "react";
import { api, type Schema } from "../api/client";
import type { operations } from "../api/schema";
import { COLOURS } from "../viewer/colours";
import { ImageViewer } from "../viewer/ImageViewer";
import type { MarkLayer } from "../viewer/layers";
import { useProject } from "../api/context";
import { Problem } from "../ui/feedback";
import { fixed } from "../ui/format";
import { whileCatchingUp } from "./figures";

export type FigureQuery = NonNullable<operations["dashboard_images_list"]["parameters"]["query"]>;

/** In the order of drawing. After Figures 5 to 7 of Kulyabin et al. */
const STYLES: Record<string, Omit<MarkLayer, "points">> = {
  marked: { label: "Grader’s marks", colour: COLOURS.green, shape: "ring" },
  hits: { label: "Hits", colour: COLOURS.sky, shape: "dot" },
  misses: { label: "Misses", colour: COLOURS.yellow, shape: "square" },
  false: { label: "False detections", colour: COLOURS.vermilion, shape: "cross" },
  unchanged: { label: "Unchanged", colour: COLOURS.sky, shape: "dot" },
  added: { label: "Added", colour: COLOURS.yellow, shape: "square" },
  removed: { label: "Removed", colour: COLOURS.vermilion, shape: "cross" },
  moved: { label: "Moved", colour: COLOURS.green, shape: "ring" },
  relabelled: { label: "Kind changed", colour: COLOURS.purple, shape: "diamond" },
  dark: { label: "Dark", colour: COLOURS.vermilion, shape: "dot" },
  middle: { label: "Middle", colour: COLOURS.yellow, shape: "dot" },
  bright: { label: "Bright", colour: COLOURS.blue, shape: "dot" },
  dark_cones: {
    label: "Unlit, though seen in split detection",
    colour: COLOURS.white,
    shape: "square",
  },
};

function layersOf({ layers, links, graded, ungradable }: Schema<"FigureOverlay">) {
  const marks = Object.entries(STYLES)
    .filter(([name]) => name in layers)
    .map(([name, style]) => ({
      ...style,
      label: `${style.label} (${fixed(layers[name].length)})`,
      points: layers[name],
    }));
  const lines = [
    { paths: links, colour: COLOURS.sky },
    { label: "Graded region", paths: graded, colour: COLOURS.white, closed: true },
    { label: "Ungradable", paths: ungradable, colour: COLOURS.orange, closed: true, dashed: true },
  ];
  return { marks, lines: lines.filter((one) => one.paths.length) };
}

export function FigureViewer({
  image,
  query,
}: {
  image: Schema<"FigureImage">;
  query: FigureQuery;
}) {
  const path = { project_id: useProject().id, image_id: image.id };
  const { data, error } = api.useQuery(
    "get",
    "/api/projects/{project_id}/dashboard/images/{image_id}",
    { params: { path, query } },
    { refetchInterval: whileCatchingUp },
  );
  const layers = useMemo(() => data && layersOf(data), [data]);
  return (
    <section className="stack dashboard-viewer" aria-label={image.name}>
      <h2 className="name">
        {image.name}{" "}
        {image.eccentricity_deg != null && (
          <span className="muted">at {fixed(image.eccentricity_deg, 1)}°</span>
        )}
      </h2>
      <Problem error={error} />
      <div>
        <ImageViewer imageId={image.id} label={image.name} {...layers} />
      </div>
    </section>
  );
}
