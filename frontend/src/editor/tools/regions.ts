/** Drawing the graded region and the ungradable ones. */
import type { Outline as StoredOutline } from "../../draft/types";
import {
  type ImagePoint,
  clamp,
  distance,
  imageBox,
  imagePoint,
} from "../../viewer/geometry/coordinates";
import type { Gesture, Press } from "../../viewer/stage/pointer";
import { REGION_COLOURS } from "../drawing/regions";
import type { Editor } from "../editor";
import { type Outline, areaOf, outlineContains } from "../geometry/outlines";
import { tracing } from "./tracing";

type Part = StoredOutline["part"];

/** A click this near to the first corner, on the screen, closes the outline. */
const CLOSING_PX = 8;
const SMALLEST_AREA_PX2 = 4;

/** Dragging draws freehand, or a box with Shift. Clicks set corners one by one. */
export function outlining(editor: Editor, { at, shift }: Press, part: Part): Gesture {
  const click = () => addCorner(editor, at);
  if (editor.corners.length > 0) return { click, drop: click };
  const shape = shift ? "box" : "lasso";
  const finish = (outline: Outline) => store(editor, outline, part);
  return { ...tracing(editor.stage, at, shape, REGION_COLOURS[part], finish), click };
}

export function addCorner(editor: Editor, at: ImagePoint): void {
  const { corners, stage } = editor;
  const isAt = ([x, y]: Outline[number]) =>
    distance(at, imagePoint(x, y)) * stage.view.scale <= CLOSING_PX;
  const closes = corners.length >= 3 && (isAt(corners[0]) || isAt(corners[corners.length - 1]));
  if (closes) closeOutline(editor);
  else editor.set({ corners: [...corners, [at.x, at.y]] });
}

export function closeOutline(editor: Editor): void {
  store(editor, editor.corners, editor.tool === "graded" ? "graded" : "ungradable");
  editor.set({ corners: [] });
}

/** Of the outlines around a place, the smallest: a vessel goes before the region that holds it. */
export function removeOutlineAt({ draft }: Editor, { x, y }: ImagePoint): void {
  const [smallest] = [...draft.outlines]
    .filter(([, { corners }]) => outlineContains(corners, x, y))
    .sort(([, a], [, b]) => areaOf(a.corners) - areaOf(b.corners));
  if (smallest) draft.setOutline(smallest[0], null);
}

function store({ draft }: Editor, outline: Outline, part: Part): void {
  const { left, top, right, bottom } = imageBox(draft);
  const corners = outline.map(([x, y]): [number, number] => [
    clamp(x, left, right),
    clamp(y, top, bottom),
  ]);
  // A slip of the hand must not shrink the graded region to nothing.
  if (areaOf(corners) >= SMALLEST_AREA_PX2) draft.addOutline({ part, corners });
}
