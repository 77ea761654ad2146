import * as Plot from "@observablehq/plot";
import { useCallback, useMemo } from "react";
import { useNavigate } from "react-router";
import { Chart } from "../charts/Chart";
import { SERIES } from "../charts/drawing";
import { counted, fixed } from "../ui/format";
import { Card } from "../ui/layout";
import { MoreLink } from "./FigureLink";
import { imagesLink, roundName, type Dashboard } from "./figures";

type Round = Dashboard["corrections"][number];

const TITLE = "Corrections per image";
const CHANGES = { added: "Added", removed: "Removed", moved: "Moved", relabelled: "Kind changed" };
const CUMULATIVE = "Cumulative";

/** Figure 8 of Kulyabin et al. */
export function Corrections({ rounds }: { rounds: Round[] }) {
  const navigate = useNavigate();
  const plot = useMemo(() => correctionPlot(rounds), [rounds]);
  const open = useCallback(
    ({ round }: Round) => void navigate(imagesLink({ figure: "corrections", round })),
    [navigate],
  );
  if (!rounds.length) {
    return (
      <Card title={TITLE}>
        <p className="muted dashboard-blank">
          Once graders submit training images, this shows how much the proposals left for them to
          mend, round by round.
        </p>
      </Card>
    );
  }
  return (
    <Chart
      title={TITLE}
      about="What graders had to mend in training images. The bars should shrink."
      rows={rounds}
      plot={plot}
      onPick={open}
    >
      <MoreLink to={imagesLink({ figure: "corrections" })}>The images that needed most</MoreLink>
    </Chart>
  );
}

function correctionPlot(rounds: Round[]): Plot.PlotOptions {
  const changes = Object.entries(CHANGES).filter(
    ([key]) => key !== "relabelled" || rounds.some((row) => row.relabelled),
  );
  const parts = rounds.flatMap((row) =>
    changes.map(([key, change]) => ({ round: row.round, change, mean: row[key as keyof Round] })),
  );
  const total = { x: "round", y: "cumulative_per_image" };
  const title = (row: Round) =>
    `${roundName(row.round)}\n${fixed(row.per_image, 1)} per image, over ${counted(row.images, "image")}\n${fixed(row.cumulative_per_image, 1)} cumulative`;
  return {
    height: 210,
    x: {
      type: "band",
      label: "After iteration",
      padding: rounds.length < 3 ? 0.7 : 0.5,
      tickFormat: (round: number) => (round ? String(round) : "Start"),
    },
    y: {
      label: "Corrections",
      grid: true,
      nice: true,
      ticks: 5,
      domain: [0, Math.max(1, ...rounds.map((row) => row.cumulative_per_image))],
    },
    color: {
      domain: [...changes.map(([, name]) => name), CUMULATIVE],
      range: [...SERIES.slice(0, changes.length), "#555555"],
    },
    marks: [
      Plot.barY(parts, { x: "round", y: "mean", fill: "change" }),
      Plot.line(rounds, { ...total, stroke: () => CUMULATIVE, marker: "circle" }),
      Plot.ruleY([0]),
      Plot.tip(rounds, Plot.pointerX({ ...total, title })),
    ],
  };
}
