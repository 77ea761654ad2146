/** Checking joins: the two tiles are shown in turn, and a right join stands still. */
import { useEffect, useRef, useState } from "react";
import { api } from "../api/client";
import { useProject } from "../api/context";
import { Badge, Problem } from "../ui/feedback";
import { counted, fixed } from "../ui/format";
import { Card } from "../ui/layout";
import { COLOURS } from "../viewer/colours";
import { grown, intersection } from "../viewer/geometry/coordinates";
import { drawTiles } from "./drawing";
import {
  type Join,
  MONTAGE,
  SURE,
  boxOf,
  refreshing,
  shortNames,
  tileOf,
  useParamsOf,
} from "./montage";
import { useCutOut } from "./useCutOut";
import type { Feature, Workbench } from "./workbench";

const FLICKER_MS = 450;
const MARGIN_PX = 20;

export function useJoins({ montage, stage, chosen }: Workbench): Feature {
  const params = useParamsOf(montage);
  const mayReject = useProject().role === "lead";
  const [asked, ask] = useState<Join>();
  const reject = api.useMutation("post", `${MONTAGE}/reject-join`, {
    ...refreshing,
    onSuccess: () => ask(undefined),
  });
  // They come with the least confident first.
  const listed = montage.joins.filter(
    ({ first, second }) => !chosen || [first, second].includes(chosen.image_id),
  );
  const join = listed.find((one) => one.first === asked?.first && one.second === asked.second);
  const pair = [join?.first, join?.second].flatMap((id) => tileOf(montage, id) ?? []);
  const cutOuts = [
    useCutOut(montage, stage, join && { image_id: join.first }),
    useCutOut(montage, stage, join && { image_id: join.second }),
  ];
  const turn = useRef(0);
  useEffect(() => {
    if (!join) return;
    const timer = setInterval(() => {
      turn.current = 1 - turn.current;
      stage.redrawLive();
    }, FLICKER_MS);
    return () => clearInterval(timer);
  }, [join, stage]);

  function flicker(next: Join) {
    ask(next);
    const [a, b] = [next.first, next.second].flatMap((id) => tileOf(montage, id) ?? []);
    stage.setView(stage.view.showing(grown(intersection(boxOf([a]), boxOf([b])), MARGIN_PX)));
  }

  const short = shortNames(montage);
  const nameOf = ({ first, second }: Join) =>
    [first, second]
      .flatMap((id) => tileOf(montage, id) ?? [])
      .map(short)
      .join(" and ");
  const panel = listed.length > 0 && (
    <Card
      title={`${counted(listed.length, "join")}${chosen ? ` of ${short(chosen)}` : ""}`}
      about="Choose one to flicker its two tiles. If it is right, the cones stand still."
    >
      <ul className="montage-list">
        {listed.map((one) => (
          <li key={`${one.first} ${one.second}`}>
            <button
              className="quiet small"
              aria-pressed={one === join}
              onClick={() => (one === join ? ask(undefined) : flicker(one))}
            >
              {nameOf(one)}
            </button>
            <Badge tone={one.confidence < SURE ? "warn" : "good"}>
              confidence {fixed(one.confidence, 2)}
            </Badge>
          </li>
        ))}
      </ul>
      {join && (
        <>
          <p role="status">
            Flickering {nameOf(join)}:{" "}
            {join.cue === "cones"
              ? `${counted(join.matches, "cone")} found in both`
              : `joined by correlation, in ${counted(join.matches, "patch", "patches")}`}
            , which lie {fixed(join.misfit_px, 1)} px apart.
          </p>
          <div className="row">
            <button className="small" onClick={() => ask(undefined)}>
              Stop
            </button>
            {mayReject && (
              <button
                className="small danger"
                disabled={reject.isPending}
                onClick={() =>
                  reject.mutate({ params, body: { first: join.first, second: join.second } })
                }
              >
                Reject this join
              </button>
            )}
          </div>
        </>
      )}
      <Problem error={reject.error} />
    </Card>
  );
  return {
    panel,
    overlay: {
      drawLive(pen, view) {
        const shown = pair.at(turn.current);
        const colour = turn.current ? COLOURS.purple : COLOURS.green;
        if (shown) drawTiles(pen, view, [shown], colour, cutOuts[turn.current]);
      },
    },
  };
}
