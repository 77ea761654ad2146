import { keepPreviousData } from "@tanstack/react-query";

import { type Schema, api } from "../api/client";
import type { Pin } from "../viewer/layers";
import { useProject } from "../api/context";
import { counted, fixed } from "../ui/format";

export type Version = Schema<"Version">;
export type Comment = Schema<"Comment">;
export type Comparison = Schema<"VersionComparison">;

/** Another version's id, or a reviewer's starting point. By default, what the version began as. */
export interface ComparisonQuery {
  against?: number;
  since?: "review" | "reference";
}

const BAND_PX = 50;

export const VERSION = "/api/projects/{project_id}/images/{image_id}/versions/{version_id}";

export function useVersions(imageId: number) {
  const path = { project_id: useProject().id, image_id: imageId };
  return api.useQuery("get", "/api/projects/{project_id}/images/{image_id}/versions", {
    params: { path },
  });
}

export function useVersionPath(version: Version) {
  return { project_id: useProject().id, image_id: version.image, version_id: version.id };
}

export function useComparison(version: Version, query: ComparisonQuery) {
  const params = { path: useVersionPath(version), query };
  const options = { placeholderData: keepPreviousData };
  return api.useQuery("get", `${VERSION}/comparison`, { params }, options);
}

/** In reading order, so that neighbours follow one another. */
export function changesOf({ added, removed, moved, relabelled }: Comparison): number[][] {
  const band = (y: number) => Math.floor(y / BAND_PX);
  return [...added, ...removed, ...moved, ...relabelled].sort(
    ([x, y], [otherX, otherY]) => band(y) - band(otherY) || x - otherX,
  );
}

/** Whether a version is checked work of the main pass. */
export function isMain({ grading_pass, origin }: Version): boolean {
  return grading_pass === "main" && !["set_aside", "undone"].includes(origin);
}

/** The latest such version. The list has the newest first. */
export function latestMain(versions: readonly Version[]): Version | undefined {
  return versions.find(isMain);
}

const ORIGINS = {
  submitted: "Submitted",
  imported: "Imported",
  settled: "Settled",
  restored: "Restored",
  set_aside: "Unsubmitted draft",
  undone: "An undone import",
};

export function byline(version: Version): string {
  const blind = version.origin === "set_aside" ? "Unsubmitted blind draft" : "Graded blind";
  const what = version.grading_pass === "blind" ? blind : ORIGINS[version.origin];
  const authors = version.authors.map(({ username }) => username).join(", ");
  return authors ? `${what} by ${authors}` : what;
}

export function correctionsOf({ added, moved, removed, relabelled }: Version): number {
  return added + moved + removed + relabelled;
}

export function contents(version: Version, nouns: Record<string, string>): string {
  const kinds = version.kinds.map((kind) => nouns[kind]).join(" and ");
  const graded = `${counted(version.graded_point_count, "point")}, graded for ${kinds}`;
  const others = version.point_count - version.graded_point_count;
  return others ? `${graded}; ${fixed(others)} more not graded` : graded;
}

/** Each pin bears its comment's number in the list. */
export function pinsOf(comments: readonly Comment[]): Pin[] {
  return comments.flatMap(({ x, y }, index) =>
    x === null || y === null ? [] : [{ x, y, label: String(index + 1) }],
  );
}
