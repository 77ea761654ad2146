import * as Plot from "@observablehq/plot";
import { useCallback, useMemo } from "react";
import { useNavigate } from "react-router";
import { Chart } from "../charts/Chart";
import { counted, fixed } from "../ui/format";
import { FigureLink } from "./FigureLink";
import { imageCount, type Dashboard } from "./figures";

type Count = Dashboard["counts"][number];

const SPLITS = { train: "Training", test: "Test" };
const STATUSES: Record<Count["status"], [name: string, colour: string]> = {
  checked: ["Checked", "#0b6e75"],
  in_review: ["In review", "#56b4e9"],
  returned: ["Returned", "#d55e00"],
  queued: ["In a queue", "#e69f00"],
  unlabelled: ["Unlabelled", "#d3dce1"],
  skipped: ["Skipped", "#555555"],
};

function listOf({ split, status }: Pick<Count, "split" | "status">): string {
  return `../images?split=${split}&status=${status}`;
}

export function Labelling({ counts }: { counts: Count[] }) {
  const navigate = useNavigate();
  const plot = useMemo(() => progressPlot(counts), [counts]);
  const open = useCallback((count: Count) => void navigate(listOf(count)), [navigate]);
  return (
    <Chart
      title="Labelling progress"
      about="Models learn from checked training images, and are scored on checked test images."
      rows={counts}
      plot={plot}
      onPick={open}
    >
      <p className="muted">
        {(["train", "test"] as const).map((split) => (
          <span key={split}>
            {SPLITS[split]}:{" "}
            <FigureLink to={listOf({ split, status: "checked" })}>
              {fixed(imageCount(counts, split, "checked"))} checked
            </FigureLink>{" "}
            of {fixed(imageCount(counts, split))}.{" "}
          </span>
        ))}
      </p>
    </Chart>
  );
}

function progressPlot(counts: Count[]): Plot.PlotOptions {
  const present = Object.entries(STATUSES).filter(([status]) =>
    imageCount(counts, undefined, status),
  );
  const ordered = present.flatMap(([status]) => counts.filter((one) => one.status === status));
  const bar = { y: (one: Count) => SPLITS[one.split], x: "images" };
  const title = (one: Count) => `${STATUSES[one.status][0]}: ${counted(one.images, "image")}`;
  return {
    height: 120,
    marginTop: 4,
    marginLeft: 68,
    x: {
      label: "Images",
      ticks: 6,
      tickFormat: (images: number) => (images % 1 ? "" : fixed(images)),
    },
    y: { label: null, domain: Object.values(SPLITS), tickSize: 0, padding: 0.2 },
    color: {
      domain: present.map(([, [name]]) => name),
      range: present.map(([, [, colour]]) => colour),
    },
    marks: [
      Plot.barX(ordered, { ...bar, fill: (one: Count) => STATUSES[one.status][0] }),
      Plot.tip(ordered, Plot.pointer(Plot.stackX({ ...bar, title, maxRadius: 120 }))),
    ],
  };
}
