import * as Plot from "@observablehq/plot";
import { useCallback, useMemo, useState } from "react";
import { useNavigate } from "react-router";
import { useKindTitles } from "../api/context";
import { Chart } from "../charts/Chart";
import { SERIES } from "../charts/drawing";
import { counted, fixed } from "../ui/format";
import { binName, MEASURES, scoreLink, type Kind, type Measure, type Scored } from "./figures";
import { scoreRows } from "./ScoreTable";

const [MAX_LINES, MAX_TICKS] = [4, 12];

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
    () => (byEccentricity ? eccentricityPlot : iterationPlot)(shown, measure),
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
    !shown.every(isPlaced) && "Those with no eccentricity are in the table of scores.",
    !byEccentricity && shown.some((row) => row.passedOver) && "Hollow: did not take over.",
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

function measureAxis(measure: Measure, values: number[]): Plot.ScaleOptions {
  // Rates are drawn up to a perfect score, so that a small difference looks small.
  const floor = Math.max(0, Math.min(0.99, ...values.map((value) => value - 0.1 * (1 - value))));
  const domain = measure === "mean_distance_px" ? [0, Math.max(0.1, ...values)] : [floor, 1];
  return { label: MEASURES[measure], grid: true, nice: true, ticks: 5, domain };
}

function tipOf(row: Scored, measure: Measure, series: string): string {
  return `${row.name}, ${series}\n${MEASURES[measure]} ${fixed(row[measure], 4)}\n${counted(row.images, "image")}`;
}

function iterationPlot(scores: Scored[], measure: Measure): Plot.PlotOptions {
  const rows = scores.filter((row) => row[measure] != null);
  const intervals = measure === "f1" ? rows.filter((row) => row.f1_low != null) : [];
  const at = { x: "tick", y: measure, stroke: "architecture" };
  const values = [...rows.map((row) => row[measure]!), ...intervals.map((row) => row.f1_low!)];
  const title = (row: Scored) => tipOf(row, measure, row.architecture);
  return {
    height: 210,
    x: { type: "point", label: "Iteration", domain: scores.map((row) => row.tick) },
    y: measureAxis(measure, values),
    color: { domain: scores.map((row) => row.architecture) },
    marks: [
      Plot.ruleX(intervals, {
        x: "tick",
        y1: "f1_low",
        y2: "f1_high",
        stroke: "architecture",
        strokeOpacity: 0.25,
        strokeWidth: 7,
      }),
      Plot.line(rows, { ...at, z: "architecture", strokeWidth: 2 }),
      Plot.dot(
        rows.filter((row) => row.passedOver),
        { ...at, r: 4.5, fill: "white", strokeWidth: 2 },
      ),
      Plot.dot(
        rows.filter((row) => !row.passedOver),
        { ...at, r: 4.5, fill: "architecture" },
      ),
      Plot.tip(rows, Plot.pointer({ x: "tick", y: measure, title })),
    ],
  };
}

/** A line for each of a few models: the current one, the first, and then the latest. */
function eccentricityPlot(scores: Scored[], measure: Measure): Plot.PlotOptions {
  const models = [...new Set(scores.map((row) => row.model))];
  const current = scores.find((row) => row.current)?.model;
  const ranked = [...new Set([current ?? models[0], models[0], ...models.toReversed()])];
  const drawn = ranked.slice(0, MAX_LINES);
  const rows = scores
    .filter((row) => drawn.includes(row.model) && row[measure] != null && isPlaced(row))
    .sort((a, b) => +a.eccentricity - +b.eccentricity);
  const name = (row: Scored) => (row.current ? `${row.name} (current)` : row.name);
  const at = { x: (row: Scored) => +row.eccentricity, y: measure };
  const degrees = [...new Set(rows.map(at.x))];
  const title = (row: Scored) => tipOf(row, measure, binName(row.eccentricity));
  const listed = models.filter((model) => drawn.includes(model));
  return {
    height: 210,
    x: {
      label: "Eccentricity (°)",
      domain: [Math.min(...degrees) - 0.5, Math.max(...degrees) + 0.5],
      ticks: degrees.length > MAX_TICKS ? MAX_TICKS : degrees,
      tickFormat: "d",
    },
    y: measureAxis(
      measure,
      rows.map((row) => row[measure]!),
    ),
    color: {
      domain: listed.map((model) => name(scores.find((row) => row.model === model)!)),
      range: listed.map((model) => SERIES[drawn.indexOf(model)]),
    },
    marks: [
      Plot.line(rows, {
        ...at,
        z: "model",
        stroke: name,
        strokeWidth: (row: Scored) => (row.current ? 3 : 1.5),
      }),
      Plot.dot(rows, { ...at, fill: name, r: 3.5 }),
      Plot.tip(rows, Plot.pointer({ ...at, title })),
    ],
  };
}

function isPlaced(row: Scored): boolean {
  return row.eccentricity !== "unknown";
}
