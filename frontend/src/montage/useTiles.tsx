/** The list of tiles with their positions, and leaving one out. */
import { Link } from "react-router";
import { api } from "../api/client";
import { useProject } from "../api/context";
import { Problem } from "../ui/feedback";
import { counted } from "../ui/format";
import { Card } from "../ui/layout";
import { COLOURS } from "../viewer/colours";
import { drawTiles } from "./drawing";
import {
  MONTAGE,
  type Montage,
  type Tile,
  placedTiles,
  positionOf,
  refreshing,
  shortNames,
  useParamsOf,
} from "./montage";
import type { Feature, Workbench } from "./workbench";

export function useTiles({ montage, chosen, show }: Workbench): Feature {
  const tiles = placedTiles(montage);
  const short = shortNames(montage);
  const panel = (
    <Card title={counted(tiles.length, "tile")}>
      <ul className="montage-list">
        {tiles.map((tile) => (
          <li key={tile.image_id}>
            <button
              className="quiet small"
              aria-pressed={tile === chosen}
              onClick={() => show([tile])}
            >
              {short(tile)}
            </button>
            <span className="muted">{positionOf(tile)}</span>
          </li>
        ))}
      </ul>
    </Card>
  );
  return {
    panel,
    overlay: { drawStill: (pen, view) => chosen && drawTiles(pen, view, [chosen], COLOURS.yellow) },
  };
}

export function ChosenTile({ montage, tile }: { montage: Montage; tile: Tile }) {
  return (
    <Card title={`Tile ${shortNames(montage)(tile)}`} about={positionOf(tile)}>
      <Link className="name" to={`../images/${tile.image_id}`}>
        {tile.name}
      </Link>
      <div>
        <LeaveOut montage={montage} tile={tile} />
      </div>
    </Card>
  );
}

export function LeftOut({ montage }: { montage: Montage }) {
  const tiles = montage.tiles.filter((tile) => tile.left_out);
  const short = shortNames(montage);
  if (!tiles.length) return null;
  return (
    <Card title={`${counted(tiles.length, "tile")} left out`}>
      <ul className="montage-list">
        {tiles.map((tile) => (
          <li key={tile.image_id}>
            <Link to={`../images/${tile.image_id}`}>{short(tile)}</Link>
            <LeaveOut montage={montage} tile={tile} />
          </li>
        ))}
      </ul>
    </Card>
  );
}

function LeaveOut({ montage, tile }: { montage: Montage; tile: Tile }) {
  const params = useParamsOf(montage);
  const change = api.useMutation("post", `${MONTAGE}/leave-out`, refreshing);
  const body = { image_id: tile.image_id, left_out: !tile.left_out };
  if (useProject().role !== "lead") return null;
  return (
    <>
      <button
        className="small"
        disabled={change.isPending}
        onClick={() => change.mutate({ params, body })}
      >
        {tile.left_out ? "Take it back" : "Leave it out"}
      </button>
      <Problem error={change.error} />
    </>
  );
}
