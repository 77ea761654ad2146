/** Drawing and picking the layers of a read-only viewer. */
import { COLOURS } from "../colours";
import { type ImagePoint, boxContains, clamp, grown, imageBox } from "../geometry/coordinates";
import type { View } from "../geometry/view";
import type { LineLayer, MarkLayer, Pin, RasterLayer, ViewerClick } from "../layers";
import { type Pen, strokeWithHalo, trace } from "./canvas";
import { MarkBatch } from "./marks";
import { drawPins } from "./pins";

const PICK_PX = 10;

export interface Layers {
  marks?: readonly MarkLayer[];
  lines?: readonly LineLayer[];
  pins?: readonly Pin[];
  raster?: RasterLayer | null;
}

export class LayerScene {
  private readonly batch = new MarkBatch();

  constructor(
    private readonly layers: Layers,
    /** The labels of the layers that are switched off. */
    private readonly hidden: readonly string[],
  ) {}

  /** The distance between marks, were they spread evenly over the image. */
  spacingPx({ image }: View): number {
    const count = (this.layers.marks ?? []).reduce((sum, { points }) => sum + points.length, 0);
    return Math.min(Math.sqrt((image.width * image.height) / count), 20);
  }

  drawStill(pen: Pen, view: View): void {
    const { marks = [], lines = [], pins = [], raster } = this.layers;
    if (raster) {
      pen.globalAlpha = raster.opacity;
      pen.drawImage(raster.picture, ...view.toRect(raster.box ?? imageBox(view.image)));
      pen.globalAlpha = 1;
    }
    for (const layer of lines.filter(this.isShown)) {
      pen.beginPath();
      for (const path of layer.paths) trace(pen, view, path, layer.closed ?? false);
      strokeWithHalo(pen, layer.colour, 1.5, layer.dashed);
    }
    const onScreenPx = this.spacingPx(view) * view.scale;
    const box = grown(view.visible, PICK_PX / view.scale);
    for (const { points, colour, shape = "dot" } of marks.filter(this.isShown)) {
      this.batch.restart(points.length);
      for (const point of points) {
        if (boxContains(box, point[0], point[1])) this.batch.add(point[0], point[1], 0);
      }
      const solid = shape === "dot" || shape === "diamond";
      const radius = solid ? clamp(0.09 * onScreenPx, 0.4, 4) : clamp(0.25 * onScreenPx, 2, 9);
      this.batch.draw(pen, view, [{ colour, shape, radius }]);
    }
    drawPins(pen, view, pins, COLOURS.yellow);
  }

  markAt(at: ImagePoint, view: View): ViewerClick["mark"] {
    let mark = null;
    let nearestPx = PICK_PX / view.scale;
    for (const [layer, marks] of (this.layers.marks ?? []).entries()) {
      if (!this.isShown(marks)) continue;
      for (const [index, [x, y]] of marks.points.entries()) {
        const distancePx = Math.hypot(x - at.x, y - at.y);
        if (distancePx <= nearestPx) [mark, nearestPx] = [{ layer, index }, distancePx];
      }
    }
    return mark;
  }

  private isShown = ({ label }: { label?: string }) => !label || !this.hidden.includes(label);
}
