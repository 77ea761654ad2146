import type { View } from "../geometry/view";
import type { Pin } from "../layers";
import { type Pen, drawLabel, ring, strokeWithHalo } from "./canvas";

const RADIUS_PX = 13;
const LONGEST_LABEL = 48;

export function drawPins(pen: Pen, view: View, pins: readonly Pin[], colour: string): void {
  for (const pin of pins) {
    const [x, y] = [view.screenX(pin.x), view.screenY(pin.y)];
    pen.beginPath();
    ring(pen, x, y, RADIUS_PX);
    strokeWithHalo(pen, colour, 2);
    const { label } = pin;
    const short = label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL)}…` : label;
    if (short) drawLabel(pen, short, x + RADIUS_PX, y - RADIUS_PX - 4, colour);
  }
}
