import { strokeWithHalo, trace } from "../../viewer/drawing/canvas";
import { type ImagePoint, distance } from "../../viewer/geometry/coordinates";
import type { Gesture } from "../../viewer/stage/pointer";
import type { Stage } from "../../viewer/stage/stage";
import { type Corner, type Outline, boundsOf, outlineOf } from "../geometry/outlines";

/** A freehand outline gets a corner this often, in screen pixels. */
const CORNER_EVERY_PX = 5;

export type TracedShape = "box" | "lasso" | "stroke";

/**
 * Drags out a box, a freehand outline or an open stroke, and hands it over on release.
 * `shown` gives the outline to draw meanwhile, where that is not the traced one.
 */
export function tracing(
  stage: Stage,
  start: ImagePoint,
  shape: TracedShape,
  colour: string,
  finish: (outline: Outline) => void,
  shown = (outline: Outline) => outline,
): Gesture {
  const corners: Corner[] = [[start.x, start.y]];
  let last = start;
  let outline: Outline = [];
  return {
    drag(to) {
      if (shape === "box") outline = outlineOf(boundsOf([corners[0], [to.x, to.y]]));
      else if (distance(last, to) * stage.view.scale >= CORNER_EVERY_PX) {
        corners.push([to.x, to.y]);
        [outline, last] = [corners, to];
      }
    },
    drop: ({ x, y }) => finish(shape === "stroke" ? [...corners, [x, y]] : outline),
    draw(pen, view) {
      pen.beginPath();
      trace(pen, view, shown(outline), shape !== "stroke");
      pen.fillStyle = `${colour}22`;
      if (shape !== "stroke") pen.fill();
      strokeWithHalo(pen, colour, 1.25, true);
    },
  };
}
