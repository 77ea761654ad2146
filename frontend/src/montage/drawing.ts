/** What the page draws over a montage's picture. */
import { COLOURS } from "../viewer/colours";
import { type Pen, drawLabel, strokeWithHalo, trace } from "../viewer/drawing/canvas";
import type { View } from "../viewer/geometry/view";
import type { LineLayer } from "../viewer/layers";
import { MAIN_PIECE, type Montage, type PlacedTile, SURE, boxOf, placedTiles } from "./montage";

/** A loose piece that is narrower than this on the screen has only its outline. */
const LABELLED_PX = 50;

export function linesOf(montage: Montage): LineLayer[] {
  const tiles = placedTiles(montage);
  const centres = new Map(tiles.map(({ image_id, place }) => [image_id, place.centre]));
  const outlines = (loose: boolean) =>
    tiles.flatMap(({ place }) => (loose === (place.piece !== MAIN_PIECE) ? [place.outline] : []));
  const joins = (sure: boolean) =>
    montage.joins
      .filter(({ confidence }) => sure === confidence >= SURE)
      .map(({ first, second }) => [centres.get(first) ?? [], centres.get(second) ?? []]);
  const layers: LineLayer[] = [
    {
      label: "Tiles",
      paths: outlines(false),
      colour: COLOURS.sky,
      closed: true,
      hiddenAtFirst: true,
    },
    { label: "Joins", paths: joins(true), colour: COLOURS.green, hiddenAtFirst: true },
    { label: "Weak joins", paths: joins(false), colour: COLOURS.purple },
    { label: "Loose", paths: outlines(true), colour: COLOURS.orange, closed: true, dashed: true },
  ];
  return layers.filter(({ paths, hiddenAtFirst }) => hiddenAtFirst || paths.length > 0);
}

/** Names the loose pieces, and the retina's sides. */
export function drawNames(pen: Pen, view: View, montage: Montage): void {
  for (const { number, corner, width } of montage.pieces) {
    if (number === MAIN_PIECE || width * view.scale < LABELLED_PX) continue;
    drawLabel(
      pen,
      "Loose",
      view.screenX(corner[0]) + 4,
      view.screenY(corner[1]) + 14,
      COLOURS.orange,
    );
  }
  if (montage.temporal_direction_deg === null) return;
  const [left, right] = montage.temporal_direction_deg
    ? ["Temporal", "Nasal"]
    : ["Nasal", "Temporal"];
  drawLabel(
    pen,
    `← ${left}    ↑ Superior    ${right} →`,
    view.pane.width / 2,
    22,
    "#fff",
    "middle",
  );
}

/** Draws some tiles' outlines, over their cut-out if it has arrived, shifted by `by`. */
export function drawTiles(
  pen: Pen,
  view: View,
  tiles: readonly PlacedTile[],
  colour: string,
  cutOut?: ImageBitmap,
  by: readonly number[] = [0, 0],
): void {
  pen.save();
  pen.translate(by[0] * view.scale, by[1] * view.scale);
  if (cutOut) pen.drawImage(cutOut, ...view.toRect(boxOf(tiles)));
  pen.beginPath();
  for (const { place } of tiles) trace(pen, view, place.outline);
  strokeWithHalo(pen, colour, 2);
  pen.restore();
}
