import { COLOURS } from "../../viewer/colours";
import { type Pen, strokeWithHalo } from "../../viewer/drawing/canvas";
import { imageBox } from "../../viewer/geometry/coordinates";
import type { View } from "../../viewer/geometry/view";
import type { Square, Squares } from "../geometry/squares";

const CHECKED_TINT = `${COLOURS.green}40`;
/** Lines closer together than this, on the screen, would only hide the image. */
const CLOSEST_LINES_PX = 16;

export function drawChecked(pen: Pen, view: View, squares: Squares, keys: Iterable<string>): void {
  pen.fillStyle = CHECKED_TINT;
  for (const key of keys) pen.fillRect(...view.toRect(squares.boxOf(squares.withKey(key))));
}

export function drawGrid(pen: Pen, view: View, squares: Squares, current: Square | null): void {
  const [left, top, width, height] = view.toRect(imageBox(view.image));
  const sidePx = squares.sidePx * view.scale;
  if (sidePx < CLOSEST_LINES_PX) return;
  pen.fillStyle = "rgb(255 255 255 / 0.4)";
  for (let column = 1; column < squares.columns; column++) {
    pen.fillRect(Math.round(left + column * sidePx), top, 1, height);
  }
  for (let row = 1; row < squares.rows; row++) {
    pen.fillRect(left, Math.round(top + row * sidePx), width, 1);
  }
  if (!current) return;
  pen.beginPath();
  pen.rect(...view.toRect(squares.boxOf(current)));
  strokeWithHalo(pen, COLOURS.white);
}
