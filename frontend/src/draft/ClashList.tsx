import { type CellKind, useKinds } from "../api/context";
import { counted } from "../ui/format";
import "./draft.css";
import { type Clash, type Draft } from "./types";
import { useDraftChanges } from "./useDraft";

const SHOWN = 3;

interface Props {
  draft: Draft;
  onShow: (x: number, y: number) => void;
}

export function ClashList({ draft, onShow }: Props) {
  useDraftChanges(draft);
  const kinds = useKinds();
  const { clashes } = draft;
  if (!clashes.length) return null;
  function keepAllLater() {
    draft.beginStep();
    for (const clash of clashes) draft.resolveClash(clash, "later");
    draft.endStep();
  }
  return (
    <section className="clashes stack" aria-label="Clashes">
      <h2 aria-live="polite">{counted(clashes.length, "clash", "clashes")} to settle</h2>
      {clashes.slice(0, SHOWN).map((clash) => (
        <div key={clash.point} className="stack">
          <p>
            {clash.twin === null
              ? "One point was changed twice at once."
              : "One cell has two marks."}{" "}
            <button type="button" className="small" onClick={() => onShow(clash.x, clash.y)}>
              Show
            </button>
          </p>
          {(["earlier", "later"] as const).map((side) => (
            <button
              type="button"
              key={side}
              className="small clash-choice"
              disabled={!draft.editable}
              onClick={() => draft.resolveClash(clash, side)}
            >
              {choice(clash[side], kinds)}
            </button>
          ))}
        </div>
      ))}
      {clashes.length > 1 && draft.editable && (
        <button type="button" className="small" onClick={keepAllLater}>
          Keep the later change in all
        </button>
      )}
    </section>
  );
}

function choice({ author, state }: Clash["later"], kinds: readonly CellKind[]): string {
  if (!state) return `Keep ${author}’s deletion`;
  const kind = kinds[state.kind].noun;
  return `Keep ${author}’s ${kind} at ${state.x.toFixed(1)}, ${state.y.toFixed(1)}`;
}
