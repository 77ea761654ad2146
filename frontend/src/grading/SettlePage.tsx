import { useEffect, useEffectEvent, useMemo, useState } from "react";
import { Link, useNavigate, useParams } from "react-router";
import { api, type Schema } from "../api/client";
import { COLOURS } from "../viewer/colours";
import { ImageViewer } from "../viewer/ImageViewer";
import type { ViewerClick } from "../viewer/layers";
import { useProject } from "../api/context";
import { Loaded, Problem } from "../ui/feedback";
import { fixed } from "../ui/format";
import { Empty, Page } from "../ui/layout";
import "./grading.css";
import { SIDES, useDecisions, type Side } from "./useDecisions";

type Settlement = Schema<"Settlement">;
const ROUTE = "/api/projects/{project_id}/images/{image_id}/settlement";

export function SettlePage() {
  const path = { project_id: useProject().id, image_id: Number(useParams().imageId) };
  const settlement = api.useQuery("get", ROUTE, { params: { path } });
  return (
    <Page title="Settle the disagreements" about={settlement.data?.grading.name}>
      <Loaded query={settlement}>
        {(data) =>
          data.grading.settled || data.grading.disagreements + data.disputes.length === 0 ? (
            <Empty title="Nothing is left to settle here">
              Go back to the <Link to="../second-gradings">second gradings</Link>.
            </Empty>
          ) : data.disputes.length === 0 ? (
            <NowAgreed settlement={data} />
          ) : (
            <Settling key={data.first_version_id} settlement={data} />
          )
        }
      </Loaded>
    </Page>
  );
}

function useSave({ grading, first_version_id }: Settlement) {
  const params = { path: { project_id: useProject().id, image_id: grading.image_id } };
  const navigate = useNavigate();
  const { mutate, isPending, error } = api.useMutation("post", ROUTE, {
    onSuccess: () => navigate("../second-gradings"),
  });
  return {
    isPending,
    error,
    send: (sides: Side[]) => mutate({ params, body: { first_version_id, sides } }),
  };
}

function NowAgreed({ settlement }: { settlement: Settlement }) {
  const save = useSave(settlement);
  const confirm = (
    <button className="primary" disabled={save.isPending} onClick={() => save.send([])}>
      Save as the checked version
    </button>
  );
  return (
    <>
      <Problem error={save.error} />
      <Empty title="The two now agree" actions={confirm}>
        The image has been corrected since the second grading, and no disagreement is left.
      </Empty>
    </>
  );
}

function Settling({ settlement }: { settlement: Settlement }) {
  const { grading, disputes, undisputed, uncompared, first_version_id } = settlement;
  const save = useSave(settlement);
  const { sides, decide, decideRest } = useDecisions(first_version_id, disputes.length);
  const [at, setAt] = useState(() => Math.max(0, sides.indexOf(null)));
  const dispute = disputes[at];
  const decided = sides.filter((side) => side !== null);
  const names = {
    first: grading.first_graders.join(", ") || "The imported marks",
    second: grading.second_graders.join(", "),
  };

  const marks = useMemo(() => {
    const where = (wanted: (one: Settlement["disputes"][number], side?: Side | null) => unknown) =>
      disputes.filter((one, index) => wanted(one, sides[index])).map(({ x, y }) => [x, y]);
    const open = (by: Side) => where((one, side) => !side && one[by]);
    return [
      { label: "Agreed", points: undisputed, colour: COLOURS.sky },
      ...(uncompared.length
        ? [
            {
              label: "Not graded by both",
              points: uncompared,
              colour: COLOURS.grey,
              shape: "ring" as const,
            },
          ]
        : []),
      { label: "First grader", points: open("first"), colour: COLOURS.orange, shape: "square" },
      { label: "Second grader", points: open("second"), colour: COLOURS.purple, shape: "diamond" },
      { label: "Kept", points: where((one, side) => side && one[side]), colour: COLOURS.green },
      {
        label: "Dropped",
        points: where((one, side) => side && !one[side]),
        colour: COLOURS.vermilion,
        shape: "cross",
      },
    ] as const;
  }, [disputes, undisputed, uncompared, sides]);
  const pins = useMemo(() => (dispute ? [{ ...dispute, label: `${at + 1}` }] : []), [dispute, at]);

  const step = (by: number) => setAt((at + by + disputes.length) % disputes.length);
  function choose(side: Side) {
    decide(at, side);
    const open = (index: number) => index !== at && sides[index] === null;
    const next = [...sides.keys()].map((index) => (at + index) % sides.length).find(open);
    setAt(next ?? at);
  }
  function goNearest(click: ViewerClick) {
    const distances = disputes.map(({ x, y }) => Math.hypot(x - click.x, y - click.y));
    setAt(distances.indexOf(distances.reduce((least, each) => Math.min(least, each))));
  }
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase();
    if (key === "a" || key === "b") choose(key === "a" ? "first" : "second");
    if (key === "n" || key === "p") step(key === "n" ? 1 : -1);
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    window.addEventListener("keydown", listener);
    return () => window.removeEventListener("keydown", listener);
  }, []);

  return (
    <div className="settle">
      <ImageViewer
        imageId={grading.image_id}
        label="Both gradings. Click near a disagreement to go to it."
        height={600}
        marks={marks}
        pins={pins}
        focus={dispute}
        onClick={goNearest}
      />
      <div className="card stack">
        <h2 aria-live="polite">
          Disagreement {fixed(at + 1)} of {fixed(disputes.length)}
        </h2>
        <div className="stack settle-sides">
          {SIDES.map((side) => (
            <button key={side} aria-pressed={sides[at] === side} onClick={() => choose(side)}>
              <kbd>{side === "first" ? "A" : "B"}</kbd>
              <span className="name">
                <strong>
                  {dispute?.[side] ? `A ${dispute[side]} is here` : "Nothing is here"}
                </strong>
                <br />
                <small>
                  {names[side]} ({side} grading)
                </small>
              </span>
            </button>
          ))}
        </div>
        <div className="row spread">
          <button onClick={() => step(-1)}>
            <kbd>P</kbd> Previous
          </button>
          <button onClick={() => step(1)}>
            <kbd>N</kbd> Next
          </button>
        </div>
        <label>
          {fixed(decided.length)} of {fixed(sides.length)} decided
          <progress value={decided.length} max={sides.length} />
        </label>
        {SIDES.map((side) => (
          <button
            key={side}
            disabled={decided.length === sides.length}
            onClick={() => decideRest(side)}
          >
            Take the {side} grading for the rest
          </button>
        ))}
        <Problem error={save.error} />
        <button
          className="primary"
          disabled={decided.length < sides.length || save.isPending}
          onClick={() => save.send(decided)}
        >
          Save as the checked version
        </button>
      </div>
    </div>
  );
}
