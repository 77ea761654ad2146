import * as Plot from "@observablehq/plot";
import { useNavigate } from "react-router";
import { Chart } from "../charts/Chart";
import { coloursFor, SERIES } from "../charts/drawing";
import { Notice } from "../ui/feedback";
import { counted, fixed, written } from "../ui/format";
import { Card } from "../ui/layout";
import { from, withUnits, type Study } from "./words";

type Pair = Study["density_pairs"][number];
type Accuracy = Study["accuracy"][number];

const COMPARISON = "Model against grader";

/** One plot for each model that is in use, since their errors cannot be pooled. */
export function BlandAltmanCharts({ study }: { study: Study }) {
  const models = [...new Set(study.density_pairs.map((pair) => pair.model_id))];
  if (study.points !== "checked") return null;
  if (!models.length) {
    return (
      <Card title={COMPARISON}>
        <p className="muted">
          A Bland-Altman plot of density appears here once test images are checked, and the current
          model finds this kind of cell.
        </p>
      </Card>
    );
  }
  return models.map((model) => <BlandAltmanChart key={model} study={study} model={model} />);
}

function BlandAltmanChart({ study, model }: { study: Study; model: number }) {
  const navigate = useNavigate();
  const pairs = study.density_pairs.filter((pair) => pair.model_id === model);
  const agreements = study.agreements.filter((one) => one.model_id === model);
  const parts = [...new Set(pairs.map((pair) => pair.part))];
  const isSplit = parts[0] !== "";
  const stroke = isSplit ? "part" : undefined;
  const unit = study.density_unit;
  const limits = agreements
    .map(
      ({ part, bias, lower, upper }) =>
        ` ${part ? `${part}: bias` : "Bias"} ${written(bias)} (solid); 95% limits of agreement ${written(lower)} to ${written(upper)} (dashed).`,
    )
    .join("");
  return (
    <Chart
      title={`${COMPARISON}: ${pairs[0].detector}`}
      simulated={study.simulated_label}
      about={`Bland-Altman plot: the current model’s density against the checked points’, on ${counted(pairs.length, "test image")}.${limits}`}
      rows={withUnits(study, pairs)}
      onPick={(pair: Pair) => void navigate(`../images/${pair.image_id}/analysis`)}
      plot={{
        marginLeft: 60,
        marginRight: 30,
        x: { label: `Mean of the two (${unit})`, nice: true, ticks: 5 },
        y: { label: `Model − grader (${unit})`, grid: true, zero: true, nice: true },
        ...(isSplit && { color: { domain: parts, range: coloursFor(parts.length) } }),
        marks: [
          Plot.ruleY(agreements, { y: "bias", stroke }),
          ["lower", "upper"].map((y) =>
            Plot.ruleY(agreements, { y, stroke, strokeDasharray: "5 4" }),
          ),
          Plot.dot(pairs, {
            x: "mean",
            y: "difference",
            fill: stroke ?? SERIES[0],
            title: "image",
            tip: true,
          }),
        ],
      }}
    />
  );
}

export function AccuracyChart({ study }: { study: Study }) {
  const rows = study.accuracy.filter((row) => row.f1 !== null);
  if (!rows.length) return null;
  const mixed = new Set(rows.map((row) => row.channel_set)).size > 1;
  const name = (row: Accuracy) =>
    [row.model, mixed && row.channel_set, row.part].filter(Boolean).join(", ");
  const summary = (row: Accuracy) =>
    row.f1_low === null
      ? `${fixed(row.f1, 3)} (one subject)`
      : `${fixed(row.f1, 3)} (${fixed(row.f1_low, 3)} to ${fixed(row.f1_high, 3)})`;
  const flattered = rows.filter((row) => row.saw_test_data).map(name);
  return (
    <Chart
      title="F1 with its 95% interval"
      about={`${from(study.points)} The interval comes from resampling whole test subjects, so it is rough while they are few.`}
      rows={rows}
      plot={{
        height: 70 + 34 * rows.length,
        marginLeft: 120,
        marginRight: 150,
        x: { label: "Mean F1", nice: true, grid: true, ticks: 4 },
        y: { label: null, type: "band", domain: rows.map(name) },
        marks: [
          Plot.axisY({ lineWidth: 9 }),
          Plot.ruleY(rows, {
            y: name,
            x1: "f1_low",
            x2: "f1_high",
            stroke: SERIES[0],
            strokeWidth: 2,
          }),
          Plot.dot(rows, { y: name, x: "f1", fill: SERIES[0], r: 4 }),
          Plot.text(rows, {
            y: name,
            text: summary,
            frameAnchor: "right",
            textAnchor: "start",
            dx: 12,
          }),
        ],
      }}
    >
      {flattered.length > 0 && (
        <Notice tone="warn">
          Learned from test data, which flatters F1: {flattered.join(", ")}.
        </Notice>
      )}
    </Chart>
  );
}
