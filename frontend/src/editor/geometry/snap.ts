/** Finding the centre of the cell that was clicked, by climbing a matched filter's response. */
import { type ImagePoint, distance, imagePoint } from "../../viewer/geometry/coordinates";

/** A pixel's value; beyond the image's edge, the nearest pixel's. */
export type Sampler = (column: number, row: number) => number;

/**
 * A cell is a bright spot in confocal light. In split detection it is a dark and a bright lobe side
 * by side, and instruments differ in which side is the bright one: it may be above or below, too.
 * An RPE cell is a dark hole in a bright rim.
 */
export type Look = "spot" | "hole" | keyof typeof TOWARDS_BRIGHT;

const TOWARDS_BRIGHT = {
  "bright-right": [1, 0],
  "bright-left": [-1, 0],
  "bright-below": [0, 1],
  "bright-above": [0, -1],
} as const;
export const LOBED_LOOKS = Object.keys(TOWARDS_BRIGHT) as Look[];

/** In cell spacings: the widths that came nearest to graders' marks on Cunefare's training images. */
const SPOT_SIGMA = 0.25;
const LOBES_SIGMA = 0.28;
/** Further than this, in spacings, lies another cell than the one that was clicked. */
const REACH = 0.5;
const TEXTURE_SPACING_PX = 10;
const TEXTURE_GRID_PX = Array.from({ length: 13 }, (_, at) => 5 * (at - 6));
const STEPS = [-1, 0, 1].flatMap((dx) => [-1, 0, 1].map((dy) => [dx, dy] as const));

/** The best match over the looks and spacings that are possible, or the click where none is near. */
export function snapped(
  sample: Sampler,
  click: ImagePoint,
  looks: readonly Look[],
  spacingsPx: readonly number[],
): ImagePoint {
  let best = { at: click, strength: 0 };
  for (const look of looks) {
    for (const spacingPx of spacingsPx) {
      const peak = climb(matchedFilter(sample, look, spacingPx), click, REACH * spacingPx);
      if (peak && peak.strength > best.strength) best = peak;
    }
  }
  return best.at;
}

/** Which way round the lobes are, as shown by cells that are already marked. */
export function lobesAt(sample: Sampler, marks: readonly ImagePoint[], spacingPx: number): Look {
  const totals = LOBED_LOOKS.map((look) => {
    const response = matchedFilter(sample, look, spacingPx);
    return marks.reduce((sum, { x, y }) => sum + (response(Math.round(x), Math.round(y)) || 0), 0);
  });
  return LOBED_LOOKS[totals.indexOf(Math.max(...totals))];
}

/** The two looks along the axis in which the pixels around a place change most, for want of marks. */
export function lobesByTexture(sample: Sampler, { x, y }: ImagePoint): Look[] {
  const [across, down] = (["bright-right", "bright-below"] as const).map((look) => {
    const response = matchedFilter(sample, look, TEXTURE_SPACING_PX);
    const values = TEXTURE_GRID_PX.flatMap((dx) =>
      TEXTURE_GRID_PX.map((dy) => response(Math.round(x) + dx, Math.round(y) + dy)),
    );
    return values.reduce((sum, value) => sum + (value ** 2 || 0), 0);
  });
  return down > across ? ["bright-below", "bright-above"] : ["bright-right", "bright-left"];
}

/** A Laplacian of Gaussian, or its derivative towards the bright lobe, normalised so that scales compare. */
function matchedFilter(sample: Sampler, look: Look, spacingPx: number): Sampler {
  const isRound = look === "spot" || look === "hole";
  const sign = look === "hole" ? -1 : 1;
  const sigma = Math.max(0.8, spacingPx * (isRound ? SPOT_SIGMA : LOBES_SIGMA));
  // A large cell needs no more taps than a small one.
  const stride = Math.ceil(sigma / 6);
  const reach = stride * Math.ceil((3.5 * sigma) / stride);
  const [across, down] = isRound ? [0, 0] : TOWARDS_BRIGHT[look];
  const taps: { dx: number; dy: number; weight: number }[] = [];
  for (let dy = -reach; dy <= reach; dy += stride) {
    for (let dx = -reach; dx <= reach; dx += stride) {
      const r2 = (dx * dx + dy * dy) / sigma ** 2;
      const towardsBright = (across * dx + down * dy) / sigma;
      const shape = isRound ? sign * (2 - r2) : towardsBright * (4 - r2);
      taps.push({ dx, dy, weight: shape * Math.exp(-r2 / 2) * (stride / sigma) ** 2 });
    }
  }
  return (column, row) => {
    // Measured from the centre's value, so that a 16-bit image's offset adds nothing.
    const level = sample(column, row);
    let sum = 0;
    for (const { dx, dy, weight } of taps) sum += weight * (sample(column + dx, row + dy) - level);
    return sum;
  };
}

function climb(response: Sampler, start: ImagePoint, reachPx: number) {
  let here = imagePoint(Math.round(start.x), Math.round(start.y));
  let strength = response(here.x, here.y);
  for (let from: ImagePoint | null = null; from !== here;) {
    from = here;
    if (distance(from, start) > reachPx + 1) return null;
    for (const [dx, dy] of STEPS) {
      const beside = response(from.x + dx, from.y + dy);
      if (beside > strength) [here, strength] = [imagePoint(from.x + dx, from.y + dy), beside];
    }
  }
  const { x, y } = here;
  const at = imagePoint(
    x + parabolaPeak(response(x - 1, y), strength, response(x + 1, y)),
    y + parabolaPeak(response(x, y - 1), strength, response(x, y + 1)),
  );
  return distance(at, start) <= reachPx ? { at, strength } : null;
}

function parabolaPeak(before: number, peak: number, after: number): number {
  const curvature = before - 2 * peak + after;
  return curvature < 0 ? (before - after) / (2 * curvature) : 0;
}
