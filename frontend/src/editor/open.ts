/** Puts an editor together with the tools, the drawing and the keys, which all act on it. */
import type { CellKind } from "../api/context";
import type { Draft } from "../draft/types";
import type { Stage } from "../viewer/stage/stage";
import { listenToKeys } from "./commands/keyboard";
import { DraftScene } from "./drawing/draftScene";
import { Editor, type EditorHost } from "./editor";
import { gestureFor } from "./tools/gestures";

export function openEditor(
  stage: Stage,
  draft: Draft,
  kinds: readonly CellKind[],
  host: EditorHost,
) {
  const editor = new Editor(stage, draft, kinds, host, gestureFor);
  stage.setScene(new DraftScene(editor));
  const stopListening = listenToKeys(editor);
  function close(): void {
    stopListening();
    editor.close();
  }
  return { editor, close };
}
