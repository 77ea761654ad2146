/** Loose pieces: listing them, and dragging one until it snaps. */
import { useRef } from "react";
import { api } from "../api/client";
import { useProject } from "../api/context";
import { Notice, Problem } from "../ui/feedback";
import { counted } from "../ui/format";
import { Card } from "../ui/layout";
import { COLOURS } from "../viewer/colours";
import type { Overlay } from "../viewer/ImageViewer";
import { drawTiles } from "./drawing";
import {
  MAIN_PIECE,
  MONTAGE,
  type Piece,
  placedTiles,
  refreshing,
  shortNames,
  tilesAt,
  useParamsOf,
} from "./montage";
import type { Feature, Workbench } from "./workbench";
import { useCutOut } from "./useCutOut";

const BASES: Record<Piece["basis"], string> = {
  main: "",
  nominal: "at its nominal place",
  "by-hand": "where it was dropped",
  unknown: "set aside",
};

export function usePieces({ montage, stage, chosen, choose, show }: Workbench): Feature {
  const params = useParamsOf(montage);
  const mayMove = useProject().role === "lead";
  const move = api.useMutation("post", `${MONTAGE}/move`, refreshing);
  const loose = montage.pieces.filter(({ number }) => number !== MAIN_PIECE);
  const held = loose.find(({ number }) => number === chosen?.place.piece);
  const cutOut = useCutOut(montage, stage, held && { piece: held.number });
  const asked = move.isPending ? move.variables.body : undefined;
  const dragged = useRef<number[]>(undefined);

  function drop({ number, corner }: Piece, [dx, dy]: number[]) {
    const { revision } = montage;
    move.mutate({
      params,
      body: { revision, piece: number, x: corner[0] + dx, y: corner[1] + dy },
    });
  }

  const overlay: Overlay = {
    drawLive(pen, view) {
      if (!held) return;
      const isOnItsWay = asked?.revision === montage.revision && asked.piece === held.number;
      const by = isOnItsWay
        ? [asked.x - held.corner[0], asked.y - held.corner[1]]
        : dragged.current;
      pen.globalAlpha = by ? 0.75 : 1;
      drawTiles(pen, view, placedTiles(montage, held.number), COLOURS.orange, cutOut, by);
      pen.globalAlpha = 1;
    },
    gestureFor({ at, button }) {
      const under = tilesAt(montage, at);
      // The chosen piece is drawn on top, and any other lies under the main one.
      const tile = under.find(({ place }) => place.piece === held?.number) ?? under.at(0);
      const piece = loose.find(({ number }) => number === tile?.place.piece);
      if (!mayMove || button !== "left" || !tile || !piece || move.isPending) return;
      const end = () => (dragged.current = undefined);
      return {
        click: () => choose(tile),
        drag(to) {
          if (!dragged.current) choose(tile);
          dragged.current = [to.x - at.x, to.y - at.y];
        },
        drop(to) {
          end();
          drop(piece, [to.x - at.x, to.y - at.y]);
        },
        cancel: end,
      };
    },
  };

  function dropInTheMiddle(piece: Piece) {
    const { x, y } = stage.view.centre;
    drop(piece, [x - piece.corner[0] - piece.width / 2, y - piece.corner[1] - piece.height / 2]);
  }

  const short = shortNames(montage);
  const panel = (loose.length > 0 || !move.isIdle) && (
    <Card
      title={loose.length ? counted(loose.length, "loose piece") : "No loose piece"}
      about={
        loose.length > 0 &&
        `Not joined to the rest, so shown at a guess.${mayMove ? " Drag one to where it belongs, and it snaps if it fits." : ""}`
      }
    >
      {move.isPending && <Notice>Looking for a fit…</Notice>}
      {move.data?.snapped && <Notice tone="good">It snapped into place.</Notice>}
      {move.data?.snapped === false && (
        <Notice tone="warn">It fits none of the tiles there, so it stays loose.</Notice>
      )}
      <Problem error={move.error} />
      <ul className="montage-list">
        {loose.map((piece) => {
          const tiles = placedTiles(montage, piece.number);
          return (
            <li key={piece.number}>
              <button
                className="quiet small"
                aria-pressed={piece === held}
                onClick={() => show(tiles)}
              >
                {short(tiles[0])}
                {tiles.length > 1 && ` and ${tiles.length - 1} more`}
              </button>
              <span className="muted">{BASES[piece.basis]}</span>
            </li>
          );
        })}
      </ul>
      {held && mayMove && (
        <button className="small" disabled={move.isPending} onClick={() => dropInTheMiddle(held)}>
          Drop it in the middle of the view
        </button>
      )}
    </Card>
  );
  return { overlay, panel };
}
