import { useEffect, useState } from "react";

import { counted, fixed } from "../../ui/format";
import { useSignal } from "../../viewer/stage/useStage";
import { sayingGraded, workingOn } from "../commands/kinds";
import { TOOLS, canEdit } from "../commands/marking";
import type { Editor } from "../editor";
import { boundDensityPerPx2 } from "../geometry/voronoi";
import { KeyButton, KeyHint } from "./KeyButton";

/** Long enough for an edit to be on the screen before the cells are worked out. */
const DENSITY_DELAY_MS = 150;

const gradedPart = ({ host }: Editor) => (host.isWindow ? "window" : "graded region");

export function CountSection({ editor }: { editor: Editor }) {
  const { draft, mosaic } = editor;
  return (
    <section className="editor-section" aria-label="Marks">
      <div className="editor-pair">
        {editor.offeredKinds.map((row) => {
          const { code: kind, noun: name } = row;
          const [working, grading] = [workingOn(row), sayingGraded(row)];
          const keyHint = grading.keys.map((key) => ` (${key})`).join("");
          return (
            <div key={name} className="editor-kind">
              <button
                aria-pressed={editor.newKind === kind}
                title={working.label}
                onClick={() => editor.set({ newKind: kind })}
              >
                <strong>{fixed(mosaic.count(kind))}</strong>{" "}
                <span>
                  {name}s <KeyHint command={working} />
                </span>
              </button>
              <label title={`Every ${name} in the graded region is marked${keyHint}`}>
                <input
                  type="checkbox"
                  checked={draft.gradedKinds.includes(row.label)}
                  disabled={!canEdit(editor)}
                  onChange={() => grading.run(editor, "")}
                />
                <span className="visually-hidden">{name}s</span> graded
              </label>
            </div>
          );
        })}
      </div>
      <Density editor={editor} />
      {mosaic.region.ungradable.length > 0 && <LeftOut editor={editor} />}
      {mosaic.outside > 0 && (
        <small className="muted">
          {counted(mosaic.outside, "mark")} outside the {gradedPart(editor)}
        </small>
      )}
    </section>
  );
}

function LeftOut({ editor }: { editor: Editor }) {
  const { region, ungradableShare } = editor.mosaic;
  const percent = 100 * ungradableShare;
  return (
    <div className="editor-density">
      <small className="muted">
        {percent > 0 && percent < 0.05 ? "Under 0.1" : fixed(percent, 1)}% of the{" "}
        {region.graded.length > 0 ? gradedPart(editor) : "image"} is left out as ungradable
      </small>
      {editor.draft.editable && (
        <KeyButton className="small" editor={editor} command={TOOLS.nextArea}>
          Next area
        </KeyButton>
      )}
    </div>
  );
}

function Density({ editor }: { editor: Editor }) {
  const changes = useSignal(editor.stage.changed);
  const [density, setDensity] = useState("–");
  useEffect(() => {
    const timer = setTimeout(() => setDensity(densityInView(editor)), DENSITY_DELAY_MS);
    return () => clearTimeout(timer);
  }, [editor, changes]);
  return (
    <p
      className="editor-density"
      title={`Bound density of the ${editor.kinds[editor.newKind].noun}s in view`}
    >
      <span className="muted">Density in view</span> <span>{density}</span>
    </p>
  );
}

function densityInView({ tessellation, stage }: Editor): string {
  const { cells } = tessellation;
  if (!cells) return "zoom in";
  const perPx2 = boundDensityPerPx2(cells);
  const umPerPx = stage.image.um_per_px;
  if (perPx2 === null) return "not defined";
  if (umPerPx === null) return `${perPx2.toPrecision(3)} /px²`;
  return `${fixed((perPx2 * 1e6) / umPerPx ** 2)} /mm²`;
}
