/** How channels and training runs are named on the pages. */
import type { Schema } from "../api/client";

export type Iteration = Schema<"Iteration">;

export function channelNames(channelSet: string): string {
  return channelSet.replace("split", "split detector").replace("oct", "OCT").replaceAll("+", " + ");
}

export function recipeOf(run: Iteration | Schema<"CrossValidation">): string {
  const length = run.steps ? `${run.steps} steps` : `${run.preset} training`;
  return `${run.architecture_label} on ${channelNames(run.channel_set)}, ${length}`;
}
