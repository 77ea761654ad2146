/** How a grader likes the editor to look. It carries over from image to image, in this browser. */
import { type Curve, DEFAULT_GAMMA } from "../viewer/pixels/tone";

const STORAGE_KEY = "coneloop.editor";

export const COLOURINGS = ["source", "score", "kind", "reflectivity"] as const;
export type Colouring = (typeof COLOURINGS)[number];

export const CELL_VIEWS = ["off", "outline", "area", "sides"] as const;
export type CellView = (typeof CELL_VIEWS)[number];

const DEFAULTS = {
  /** Null leaves it to the image: by kind where it has more than cones, else by source. */
  colouring: null as Colouring | null,
  cells: "off" as CellView,
  markSize: 1,
  eraserPx: 22,
  /** The width of a band along a vessel, in cone spacings. */
  bandSpacings: 2,
  snap: true,
  curve: "linear" as Curve,
  gamma: DEFAULT_GAMMA,
  smooth: true,
  sideBySide: false,
  grid: false,
  panel: true,
};

export type Preferences = typeof DEFAULTS;

// A browser may forbid storage, or have it full; the preferences then last for the image only.
export function loadPreferences(): Preferences {
  try {
    return { ...DEFAULTS, ...JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "{}") };
  } catch {
    return DEFAULTS;
  }
}

export function storePreferences(preferences: Preferences): void {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(preferences));
  } catch {
    return;
  }
}

export function following<Choice>(choices: readonly Choice[], current: Choice): Choice {
  return choices[(choices.indexOf(current) + 1) % choices.length];
}
