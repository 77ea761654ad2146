/** What a click would do, shown before it is made. */
import { COLOURS } from "../../viewer/colours";
import { type Pen, ring, strokeWithHalo, trace } from "../../viewer/drawing/canvas";
import { boxContains, imageBox } from "../../viewer/geometry/coordinates";
import type { View } from "../../viewer/geometry/view";
import type { Editor } from "../editor";
import { placeFor } from "../snapping";
import { isOnChosenEdge } from "../tools/regions";
import { REGION_COLOURS } from "./regions";

export function cursorFor(editor: Editor): string {
  const { stage, draft, tool } = editor;
  if (editor.grabbing || !draft.editable) return editor.input.gesture ? "grabbing" : "grab";
  if (isOnChosenEdge(editor, stage.cursor)) return "move";
  if (tool !== "mark") return "crosshair";
  if (editor.selection.shift) return "none";
  if (editor.input.gesture && stage.isMoving) return "grabbing";
  if (!editor.isResolved(stage.cursor)) return "zoom-in";
  return editor.markAt(stage.cursor) === null ? "crosshair" : "pointer";
}

export function drawHover(pen: Pen, view: View, editor: Editor): void {
  const { stage, draft, tool, input } = editor;
  if (!stage.pointer || !draft.editable || editor.grabbing || editor.marksHidden) return;
  const { at } = stage.pointer;
  const around = (x: number, y: number, radius: number, opacity: number) => {
    pen.beginPath();
    ring(pen, view.screenX(x), view.screenY(y), radius);
    pen.globalAlpha = opacity;
    strokeWithHalo(pen, COLOURS.white, 1);
    pen.globalAlpha = 1;
  };
  if (tool === "eraser") return around(at.x, at.y, editor.preferences.eraserPx, 1);
  if (tool !== "mark" || input.gesture || stage.isMoving || !editor.isResolved(at)) return;
  const mark = input.alt ? null : editor.markAt(at);
  const point = mark === null ? null : draft.points.get(mark);
  if (point) around(point.x, point.y, Math.min(9, editor.reachAt(at) * view.scale), 0.9);
  else if (boxContains(imageBox(draft), at.x, at.y)) {
    const { x, y } = placeFor(editor, at, editor.newKind, input.alt);
    around(x, y, 3, 0.7);
  }
}

export function drawOpenOutline(pen: Pen, view: View, { corners, stage, tool }: Editor): void {
  if (corners.length === 0) return;
  pen.beginPath();
  trace(pen, view, [...corners, [stage.cursor.x, stage.cursor.y]], false);
  for (const [x, y] of corners) ring(pen, view.screenX(x), view.screenY(y), 3);
  strokeWithHalo(pen, REGION_COLOURS[tool === "graded" ? "graded" : "ungradable"]);
}
