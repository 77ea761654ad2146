/** What the colours of marks and of Voronoi cells stand for. */
import { titleOf } from "../api/context";
import { COLOURS } from "../viewer/colours";
import type { Editor } from "./editor";
import type { Colouring } from "./preferences";

export interface Shade {
  label: string;
  colour: string;
}

interface MarkColouring {
  shades(editor: Editor): readonly Shade[];
  /** Gives each slot's index into `shades`. */
  shadeOf(editor: Editor): (slot: number) => number;
}

const shade = (label: string, colour: string): Shade => ({ label, colour });
const SCORE_STEPS = [0.4, 0.6, 0.8];

export const MARK_COLOURINGS: Record<Colouring, MarkColouring> = {
  source: {
    shades: () => [
      shade("Imported", COLOURS.purple),
      shade("Classical", COLOURS.sky),
      shade("Model", COLOURS.green),
      shade("Person", COLOURS.orange),
    ],
    shadeOf:
      ({ draft: { points } }) =>
      (slot) =>
        points.source[slot],
  },
  score: {
    shades: () => [
      shade("Under 0.4", COLOURS.vermilion),
      shade("0.4 to 0.6", COLOURS.yellow),
      shade("0.6 to 0.8", COLOURS.sky),
      shade("0.8 and over", COLOURS.blue),
      shade("No score", COLOURS.white),
    ],
    shadeOf:
      ({ draft: { points } }) =>
      (slot) =>
        Number.isNaN(points.score[slot]) ? 4 : stepsBelow(points.score[slot], SCORE_STEPS),
  },
  kind: {
    shades: ({ offeredKinds }) => offeredKinds.map((kind) => shade(titleOf(kind), kind.colour)),
    shadeOf({ kinds, offeredKinds, draft: { points } }) {
      // Marks outside the graded region may be of a kind that is not offered.
      const shades = kinds.map((kind) => Math.max(0, offeredKinds.indexOf(kind)));
      return (slot) => shades[points.kind[slot]];
    },
  },
  reflectivity: {
    shades: () => [
      shade("Dark", COLOURS.vermilion),
      shade("Middle", COLOURS.yellow),
      shade("Bright", COLOURS.blue),
      shade("Not measured", COLOURS.white),
    ],
    shadeOf:
      ({ draft: { points }, reflectivity }) =>
      (slot) =>
        reflectivity.get(points.ids[slot]) ?? 3,
  },
};

export const DARK_CONE = { colour: COLOURS.purple, shape: "ring" } as const;

const DIVERGING = ["#2166ac", "#67a9cf", "#f7f7f7", "#f1a340", "#c4510a"];
const diverging = (...labels: string[]) => labels.map((label, at) => shade(label, DIVERGING[at]));

/** A missed cell leaves large, many-sided cells around it; a false mark, small and few-sided ones. */
export const CELL_COLOURINGS = {
  area: {
    shades: diverging("Under 75%", "75 to 90%", "Near the median", "110 to 125%", "Over 125%"),
    steps: [0.75, 0.9, 1.1, 1.25],
  },
  sides: { shades: diverging("4 or fewer", "5", "6", "7", "8 or more"), steps: [5, 6, 7, 8] },
};

export function stepsBelow(value: number, steps: readonly number[]): number {
  let count = 0;
  while (value >= steps[count]) count += 1;
  return count;
}
