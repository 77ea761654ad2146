import { useEffect } from "react";

import type { Schema } from "../../api/client";
import { ClashList } from "../../draft/ClashList";
import type { DraftSession } from "../../draft/types";
import { ReviewersComments } from "../../history/CommentList";
import { type Version, latestMain, pinsOf } from "../../history/versions";
import { Notice } from "../../ui/feedback";
import { fixed } from "../../ui/format";
import { imagePoint } from "../../viewer/geometry/coordinates";
import { CELL_COLOURINGS, MARK_COLOURINGS } from "../colourings";
import { CHECKING } from "../commands/checking";
import { DISPLAY } from "../commands/display";
import type { Editor } from "../editor";
import { CELL_VIEWS } from "../preferences";
import { ChannelSection, ContrastSection } from "./ContrastSection";
import { CountSection } from "./CountSection";
import { KeyButton } from "./KeyButton";
import { Readout } from "./Readout";
import { ReflectivityGroups } from "./ReflectivityGroups";
import { Choices, Legend, Section } from "./controls";
import "./panel.css";

interface Props {
  editor: Editor;
  image: Schema<"Image">;
  session: DraftSession;
  versions: readonly Version[];
}

export function SidePanel({ editor, image, session, versions }: Props) {
  const { draft, stage, preferences, colouring } = editor;
  const latest = latestMain(versions);
  const returned = latest?.review === "returned" ? latest : undefined;
  const { skip_reason: skipReason } = image;
  useEffect(() => {
    const hasUnreadMessage = Boolean(returned || skipReason);
    editor.set({ pins: pinsOf(returned?.comments ?? []), hasUnreadMessage });
  }, [editor, returned, skipReason]);
  const show = (x: number, y: number) => editor.closeUp(imagePoint(x, y));
  const { cells } = preferences;
  return (
    <aside className="editor-panel" hidden={!editor.isPanelShown}>
      <div className="editor-sections">
        <div className="editor-messages">
          {skipReason && <Notice tone="warn">Skipped: {skipReason}</Notice>}
          <ClashList draft={draft} onShow={show} />
          {returned && <ReviewersComments version={returned} onShow={show} />}
        </div>
        <CountSection editor={editor} />
        {draft.editable && <CheckSection editor={editor} />}
        {stage.pictures.length > 1 && <ChannelSection editor={editor} />}
        <ContrastSection editor={editor} />
        <Section title="Colour marks by" command={DISPLAY.colouring}>
          <Choices
            label="Colour marks by"
            choices={editor.colourings}
            chosen={colouring}
            onChoose={(chosen) => editor.prefer({ colouring: chosen })}
          />
          {colouring === "reflectivity" ? (
            <ReflectivityGroups editor={editor} imageId={image.id} session={session} />
          ) : (
            <Legend shades={MARK_COLOURINGS[colouring].shades(editor)} />
          )}
        </Section>
        <Section title="Voronoi cells" command={DISPLAY.cells}>
          <Choices
            label="Voronoi cells"
            choices={CELL_VIEWS}
            chosen={cells}
            onChoose={(chosen) => editor.prefer({ cells: chosen })}
          />
          {cells !== "off" && !editor.tessellation.cells && (
            <small className="muted">Zoom in to see the cells.</small>
          )}
          {(cells === "area" || cells === "sides") && (
            <Legend shades={CELL_COLOURINGS[cells].shades} />
          )}
        </Section>
      </div>
      <Readout stage={stage} />
    </aside>
  );
}

function CheckSection({ editor }: { editor: Editor }) {
  const checked = editor.draft.ticked.squares.size;
  return (
    <Section title="Check">
      <div className="editor-pair">
        <KeyButton className="small" editor={editor} command={CHECKING.nextDoubt}>
          Next doubt
        </KeyButton>
        <KeyButton className="small" editor={editor} command={CHECKING.nextSquare}>
          Next square
        </KeyButton>
      </div>
      {(checked > 0 || editor.preferences.grid) && (
        <small className="muted">
          {fixed(checked)} of {fixed(editor.squares.count)} squares checked
        </small>
      )}
    </Section>
  );
}
