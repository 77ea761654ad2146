/** The dashboard's data, arranged for its charts and tables. */
import { ApiError, type Schema } from "../api/client";
import { capitalised } from "../ui/format";

export type Dashboard = Schema<"Dashboard">;
export type Score = Schema<"ModelScore">;
export type Kind = Score["kind"];

export const MEASURES = {
  f1: "F1",
  precision: "Precision",
  recall: "Recall",
  mean_distance_px: "Distance (px)",
} as const;
export type Measure = keyof typeof MEASURES;

/** A short name for a model that no iteration made, among the others on an axis. */
function tickOf(model: Dashboard["models"][number], shown: Dashboard["models"]): string {
  const peers = shown.filter((one) => one.origin === model.origin);
  if (model.origin === "starter") {
    // Its name is such as "Starter 2 (split)".
    const byChannel = peers.some((one) => one.channel_set !== model.channel_set);
    const name = model.name.replace(/ \(.*/, "");
    return byChannel ? name.replace("Starter", capitalised(model.channel_set)) : name;
  }
  const word = model.origin === "combined" ? "Combined" : "Upload";
  return peers.length > 1 ? `${word} ${peers.indexOf(model) + 1}` : word;
}

/** A model's scores on one set of test images. */
export interface Scored extends Score {
  name: string;
  /** Short enough for an axis. */
  tick: string;
  architecture: string;
  current: boolean;
  passedOver: boolean;
}

export function scoresOf(
  {
    scores,
    models,
    iterations,
    in_use,
  }: Pick<Dashboard, "scores" | "models" | "iterations" | "in_use">,
  channelSet: string,
): Scored[] {
  const current = in_use.find((one) => one.channel_set === channelSet)?.model;
  const starters = models.filter((model) => model.origin === "starter");
  const ordered = [...starters, ...models.filter((model) => model.origin !== "starter")];
  const rows = scores.filter((row) => row.channel_set === channelSet);
  const shown = ordered.filter((model) => rows.some((row) => row.model === model.id));
  return shown.flatMap((model) => {
    const iteration = iterations.find((one) => one.model === model.id);
    const tick = iteration?.number ?? tickOf(model, shown);
    const partial = model.channel_set !== channelSet;
    return rows
      .filter((row) => row.model === model.id)
      .map((row) => ({
        ...row,
        name: model.name,
        tick: String(tick),
        architecture: partial
          ? `${model.architecture}, ${model.channel_set} only`
          : model.architecture,
        current: model.id === current,
        passedOver: iteration !== undefined && !iteration.took_over,
      }));
  });
}

export function binName(bin: string): string {
  return { all: "All", unknown: "Unknown" }[bin] ?? `${bin}°`;
}

/** "all", then the bins from the fovea outwards. Unknown alone would only repeat "all". */
export function binsOf(rows: readonly { eccentricity: string }[]): string[] {
  const present = new Set(rows.map((row) => row.eccentricity));
  const degrees = [...present].filter((bin) => /^\d/.test(bin)).sort((a, b) => +a - +b);
  return ["all", ...degrees, ...(degrees.length && present.has("unknown") ? ["unknown"] : [])];
}

export function imageCount(counts: Dashboard["counts"], split?: string, ...statuses: string[]) {
  return counts
    .filter(
      (one) =>
        (!split || one.split === split) && (!statuses.length || statuses.includes(one.status)),
    )
    .reduce((sum, one) => sum + one.images, 0);
}

/** The page of a figure's images, relative to the dashboard. */
export function imagesLink(query: Record<string, string | number>): string {
  return `images?${new URLSearchParams(Object.entries(query).map(([key, value]) => [key, String(value)])).toString()}`;
}

export function scoreLink({ model, kind, channel_set, eccentricity }: Score): string {
  return imagesLink({ figure: "scores", model, kind, channel_set, eccentricity });
}

export function roundName(round: number): string {
  return round ? `After iteration ${round}` : "Before the first iteration";
}

/** How soon to ask again for what the server refuses while its figures are out of date. */
export function whileCatchingUp({ state }: { state: { error: unknown } }): number | false {
  return state.error instanceof ApiError && state.error.status === 409 && 2000;
}
