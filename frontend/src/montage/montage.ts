/** A montage as the page reads it. Places are in the pixels of the canvas that holds all pieces. */
import { type Schema, queryClient } from "../api/client";
import { useProject } from "../api/context";
import { fixed } from "../ui/format";
import type { Box, ImagePoint } from "../viewer/geometry/coordinates";

export type Montage = Schema<"Montage">;
export type Tile = Schema<"MontageTile">;
export type Join = Schema<"MontageJoin">;
export type Piece = Schema<"MontagePiece">;
export type PlacedTile = Tile & { place: NonNullable<Tile["place"]> };

export const MONTAGE = "/api/projects/{project_id}/montages/{montage_id}";
/** All pieces but this one are loose. */
export const MAIN_PIECE = 1;
/** A join with less confidence than this is worth a look. */
export const SURE = 0.8;
const LONGEST_FIELD = 8;

/** For a mutation that is over only once the page shows its result, or why it was refused. */
export const refreshing = {
  onSettled: () => queryClient.invalidateQueries({ queryKey: ["get", MONTAGE] }),
};

export function useParamsOf({ id }: { id: number }) {
  return { path: { project_id: useProject().id, montage_id: id } };
}

export function useAddressOf({ id }: { id: number }): string {
  return `/api/projects/${useProject().id}/montages/${id}`;
}

export function placedTiles({ tiles }: Montage, piece?: number): PlacedTile[] {
  return tiles.filter(
    (tile): tile is PlacedTile =>
      tile.place !== null && (piece ?? tile.place.piece) === tile.place.piece,
  );
}

export function tileOf(montage: Montage, imageId: number | undefined): PlacedTile | undefined {
  return placedTiles(montage).find((tile) => tile.image_id === imageId);
}

/** The tiles that hold a place: those of larger pieces first, and then the most central. */
export function tilesAt(montage: Montage, { x, y }: ImagePoint): PlacedTile[] {
  const away = ({ place }: PlacedTile) => Math.hypot(place.centre[0] - x, place.centre[1] - y);
  // An outline is a rectangle that runs clockwise.
  const holds = ({ place: { outline } }: PlacedTile) =>
    outline.every(([x0, y0], index) => {
      const [x1, y1] = outline[(index + 1) % outline.length];
      return (x1 - x0) * (y - y0) >= (y1 - y0) * (x - x0);
    });
  return placedTiles(montage)
    .filter(holds)
    .sort((a, b) => a.place.piece - b.place.piece || away(a) - away(b));
}

/** The whole pixels that hold these tiles, which is what their cut-out shows. */
export function boxOf(tiles: readonly PlacedTile[]): Box {
  const corners = tiles.flatMap(({ place }) => place.outline);
  const [xs, ys] = [0, 1].map((axis) => corners.map((corner) => corner[axis] + 0.5));
  const [left, top] = [xs, ys].map((all) => Math.floor(Math.min(...all)) - 0.5);
  const [right, bottom] = [xs, ys].map((all) => Math.ceil(Math.max(...all)) - 0.5);
  return { left, top, right, bottom };
}

export function positionOf({ eccentricity_deg, meridian, position_from }: Tile): string {
  if (eccentricity_deg === null) return "No position";
  const sources = { montage: "", hand: ", set by hand", import: ", as imported" };
  return `${fixed(eccentricity_deg, 2)}° ${meridian}`.trim() + sources[position_from ?? "montage"];
}

/** Names a tile by the short fields that best tell the tiles apart, such as its video's number. */
export function shortNames({ tiles }: Montage): (tile: Tile) => string {
  const fieldsOf = (name: string) => name.split(/[_ -]+/);
  const all = tiles.map(({ name }) => fieldsOf(name));
  const labelOf = (fields: string[], used: number[]) =>
    used
      .map((at) => fields[at])
      .join(" ")
      .trim();
  const told = (used: number[]) => new Set(all.map((fields) => labelOf(fields, used))).size;
  const short = [...(all.at(0) ?? []).keys()].filter((at) =>
    all.every((fields) => (fields.at(at) ?? "").length <= LONGEST_FIELD),
  );
  const used: number[] = [];
  for (const at of short.sort((a, b) => told([b]) - told([a]))) {
    if (told([...used, at]) > told(used)) used.push(at);
  }
  const tellsAll = told(used) === all.length;
  return ({ name }) => (tellsAll && labelOf(fieldsOf(name), used)) || name;
}
