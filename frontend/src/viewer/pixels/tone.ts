/** From an image's own values, at their full depth, to the screen's greys. */
import { clamp } from "../geometry/coordinates";

export const CURVES = ["linear", "log", "gamma"] as const;
export type Curve = (typeof CURVES)[number];

export interface Tone {
  readonly black: number;
  readonly white: number;
  readonly curve: Curve;
  /** Below 1, dim cones get brighter. Used by the gamma curve only. */
  readonly gamma: number;
}

export const DEFAULT_GAMMA = 0.6;
export const GAMMA_RANGE = [0.2, 2] as const;

/** The log curve spans this ratio of brightness. */
const LOG_RANGE = 30;
const TABLE_STEPS = 4095;

/** How bright a value is shown, from 0 to 1, given how far it lies from black towards white. */
export function brightness(tone: Tone, share: number): number {
  const within = clamp(share, 0, 1);
  if (tone.curve === "log") return Math.log1p((LOG_RANGE - 1) * within) / Math.log(LOG_RANGE);
  return tone.curve === "gamma" ? within ** tone.gamma : within;
}

/** A function that writes samples as opaque grey pixels, for an ImageData's buffer. */
export function painterFor(tone: Tone): (samples: ArrayLike<number>, rgba: Uint32Array) => void {
  const table = Uint32Array.from({ length: TABLE_STEPS + 1 }, (_, step) => {
    return 0xff000000 + 0x010101 * Math.round(255 * brightness(tone, step / TABLE_STEPS));
  });
  const { black } = tone;
  const gain = TABLE_STEPS / (tone.white - black);
  return (samples, rgba) => {
    for (let index = 0; index < rgba.length; index++) {
      const step = (samples[index] - black) * gain + 0.5;
      rgba[index] = table[step > TABLE_STEPS ? TABLE_STEPS : step > 0 ? step | 0 : 0];
    }
  };
}
