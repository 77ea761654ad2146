import type { View } from "../geometry/view";

/** A pane's context, in CSS pixels. */
export type Pen = CanvasRenderingContext2D;

/** Drawn under every line and mark, so that they show on bright cones too. */
export const HALO = "rgb(0 0 0 / 0.7)";

export function contextOf<Context>(context: Context | null): Context {
  if (!context) throw new Error("This browser cannot draw on a canvas.");
  return context;
}

/** A canvas off the screen, kept from frame to frame. */
export class Scratch {
  private readonly pen = contextOf(new OffscreenCanvas(1, 1).getContext("2d"));

  cleared(width: number, height: number): OffscreenCanvasRenderingContext2D {
    const { canvas } = this.pen;
    if (canvas.width === width && canvas.height === height) this.pen.clearRect(0, 0, width, height);
    else Object.assign(canvas, { width, height });
    return this.pen;
  }
}

/** Adds a line through image positions to the pen's path. */
export function trace(
  pen: CanvasPath,
  view: View,
  corners: readonly (readonly number[])[],
  closed = true,
): void {
  corners.forEach(([x, y], index) => {
    if (index === 0) pen.moveTo(view.screenX(x), view.screenY(y));
    else pen.lineTo(view.screenX(x), view.screenY(y));
  });
  // closePath takes longer the more shapes the path already holds.
  if (closed && corners.length)
    pen.lineTo(view.screenX(corners[0][0]), view.screenY(corners[0][1]));
}

export function strokeWithHalo(pen: Pen, colour: string, width = 1.5, dashed = false): void {
  pen.lineJoin = "round";
  pen.setLineDash(dashed ? [5, 4] : []);
  pen.strokeStyle = HALO;
  pen.lineWidth = width + 1.5;
  pen.stroke();
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
  pen.setLineDash([]);
}

export function ring(pen: Pen, x: number, y: number, radius: number): void {
  pen.moveTo(x + radius, y);
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

/** Light text on a dark pill, with its `anchor` at x and its middle at y. */
export function drawLabel(
  pen: Pen,
  text: string,
  x: number,
  y: number,
  colour = "#fff",
  anchor: "left" | "middle" = "left",
): void {
  pen.font = '500 12px "Inter Variable", system-ui, sans-serif';
  const width = pen.measureText(text).width + 14;
  if (anchor === "middle") x -= width / 2;
  pen.beginPath();
  pen.roundRect(x, y - 10, width, 20, 5);
  pen.fillStyle = "rgb(12 15 20 / 0.82)";
  pen.fill();
  pen.fillStyle = colour;
  pen.textBaseline = "middle";
  pen.fillText(text, x + 7, y + 0.5);
}
