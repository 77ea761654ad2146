import * as Plot from "@observablehq/plot";
import { useCallback, useMemo, useState } from "react";
import { useNavigate } from "react-router";
import { useKindTitles } from "../api/context";
import { Chart } from "../charts/Chart";
import { counted, fixed } from "../ui/format";
import {
  binName,
  binsOf,
  MEASURES,
  scoreLink,
  type Kind,
  type Measure,
  type Scored,
} from "./figures";
import { scoreRows } from "./ScoreTable";

interface Props {
  kind: Kind;
  scores: Scored[];
  byEccentricity?: boolean;
}

export function ScoreChart({ kind, scores, byEccentricity = false }: Props) {
  const titles = useKindTitles();
  const navigate = useNavigate();
  const [measure, setMeasure] = useState<Measure>("f1");
  const shown = useMemo(
    () => scores.filter((row) => (row.eccentricity !== "all") === byEccentricity),
    [scores, byEccentricity],
  );
  const plot = useMemo(
    () => scorePlot(shown, measure, byEccentricity),
    [shown, measure, byEccentricity],
  );
  const open = useCallback((row: Scored) => void navigate(scoreLink(row)), [navigate]);
  const title = `${titles[kind]} accuracy ${byEccentricity ? "by eccentricity" : "per iteration"}`;
  const hints = [
    `On ${counted(scores.find((row) => row.eccentricity === "all")?.images ?? 0, "test image")}.`,
    !byEccentricity &&
      measure === "f1" &&
      shown.some((row) => row.f1_low != null) &&
      "Bars are 95% intervals.",
    shown.some((row) => row.passedOver) && "Hollow: did not take over.",
    "Click a point for its images.",
  ];
  return (
    <Chart
      title={title}
      about={hints.filter(Boolean).join(" ")}
      rows={scoreRows(shown)}
      plot={plot}
      onPick={open}
    >
      <div className="row dashboard-measures" role="group" aria-label={`Measure of ${title}`}>
        {Object.entries(MEASURES).map(([name, label]) => (
          <button
            key={name}
            className="quiet small"
            aria-pressed={name === measure}
            onClick={() => setMeasure(name as Measure)}
          >
            {label}
          </button>
        ))}
      </div>
    </Chart>
  );
}

function scorePlot(scores: Scored[], measure: Measure, byEccentricity: boolean): Plot.PlotOptions {
  const rows = scores.filter((row) => row[measure] != null);
  const series = (row: Scored) => (byEccentricity ? binName(row.eccentricity) : row.architecture);
  const intervals =
    measure === "f1" && !byEccentricity ? rows.filter((row) => row.f1_low != null) : [];
  const at = { x: "tick", y: measure, stroke: series };
  const values = [...rows.map((row) => row[measure]!), ...intervals.map((row) => row.f1_low!)];
  // Rates are drawn up to a perfect score, so that a small difference looks small.
  const floor = Math.max(0, Math.min(0.99, ...values.map((value) => value - 0.1 * (1 - value))));
  const domain = measure === "mean_distance_px" ? [0, Math.max(0.1, ...values)] : [floor, 1];
  const title = (row: Scored) =>
    `${row.name}, ${series(row)}\n${MEASURES[measure]} ${fixed(row[measure], 4)}\n${counted(row.images, "image")}`;
  return {
    height: 210,
    x: { type: "point", label: "Iteration", domain: scores.map((row) => row.tick) },
    y: { label: MEASURES[measure], grid: true, nice: true, ticks: 5, domain },
    color: { domain: byEccentricity ? binsOf(scores).slice(1).map(binName) : scores.map(series) },
    marks: [
      Plot.ruleX(intervals, {
        x: "tick",
        y1: "f1_low",
        y2: "f1_high",
        stroke: series,
        strokeOpacity: 0.25,
        strokeWidth: 7,
      }),
      Plot.line(rows, { ...at, z: series, strokeWidth: 2 }),
      Plot.dot(
        rows.filter((row) => row.passedOver),
        { ...at, r: 4.5, fill: "white", strokeWidth: 2 },
      ),
      Plot.dot(
        rows.filter((row) => !row.passedOver),
        { ...at, r: 4.5, fill: series },
      ),
      Plot.tip(rows, Plot.pointer({ x: "tick", y: measure, title })),
    ],
  };
}
