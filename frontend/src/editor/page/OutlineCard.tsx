import { CAUSES, type Cause } from "../../draft/types";
import { MARKING } from "../commands/marking";
import type { Editor } from "../editor";
import { KeyButton } from "./KeyButton";

/** The chosen ungradable area's cause, and a way to remove it. */
export function OutlineCard({ editor }: { editor: Editor }) {
  const { chosen } = editor;
  const { outline } = chosen;
  if (outline?.part !== "ungradable" || editor.walk.place) return null;
  return (
    <section className="editor-card editor-outline" aria-label="Ungradable area">
      <div className="row" role="group" aria-label="Cause">
        {(Object.keys(CAUSES) as Cause[]).map((cause) => (
          <button
            key={cause}
            className="small"
            aria-pressed={outline.cause === cause}
            disabled={editor.frozen}
            onClick={() => chosen.change({ cause: outline.cause === cause ? undefined : cause })}
          >
            {CAUSES[cause]}
          </button>
        ))}
      </div>
      <KeyButton className="quiet small" editor={editor} command={MARKING.remove}>
        Remove
      </KeyButton>
    </section>
  );
}
