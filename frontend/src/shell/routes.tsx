import type { ComponentType } from "react";
import { Navigate, type RouteObject } from "react-router";
import { useProject } from "./context";
import { HomeFrame, ProjectFrame } from "./Frame";
import { Crashed, InProject, Lost, SignedIn } from "./Gates";

/** A page whose code is fetched when it is first opened. */
function page<Name extends string>(
  path: string,
  load: () => Promise<Record<NoInfer<Name>, ComponentType>>,
  name: Name,
): RouteObject {
  return { path, lazy: async () => ({ Component: (await load())[name] }) };
}

function ProjectHome() {
  return <Navigate to={useProject().role === "grader" ? "queue" : "dashboard"} replace />;
}

const framedProjectPages: RouteObject[] = [
  { index: true, Component: ProjectHome },
  page("review", () => import("../history/ReviewPage"), "ReviewPage"),
  page("images/:imageId/history", () => import("../history/HistoryPage"), "HistoryPage"),
  page("import", () => import("../exchange/ImportPage"), "ImportPage"),
  page("export", () => import("../exchange/ExportPage"), "ExportPage"),
  page("dashboard", () => import("../dashboard/DashboardPage"), "DashboardPage"),
  page("dashboard/images", () => import("../dashboard/FigureImagesPage"), "FigureImagesPage"),
  page("iterations", () => import("../iterations/IterationsPage"), "IterationsPage"),
  page("iterations/:iterationId", () => import("../iterations/IterationPage"), "IterationPage"),
  page("models", () => import("../iterations/ModelsPage"), "ModelsPage"),
  page("jobs", () => import("../jobs/JobsPage"), "JobsPage"),
];

const fullScreenProjectPages: RouteObject[] = [];

const homePages: RouteObject[] = [];

const publicPages: RouteObject[] = [];

export const routes: RouteObject[] = [
  {
    ErrorBoundary: Crashed,
    HydrateFallback: () => null,
    children: [
      ...publicPages,
      {
        Component: SignedIn,
        children: [
          { Component: HomeFrame, children: homePages },
          {
            path: "projects/:projectId",
            Component: InProject,
            children: [
              { Component: ProjectFrame, children: framedProjectPages },
              ...fullScreenProjectPages,
            ],
          },
        ],
      },
      { path: "*", Component: Lost },
    ],
  },
];
