import * as Plot from "@observablehq/plot";
import { useState } from "react";
import { Chart } from "../charts/Chart";
import { SERIES } from "../charts/drawing";
import { MERIDIANS } from "../montage/windows/words";
import { counted, fixed, written } from "../ui/format";
import { Choice } from "./Choice";
import { densityAxis, withUnits } from "./MosaicCharts";
import { from, type Study } from "./words";

const COLOURED = [...MERIDIANS, "centre"];
type Row = Study["meridians"][number];

export function MeridianChart({ study }: { study: Study }) {
  const [chosen, setChosen] = useState("");
  const all = study.meridians.filter((row) => row.density !== null);
  if (!all.length) return null;
  const eyes = [...new Set(all.map((row) => row.series))];
  const eye = eyes.includes(chosen) ? chosen : "";
  const rows = all.filter((row) => !eye || row.series === eye);
  const shown = COLOURED.filter((name) => rows.some((row) => row.meridian === name));
  const at = { x: "eccentricity_deg", y: "density" };
  return (
    <Chart
      simulated={study.simulated_label}
      title="Density by meridian"
      about={`${from(study.points)} Each of the protocol’s windows is at its own eccentricity. Other images stand in for an eye that has none.`}
      rows={withUnits(study, rows)}
      plot={{
        height: 280,
        marginLeft: 60,
        x: { label: "Eccentricity (degrees)", zero: true, nice: true },
        y: densityAxis(study.density_unit),
        color: { domain: shown, range: shown.map((name) => SERIES[COLOURED.indexOf(name)]) },
        marks: [
          Plot.line(rows, {
            ...at,
            z: (row: Row) => `${row.series} ${row.meridian}`,
            stroke: "meridian",
            strokeOpacity: 0.7,
          }),
          Plot.dot(rows, {
            ...at,
            fill: "meridian",
            tip: true,
            title: (row: Row) =>
              `${row.series} at ${fixed(row.eccentricity_deg, 2)}° ${row.meridian}\n${written(row.density)} ${study.density_unit}\n${counted(row.samples, "sample")}`,
          }),
        ],
      }}
    >
      {eyes.length > 1 && (
        <Choice
          label="Eye and visit"
          options={[["", "All"], ...eyes.map((name) => [name, name] as const)]}
          value={eye}
          onChange={setChosen}
        />
      )}
    </Chart>
  );
}
