import { type ReactNode, useEffect, useEffectEvent, useMemo, useState } from "react";
import { fixed } from "../ui/format";
import { ImageViewer } from "../viewer/ImageViewer";
import type { ViewerClick } from "../viewer/layers";
import { SIDES, type Settlement, type Side, focusOf, linesOf, marksOf, verdict } from "./disputes";
import "./grading.css";

const QUESTIONS = {
  kind: "Only one of the two graded this kind of cell, ringed in yellow.",
  area: "Only one of the two graded the area that is outlined in yellow.",
  point: "Both graded this place.",
};

interface Props {
  settlement: Settlement;
  /** Who is right in each disagreement, where that has been decided. */
  sides: (Side | null)[];
  onDecide: (sides: (Side | null)[]) => void;
  /** The way to save. */
  children: ReactNode;
}

/** Both gradings on the image, and a walk through their disagreements. */
export function Settling({ settlement, sides, onDecide, children }: Props) {
  const { grading, disputes } = settlement;
  const [at, setAt] = useState(() => Math.max(0, sides.indexOf(null)));
  const dispute = disputes[at];
  const decided = sides.filter((side) => side !== null).length;
  const names = {
    first: grading.first_graders.join(", ") || "The imported marks",
    second: grading.second_graders.join(", "),
  };
  const marks = useMemo(() => marksOf(settlement, sides, dispute), [settlement, sides, dispute]);
  const lines = useMemo(() => linesOf(settlement, dispute), [settlement, dispute]);
  const focus = useMemo(() => focusOf(dispute), [dispute]);
  const pins = useMemo(
    () => (dispute.about === "point" ? [{ ...dispute, label: `${at + 1}` }] : []),
    [dispute, at],
  );

  const step = (by: number) => setAt((at + by + disputes.length) % disputes.length);
  function choose(side: Side) {
    onDecide(sides.map((old, index) => (index === at ? side : old)));
    const open = (index: number) => index !== at && sides[index] === null;
    const next = [...sides.keys()].map((index) => (at + index) % sides.length).find(open);
    setAt(next ?? at);
  }
  function goNearest(click: ViewerClick) {
    const distances = disputes.map(({ about, x, y, marks: own }) =>
      (about === "kind" ? own : [[x, y], ...own]).reduce(
        (least, place) => Math.min(least, Math.hypot(place[0] - click.x, place[1] - click.y)),
        Infinity,
      ),
    );
    setAt(distances.indexOf(distances.reduce((least, each) => Math.min(least, each))));
  }
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase();
    // A key that is held down would decide places that nobody has looked at.
    if ((key === "a" || key === "b") && !event.repeat) choose(key === "a" ? "first" : "second");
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
        lines={lines}
        pins={pins}
        focus={focus}
        onClick={goNearest}
      />
      <div className="card stack">
        <div>
          <h2 aria-live="polite">
            Disagreement {fixed(at + 1)} of {fixed(disputes.length)}
          </h2>
          <p className="muted settle-question">{QUESTIONS[dispute.about]}</p>
        </div>
        <div className="stack settle-sides">
          {SIDES.map((side) => (
            <button key={side} aria-pressed={sides[at] === side} onClick={() => choose(side)}>
              <kbd>{side === "first" ? "A" : "B"}</kbd>
              <span className="name">
                <strong>{verdict(dispute, side)}</strong>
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
          {fixed(decided)} of {fixed(sides.length)} decided
          <progress value={decided} max={sides.length} />
        </label>
        {SIDES.map((side) => (
          <button
            key={side}
            disabled={decided === sides.length}
            onClick={() => onDecide(sides.map((old) => old ?? side))}
          >
            Take the {side} grading for the rest
          </button>
        ))}
        {children}
      </div>
    </div>
  );
}
