/** What a read-only viewer can draw over an image. All coordinates are image pixels. */

export type MarkShape = "dot" | "ring" | "cross" | "plus" | "square" | "diamond";

export type Position = readonly [x: number, y: number];

export interface MarkLayer {
  /** Layers with a label get an entry in the legend, which also hides and shows them. */
  label?: string;
  points: readonly (Position | readonly number[])[];
  /** As #rrggbb. `COLOURS` in colours.ts are safe for colour-blind readers. */
  colour: string;
  shape?: MarkShape;
}

export interface LineLayer {
  label?: string;
  paths: readonly (readonly (Position | readonly number[])[])[];
  colour: string;
  closed?: boolean;
  dashed?: boolean;
  /** Until its entry in the legend is pressed. */
  hiddenAtFirst?: boolean;
}

/** A picture stretched over the whole image, or over `box`, such as a density map. */
export interface RasterLayer {
  picture: CanvasImageSource;
  opacity: number;
  box?: { left: number; top: number; right: number; bottom: number };
}

export interface ViewerClick {
  x: number;
  y: number;
  /** The mark under the pointer, if any: `marks[layer].points[index]`. */
  mark: { layer: number; index: number } | null;
}

/** A ringed place with a few words beside it. */
export interface Pin {
  x: number;
  y: number;
  label: string;
}
