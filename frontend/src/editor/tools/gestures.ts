/** Which gesture a press begins. Adding, moving and deleting need no change of tool. */
import { type Gesture, type Press, panning } from "../../viewer/stage/pointer";
import type { Editor } from "../editor";
import { erasing } from "./eraser";
import { addAt } from "./placing";
import { outlineAt, outlining, removeOutline } from "./regions";
import { selecting } from "./selecting";

export function gestureFor(editor: Editor, press: Press): Gesture {
  const { stage, draft, tool } = editor;
  const { at } = press;
  if (editor.grabbing || editor.frozen || !draft.editable) return panning(stage, at);
  if (tool === "graded" || tool === "ungradable") {
    if (press.button === "left") return outlining(editor, press, tool);
    return panning(stage, at, () => removeOutline(editor, outlineAt(editor, at)));
  }
  if (tool === "eraser") return erasing(editor, at, editor.preferences.eraserPx / stage.view.scale);
  if (press.button === "right") return deleting(editor, press);
  if (tool === "box" || tool === "lasso") return selecting(editor, press, tool);
  if (press.command) return selecting(editor, press, "lasso");
  if (press.shift) return selecting(editor, press, "box");
  const mark = press.alt ? null : editor.markAt(at);
  return mark === null
    ? panning(stage, at, () => clickOnImage(editor, press))
    : moving(editor, press, mark);
}

function clickOnImage(editor: Editor, { at, alt }: Press): void {
  if (editor.selection.ids.size > 1) editor.select([]);
  else if (editor.isResolved(at)) addAt(editor, at, alt);
  // A mark placed where no cell can be made out would be a slip, and would go unnoticed.
  else editor.closeUp(at);
}

function moving(editor: Editor, { at }: Press, mark: number): Gesture {
  const { selection, stage } = editor;
  if (!selection.ids.has(mark)) editor.select([mark]);
  return {
    click: () => editor.select([mark]),
    drag(to) {
      selection.dragBy(to.x - at.x, to.y - at.y);
      stage.redraw();
    },
    drop() {
      selection.drop();
      stage.redraw();
    },
    cancel() {
      selection.shift = null;
    },
  };
}

/** A right click deletes one mark; dragging on, it wipes out those that it passes over. */
function deleting(editor: Editor, { at }: Press): Gesture {
  if (!editor.isResolved(at)) return { click: () => editor.say("Zoom in to delete a mark.") };
  return {
    ...erasing(editor, at, editor.reachAt(at)),
    click() {
      const mark = editor.markAt(at);
      if (mark === null) return;
      editor.draft.remove(editor.selection.ids.has(mark) ? [...editor.selection.ids] : [mark]);
    },
  };
}
