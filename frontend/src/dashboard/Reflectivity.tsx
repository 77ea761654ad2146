import * as Plot from "@observablehq/plot";
import { useCallback, useMemo } from "react";
import { useNavigate } from "react-router";
import { Chart } from "../charts/Chart";
import { BRIGHTNESSES } from "../charts/drawing";
import { counted, fixed } from "../ui/format";
import { MoreLink } from "./FigureLink";
import { binName, binsOf, imagesLink, type Dashboard } from "./figures";

type Shares = Dashboard["reflectivity"][number];
type Part = Shares["groups"][number] & { eccentricity: string };

const GROUPS = { dark: "Dark (non-reflecting)", middle: "Middle", bright: "Bright" };

export function Reflectivity({ rows }: { rows: Shares[] }) {
  const navigate = useNavigate();
  const parts = useMemo(
    () =>
      binsOf(rows).flatMap((bin) =>
        rows
          .filter((row) => row.eccentricity === bin)
          .flatMap(({ groups, ...row }) => groups.map((group) => ({ ...row, ...group }))),
      ),
    [rows],
  );
  const plot = useMemo(() => sharePlot(parts), [parts]);
  const open = useCallback(
    ({ eccentricity }: Part) => void navigate(imagesLink({ figure: "reflectivity", eccentricity })),
    [navigate],
  );
  const all = rows.find((row) => row.eccentricity === "all");
  if (!all) return null;
  const about = `${counted(all.cones, "checked cone")}, in three groups per image. Every retina has a darkest group, so look at the means too.`;
  return (
    <Chart title="Reflectivity" about={about} rows={parts} plot={plot} onPick={open}>
      <p className="muted">
        Mean brightness:{" "}
        {all.groups.map(({ name, mean }) => `${name} ${brightness(mean)}`).join(", ")}.{" "}
        {all.paired_cones > 0 &&
          `Dark cones (seen in split detection, unlit in confocal, where both are gradable): ${fixed(all.dark_cones)} of ${fixed(all.paired_cones)}, or ${fixed((100 * all.dark_cones) / all.paired_cones, 1)}%.`}
      </p>
      <MoreLink to={imagesLink({ figure: "reflectivity" })}>
        The images with most non-reflecting cones
      </MoreLink>
    </Chart>
  );
}

/** Floating-point images may run from 0 to 1. */
function brightness(mean: number): string {
  return fixed(mean, mean < 10 ? 2 : 0);
}

function sharePlot(parts: Part[]): Plot.PlotOptions {
  const bar = { y: (part: Part) => binName(part.eccentricity), x: "share_percent" };
  const title = (part: Part) =>
    `${GROUPS[part.name]}: ${fixed(part.share_percent, 1)}%\nMean brightness ${brightness(part.mean)}`;
  const shares = (names: string[], fill: string) =>
    Plot.text(
      parts,
      Plot.stackX({
        ...bar,
        fill,
        text: (part: Part) =>
          names.includes(part.name) && part.share_percent > 7
            ? `${fixed(part.share_percent)}%`
            : "",
      }),
    );
  return {
    height: 50 + 30 * Math.max(1.5, parts.length / 3),
    marginTop: 4,
    marginLeft: 68,
    x: { label: "Share of cones (%)", domain: [0, 100] },
    y: { label: null, type: "band", domain: parts.map(bar.y), tickSize: 0, padding: 0.2 },
    color: { domain: Object.values(GROUPS), range: BRIGHTNESSES },
    marks: [
      Plot.barX(parts, { ...bar, fill: (part: Part) => GROUPS[part.name] }),
      shares(["dark"], "white"),
      shares(["middle", "bright"], "black"),
      Plot.tip(parts, Plot.pointer(Plot.stackX({ ...bar, title, maxRadius: 120 }))),
    ],
  };
}
