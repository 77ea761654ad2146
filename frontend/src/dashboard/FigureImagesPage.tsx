import { keepPreviousData } from "@tanstack/react-query";
import { ArrowLeft } from "lucide-react";
import { useState } from "react";
import { Link, useSearchParams } from "react-router";
import { api } from "../api/client";
import { useKindNouns, useProject } from "../api/context";
import { Loaded } from "../ui/feedback";
import { counted, fixed } from "../ui/format";
import { Empty, Page } from "../ui/layout";
import { FigureViewer, type FigureQuery } from "./FigureViewer";
import { binName, roundName, whileCatchingUp } from "./figures";
import "./dashboard.css";

const FIGURES = {
  scores: {
    title: "Hits, misses and false detections",
    column: "F1",
    digits: 3,
    order: "Lowest F1",
  },
  corrections: {
    title: "What graders corrected",
    column: "Corrections",
    digits: 0,
    order: "Most corrections",
  },
  reflectivity: {
    title: "Cones by brightness",
    column: "Non-reflecting (%)",
    digits: 1,
    order: "Most non-reflecting cones",
  },
};

export function FigureImagesPage() {
  const project = useProject();
  const nouns = useKindNouns();
  const path = { project_id: project.id };
  const query = Object.fromEntries(useSearchParams()[0]) as FigureQuery;
  const figure = FIGURES[query.figure ?? "scores"] ?? FIGURES.scores;
  const [offset, setOffset] = useState(0);
  const [chosen, choose] = useState<number>();
  const list = api.useQuery(
    "get",
    "/api/projects/{project_id}/dashboard/images",
    { params: { path, query: { ...query, offset } } },
    { placeholderData: keepPreviousData, refetchInterval: whileCatchingUp },
  );
  const { data: dashboard } = api.useQuery("get", "/api/projects/{project_id}/dashboard", {
    params: { path },
  });
  const scope = [
    dashboard?.models.find((model) => model.id === Number(query.model))?.name,
    query.kind && nouns[query.kind],
    query.round !== undefined && roundName(Number(query.round)),
    query.eccentricity &&
      query.eccentricity !== "all" &&
      `eccentricity ${binName(query.eccentricity).toLowerCase()}`,
    list.data && counted(list.data.count, "image"),
    project.simulated_label && `${project.simulated_label} data`,
  ];
  const back = (
    <Link className="button" to={`/projects/${project.id}/dashboard`}>
      <ArrowLeft /> Dashboard
    </Link>
  );
  return (
    <Page
      title={figure.title}
      about={`${scope.filter(Boolean).join(", ")}. ${figure.order} first.`}
      actions={back}
    >
      <Loaded query={list}>
        {({ images, count, page_size }) => {
          const image = images.find((one) => one.id === chosen) ?? images.at(0);
          if (!image)
            return (
              <Empty title="No images">
                Nothing lies behind this figure now. Choose another on the dashboard.
              </Empty>
            );
          return (
            <div className="dashboard-evidence">
              <div className="card stack dashboard-list">
                <div className="row spread muted">
                  <span>Image</span> <span>{figure.column}</span>
                </div>
                <ol className="scrolls" key={offset}>
                  {images.map(({ id, name, value }) => (
                    <li key={id}>
                      <button
                        className="quiet"
                        title={name}
                        aria-pressed={id === image.id}
                        onClick={() => choose(id)}
                      >
                        <span>{name}</span> {fixed(value, figure.digits)}
                      </button>
                    </li>
                  ))}
                </ol>
                {count > page_size && (
                  <div className="row spread">
                    <button
                      className="small"
                      disabled={!offset}
                      onClick={() => setOffset(offset - page_size)}
                    >
                      Previous
                    </button>
                    <span className="muted">
                      {fixed(offset + 1)} to {fixed(offset + images.length)}
                    </span>
                    <button
                      className="small"
                      disabled={offset + page_size >= count}
                      onClick={() => setOffset(offset + page_size)}
                    >
                      Next
                    </button>
                  </div>
                )}
              </div>
              <FigureViewer key={image.id} image={image} query={query} />
            </div>
          );
        }}
      </Loaded>
    </Page>
  );
}
