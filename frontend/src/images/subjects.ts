import { api, type Schema } from "../api/client";
import { useProject } from "../api/context";

export const SPLIT_WORDS = { train: "training", test: "test" };

export function useSubjects() {
  return api.useQuery("get", "/api/projects/{project_id}/subjects", {
    params: { path: { project_id: useProject().id } },
  });
}

export const visitName = ({ label }: Schema<"Batch">) => label || "Unnamed visit";
