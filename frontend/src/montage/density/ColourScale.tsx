import type { Schema } from "../../api/client";
import { written } from "../../ui/format";
import "./density.css";

export function ColourScale({ map, unit }: { map: Schema<"DensityMap">; unit: string }) {
  return (
    <div className="density-scale">
      <div style={{ background: `linear-gradient(to right, ${map.colours.join()})` }} />
      <small className="row spread">
        <span>{written(map.low)}</span>
        <span className="muted">{unit}</span>
        <span>{written(map.high)}</span>
      </small>
    </div>
  );
}
