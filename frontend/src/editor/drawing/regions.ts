import { CAUSES, type Outline as StoredOutline } from "../../draft/types";
import { COLOURS } from "../../viewer/colours";
import {
  type Pen,
  type Scratch,
  drawLabel,
  strokeWithHalo,
  trace,
} from "../../viewer/drawing/canvas";
import { boxesOverlap, centreOf, imageBox, intersection } from "../../viewer/geometry/coordinates";
import type { View } from "../../viewer/geometry/view";
import { type Outline, boundsOf, widestRun } from "../geometry/outlines";
import type { Region } from "../geometry/region";

export const REGION_COLOURS = { graded: COLOURS.sky, ungradable: COLOURS.vermilion };
const VEIL_OPACITY = 0.55;
/** On the screen: corners closer together than this get no handles, and smaller areas no label. */
const MIN_HANDLE_GAP_PX = 24;
const MIN_LABELLED_PX = 70;
const HANDLE_PX = 7;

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

/** Writes each ungradable area's cause in the part of it that is in view. */
export function drawCauses(pen: Pen, view: View, outlines: Iterable<StoredOutline>): void {
  for (const { cause, corners } of outlines) {
    const bounds = boundsOf(corners);
    if (!cause || !boxesOverlap(bounds, view.visible)) continue;
    const shown = intersection(bounds, view.visible);
    const longestPx = Math.max(shown.right - shown.left, shown.bottom - shown.top) * view.scale;
    const { y } = centreOf(shown);
    const run = widestRun(corners, y);
    if (!run || longestPx < MIN_LABELLED_PX) continue;
    const x = (Math.max(run[0], shown.left) + Math.min(run[1], shown.right)) / 2;
    drawLabel(pen, CAUSES[cause], view.screenX(x), view.screenY(y), undefined, "middle");
  }
}

/** Which corners stand far enough from their neighbours, on the screen, to be dragged one by one. */
export function handlesOf(outline: Outline, view: View): number[] {
  return outline.flatMap(([x, y], index) => {
    const beside = [outline[(index || outline.length) - 1], outline[(index + 1) % outline.length]];
    const gapsPx = beside.map((other) => Math.hypot(other[0] - x, other[1] - y) * view.scale);
    return Math.min(...gapsPx) >= MIN_HANDLE_GAP_PX ? index : [];
  });
}

export function drawChosen(pen: Pen, view: View, outline: Outline): void {
  pen.beginPath();
  trace(pen, view, outline);
  for (const index of handlesOf(outline, view)) {
    const [x, y] = outline[index];
    pen.rect(
      view.screenX(x) - HANDLE_PX / 2,
      view.screenY(y) - HANDLE_PX / 2,
      HANDLE_PX,
      HANDLE_PX,
    );
  }
  strokeWithHalo(pen, COLOURS.white);
}
