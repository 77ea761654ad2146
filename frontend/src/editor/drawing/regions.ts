import { COLOURS } from "../../viewer/colours";
import { type Pen, type Scratch, strokeWithHalo, trace } from "../../viewer/drawing/canvas";
import { imageBox } from "../../viewer/geometry/coordinates";
import type { View } from "../../viewer/geometry/view";
import type { Outline, Region } from "../geometry/outlines";

export const REGION_COLOURS = { graded: COLOURS.sky, ungradable: COLOURS.vermilion };
const VEIL_OPACITY = 0.55;

/** Veils whatever does not count, marks and all. */
export function drawRegion(pen: Pen, view: View, region: Region, scratch: Scratch): void {
  const { graded, ungradable } = region;
  if (graded.length + ungradable.length === 0) return;
  const veil = scratch.cleared(Math.ceil(view.pane.width), Math.ceil(view.pane.height));
  const fill = (outline: Outline) => {
    veil.beginPath();
    trace(veil, view, outline);
    veil.fill();
  };
  veil.fillStyle = "#0a0c10";
  if (graded.length > 0) veil.fillRect(...view.toRect(imageBox(view.image)));
  veil.globalCompositeOperation = "destination-out";
  graded.forEach(fill);
  veil.globalCompositeOperation = "source-over";
  veil.fillStyle = "#3a1204";
  ungradable.forEach(fill);
  pen.globalAlpha = VEIL_OPACITY;
  pen.drawImage(veil.canvas, 0, 0);
  pen.globalAlpha = 1;

  for (const part of ["graded", "ungradable"] as const) {
    pen.beginPath();
    for (const outline of region[part]) trace(pen, view, outline);
    strokeWithHalo(pen, REGION_COLOURS[part]);
  }
}
