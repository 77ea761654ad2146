import { api } from "../api/client";
import { useProject } from "../api/context";

export const SPLIT_WORDS = { train: "training", test: "test" };

export const EYES = { OD: "Right eye (OD)", OS: "Left eye (OS)", "": "Eye unknown" };

export function useSubjects() {
  return api.useQuery("get", "/api/projects/{project_id}/subjects", {
    params: { path: { project_id: useProject().id } },
  });
}

export const visitName = ({ label }: { label: string }) => label || "Unnamed visit";
