import { COLOURS } from "../../viewer/colours";
import { type Pen, ring, strokeWithHalo } from "../../viewer/drawing/canvas";
import type { View } from "../../viewer/geometry/view";
import type { Editor } from "../editor";

const GHOST_RADIUS_PX = 5;

/** Cells that the model nearly marked. */
export function drawGhosts(pen: Pen, view: View, { walk }: Editor): void {
  pen.beginPath();
  for (const { x, y } of walk.ghosts) ring(pen, view.screenX(x), view.screenY(y), GHOST_RADIUS_PX);
  pen.globalAlpha = 0.7;
  strokeWithHalo(pen, COLOURS.yellow, 1, true);
  pen.globalAlpha = 1;
}

/** Brackets round the place in question, which leave the cell itself in plain sight. */
export function drawPlace(pen: Pen, view: View, editor: Editor): void {
  const { walk } = editor;
  if (!walk.place) return;
  const at = walk.positionOf(walk.place);
  const { x, y } = view.toScreen(at);
  const reach = Math.max(12, 0.62 * editor.spacingAt(at) * view.scale);
  pen.beginPath();
  for (const across of [-reach, reach]) {
    for (const down of [-reach, reach]) {
      pen.moveTo(x + across, y + 0.55 * down);
      pen.lineTo(x + across, y + down);
      pen.lineTo(x + 0.55 * across, y + down);
    }
  }
  strokeWithHalo(pen, COLOURS.yellow, 2);
  if (editor.marksHidden || walk.markOf(walk.place) !== null) return;
  pen.beginPath();
  ring(pen, x, y, GHOST_RADIUS_PX);
  strokeWithHalo(pen, COLOURS.yellow, 1.25, true);
}
