/** Draws a survey's windows over the retina, and lets a lead drag them. */
import { COLOURS } from "../../viewer/colours";
import { type Pen, drawLabel, ring, strokeWithHalo, trace } from "../../viewer/drawing/canvas";
import { type ImagePoint, distance, imagePoint } from "../../viewer/geometry/coordinates";
import type { View } from "../../viewer/geometry/view";
import type { Overlay } from "../../viewer/ImageViewer";
import { type Place, type Survey, placeName } from "./words";

/** On the screen: the ring of a place without a window, and how near a press must be. */
const RING_PX = 8;
/** Windows that are smaller than this on the screen get no label. */
const LABELLED_PX = 14;

type Drop = (place: Place, to: ImagePoint) => void;

function centreOf({ window, at }: Place): ImagePoint {
  const [[x0, y0], , [x1, y1]] = window?.outline ?? [at, at, at];
  return imagePoint((x0 + x1) / 2, (y0 + y1) / 2);
}

function halfSideOf({ window }: Place): number {
  const [[x0, y0], [x1, y1]] = window?.outline ?? [
    [0, 0],
    [0, 0],
  ];
  return Math.hypot(x1 - x0, y1 - y0) / 2;
}

function colourOf({ window, cause }: Place): string {
  if (!window) return cause ? COLOURS.vermilion : COLOURS.white;
  if (window.status === "skipped") return COLOURS.vermilion;
  return window.status === "checked" ? COLOURS.green : COLOURS.yellow;
}

function drawPlace(pen: Pen, view: View, place: Place, [dx, dy] = [0, 0]): void {
  const outline = place.window?.outline?.map(([x, y]) => [x + dx, y + dy]);
  const centre = centreOf(place);
  const { x, y } = view.toScreen(imagePoint(centre.x + dx, centre.y + dy));
  pen.beginPath();
  if (outline) {
    trace(pen, view, outline);
    trace(pen, view, [place.at, [centre.x + dx, centre.y + dy]], false);
  } else ring(pen, x, y, RING_PX);
  strokeWithHalo(pen, colourOf(place), 1.5, !outline);
  const halfPx = outline ? halfSideOf(place) * view.scale : RING_PX;
  if (2 * halfPx >= LABELLED_PX) {
    drawLabel(pen, placeName(place), x, y - halfPx - 13, colourOf(place), "middle");
  }
}

/** Without `onDrop`, nothing can be dragged. */
export function windowsOverlay(survey: Survey, onDrop?: Drop): Overlay {
  return {
    drawStill(pen, view) {
      pen.beginPath();
      for (const { outline } of survey.other_windows) trace(pen, view, outline ?? []);
      strokeWithHalo(pen, COLOURS.grey);
      for (const place of survey.places) drawPlace(pen, view, place);
    },
    gestureFor({ at, button }, stage) {
      const isUnder = (place: Place) =>
        distance(at, centreOf(place)) <= Math.max(halfSideOf(place), RING_PX / stage.view.scale);
      const place = survey.places.find(isUnder);
      if (!place || !onDrop || button !== "left") return undefined;
      const { x, y } = centreOf(place);
      let shift: [number, number] = [0, 0];
      return {
        drag: (to) => void (shift = [to.x - at.x, to.y - at.y]),
        drop: (to) => onDrop(place, imagePoint(x + to.x - at.x, y + to.y - at.y)),
        draw: (pen, view) => drawPlace(pen, view, place, shift),
      };
    },
  };
}
