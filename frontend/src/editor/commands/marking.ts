import { ARROW_KEYS, type Command, arrowStep } from "../../viewer/stage/keys";
import type { Editor, Tool } from "../editor";
import { addAt } from "../tools/placing";
import {
  chooseNextArea,
  clickWithOutlineTool,
  closeOutline,
  outlineAt,
  removeOutline,
} from "../tools/regions";

export type EditorCommands = Record<string, Command<Editor>>;

const NUDGE_PX = 0.25;
const LONG_NUDGE_PX = 1;

export const canEdit = ({ draft, frozen }: Editor) => draft.editable && !frozen;
const isOutlining = ({ tool }: Editor) => tool === "graded" || tool === "ungradable";

export const MARKING = {
  add: {
    label: "Add at the pointer (Shift: without snapping)",
    keys: ["A", "Shift+A"],
    available: canEdit,
    run(editor, key) {
      const { cursor } = editor.stage;
      const mark = editor.markAt(cursor);
      if (isOutlining(editor)) clickWithOutlineTool(editor, cursor, key !== "A");
      else if (!editor.isResolved(cursor)) editor.closeUp(cursor);
      else if (mark !== null && key === "A") editor.select([mark]);
      else addAt(editor, cursor, key !== "A");
    },
  },
  remove: {
    label: "Delete",
    keys: ["Delete", "Backspace"],
    available: canEdit,
    run(editor) {
      if (editor.corners.length > 0) editor.set({ corners: editor.corners.slice(0, -1) });
      else if (editor.chosen.outline) removeOutline(editor, editor.chosen.id);
      else if (isOutlining(editor)) removeOutline(editor, outlineAt(editor, editor.stage.cursor));
      else editor.draft.remove(editor.targets());
    },
  },
  nudge: {
    label: "Nudge the selection by ¼ px (Shift: 1 px)",
    keys: ARROW_KEYS,
    repeats: true,
    available: (editor) => canEdit(editor) && editor.selectedInSight().length > 0,
    hold: ({ draft }) => draft.beginStep(),
    run({ selection }, key) {
      selection.dragBy(...arrowStep(key, NUDGE_PX, LONG_NUDGE_PX));
      selection.drop();
    },
    release: ({ draft }) => draft.endStep(),
  },
  undo: {
    label: "Undo",
    keys: ["Ctrl+Z", "Z"],
    repeats: true,
    available: (editor) => canEdit(editor) && editor.draft.canUndo,
    run(editor) {
      const answered = editor.draft.ticked.doubts.size;
      editor.reveal(editor.draft.undo());
      editor.walk.retrace(answered);
    },
  },
  redo: {
    label: "Redo",
    keys: ["Ctrl+Shift+Z", "Ctrl+Y", "Shift+Z"],
    repeats: true,
    available: (editor) => canEdit(editor) && editor.draft.canRedo,
    run: (editor) => editor.reveal(editor.draft.redo()),
  },
  selectInView: {
    label: "Select all in view",
    keys: ["Ctrl+A"],
    available: canEdit,
    run: (editor) => editor.select(editor.mosaic.idsWithin(editor.stage.view.visible)),
  },
  snap: {
    label: "Snap to the cell’s centre",
    keys: ["S"],
    available: canEdit,
    run(editor) {
      editor.prefer({ snap: !editor.preferences.snap });
      editor.say(`Snapping is ${editor.preferences.snap ? "on" : "off"}.`);
    },
  },
  escape: {
    label: "Cancel, deselect, or go back to marking",
    keys: ["Escape"],
    run(editor) {
      const { input, walk } = editor;
      if (input.gesture) input.cancel();
      else if (editor.corners.length > 0) editor.set({ corners: [] });
      else {
        walk.stop();
        editor.select([]);
        editor.take("mark");
      }
    },
  },
} satisfies EditorCommands;

const choosing = (tool: Tool, label: string, key: string): Command<Editor> => ({
  label,
  keys: [key],
  available: canEdit,
  run(editor) {
    closeOutline(editor);
    editor.take(editor.tool === tool ? "mark" : tool);
  },
});

export const TOOLS = {
  mark: choosing("mark", "Add, move and delete", "M"),
  box: choosing("box", "Box selection", "B"),
  lasso: choosing("lasso", "Lasso selection", "L"),
  eraser: choosing("eraser", "Eraser", "E"),
  graded: choosing("graded", "Draw the graded region", "G"),
  ungradable: choosing("ungradable", "Draw or change an ungradable area", "U"),
  nextArea: { label: "Next ungradable area", keys: ["J"], available: canEdit, run: chooseNextArea },
  close: {
    label: "Close the outline",
    keys: ["Enter"],
    // A hand that ends an outline with the mouse often confirms it too. That must not submit.
    available: (editor) =>
      canEdit(editor) && (editor.corners.length > 0 || editor.chosen.isJustDrawn),
    run(editor) {
      if (editor.corners.length > 0) return closeOutline(editor);
      editor.chosen.drawn = null;
      editor.say("The outline is closed. Enter now submits the image.");
    },
  },
} satisfies EditorCommands;
