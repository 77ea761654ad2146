/** A stroke along a vessel, and the band that it stands for. */
import { imagePoint } from "../../viewer/geometry/coordinates";
import { type Corner, type Outline, distanceToStroke } from "./outlines";

/** A stroke's ends over its length. A half circle has 0.64, and one that cuts off a corner 0.71. */
const MIN_STRAIGHTNESS = 0.8;
/** In widths: how far a band's middle may stray from the stroke, to do with few corners. */
const SLACK = 0.1;
/** In half widths: how far the outside of a sharp bend may stick out. */
const MAX_MITRE = 2;

const lengthOf = (from: Corner, to: Corner) => Math.hypot(to[0] - from[0], to[1] - from[1]);

/** Whether a stroke runs along something, and not round it. */
export function isLine(stroke: Outline): boolean {
  const length = stroke.slice(1).reduce((sum, to, from) => sum + lengthOf(stroke[from], to), 0);
  return length > 0 && lengthOf(stroke[0], stroke[stroke.length - 1]) >= MIN_STRAIGHTNESS * length;
}

/** The outline of all that lies within half a width of a line, with square ends. */
export function bandAlong(line: Outline, widthPx: number): Outline {
  const middle = simplified(line, SLACK * widthPx);
  const ways = middle.slice(1).map((to, index): Corner => {
    const from = middle[index];
    return [(to[0] - from[0]) / lengthOf(from, to), (to[1] - from[1]) / lengthOf(from, to)];
  });
  const side = (sign: number) =>
    middle.map(([x, y], index): Corner => {
      const [before, after] = [ways[index - 1] ?? ways[0], ways[index] ?? ways[index - 1]];
      const [dx, dy] = [(before[0] + after[0]) / 2, (before[1] + after[1]) / 2];
      const across = (sign * widthPx) / 2 / Math.max(dx * dx + dy * dy, 1 / MAX_MITRE ** 2);
      const along = ((Number(index === ways.length) - Number(index === 0)) * widthPx) / 2;
      return [x + along * dx - across * dy, y + along * dy + across * dx];
    });
  return [...side(1), ...side(-1).reverse()];
}

/** Douglas and Peucker's method. */
function simplified(line: Outline, slackPx: number): Outline {
  const ends = [line[0], line[line.length - 1]];
  const [from, to] = ends.map((end) => imagePoint(...end));
  const awayPx = line.map((corner) => distanceToStroke(imagePoint(...corner), from, to));
  const furthest = awayPx.indexOf(Math.max(...awayPx));
  if (awayPx[furthest] <= slackPx) return ends;
  const [first, second] = [line.slice(0, furthest + 1), line.slice(furthest)];
  return [...simplified(first, slackPx), ...simplified(second, slackPx).slice(1)];
}
