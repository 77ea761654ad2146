import type { Schema } from "../api/client";

export type Study = Schema<"Study">;
export type Points = Study["points"];
export type Kind = Study["kinds"][number];

export const POINTS: Record<Points, string> = {
  checked: "checked points",
  proposals: "unchecked proposals",
};

export const from = (points: Points) => `From ${POINTS[points]}.`;

/** Says what a row of results came from. Of checked points, it is what the graders started from. */
export const detectorLabel = (points: Points) =>
  points === "checked" ? "Started from" : "Detector";

/** The three metrics that tables show, in the units that an image's scale allows. */
export function headline(metrics: Record<string, number | null>, scaled: boolean) {
  return {
    density: metrics[scaled ? "bound_density_per_mm2" : "bound_density_per_px2"],
    spacing: metrics[scaled ? "intercell_distance_um" : "intercell_distance_px"],
    sixSided: metrics.six_sided_percent,
    densityUnit: scaled ? "per mm²" : "per px²",
    lengthUnit: scaled ? "µm" : "px",
  };
}
