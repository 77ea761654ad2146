import type { View } from "../geometry/view";
import { type Pen, drawLabel, strokeWithHalo } from "./canvas";

const LONGEST_PX = 120;
const INSET_PX = 18;

/** The longest round length that fits. Without a scale it is in pixels: none is assumed. */
export function scaleBarFor(scale: number, umPerPx: number | null) {
  const unitsPerScreenPx = (umPerPx ?? 1) / scale;
  const most = LONGEST_PX * unitsPerScreenPx;
  const decade = 10 ** Math.floor(Math.log10(most));
  const length = decade * ([5, 2].find((step) => step * decade <= most) ?? 1);
  return {
    label: `${length.toLocaleString("en")} ${umPerPx === null ? "px" : "µm"}`,
    screenPx: length / unitsPerScreenPx,
  };
}

export function drawScaleBar(pen: Pen, view: View, umPerPx: number | null): void {
  const { label, screenPx } = scaleBarFor(view.scale, umPerPx);
  const y = view.pane.height - INSET_PX;
  pen.beginPath();
  pen.moveTo(INSET_PX, y);
  pen.lineTo(INSET_PX + screenPx, y);
  strokeWithHalo(pen, "#fff", 3);
  drawLabel(pen, label, INSET_PX, y - 16);
}
